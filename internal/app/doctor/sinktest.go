package doctor

import (
	"context"
	"slices"
	"time"

	"github.com/eksaudit/eksaudit/internal/model/canary"
	"github.com/eksaudit/eksaudit/internal/model/deployment"
	"github.com/eksaudit/eksaudit/shared/engine"
	"github.com/eksaudit/eksaudit/shared/queue"
	"github.com/eksaudit/eksaudit/shared/report"
)

// testOtherSinks has the audit function do it, since a test with the user's credentials would say nothing
// of its role, and would need PagerDuty's key.
func (v *visit) testOtherSinks(ctx context.Context) []report.Checkup {
	const what = "the JSON topic, chat, Security Hub CSPM or PagerDuty"
	p, id := part{"test-message", "other sinks"}, canary.NewID()
	if !v.stack.has(deployment.TestsSinks) {
		return p.is(report.Warning, "The deployed release cannot send a test to "+what+".", "Upgrade the deployment to this release.", v.redeploy())
	}
	if err := queue.New(v.in(v.home), v.stack.outputs[deployment.OutputQueue]).Send(ctx, []engine.Nudge{engine.NewSinkTest(id, v.now)}); err != nil {
		return p.is(report.Undetermined, "Doctor could not ask the deployment to test "+what+": "+Reason(err), sendTestPolicyAdvice)
	}
	for table := v.table(v.stack.outputs[deployment.OutputTable]); ; {
		steps, err := table.CanarySteps(ctx, id)
		if slices.ContainsFunc(steps, func(step canary.Step) bool { return step.Hop == canary.Audit }) {
			return testOutcomes(steps)
		}
		if err != nil && ctx.Err() == nil {
			return p.unread("The outcome of the test", err)
		}
		select {
		case <-ctx.Done():
			return p.is(report.Undetermined, "The audit function had not sent the test when --timeout ran out. It may still arrive.",
				"Fix any fault in the mapping, or give a --timeout that is well above timers.delay.")
		case <-time.After(pollEvery):
		}
	}
}

const sendTestPolicyAdvice = "\"eksaudit policy --send-test\" prints the permissions that it needs."

func testOutcomes(steps []canary.Step) (checkups []report.Checkup) {
	for _, step := range steps {
		p := part{"test-message", string(step.Hop)}
		switch paging := step.Hop == "pagerduty"; {
		case step.Hop == canary.Audit:
		case step.Error != "" && paging:
			checkups = append(checkups, p.fault("The test failed: "+step.Error, pagerDutyAdvice)...)
		case step.Error != "":
			checkups = append(checkups, p.fault("The test failed: "+step.Error, "Fix that error, or switch the sink off in "+deployment.ConfigFile+".")...)
		case paging:
			checkups = append(checkups, p.ok("triggered and resolved; look for eksaudit-test in the service's resolved incidents")...)
		default:
			checkups = append(checkups, p.ok("opened and resolved a finding for eksaudit-test")...)
		}
	}
	return checkups
}

package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/middleware"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/smithy-go"

	"github.com/eksaudit/eksaudit/internal/aws/call"
	"github.com/eksaudit/eksaudit/internal/aws/trails"
	"github.com/eksaudit/eksaudit/internal/model/canary"
	"github.com/eksaudit/eksaudit/internal/model/deployment"
	"github.com/eksaudit/eksaudit/shared/report"
)

const (
	// CanaryTimeout outlasts the lag of CloudTrail's event history, which tells a call that was never
	// logged from one that was lost later.
	CanaryTimeout = 10 * time.Minute
	// mostExplainTime is kept back from the time limit, to find out why a canary has not arrived.
	mostExplainTime = 20 * time.Second
	// The table is read every pollEvery. A canary that has not moved for inspectEvery has the next
	// hops inspected, so that a certain fault ends the wait.
	pollEvery, inspectEvery = time.Second, 30 * time.Second
	// callCheck comes before the hops in a report.
	callCheck = "call"
)

// Canary makes one call that changes nothing and follows it through the deployment, until the
// context's deadline. It tells waiting of each hop that it starts to wait for. It fails if there is no deployment.
func Canary(ctx context.Context, cfg aws.Config, options Options, waiting func(canary.Hop)) (report.Canary, error) {
	run := canaryRun{visit: newVisit(cfg), region: options.CanaryRegion, waiting: waiting, id: canary.NewID()}
	result, err := run.run(ctx)
	for _, hop := range result.Checks {
		options.addProfile(hop.Commands)
	}
	return result, err
}

// canaryRun is one canary on its way.
type canaryRun struct {
	*visit
	region  string
	waiting func(canary.Hop)
	id      canary.ID

	calledAt time.Time
	// denied is set if IAM refused the call, which another rule matches if a role made it.
	denied bool
	steps  map[canary.Hop]canary.Step
	// coverage is the region's trails as they were last inspected.
	coverage trails.Coverage
	// logged is CloudTrail's step as the event history has it.
	logged canary.Step
}

func (r *canaryRun) run(ctx context.Context) (report.Canary, error) {
	obstacle, err := r.prepare(ctx)
	if err != nil {
		return report.Canary{}, err
	}
	r.calledAt, r.steps = time.Now().UTC(), map[canary.Hop]canary.Step{}
	if obstacle != nil {
		return r.report(obstacle), nil
	}
	called := r.call(ctx)
	if called[0].Status != report.Sound {
		return r.report(called), nil
	}
	return r.report(append(called, r.follow(ctx)...)), nil
}

// prepare gives the reason not to make the call, if there is one.
func (r *canaryRun) prepare(ctx context.Context) ([]report.Checkup, error) {
	p, asked := part{callCheck, ""}, r.region
	r.region = cmp.Or(asked, r.home)
	switch err := r.locate(ctx); {
	case errors.Is(err, ErrNoDeployment):
		return nil, err
	case err != nil:
		return p.is(report.Undetermined, couldNotRead("The stack", err)+noCall, canaryPolicyAdvice), nil
	case !r.stack.built():
		return p.fault("Stack "+r.stack.name+" is "+r.stack.status+", and has no table."+noCall, "Run doctor without --canary."), nil
	case r.stack.outputs[deployment.OutputCanary] == "":
		// Its route function would take the call for a refused one.
		return p.is(report.Undetermined, "The deployed release does not support --canary."+noCall,
			"Upgrade the deployment to this release, and try again.", r.redeploy()), nil
	}
	if audited := r.layout().Audited; !slices.Contains(audited, r.region) {
		if asked != "" {
			return nil, fmt.Errorf("the deployment does not audit %s; it audits %s", asked, strings.Join(audited, ", "))
		}
		r.region = audited[0]
	}
	if _, err := r.readSteps(ctx); err != nil {
		return p.is(report.Undetermined, couldNotRead(canaryTable, err)+noCall, canaryPolicyAdvice), nil
	}
	return nil, nil
}

const (
	noCall             = " Doctor made no call."
	canaryTable        = "The table, where the functions record each hop,"
	canaryPolicyAdvice = "\"eksaudit policy --canary\" prints the permissions that a canary needs."
)

func (r *canaryRun) readSteps(ctx context.Context) ([]canary.Step, error) {
	return r.table(r.stack.outputs[deployment.OutputTable]).CanarySteps(ctx, r.id)
}

// call wants EKS to refuse. It is never retried, so that there is one record.
func (r *canaryRun) call(ctx context.Context) []report.Checkup {
	p := part{callCheck, ""}
	_, err := eks.NewFromConfig(r.in(r.region)).UpdateClusterConfig(ctx, &eks.UpdateClusterConfigInput{Name: aws.String(r.id.Cluster())},
		eks.WithAPIOptions(middleware.AddUserAgentKey(r.id.UserAgent())), func(o *eks.Options) { o.RetryMaxAttempts = 1 })
	r.denied = call.RefusedWith(err, "AccessDeniedException", "AccessDenied")
	switch {
	case err == nil:
		return p.unknown("The endpoint accepted a call that EKS always refuses, so it is not EKS. Check AWS_ENDPOINT_URL and the profile.")
	case r.denied, call.RefusedWith(err, "ResourceNotFoundException", "NotFoundException", "InvalidParameterException", "InvalidRequestException",
		"ValidationException", "BadRequestException", "ClientException"):
		refusal, _ := errors.AsType[smithy.APIError](err)
		return p.ok("EKS refused " + canary.API + " as expected (" + refusal.ErrorCode() + ")")
	}
	return p.is(report.Undetermined, "The call may not have reached EKS, so CloudTrail may not log it: "+Reason(err), "Try again.")
}

// follow waits for the canary. It gives the checkups of the hops that did not pass.
func (r *canaryRun) follow(ctx context.Context) []report.Checkup {
	deadline, _ := ctx.Deadline()
	waitCtx, cancel := context.WithDeadline(ctx, deadline.Add(-min(mostExplainTime, time.Until(deadline)/4)))
	defer cancel()
	var awaited canary.Hop
	var inspectAt time.Time
	for {
		last := waitCtx.Err() != nil
		err := r.refresh(ctx)
		hop, waiting := r.next()
		switch {
		case !waiting:
			return nil
		case r.steps[hop].Error != "":
			return r.explainError(ctx, r.steps[hop])
		case last && err != nil:
			return part{string(hop), ""}.unread(canaryTable, err)
		case last:
			return r.explainTimeout(ctx, hop)
		case hop != awaited:
			awaited, inspectAt = hop, time.Now().Add(inspectEvery)
			r.waiting(hop)
		case err == nil && time.Now().After(inspectAt):
			inspectAt = time.Now().Add(inspectEvery)
			if found := r.findBlock(waitCtx, hop); found != nil && !r.moved(ctx) {
				return found
			}
		}
		select {
		case <-waitCtx.Done():
		case <-time.After(pollEvery):
		}
	}
}

func (r *canaryRun) refresh(ctx context.Context) error {
	steps, err := r.readSteps(ctx)
	for _, step := range steps {
		r.steps[step.Hop] = step
	}
	return err
}

// next gives the hop that the canary has yet to pass. Having passed one proves those before it.
func (r *canaryRun) next() (hop canary.Hop, waiting bool) {
	for _, each := range slices.Backward(canary.Hops()) {
		if r.passed(each) {
			break
		}
		if hop, waiting = each, true; r.steps[each].Error != "" {
			break
		}
	}
	return hop, waiting
}

func (r *canaryRun) passed(hop canary.Hop) bool {
	step, recorded := r.steps[hop]
	return recorded && step.Error == ""
}

// moved reads the table again, since an inspection takes time.
func (r *canaryRun) moved(ctx context.Context) bool {
	before := len(r.steps)
	_ = r.refresh(ctx) // The last reading stands.
	return len(r.steps) > before
}

func (r *canaryRun) explainTimeout(ctx context.Context, awaited canary.Hop) []report.Checkup {
	if found := r.explainSilence(ctx, awaited); !r.moved(ctx) {
		return found
	}
	if now, waiting := r.next(); waiting {
		return part{string(now), ""}.is(report.Undetermined, "The canary was still moving when the time limit ended.", longerTimeout)
	}
	return nil
}

// passedDetails say what each hop did.
var passedDetails = map[canary.Hop]string{
	canary.CloudTrail: "logged the call",
	canary.Rule:       "matched the event and invoked route",
	canary.Route:      "wrote to the table and the queue",
	canary.Queue:      "delivered to audit, after its delay",
	canary.Audit:      "wrote to the table",
	canary.Topic:      fmt.Sprintf("accepted the message %q", canary.Subject),
}

// report has a row for the call and for each hop: what was found of it, or else what was recorded.
func (r *canaryRun) report(found []report.Checkup) report.Canary {
	made := report.Canary{Home: r.home, Account: r.stack.id.AccountID, Region: r.region, Cluster: r.id.Cluster(), At: r.calledAt.Truncate(time.Second)}
	names := append([]canary.Hop{callCheck}, canary.Hops()...)
	if !r.passed(canary.CloudTrail) && !r.logged.At.IsZero() {
		r.steps[canary.CloudTrail] = r.logged
	}
	lostAt := len(names)
	if last := found[len(found)-1]; last.Status != report.Sound {
		lostAt = slices.Index(names, canary.Hop(last.Check))
	}
	for i, name := range names {
		p, step := part{string(name), ""}, r.steps[name]
		var row report.CanaryHop
		switch at := slices.IndexFunc(found, func(c report.Checkup) bool { return c.Check == p.check }); {
		case at >= 0:
			row.Checkup = found[at]
		case i > lostAt:
			row.Checkup, row.Skipped = p.unknown("The canary did not get this far.")[0], true
		case r.passed(name):
			row.Checkup = p.ok(passedDetails[name])[0]
			row.Subject = step.Reference
		default:
			row.Checkup = p.unknown("Nothing shows whether the canary passed this hop.")[0]
		}
		if row.Status == report.Sound {
			row.At = cmp.Or(step.At, r.calledAt).Truncate(time.Millisecond)
			// CloudTrail's time has whole seconds, and this machine's clock is not AWS's.
			row.Seconds = new(max(0, row.At.Sub(r.calledAt)).Round(100 * time.Millisecond).Seconds())
		}
		made.Checks = append(made.Checks, row)
	}
	return made
}

package engine

import (
	"context"
	"time"

	"github.com/eksaudit/eksaudit/internal/model/canary"
	"github.com/eksaudit/eksaudit/internal/model/prose"
	"github.com/eksaudit/eksaudit/shared/finding"
)

// sinkTestKey is in the nudge that asks for a test of the sinks. No cluster can have its name.
var sinkTestKey = ClusterKey{Region: "all", Name: "_test"}

// NewSinkTest asks for a test finding to be opened and resolved in each sink but the text topic, with the
// audit function's own role. Each outcome is stored as a step of the id, and canary.Audit comes last.
func NewSinkTest(id canary.ID, now time.Time) Nudge {
	return Nudge{Cluster: sinkTestKey, SentAt: now, Request: string(id)}
}

// testSinks is never retried, since that would page again.
func (a *Auditor) testSinks(ctx context.Context, id canary.ID) {
	if a.Canaries == nil || len(a.Regions) == 0 {
		return
	}
	type target struct {
		destination
		hop    canary.Hop
		region string
	}
	var targets []target
	for _, to := range a.destinations() {
		switch {
		case to.sink == nil || to.Name == textTopic:
		case to.Keeps: // Each region has its own Security Hub.
			for _, region := range a.Regions {
				targets = append(targets, target{to, canary.Hop(to.Name + "/" + region), region})
			}
		default:
			targets = append(targets, target{to, canary.Hop(to.Name), a.Regions[0]})
		}
	}
	var steps []canary.Step
	for i, each := range targets {
		sendCtx, cancel := share(ctx, len(targets)-i+1)
		step := canary.Step{Hop: each.hop, At: a.Clock.Now()}
		if err := a.sendTestFinding(sendCtx, each.destination, each.region, id); err != nil {
			step.Error = cutText(prose.OneLine(err.Error()), maxRefusalText)
		}
		cancel()
		steps = append(steps, step)
	}
	err := a.Canaries.RecordCanary(ctx, id, steps...)
	if err == nil {
		err = a.Canaries.RecordCanary(ctx, id, canary.Step{Hop: canary.Audit, At: a.Clock.Now()})
	}
	if err != nil {
		a.Log.Warn("could not record a test of the sinks", "test", id, "error", err)
	}
}

func (a *Auditor) sendTestFinding(ctx context.Context, to destination, region string, id canary.ID) error {
	const check = "test.send-test"
	now, cluster := a.Clock.Now(), a.lastKnown(Record{Status: Status{Cluster: ClusterKey{Region: region, Name: "eksaudit-test"}}})
	cluster.CreatedAt = now
	update := finding.Update{Transition: finding.Opened, OpenedAt: now, Finding: finding.Finding{
		ID: cluster.FindingID(check, string(id)), Check: check, Subject: string(id), Impact: finding.Risk, Severity: finding.Low,
		Title:  "this is a TEST of eksaudit, and nothing is wrong",
		Detail: `Somebody ran "eksaudit doctor --send-test". There is no such cluster.`,
		Fix:    "There is nothing to do. It closes at once.",
	}}
	if to.Pages {
		// A lower one could take another route in PagerDuty than a real page.
		update.Severity = to.MinSeverity
	}
	if _, err := to.sink.Deliver(ctx, finding.Notice{Cluster: cluster, At: now, Updates: []finding.Update{update}}); err != nil {
		return err
	}
	update.Transition, update.Resolution = finding.Resolved, finding.Fixed
	// Security Hub ignores an update that is no newer than the last.
	_, err := to.sink.Deliver(ctx, finding.Notice{Cluster: cluster, At: now.Add(time.Second), Updates: []finding.Update{update}})
	return err
}

package doctor

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/eksaudit/eksaudit/internal/model/deployment"
	"github.com/eksaudit/eksaudit/internal/model/suppression"
	"github.com/eksaudit/eksaudit/internal/testing/fakedeploy"
	"github.com/eksaudit/eksaudit/shared/config"
	"github.com/eksaudit/eksaudit/shared/engine"
	"github.com/eksaudit/eksaudit/shared/finding"
	"github.com/eksaudit/eksaudit/shared/report"
	"github.com/eksaudit/eksaudit/shared/sim"
)

// testSinks runs the deployment for a while, once doctor waits.
func testSinks(t *testing.T, d *fakedeploy.Deployment, span time.Duration) string {
	ctx, cancel := context.WithTimeout(t.Context(), Timeout)
	defer cancel()
	v, done := newVisit(d.Config()), make(chan []report.Checkup)
	if err := v.locate(ctx); err != nil {
		t.Fatal(err)
	}
	go func() { done <- v.testOtherSinks(ctx) }()
	synctest.Wait()
	d.Pass(span)
	var all []string
	for _, c := range <-done {
		all = append(all, string(c.Status)+" "+c.Subject)
	}
	return strings.Join(all, "; ")
}

func TestTheDeploymentOpensAndResolvesATestInEachOtherSink(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d, pager := fakedeploy.New(t), &sim.Sink{}
		d.Auditor.Sinks.PagerDuty, d.Auditor.Sinks.Chat = pager, &sim.Sink{Err: finding.ErrNotListening}
		if got := testSinks(t, d, time.Minute); got != "fault chat; ok json; ok pagerduty; ok securityhub/eu-west-1" {
			t.Error(got)
		}
		for sink, severity := range map[*sim.Sink]finding.Severity{pager: finding.High, d.JSON: finding.Low, d.SecurityHub: finding.Low} {
			got := sink.Take()
			if len(got) != 2 || got[0].Updates[0].Closed() || !got[1].Updates[0].Closed() || got[0].Updates[0].ID != got[1].Updates[0].ID || got[0].Updates[0].Severity != severity {
				t.Errorf("a sink got %+v", got)
			}
		}
		if holdings, err := Holdings(t.Context(), d.Config()); err != nil || len(holdings.Clusters) != 1 || len(d.Text.Take()) > 0 {
			t.Errorf("the test left %+v, with error %v", holdings, err)
		}
		if got := testSinks(t, d, 0); got != "unknown other sinks" {
			t.Errorf("with no answer: %s", got)
		}
		d.Failing["SendMessageBatch"] = errors.New("denied")
		if got := testSinks(t, d, time.Minute); got != "unknown other sinks" {
			t.Errorf("when denied: %s", got)
		}
	})
}

func TestPagingIsWellOnlyOnceTheKeyWasRead(t *testing.T) {
	w := healthy(t)
	w.beat.PagerDuty = true
	w.expect(t, "unknown pagerduty", "No audit has read the key")
	w.records[0].Status.Paging = engine.Paging{CheckedAt: w.now}
	w.expect(t, "", "read the key")
	w.records[0].Status.Paging = engine.Paging{CheckedAt: w.now, FailingSince: w.now.Add(-time.Hour), Error: "no such secret"}
	w.expect(t, "fault pagerduty", "60 minutes ago", "no such secret")
}

func TestAStoredSuppressionThatMatchesNothingIsOnlyAWarning(t *testing.T) {
	w := healthy(t)
	w.addOutput(deployment.OutputFeatures, deployment.Features())
	w.suppressions = []suppression.Stored{
		{ID: "idle", Suppression: config.Suppression{Check: "iam", Until: "2999-01-01"}},
		{ID: "over", Suppression: config.Suppression{Check: "iam", Until: "2020-01-01"}},
	}
	w.expect(t, "warning suppressions", "eksaudit suppress end idle")
	w.failing["Suppressions"] = errors.New("denied")
	w.expect(t, "unknown suppressions")
	expectMentions(t, w.list(t), "UNKNOWN The stored suppressions could not be read")
}

package suppress_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/eksaudit/eksaudit/internal/app/doctor"
	"github.com/eksaudit/eksaudit/internal/app/findings"
	"github.com/eksaudit/eksaudit/internal/app/suppress"
	"github.com/eksaudit/eksaudit/internal/model/deployment"
	"github.com/eksaudit/eksaudit/internal/testing/fakedeploy"
	"github.com/eksaudit/eksaudit/internal/testing/stock"
	"github.com/eksaudit/eksaudit/shared/config"
	"github.com/eksaudit/eksaudit/shared/finding"
	"github.com/eksaudit/eksaudit/shared/report"
	"github.com/eksaudit/eksaudit/shared/sim"
)

var kubelet = config.Suppression{Check: "network.api-to-kubelet", Cluster: "prod", Reason: "moving groups", Until: "2999-01-01"}

func add(t *testing.T, d *fakedeploy.Deployment, s config.Suppression) (suppress.Result, error) {
	request, err := suppress.Parse(s, time.Now())
	if err != nil {
		return suppress.Result{}, err
	}
	return suppress.Add(t.Context(), d.Config(), request)
}

func mustAdd(t *testing.T, d *fakedeploy.Deployment, s config.Suppression) report.ListedSuppression {
	t.Helper()
	result, err := add(t, d, s)
	if err != nil {
		t.Fatal(err)
	}
	return result.Items[0]
}

func broken(t *testing.T) *fakedeploy.Deployment {
	d := fakedeploy.New(t)
	d.Break()
	d.Announce()
	d.Text.Take()
	d.JSON.Take()
	return d
}

// told gives the sink's updates since it was last asked.
func told(sink *sim.Sink) (all string) {
	for _, notice := range sink.Take() {
		for _, update := range notice.Updates {
			all += string(update.Transition) + " " + string(update.Resolution)
		}
	}
	return strings.TrimSpace(all)
}

func stored(t *testing.T, d *fakedeploy.Deployment) (report.HeldCluster, string) {
	t.Helper()
	holdings, err := findings.List(t.Context(), d.Config(), nil, "")
	var text strings.Builder
	if err := errors.Join(err, report.HoldingsText(&text, holdings)); err != nil {
		t.Fatal(err)
	}
	return holdings.Clusters[0], text.String()
}

func TestASuppressionHoldsAtOnceAndItsEndOpensTheFindingAgain(t *testing.T) {
	d := broken(t)
	scans := d.Account.Collections
	added := mustAdd(t, d, kubelet)
	if prod, text := stored(t, d); len(added.Silenced) != 1 || len(prod.Open) != 0 || !strings.Contains(text, fakedeploy.Caller+" (suppression "+added.ID) {
		t.Fatalf("it silences %v, and before any audit findings says:\n%s", added.Silenced, text)
	}
	d.Pass(d.Auditor.Config.Timers.Delay)
	if mail, programs := told(d.Text), told(d.JSON); mail != "" || programs != "resolved "+string(finding.Suppressed) {
		t.Errorf("people were told %q, and programs %q", mail, programs)
	}

	ended, err := suppress.End(t.Context(), d.Config(), added.ID)
	if prod, text := stored(t, d); err != nil || len(ended.Items[0].Resumed) != 1 || ended.Items[0].EndedBy != fakedeploy.Caller || len(prod.Open) != 1 {
		t.Fatalf("got %+v and %v, and findings says:\n%s", ended, err, text)
	}
	d.Pass(d.Auditor.Config.Timers.Delay)
	if mail := told(d.Text); mail != "opened" || d.Account.Collections != scans {
		t.Errorf("people were told %q, after %d scans", mail, d.Account.Collections-scans)
	}
	for id, mention := range map[string]string{added.ID: "already ended", "nope": "suppress list"} {
		if _, err := suppress.End(t.Context(), d.Config(), id); err == nil || !strings.Contains(err.Error(), mention) {
			t.Errorf("ending %s gave %v", id, err)
		}
	}
}

func TestASuppressionForPlannedWorkSilencesItUntilItsLastDay(t *testing.T) {
	d, today := fakedeploy.New(t), kubelet
	today.Until = d.Now().Add(time.Hour).Format(time.DateOnly)
	mustAdd(t, d, today)
	if _, text := stored(t, d); !strings.Contains(text, "IDLE") {
		t.Error(text)
	}
	d.Break()
	d.Announce()
	if mail := told(d.Text); mail != "" {
		t.Errorf("people were told %q", mail)
	}
	d.Pass(26 * time.Hour)
	if mail := told(d.Text); mail != "opened" {
		t.Errorf("after its last day people were told %q", mail)
	}
}

func TestTheSweepAppliesWhatCouldNotBeQueuedToThatClusterAlone(t *testing.T) {
	d := broken(t)
	d.Account.Put(stock.Terraform("dev").Snapshot)
	d.Pass(5 * time.Minute)
	d.Failing["SendMessageBatch"], d.Queue.Accepted = errors.New("denied"), nil
	result, err := add(t, d, kubelet)
	d.Pass(10 * time.Minute)
	if programs := told(d.JSON); err != nil || !strings.Contains(result.Warning, "next sweep") || programs != "resolved suppressed" || len(d.Queue.Accepted) != 1 {
		t.Errorf("error %v, warning %q; programs were told %q after %v", err, result.Warning, programs, d.Queue.Accepted)
	}
}

func TestTheListHasBothKindsAndKeepsTextAsText(t *testing.T) {
	d, hostile := broken(t), kubelet
	d.Sweeper.Deployed.Suppress = []config.Suppression{{Check: "iam", Reason: "from the file", Until: "2999-01-01"}}
	d.Pass(3 * time.Minute)
	hostile.Reason, hostile.Resource = "a\x1b[2J\nAdded by\u202e", "sg\r1"
	mustAdd(t, d, hostile)
	ended := mustAdd(t, d, kubelet)
	if _, err := suppress.End(t.Context(), d.Config(), ended.ID); err != nil {
		t.Fatal(err)
	}
	for all, want := range map[bool]int{false: 2, true: 3} {
		list, err := suppress.List(t.Context(), d.Config(), all)
		var out strings.Builder
		if err := errors.Join(err, report.SuppressionsText(&out, list), report.SuppressionsJSON(&out, list)); err != nil {
			t.Fatal(err)
		}
		if text := out.String(); len(list.Items) != want || len(list.Gaps) > 0 || strings.ContainsAny(text, "\x1b\r\u202e") || strings.Contains(text, "null") ||
			!strings.Contains(text, "eksaudit.yaml {check: iam}") || strings.Contains(text, "ENDED") != all {
			t.Errorf("all is %t:\n%s", all, text)
		}
	}
}

func TestWhatWouldNotWorkIsRefusedAndNotStored(t *testing.T) {
	type edit = func(*fakedeploy.Deployment, *config.Suppression)
	for mention, spoil := range map[string]edit{
		"would silence everything":            func(_ *fakedeploy.Deployment, s *config.Suppression) { s.Check, s.Cluster = "", "" },
		"needs a reason":                      func(_ *fakedeploy.Deployment, s *config.Suppression) { s.Reason = "..." },
		"must be a day":                       func(_ *fakedeploy.Deployment, s *config.Suppression) { s.Until = "7d" },
		"2020-01-01 is over":                  func(_ *fakedeploy.Deployment, s *config.Suppression) { s.Until = "2020-01-01" },
		"did you mean network.api-to-kubelet": func(_ *fakedeploy.Deployment, s *config.Suppression) { s.Check += "s" },
		"every failed read":                   func(_ *fakedeploy.Deployment, s *config.Suppression) { s.Check = "coverage" },
		"did you mean prod":                   func(_ *fakedeploy.Deployment, s *config.Suppression) { s.Cluster = "prd" },
		"is in account": func(_ *fakedeploy.Deployment, s *config.Suppression) {
			s.Cluster = "arn:aws:eks:eu-west-1:444455556666:cluster/prod"
		},
		"did not say who you are": func(d *fakedeploy.Deployment, _ *config.Suppression) {
			d.Failing["GetCallerIdentity"] = errors.New("down")
		},
		"policy --suppress": func(d *fakedeploy.Deployment, _ *config.Suppression) { d.Failing["PutItem"] = errors.New("denied") },
		doctor.ErrOlderDeployment.Error(): func(d *fakedeploy.Deployment, _ *config.Suppression) {
			delete(d.Outputs, deployment.OutputFeatures)
		},
	} {
		d, s := fakedeploy.New(t), kubelet
		spoil(d, &s)
		items := len(d.Table.Items())
		if _, err := add(t, d, s); err == nil || !strings.Contains(err.Error(), mention) || len(d.Table.Items()) != items {
			t.Errorf("want %q, got %v", mention, err)
		}
	}
}

package kept_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/eksaudit/eksaudit/internal/app/doctor"
	"github.com/eksaudit/eksaudit/internal/app/kept"
	"github.com/eksaudit/eksaudit/internal/model/deployment"
	"github.com/eksaudit/eksaudit/internal/testing/fakedeploy"
	"github.com/eksaudit/eksaudit/internal/testing/stock"
	"github.com/eksaudit/eksaudit/shared/config"
	"github.com/eksaudit/eksaudit/shared/engine"
	"github.com/eksaudit/eksaudit/shared/snapshot"
	"github.com/eksaudit/eksaudit/shared/store"
)

var prod = engine.ClusterKey{Region: stock.Region, Name: "prod"}

func before(t *testing.T, d *fakedeploy.Deployment, at time.Time) *snapshot.Snapshot {
	t.Helper()
	healthy, err := kept.Before(t.Context(), d.Config(), prod, at)
	if err != nil {
		t.Fatal(err)
	}
	return healthy
}

func TestABreakThatNoCheckExplainsLeavesTheSnapshotFromBeforeIt(t *testing.T) {
	d := fakedeploy.New(t)
	admitsDatabase := func(s *snapshot.Snapshot) bool {
		rules := (&stock.Cluster{Snapshot: s}).Group(d.Prod.NodeGroup).Ingress
		return rules[len(rules)-1].From == 5432
	}
	d.Prod.Admit(d.Prod.NodeGroup, stock.TCP(5432), "10.9.0.0/16")
	d.Announce()
	revokedAt := d.Now()
	d.Prod.Revoke(d.Prod.NodeGroup, stock.TCP(5432), "10.9.0.0/16")
	d.Announce()
	d.Pass(3 * time.Hour)
	if earlier, latest := before(t, d, revokedAt), before(t, d, d.Now()); !admitsDatabase(earlier) || admitsDatabase(latest) {
		t.Errorf("got the snapshots of %s and %s, for a rule revoked at %s", earlier.TakenAt, latest.TakenAt, revokedAt)
	}
}

func TestOnlyAHealthyClusterIsKept(t *testing.T) {
	denied := func(d *fakedeploy.Deployment) {
		d.Prod.Failures = []snapshot.ReadFailure{{Call: "kms:GetKeyPolicy", Denied: true}}
	}
	for name, test := range map[string]struct {
		spoil    func(*fakedeploy.Deployment)
		suppress config.Suppression
		isKept   bool
	}{
		"broken":                 {spoil: (*fakedeploy.Deployment).Break},
		"a failed read":          {spoil: denied},
		"unreadable":             {spoil: func(d *fakedeploy.Deployment) { d.Account.Err = errors.New("denied") }},
		"being deleted":          {spoil: func(d *fakedeploy.Deployment) { d.Prod.Cluster.Status = snapshot.Deleting }},
		"a suppressed fault":     {(*fakedeploy.Deployment).Break, config.Suppression{Check: "network", Until: "2999-01-01"}, true},
		"a suppressed lost read": {denied, config.Suppression{Resource: "kms:GetKeyPolicy", Until: "2999-01-01"}, true},
	} {
		d := fakedeploy.New(t)
		d.Auditor.Config.Suppress = []config.Suppression{test.suppress}
		spoiltAt := d.Now()
		test.spoil(d)
		d.Announce()
		if got := before(t, d, d.Now()).TakenAt.After(spoiltAt); got != test.isKept {
			t.Errorf("%s: kept is %t", name, got)
		}
	}
}

type failingStore struct{ calls int }

func (f *failingStore) Keep(context.Context, engine.ClusterKey, *snapshot.Snapshot) error {
	f.calls++
	return errors.New("throttled")
}

func TestAFailureToKeepHoldsUpNoMessage(t *testing.T) {
	d, failing := fakedeploy.New(t), &failingStore{}
	d.Auditor.Snapshots = failing
	for _, change := range []func(){d.Break, d.Repair} {
		change()
		d.Announce()
	}
	if mails := d.Text.Take(); len(mails) != 2 || failing.calls == 0 {
		t.Errorf("%d mails, after %d attempts to keep", len(mails), failing.calls)
	}
}

func TestEachReasonForNoSnapshotIsNamed(t *testing.T) {
	d := fakedeploy.New(t)
	expect := func(cluster engine.ClusterKey, at time.Time, want error, mention string) {
		t.Helper()
		_, err := kept.Before(t.Context(), d.Config(), cluster, at)
		if err == nil || want != nil && !errors.Is(err, want) || !strings.Contains(err.Error(), mention) {
			t.Errorf("got %v, want %v with %q", err, want, mention)
		}
	}
	expect(prod, d.Now().Add(-time.Hour), store.ErrNoSnapshot, "the oldest is from")
	expect(engine.ClusterKey{Region: stock.Region, Name: "dev"}, d.Now(), store.ErrNoSnapshot, "finds nothing broken")
	expect(engine.ClusterKey{Region: "us-west-2", Name: "prod"}, d.Now(), store.ErrNoSnapshot, "audits only eu-west-1")
	d.Failing["Query"] = errors.New("denied")
	expect(prod, d.Now(), nil, "table cannot be read")
	delete(d.Outputs, deployment.OutputFeatures)
	expect(prod, d.Now(), doctor.ErrOlderDeployment, "deploy this release")
	d.Outputs = nil
	expect(prod, d.Now(), doctor.ErrNoDeployment, "--region")
}

package diff_test

import (
	"strings"
	"testing"

	"github.com/eksaudit/eksaudit/internal/app/diff"
	"github.com/eksaudit/eksaudit/internal/app/scan"
	"github.com/eksaudit/eksaudit/internal/testing/fakeaws"
	"github.com/eksaudit/eksaudit/internal/testing/fakedeploy"
	"github.com/eksaudit/eksaudit/internal/testing/stock"
	"github.com/eksaudit/eksaudit/shared/collect"
	"github.com/eksaudit/eksaudit/shared/config"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

func TestTheLiveClusterIsReadAsFarAsTheSnapshotWas(t *testing.T) {
	c := stock.Terraform("prod")
	c.AddWorkloadRole("app", "shop", "web", stock.Allow("s3:*"))
	request := diff.Again(scan.Request{Settings: config.Default()}, c.Snapshot)
	live, err := collect.New(fakeaws.New(t, c.Snapshot).Config(), request.Settings, collect.Options{}).Collect(t.Context(), stock.Region, "prod", nil)
	if err != nil || !live.IAM.Roles["app"].Value.Policies.Complete || request.ForAnyQuestion {
		t.Errorf("got %+v, %v", request, err)
	}
	if c.AddDatabase(); !diff.Again(scan.Request{}, c.Snapshot).ForAnyQuestion {
		t.Error("a snapshot that has the interfaces is not read again in that way")
	}
}

func TestAKeptSnapshotDiffersFromTheLiveClusterOnlyByTheBreak(t *testing.T) {
	d := fakedeploy.New(t)
	// The kept snapshot has this secret masked, and the live cluster has not.
	d.Prod.ChangeRole(d.Prod.NodeRole, func(role *snapshot.Role) {
		role.Trust = stock.Document(`{"Effect":"Allow","Action":"sts:AssumeRole","Principal":{"Service":"ec2.amazonaws.com"}}`,
			`{"Effect":"Allow","Action":"sts:AssumeRole","Principal":{"AWS":"444455556666"},"Condition":{"StringEquals":{"sts:ExternalId":"hunter2"}}}`)
	})
	d.Announce()
	d.Break()
	d.Announce()
	healthy, err := diff.LastHealthy(t.Context(), d.Config(), scan.Selector{Name: "prod"}, d.Now())
	if err != nil || !strings.Contains(healthy.IAM.Roles[d.Prod.NodeRole].Value.Trust, "masked") {
		t.Fatal(err, healthy)
	}
	live, err := diff.Live(&scan.Inventory{Clusters: []scan.Cluster{{Snapshot: d.Prod.Snapshot}}})
	if err != nil {
		t.Fatal(err)
	}
	report, err := diff.Compare(diff.Input{Old: healthy, New: live.Snapshot, Config: config.Default()})
	if got := linesOf(report); err != nil || len(got) != 2 || !strings.Contains(got[1], "kubelets of node group web is closed") {
		t.Error(err, got)
	}
	if _, err := diff.LastHealthy(t.Context(), d.Config(), scan.Selector{Name: "prod", Account: "444455556666"}, d.Now()); err == nil {
		t.Error("another account's cluster got this one's snapshot")
	}
}

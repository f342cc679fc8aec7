package audit_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/eksaudit/eksaudit/internal/app/audit"
	"github.com/eksaudit/eksaudit/internal/app/exit"
	"github.com/eksaudit/eksaudit/internal/app/scan"
	"github.com/eksaudit/eksaudit/internal/model/deployment"
	"github.com/eksaudit/eksaudit/internal/testing/fakedeploy"
	"github.com/eksaudit/eksaudit/internal/testing/stock"
	"github.com/eksaudit/eksaudit/shared/report"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

// run gives up once the deployment's clock has moved on by the time-out.
func run(t *testing.T, d *fakedeploy.Deployment, cluster string, timeout time.Duration) (code exit.Code, output string) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	deadline := d.Now().Add(timeout)
	holdings, err := audit.Run(ctx, d.Config(), audit.Options{Clusters: scan.Selectors{{Name: cluster}}, Progress: func(string) {
		if d.Pass(time.Second); d.Now().After(deadline) {
			cancel()
		}
	}})
	if err != nil {
		return exit.ForFailure(err), err.Error()
	}
	var text strings.Builder
	if err := report.HoldingsText(&text, holdings); err != nil {
		t.Fatal(err)
	}
	code, _ = errors.AsType[exit.Code](exit.ForFindings(holdings))
	return code, strings.Join(strings.Fields(text.String()), " ")
}

func TestAFixWithNoEventIsSeenToCloseItsFindingInAMinute(t *testing.T) {
	d := fakedeploy.New(t)
	d.Break()
	if code, output := run(t, d, "prod", time.Minute); code != exit.Alert || !strings.Contains(output, "network.api-to-kubelet") {
		t.Fatalf("exit %d: %s", code, output)
	}
	d.Repair()
	if code, output := run(t, d, "prod", time.Minute); code != 0 || !strings.Contains(output, "nothing open, 1 just closed") || !strings.Contains(output, "This is fixed.") {
		t.Fatalf("exit %d: %s", code, output)
	}
	if mails := d.Text.Take(); len(mails) != 2 {
		t.Errorf("%d mails", len(mails))
	}
	d.Pass(20 * time.Minute)
	if code, output := run(t, d, "prod", time.Minute); code != 0 || strings.Contains(output, "closed") {
		t.Errorf("exit %d: %s", code, output)
	}
}

func TestNoOldOrUnsettledStateIsAPass(t *testing.T) {
	for name, test := range map[string]struct {
		spoil   func(*fakedeploy.Deployment)
		timeout time.Duration
		code    exit.Code
		mention string
	}{
		"not yet scanned":   {func(*fakedeploy.Deployment) {}, 10 * time.Second, exit.Incomplete, "has not yet scanned eu-west-1/prod"},
		"not yet confirmed": {(*fakedeploy.Deployment).Break, 30 * time.Second, exit.Incomplete, "had not settled"},
		"unreadable":        {func(d *fakedeploy.Deployment) { d.Account.Err = errors.New("denied") }, audit.Timeout, exit.Incomplete, "INCOMPLETE"},
		"held back": {func(d *fakedeploy.Deployment) {
			d.Break()
			for i := range d.Prod.Addons.Items {
				d.Prod.Addons.Items[i].Status = snapshot.Deleting
			}
		}, audit.Timeout, exit.Incomplete, "has not opened"},
		"being deleted": {func(d *fakedeploy.Deployment) { d.Prod.Cluster.Status = snapshot.Deleting }, audit.Timeout, exit.Incomplete, "checks did not run"},
		"deleted":       {func(d *fakedeploy.Deployment) { d.Account.Remove(stock.Region, "prod") }, audit.Timeout, exit.BadInput, "no longer exists"},
		"not queued":    {func(d *fakedeploy.Deployment) { d.Failing["SendMessageBatch"] = errors.New("denied") }, audit.Timeout, exit.BadInput, "policy --audit"},
		"older":         {func(d *fakedeploy.Deployment) { delete(d.Outputs, deployment.OutputFeatures) }, audit.Timeout, exit.BadInput, "older release"},
	} {
		d := fakedeploy.New(t)
		test.spoil(d)
		if code, output := run(t, d, "prod", test.timeout); code != test.code || !strings.Contains(output, test.mention) {
			t.Errorf("%s: exit %d: %s", name, code, output)
		}
	}
}

func TestAScanThatNobodyAskedForIsNoAnswer(t *testing.T) {
	d := fakedeploy.New(t)
	if err := d.Feed(stock.Call{Role: "ci", Action: "ec2:RevokeSecurityGroupIngress", Request: `{"groupId": "` + d.Prod.NodeGroup + `"}`}.Record(d.Now())); err != nil {
		t.Fatal(err)
	}
	d.Pass(20 * time.Second)
	scans := d.Account.Collections
	if code, output := run(t, d, "prod", 10*time.Second); code != exit.Incomplete || d.Account.Collections == scans {
		t.Errorf("exit %d after %d scans: %s", code, d.Account.Collections-scans, output)
	}
}

func TestOnlyAClusterThatTheDeploymentOrEKSKnowsIsAudited(t *testing.T) {
	d := fakedeploy.New(t)
	d.Account.Put(stock.Terraform("new").Snapshot)
	if code, output := run(t, d, "new", time.Minute); code != 0 || !strings.HasPrefix(output, "new (eu-west-1): nothing open") || strings.Contains(output, "prod") {
		t.Errorf("exit %d: %s", code, output)
	}
	if code, output := run(t, d, "prd", time.Minute); code != exit.BadInput || !strings.Contains(output, "did you mean prod?") {
		t.Errorf("exit %d: %s", code, output)
	}
}

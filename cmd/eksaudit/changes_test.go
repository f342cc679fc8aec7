package main

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/eksaudit/eksaudit/internal/testing/stock"
)

func revocation(by, group, peer string) stock.Call {
	return stock.Call{Role: by, Action: "ec2:RevokeSecurityGroupIngress", Request: fmt.Sprintf(
		`{"groupId":%q,"ipPermissions":{"items":[{"ipProtocol":"tcp","fromPort":5432,"toPort":5432,"groups":{"items":[{"groupId":%q}]}}]}}`, group, peer)}
}

func TestASnapshotKeepsTheRuleThatAnotherGroupLost(t *testing.T) {
	s, c := newShell(t), stock.Terraform("prod")
	db := c.AddGroup("db\x1b[2J", nil)
	file := s.saveCluster("prod.json", c, revocation("cleanup", db, c.NodeGroup), revocation("peer", "sg-0peered", c.NodeGroup), revocation("bystander", db, "sg-0other"), refusedGroup)
	got := s.run("changes", "--snapshot", file).expect(t, 0, "2 changes and 1 failed call", "by role cleanup", "by role peer", `(db\x1b[2J): TCP 5432`, "Tried to create node group gpu")
	if strings.Contains(got.stdout, "bystander") {
		t.Error(got.stdout)
	}
	s.run("changes", "--snapshot", file, "-o", "json").expect(t, 0, `"schemaVersion": 1`, `"summary": "revoked ingress on `+db+": TCP 5432 from "+c.NodeGroup)
}

func TestChangesNeverCallsAnUnreadHistoryEmpty(t *testing.T) {
	c := stock.Terraform("prod")
	s := newShell(t).withEKS(c)
	s.run("changes", "--cluster", "prod", "--since", "6h").expect(t, 3, "INCOMPLETE", "event history could not be read in full")
	s.run("changes", "--snapshot", s.saveCluster("prod.json", c)).expect(t, 3, "holds no events")
	s.run("changes").expect(t, 2, "name the cluster")
	s.run("changes", "--snapshot", "prod.json", "--since", "1h").expect(t, 2, "cannot use it with --since")
}

func TestDiffOfTwoFiles(t *testing.T) {
	s, c := newShell(t), stock.Terraform("prod")
	db := c.AddGroup("db", nil)
	c.Admit(db, stock.TCP(5432), c.NodeGroup)
	s.saveCluster("old.json", c)
	c.Revoke(db, stock.TCP(5432), c.NodeGroup)
	c.TakenAt = c.TakenAt.Add(time.Hour)
	s.saveCluster("new.json", c, revocation("cleanup", db, c.NodeGroup))
	s.run("diff", "old.json", "old.json").expect(t, 0, "No difference found.")
	s.run("diff", "old.json", "new.json").expect(t, 1, "LOST", "no longer allow TCP 5432", "by role cleanup")
	s.run("diff", "new.json", "old.json", "-o", "json").expect(t, 1, `"effect": "gained"`, "OLD was taken after NEW")
	s.run("diff", "old.json", s.saveCluster("other.json", stock.Terraform("staging"))).expect(t, 2, "different clusters")
	s.run("diff", "old.json", "new.json", "--since", "1h").expect(t, 2, "cannot use it with --since")
	s.run("diff", "old.json", "gone.json").expect(t, 2, "gone.json: no such file")
	s.run("diff", "-", "-").expect(t, 2, "standard input")
	s.run("diff").expect(t, 2, "name a snapshot file")
}

func TestDiffWithALiveClusterThatCannotBeReadShowsNoLoss(t *testing.T) {
	c := stock.Terraform("prod")
	s := newShell(t).withEKS(c)
	s.run("diff", s.saveCluster("old.json", c), "-o", "json").expect(t, 3, `"differences": []`, "the new snapshot lacks")
}

package engine_test

import (
	"testing"
	"time"

	"github.com/eksaudit/eksaudit/internal/testing/stock"
	"github.com/eksaudit/eksaudit/shared/config"
	"github.com/eksaudit/eksaudit/shared/finding"
)

func TestABrokenExpectationIsAFindingLikeAnyOther(t *testing.T) {
	r := newRig(t)
	database, _ := r.prod.AddDatabase()
	expecting := config.Cluster{Expect: []config.Expectation{{Reach: &config.Flow{From: "nodes", To: database, Port: 5432}}}}
	r.hint(expecting)
	r.run(5 * time.Minute)
	r.expect(r.Text)
	scans := r.Account.Collections
	if r.run(20 * time.Minute); r.Account.Collections != scans {
		t.Errorf("%d more scans, though the settings are the same", r.Account.Collections-scans)
	}

	r.prod.Revoke(database, stock.TCP(5432), r.prod.NodeGroup)
	r.feed(r.groupCall("RevokeSecurityGroupIngress", database))
	r.run(time.Minute)
	opened := r.Text.Take()[0].Updates[0]
	if opened.Check != "expect.reach" || len(opened.Changes) != 1 || opened.Changes[0].Actor != "role ci" || !opened.FixVerified {
		t.Errorf("got %+v", opened)
	}

	r.hint(config.Cluster{})
	r.run(5 * time.Minute)
	if closed := r.Text.Take()[0].Updates[0]; closed.ID != opened.ID || closed.Resolution != finding.Reconfigured {
		t.Errorf("got %+v", closed)
	}
}

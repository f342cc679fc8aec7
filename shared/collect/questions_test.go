package collect_test

import (
	"testing"

	"github.com/eksaudit/eksaudit/internal/testing/stock"
	"github.com/eksaudit/eksaudit/shared/collect"
	"github.com/eksaudit/eksaudit/shared/config"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

func TestOnlyAQuestionHasInterfacesAndAnApplicationsPoliciesRead(t *testing.T) {
	t.Parallel()
	c := stock.Terraform("prod")
	group, subnet := c.AddDatabase()
	c.AddInterface("10.0.30.11", subnet, group)
	host := c.AddInterface("2001:db8::7", c.PublicSubnets[0], c.AddGroup("bastion", nil))
	host.InstanceID, host.Public = "i-0123456789abcdef0", true
	c.AddWorkloadRole("app", "shop", "web", stock.Allow("s3:*"))
	c.AddWorkloadRole("other", "shop", "cart", stock.Allow("s3:*"))
	aws := serve(t, c.Snapshot)
	hasPolicies := func(s *snapshot.Snapshot, role string) bool { return s.IAM.Roles[role].Value.Policies.Complete }

	usual := collectFrom(t, aws)
	assertSame(t, snapshot.Interfaces{}, usual.Network.Interfaces)

	asking := config.Config{Clusters: map[string]config.Cluster{"prod": {Expect: []config.Expectation{
		{Reach: &config.Flow{From: host.InstanceID, To: group}}, {Reach: &config.Flow{From: host.ID, To: "2001:DB8::7"}},
		{Reach: &config.Flow{From: "nodes", To: "10.0.30.11"}}, {Can: &config.Call{As: "shop/web"}},
	}}}}
	asked := mustCollect(t, collect.New(aws.Config(), asking, collect.Options{}), "prod")
	for _, name := range []string{host.InstanceID, host.ID, "2001:db8::7"} {
		assertSame(t, snapshot.All(*host), asked.Network.Interfaces.Of(name))
	}
	if cards := asked.Network.Interfaces; len(cards.Of(group).Items) != 1 || len(cards.Of("10.0.30.11").Items) != 1 {
		t.Errorf("got %+v, want one interface for the two that are alike", cards)
	}

	saved := mustCollect(t, collectorOf(aws, collect.Options{ForAnyQuestion: true}), "prod")
	if others := saved.Network.Interfaces.Others; len(others.Items) != 3 || !others.Complete {
		t.Errorf("got %+v, want all but the nodes'", others)
	}
	assertSame(t, []bool{false, true, false, true}, []bool{hasPolicies(usual, "app"), hasPolicies(asked, "app"), hasPolicies(asked, "other"), hasPolicies(saved, "other")})
}

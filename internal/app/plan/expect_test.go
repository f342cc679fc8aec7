package plan_test

import (
	"errors"
	"testing"
	"testing/synctest"

	"github.com/eksaudit/eksaudit/internal/app/exit"
	"github.com/eksaudit/eksaudit/internal/testing/fakeaws"
	"github.com/eksaudit/eksaudit/internal/testing/stock"
	"github.com/eksaudit/eksaudit/shared/config"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

func TestAPlanIsHeldToTheExpectations(t *testing.T) {
	c := stock.Terraform("prod")
	database, _ := c.AddDatabase()
	c.AddAddon(snapshot.Addon{Name: "eks-pod-identity-agent"})
	c.AddPodIdentity("shop", "web")
	c.Attach("web", snapshot.Policy{Name: "orders", Document: stock.Document(stock.Allow("s3:GetObject"))})
	deployer := c.AddRole("deployer", stock.TrustOf("codebuild.amazonaws.com"))
	c.AddEntry(deployer, "STANDARD", "AmazonEKSEditPolicy")
	c.Cluster.AuthMode = snapshot.AuthAPI

	rule := values{"type": "ingress", "security_group_id": database, "source_security_group_id": c.NodeGroup, "protocol": "tcp", "from_port": 5432, "to_port": 5432}
	expecting := func(group string) config.Config {
		settings := config.Default()
		settings.Clusters = map[string]config.Cluster{"prod": {Expect: []config.Expectation{
			{Reach: &config.Flow{From: "nodes", To: group, Port: 5432}},
			{Can: &config.Call{As: "shop/web", Action: "s3:GetObject"}},
			{Access: &config.SignIn{Principal: deployer}},
		}}}
		return settings
	}
	for name, each := range map[string]struct {
		settings config.Config
		step     step
		want     string
		code     error
	}{
		"the rule goes":          {expecting(database), remove("aws_security_group_rule", rule), "expect.reach by aws_security_group_rule.x", exit.Alert},
		"and nobody expects it":  {config.Default(), remove("aws_security_group_rule", rule), "", nil},
		"and the id is mistyped": {expecting("sg-0123456789abcdef0"), remove("aws_security_group_rule", rule), "", exit.Incomplete},
		"the rule widens":        {expecting(database), replace("aws_security_group_rule", rule, values{"to_port": 5440}), "", nil},
		"its port is not known":  {expecting(database), replace("aws_security_group_rule", rule, values{"source_security_group_id": later{}}), "unknown aws_security_group_rule.x.source_security_group_id", exit.Incomplete},
		"the group goes":         {expecting(database), remove("aws_security_group", values{"id": database, "vpc_id": c.Cluster.VPCID}), "expect.not-found by aws_security_group.x", exit.Alert},
		"the policy goes":        {expecting(database), remove("aws_iam_role_policy", values{"role": "web", "name": "orders"}), "expect.can by aws_iam_role_policy.x", exit.Alert},
		"the entry goes": {
			expecting(database), remove("aws_eks_access_entry", values{"cluster_name": "prod", "principal_arn": deployer}), "expect.access by aws_eks_access_entry.x", exit.Alert,
		},
	} {
		t.Run(name, func(t *testing.T) {
			live := fakeaws.New(t, c.Snapshot)
			synctest.Test(t, func(t *testing.T) {
				result := checkWith(t, each.settings, live, each.step)
				if got, code := verdict(result), exit.ForPlan(result, exit.Thresholds[0]); got != each.want || !errors.Is(code, each.code) {
					t.Errorf("got %q and %v, want %q and %v\n%s", got, code, each.want, each.code, text(t, result))
				}
			})
		})
	}
}

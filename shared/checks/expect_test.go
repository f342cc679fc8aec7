package checks_test

import (
	"testing"
	"time"

	"github.com/eksaudit/eksaudit/internal/testing/stock"
	"github.com/eksaudit/eksaudit/shared/config"
	"github.com/eksaudit/eksaudit/shared/finding"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

const orders = "arn:aws:s3:::orders/today.csv"

func (a *account) expects(all ...config.Expectation) { a.hints(config.Cluster{Expect: all}) }

func (a *account) expectsDatabase() (groupID, subnetID string) {
	groupID, subnetID = a.AddDatabase()
	a.expects(config.Expectation{Name: "orders", Reach: &config.Flow{From: "nodes", To: groupID, Port: 5432}})
	return groupID, subnetID
}

// expectsShopToRead gives the service account a role, by Pod Identity, with these statements.
func (a *account) expectsShopToRead(statements ...string) {
	a.installAgent()
	a.AddPodIdentity("shop", "web")
	if len(statements) > 0 {
		a.Attach("web", snapshot.Policy{Name: "orders", Document: stock.Document(statements...)})
	}
	a.expects(config.Expectation{Can: &config.Call{As: "shop/web", Action: "s3:GetObject", Resource: orders}})
}

func (a *account) expectsDeployer(admin bool, policies ...string) string {
	arn := a.AddRole("deployer", stock.TrustOf("codebuild.amazonaws.com"))
	a.AddEntry(arn, "STANDARD", policies...)
	a.expects(config.Expectation{Access: &config.SignIn{Principal: arn, Admin: admin}})
	return arn
}

var _ = about("expect.reach",
	fixture{name: "the database's rule is revoked", build: func(a *account) []want {
		group, _ := a.expectsDatabase()
		a.Revoke(group, stock.TCP(5432), a.NodeGroup)
		trail{a}.rule("cleanup", "Revoke Ingress", group, 5432, a.NodeGroup)
		trail{a}.rule("secops", "Revoke Ingress", group, 22, stock.Anywhere)
		return wants(broken("expect.reach", "for orders", "TCP 5432", "--source-group "+a.NodeGroup, "by role cleanup", "!secops"))
	}},
	fixture{name: "the database's ACL shuts the nodes out", build: func(a *account) []want {
		_, subnet := a.expectsDatabase()
		return wants(broken("expect.reach", a.underACL([]string{subnet}, nil, nil), "replies on TCP"))
	}},
	fixture{name: "another group of the database admits the nodes", build: func(a *account) []want {
		group, subnet := a.expectsDatabase()
		a.Revoke(group, stock.TCP(5432), a.NodeGroup)
		shared := a.AddGroup("shared", nil)
		a.Admit(shared, stock.AllTraffic, stock.VPCCIDR)
		a.Network.Interfaces.Others.Items = nil
		a.AddInterface(stock.DatabaseAddress, subnet, group, shared)
		return nil
	}},
)

var _ = about("expect.can",
	fixture{name: "the role's policy is deleted", build: func(a *account) []want {
		a.expectsShopToRead()
		trail{a}.call("cleanup", "iam:DeleteRolePolicy", `{'roleName':'web','policyName':'orders'}`)
		return wants(broken("expect.can", "shop/web may not call s3:GetObject", `"Resource":"`+orders, "by role cleanup"))
	}},
	fixture{
		name: "the association is deleted",
		build: func(a *account) []want {
			a.expectsShopToRead(stock.Allow("s3:GetObject"))
			a.PodIdentities.Items = nil
			trail{a}.call("cleanup", "eks:DeletePodIdentityAssociation", `{'clusterName':'prod','associationId':'a-web'}`)
			return wants(broken("expect.can", "has no role", "by role cleanup"))
		},
		repair: func(a *account) { a.expectsShopToRead(stock.Allow("s3:GetObject")) },
	},
	fixture{name: "a wider policy takes its place", build: func(a *account) []want {
		a.expectsShopToRead(stock.Allow("s3:Get*"))
		return nil
	}},
)

var _ = about("expect.access",
	fixture{name: "the entry is deleted", build: func(a *account) []want {
		arn := a.expectsDeployer(false)
		a.RemoveEntry(arn)
		trail{a}.call("cleanup", "eks:DeleteAccessEntry", `{'name':'prod','principalArn':'%s'}`, arn)
		return wants(broken("expect.access", "deployer cannot sign in", "AmazonEKSViewPolicy", "by role cleanup"))
	}},
	fixture{name: "the administrator may only edit", build: func(a *account) []want {
		a.expectsDeployer(true, "AmazonEKSEditPolicy")
		return wants(broken("expect.access", "deployer is not an administrator", "!create-access-entry"))
	}},
	fixture{name: "an administrator", build: func(a *account) []want {
		a.expectsDeployer(true, "AmazonEKSClusterAdminPolicy")
		return nil
	}},
)

var _ = about("expect.not-found",
	fixture{
		name: "a mistyped group",
		build: func(a *account) []want {
			group, _ := a.AddDatabase()
			a.expects(config.Expectation{Reach: &config.Flow{From: "nodes", To: group[:len(group)-1], Port: 5432}})
			return wants(broken("expect.not-found", "did you mean "+group))
		},
		repair: func(a *account) { a.expects() },
	},
	fixture{
		name: "a deleted role",
		build: func(a *account) []want {
			a.deleteRole("backup")
			a.expects(config.Expectation{Can: &config.Call{As: stock.RoleARN("backup"), Action: "s3:GetObject"}})
			trail{a}.call("cleanup", "iam:DeleteRole", `{'roleName':'backup'}`)
			return wants(broken("expect.not-found", "no role backup", "by role cleanup"))
		},
		repair: func(a *account) { a.expects() },
	},
	fixture{name: "a group that exists", build: func(a *account) []want {
		a.expectsDatabase()
		return nil
	}},
)

var _ = about("expect.unanswered",
	fixture{
		name: "a condition key of the request decides",
		build: func(a *account) []want {
			a.expectsShopToRead(`{"Effect":"Allow","Action":"s3:*","Resource":"*","Condition":{"StringEquals":{"aws:SourceVpc":"vpc-1"}}}`)
			return wants(risk("expect.unanswered", "aws:SourceVpc"))
		},
		repair: func(a *account) { a.settings.Clusters["prod"].Expect[0].Can.Context = []string{"aws:SourceVpc=vpc-1"} },
	},
	fixture{name: "no condition", build: func(a *account) []want {
		a.expectsShopToRead(stock.Allow("s3:*"))
		return nil
	}},
)

func TestAnExpectationsFindingKeepsItsIDWhenItIsRenamedOrRegraded(t *testing.T) {
	a := newAccount(t)
	group, _ := a.expectsDatabase()
	a.Revoke(group, stock.TCP(5432), a.NodeGroup)
	before := a.audit().Findings[0]
	a.TakenAt = a.TakenAt.Add(time.Hour)
	a.expects(config.Expectation{Severity: finding.Critical, Reach: &config.Flow{From: "nodes", To: group, Port: 5432, Protocol: "tcp"}})
	if after := a.audit().Findings[0]; after.ID != before.ID || before.Severity != finding.High || after.Severity != finding.Critical {
		t.Errorf("%s\nbecame\n%s", show(before), show(after))
	}
}

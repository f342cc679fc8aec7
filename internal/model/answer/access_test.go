package answer_test

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/eksaudit/eksaudit/internal/model"
	"github.com/eksaudit/eksaudit/internal/model/answer"
	"github.com/eksaudit/eksaudit/internal/model/ref"
	"github.com/eksaudit/eksaudit/internal/testing/stock"
	"github.com/eksaudit/eksaudit/shared/config"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

const (
	session  = "arn:aws:sts::" + stock.Account + ":assumed-role/dev/ann@example.com"
	withPath = "arn:aws:iam::" + stock.Account + ":role/aws-reserved/sso.amazonaws.com/dev"
)

func addDev(c *stock.Cluster) {
	c.AddRole("dev", stock.TrustOf("ec2.amazonaws.com"))
	c.ChangeRole("dev", func(role *snapshot.Role) { role.ARN = withPath })
}

func maps(c *stock.Cluster, mode snapshot.AuthMode, mappings ...snapshot.Mapping) {
	c.Cluster.AuthMode, c.Access.AWSAuth = mode, snapshot.Known(snapshot.AWSAuth{Roles: mappings})
}

func TestSigningIn(t *testing.T) {
	asks := func(admin bool) func(outcome, func(*stock.Cluster), ...string) trial {
		return func(want outcome, prepare func(*stock.Cluster), mentions ...string) trial {
			return gives(want, func(c *stock.Cluster) config.Expectation {
				addDev(c)
				prepare(c)
				return config.Expectation{Access: &config.SignIn{Principal: session, Admin: admin}}
			}, mentions...)
		}
	}
	anyone, admin := asks(false), asks(true)
	masters := snapshot.Mapping{ARN: stock.RoleARN("dev"), Username: "dev:{{SessionName}}", Groups: []string{"system:masters"}}
	inGroup := func(c *stock.Cluster) {
		c.AddEntry(withPath, "STANDARD")
		c.Entry(withPath).Groups = []string{"platform"}
	}
	run(t, map[string]trial{
		"an entry for some namespaces": anyone(yes, func(c *stock.Cluster) {
			c.AddEntry(withPath, "STANDARD")
			c.Entry(withPath).Policies = snapshot.All(snapshot.AccessPolicy{Name: "AmazonEKSEditPolicy", Namespaces: "shop,web"})
		}, "AmazonEKSEditPolicy in namespaces shop and web"),
		"an entry that grants nothing": anyone(yes, func(c *stock.Cluster) { c.AddEntry(withPath, "STANDARD") }, "can do nothing"),
		"no entry":                     anyone(fixed, func(c *stock.Cluster) { maps(c, snapshot.AuthAPI, masters) }, "API mode", "--principal-arn "+withPath, "!ClusterAdmin"),
		"a role that was made again": anyone(fixed, func(c *stock.Cluster) {
			c.AddEntry(withPath, "STANDARD", "AmazonEKSViewPolicy")
			c.ChangeRole("dev", func(role *snapshot.Role) { role.CreatedAt = stock.Now.Add(-time.Hour) })
		}, "made again", "delete-access-entry"),
		"a role that is gone": anyone(no, func(c *stock.Cluster) {
			c.AddEntry(withPath, "STANDARD", "AmazonEKSViewPolicy")
			c.IAM.Roles["dev"] = snapshot.Gone[snapshot.Role]()
		}, "does not exist"),
		"aws-auth": admin(yes, func(c *stock.Cluster) { maps(c, snapshot.AuthBoth, masters) }, "dev:ann-example.com"),
		"aws-auth has the path": anyone(no, func(c *stock.Cluster) {
			maps(c, snapshot.AuthBoth, snapshot.Mapping{ARN: withPath, Username: "dev"})
		}, "with its path", "- rolearn: "+stock.RoleARN("dev")),
		"aws-auth was not read": anyone(unknown, func(c *stock.Cluster) {
			c.Cluster.AuthMode, c.Access.AWSAuth = snapshot.AuthBoth, snapshot.Fact[snapshot.AWSAuth]{}
		}, "--aws-auth"),
		"it may be the creator": anyone(unknown, func(c *stock.Cluster) { maps(c, snapshot.AuthConfigMap) }, "created the cluster"),
		"an entry hides aws-auth": admin(fixed, func(c *stock.Cluster) {
			maps(c, snapshot.AuthBoth, masters)
			c.AddEntry(withPath, "STANDARD", "AmazonEKSViewPolicy")
		}, "associate-access-policy"),
		"a group, and no bindings read": admin(unknown, inGroup, "--kubernetes"),
		"a group that is bound": admin(yes, func(c *stock.Cluster) {
			inGroup(c)
			c.WithKubernetes().Bindings.Items = []snapshot.RoleBinding{{Name: "ops", Role: "cluster-admin", Groups: []string{"platform"}, Administrator: true}}
		}, "by binding ops"),
		"the entries were denied": anyone(unknown, func(c *stock.Cluster) { c.Access.Entries = snapshot.List[snapshot.AccessEntry]{Reason: "denied"} }),
	})
}

func TestEveryoneIsListedOnceWithTheAdministratorsFirst(t *testing.T) {
	c := stock.Terraform("prod")
	addDev(c)
	maps(c, snapshot.AuthBoth, snapshot.Mapping{ARN: withPath, Groups: []string{"system:masters"}}, snapshot.Mapping{ARN: stock.RoleARN(c.NodeRole)})
	reply := answer.Everyone(model.NewAudit(c.Snapshot, nil, config.Default()))
	got := map[string]answer.Verdict{}
	for _, person := range reply.People {
		got[ref.Name(person.Principal)] += person.SignsIn
	}
	for name, want := range map[string]answer.Verdict{c.AdminRole: answer.Yes, c.NodeRole: answer.Yes, "dev": answer.No} {
		if diff := cmp.Diff(want, got[name]); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
	if reply.Verdict != answer.Yes || ref.Name(reply.People[0].Principal) != c.AdminRole {
		t.Errorf("got %+v", reply)
	}
	c.Access.Entries.Complete = false
	if partial := answer.Everyone(model.NewAudit(c.Snapshot, nil, config.Default())); partial.Verdict != answer.Unknown {
		t.Errorf("a partial list is %s", partial.Verdict)
	}
}

package answer_test

import (
	"fmt"
	"testing"

	"github.com/eksaudit/eksaudit/internal/testing/stock"
	"github.com/eksaudit/eksaudit/shared/config"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

const (
	object = "arn:aws:s3:::orders/today.csv"
	keyARN = "arn:aws:kms:eu-west-1:" + stock.Account + ":key/1234abcd"
)

func call(as, action, resource string, context ...string) config.Expectation {
	return config.Expectation{Can: &config.Call{As: as, Action: action, Resource: resource, Context: context}}
}

var shopReads = call("shop/web", "s3:GetObject", object)

func appRole(c *stock.Cluster, statements ...string) string {
	return c.AddWorkloadRole("app", "shop", "web", statements...)
}

func onlyIf(key, value string) string {
	return fmt.Sprintf(`{"Effect":"Allow","Action":"s3:*","Resource":"*","Condition":{"StringEquals":{%q:%q}}}`, key, value)
}

func keyFor(c *stock.Cluster, principal string) {
	policy := stock.Document(fmt.Sprintf(`{"Effect":"Allow","Principal":{"AWS":%q},"Action":"kms:*","Resource":"*"}`, principal))
	c.Compute.Keys = map[string]snapshot.Fact[snapshot.Key]{keyARN: snapshot.Known(snapshot.Key{
		ID: "1234abcd", ARN: keyARN, State: "Enabled", Policy: snapshot.Known(policy), Grants: snapshot.All[snapshot.Grant](),
	})}
}

func TestCallsOfARole(t *testing.T) {
	const root = "arn:aws:iam::" + stock.Account + ":root"
	run(t, map[string]trial{
		"allowed": gives(yes, func(c *stock.Cluster) config.Expectation {
			return call(appRole(c, stock.Allow("s3:Get*")), "S3:GetObject", object)
		}, "Statement #1 of inline policy rights", "resource's own policy", "--scps"),
		"by its session": gives(yes, func(c *stock.Cluster) config.Expectation {
			appRole(c, stock.Allow("s3:*"))
			return call("arn:aws:sts::"+stock.Account+":assumed-role/app/botocore-1", "s3:GetObject", object)
		}),
		"a second grant keeps the first": gives(fixed, func(c *stock.Cluster) config.Expectation {
			arn := appRole(c)
			c.Attach("app", snapshot.Policy{Name: "eks-s3-GetObject", Document: stock.Document(`{"Effect":"Allow","Action":"s3:GetObject","Resource":"arn:aws:s3:::other/*"}`)})
			return call(arn, "s3:GetObject", object)
		}, "--policy-name eks-s3-GetObject-2", object),
		"no resource to grant": gives(no, func(c *stock.Cluster) config.Expectation { return call(appRole(c), "s3:DeleteObject", "") }, "!put-role-policy"),
		"denied": gives(no, func(c *stock.Cluster) config.Expectation {
			return call(appRole(c, stock.Allow("*"), stock.Deny("s3:*")), "s3:GetObject", object)
		}, "Statement #2", "!put-role-policy"),
		"a condition": gives(unknown, func(c *stock.Cluster) config.Expectation {
			return call(appRole(c, onlyIf("aws:SourceVpc", "vpc-1")), "s3:GetObject", object)
		}, "aws:SourceVpc"),
		"a condition and its key": gives(yes, func(c *stock.Cluster) config.Expectation {
			return call(appRole(c, onlyIf("aws:SourceVpc", "vpc-1")), "s3:GetObject", object, "aws:sourcevpc=vpc-1")
		}),
		"another account's queue": gives(unknown, func(c *stock.Cluster) config.Expectation {
			return call(appRole(c, stock.Allow("*")), "sqs:SendMessage", "arn:aws:sqs:eu-west-1:444455556666:jobs")
		}, "444455556666"),
		"another account's role": gives(unknown, func(*stock.Cluster) config.Expectation {
			return call("arn:aws:iam::444455556666:role/app", "s3:GetObject", object)
		}),
		"a deleted role": gives(notFound, func(c *stock.Cluster) config.Expectation {
			c.IAM.Roles["prod-nod"] = snapshot.Gone[snapshot.Role]()
			return call(stock.RoleARN("prod-nod"), "s3:GetObject", object)
		}, "did you mean prod-node"),
		"a key that admits the role itself": gives(yes, func(c *stock.Cluster) config.Expectation {
			keyFor(c, appRole(c))
			return call(stock.RoleARN("app"), "kms:Decrypt", keyARN)
		}),
		"a key that leaves it to the account": gives(fixed, func(c *stock.Cluster) config.Expectation {
			keyFor(c, root)
			return call(appRole(c), "kms:Decrypt", keyARN)
		}),
		"a key that admits only another": gives(no, func(c *stock.Cluster) config.Expectation {
			keyFor(c, stock.RoleARN("other"))
			return call(appRole(c, stock.Allow("*")), "kms:Decrypt", keyARN)
		}, "policy of key 1234abcd"),
		"a key that was not read": gives(unknown, func(c *stock.Cluster) config.Expectation {
			return call(appRole(c, stock.Allow("*")), "kms:Decrypt", keyARN)
		}),
		"a role that does not trust it": gives(fixed, func(c *stock.Cluster) config.Expectation {
			return call(appRole(c, stock.Allow("sts:*")), "sts:AssumeRole", stock.RoleARN(c.NodeRole))
		}, "update-assume-role-policy"),
		"a role that may not tag its session": gives(fixed, func(c *stock.Cluster) config.Expectation {
			return call(appRole(c, stock.Allow("sts:*")), "sts:TagSession", stock.RoleARN(c.NodeRole))
		}, `"Action":["sts:TagSession"]`),
		"a service control policy": gives(fixed, func(c *stock.Cluster) config.Expectation {
			policy := snapshot.Policy{Name: "fence", ARN: "arn:aws:organizations::444455556666:policy/o-1/service_control_policy/p-1", Document: stock.Document(stock.Allow("*"), stock.Deny("s3:GetObject"))}
			c.Organization = snapshot.Known(snapshot.Organization{ID: "o-1", Levels: snapshot.All(snapshot.OrganizationLevel{ID: "r-1", Policies: snapshot.All(policy)})})
			return call(appRole(c, stock.Allow("s3:*")), "s3:GetObject", object)
		}, "service control policy fence", "!--scps"),
		"only some nodes": gives(fixed, func(c *stock.Cluster) config.Expectation {
			c.AddNodeGroup("batch", snapshot.TemplateVersion{GroupIDs: []string{c.NodeGroup}})
			c.ManagedGroup("batch").RoleARN = c.AddNodeRole("batch")
			c.Attach(c.NodeRole, stock.Custom("reads", stock.Allow("s3:*")))
			return call("nodes", "s3:GetObject", object)
		}, "node group batch may not", "--role-name batch"),
	})
}

func TestCallsOfAServiceAccount(t *testing.T) {
	associate := func(c *stock.Cluster, statements ...string) {
		c.AddAddon(snapshot.Addon{Name: "eks-pod-identity-agent"})
		c.AddPodIdentity("shop", "web")
		c.Attach("web", stock.Custom("rights", statements...))
	}
	annotate := func(c *stock.Cluster, arn string) {
		c.AddWorkload("shop", "web", "example.com/web:1")
		c.ServiceAccount("shop", "web").RoleARN = arn
	}
	with := func(want outcome, prepare func(*stock.Cluster), mentions ...string) trial {
		return gives(want, func(c *stock.Cluster) config.Expectation { prepare(c); return shopReads }, mentions...)
	}
	run(t, map[string]trial{
		"by a session tag": with(yes, func(c *stock.Cluster) { associate(c, onlyIf("aws:PrincipalTag/kubernetes-namespace", "shop")) }, "Pod Identity gives"),
		"the association wins": with(fixed, func(c *stock.Cluster) {
			annotate(c, appRole(c, stock.Allow("*")))
			associate(c, stock.Allow("sqs:*"))
		}, "--role-name web"),
		"EKS is not trusted": with(fixed, func(c *stock.Cluster) {
			associate(c, stock.Allow("*"))
			c.ChangeRole("web", func(role *snapshot.Role) { role.Trust = stock.TrustOf("ec2.amazonaws.com") })
		}, "pods.eks.amazonaws.com"),
		"only a trust policy ties it": with(yes, func(c *stock.Cluster) { appRole(c, stock.Allow("s3:*")) }, "annotation names that role"),
		"two roles that disagree": with(unknown, func(c *stock.Cluster) {
			appRole(c, stock.Allow("s3:*"))
			c.AddWorkloadRole("old", "shop", "web")
		}, "app and old"),
		"the annotation is missing": with(no, func(c *stock.Cluster) {
			appRole(c, stock.Allow("s3:*"))
			annotate(c, "")
		}, "no annotation"),
		"the role trusts another namespace": with(fixed, func(c *stock.Cluster) {
			annotate(c, c.AddWorkloadRole("app", "store", "web", stock.Allow("s3:*")))
		}, "system:serviceaccount:store:web instead"),
		"the provider is gone": with(fixed, func(c *stock.Cluster) {
			appRole(c, stock.Allow("s3:*"))
			c.IAM.OIDCProvider = snapshot.Gone[snapshot.OIDCProvider]()
		}, "create-open-id-connect-provider"),
		"a wildcard may be all that a typo matches": with(unknown, func(c *stock.Cluster) { c.AddWorkloadRole("any", "shop", "*", stock.Allow("s3:*")) }, "role any"),
		"only the nodes' role allows it":            with(unknown, func(c *stock.Cluster) { c.Attach(c.NodeRole, stock.Custom("reads", stock.Allow("s3:*"))) }, "role prod-node"),
		"a typo":                                    with(no, func(c *stock.Cluster) { c.AddWorkloadRole("app", "shop", "webb", stock.Allow("s3:*")) }, "did you mean shop/webb", "!put-role-policy"),
		"the associations were denied": with(unknown, func(c *stock.Cluster) {
			appRole(c, stock.Allow("s3:*"))
			c.PodIdentities = snapshot.List[snapshot.PodIdentity]{Reason: "denied"}
		}),
	})
}

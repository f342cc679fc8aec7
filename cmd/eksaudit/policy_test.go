package main

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/eksaudit/eksaudit/internal/model/canary"
	"github.com/eksaudit/eksaudit/shared/collect"
	"github.com/eksaudit/eksaudit/shared/iampolicy"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

// readOn gives, by a pattern of actions, a resource that AWS authorizes them on. The first match wins.
var readOn = [][2]string{
	{`eks:(DescribeCluster$|DescribeUpdate|List(Access|Addons|Fargate|Insights|Nodegroups|Pod|Updates))`, "eks:eu-west-1:111122223333:cluster/prod"},
	{`eks:(DescribeAccessEntry|ListAssociated)`, "eks:eu-west-1:111122223333:access-entry/prod/role/111122223333/admin/1"},
	{`eks:DescribeAddon`, "eks:eu-west-1:111122223333:addon/prod/coredns/1"},
	{`eks:DescribeFargate`, "eks:eu-west-1:111122223333:fargateprofile/prod/jobs/1"},
	{`eks:DescribeNodegroup`, "eks:eu-west-1:111122223333:nodegroup/prod/web/1"},
	{`eks:DescribePod`, "eks:eu-west-1:111122223333:podidentityassociation/prod/a-1"},
	{`ec2:DescribeVpcAttribute`, "ec2:eu-west-1:444455556666:vpc/vpc-1"},
	{`ec2:GetManagedPrefix`, "ec2:eu-west-1:aws:prefix-list/pl-1"},
	{`iam:(GetRole|List.*RolePolicies)`, "iam::111122223333:role/team/node"},
	{`iam:GetPolicy`, "iam::aws:policy/AmazonEKSClusterPolicy"},
	{`iam:GetUser`, "iam::111122223333:user/admin"},
	{`iam:GetInstanceProfile`, "iam::111122223333:instance-profile/node"},
	{`iam:GetOpenID`, "iam::111122223333:oidc-provider/oidc.eks.eu-west-1.amazonaws.com/id/1"},
	{`route53:GetHostedZone`, "route53:::hostedzone/Z1"},
	{`ecr:DescribeRepositories`, "ecr:eu-west-1:111122223333:repository/*"},
	{`elasticfilesystem:Describe(FileSystemPolicy|MountTarget)`, "elasticfilesystem:eu-west-1:111122223333:file-system/fs-1"},
	{`sqs:`, "sqs:eu-west-1:111122223333:karpenter"},
	{`kms:`, "kms:eu-west-1:111122223333:key/1"},
}

func policyAllows(document, action string) bool {
	request := iampolicy.Request{Action: action}
	for _, read := range readOn {
		if regexp.MustCompile(read[0]).MatchString(action) {
			request.Resource = "arn:aws:" + read[1]
			break
		}
	}
	role := snapshot.Role{Policies: snapshot.All(snapshot.Policy{Name: "scan", Document: document}), Boundary: snapshot.Gone[snapshot.Policy]()}
	return iampolicy.NewRole(role).Can(request).Verdict == iampolicy.Allowed
}

func TestTheCanarysPolicyAllowsNoWriteToARealCluster(t *testing.T) {
	document := newShell(t).run("policy", "--canary").expect(t, 0, "dynamodb:Query", "cloudtrail:LookupEvents").stdout
	role := iampolicy.NewRole(snapshot.Role{Policies: snapshot.All(snapshot.Policy{Document: document}), Boundary: snapshot.Gone[snapshot.Policy]()})
	for name, want := range map[string]bool{canary.NewID().Cluster(): true, "prod": false, "eksaudit-canary-1": false} {
		request := iampolicy.Request{Action: "eks:" + canary.API, Resource: "arn:aws:eks:eu-west-1:111122223333:cluster/" + name}
		if got := role.Can(request).Verdict == iampolicy.Allowed; got != want {
			t.Errorf("on %s the call is allowed: %t", name, got)
		}
	}
	if reads := newShell(t).run("policy", "--doctor").expect(t, 0, "dynamodb:Query").stdout; strings.Contains(reads, canary.API) {
		t.Error("--doctor allows the canary's write")
	}
}

func TestThePolicyForKubernetesOnlyListsAndNamesTheEntry(t *testing.T) {
	s := newShell(t)
	manifest := s.run("policy", "--kubernetes").expect(t, 0, "kind: ClusterRole\n", "create-access-entry", "resourceNames: [aws-auth]").stdout
	if verbs := regexp.MustCompile(`verbs: \[(.*)\]`).FindAllStringSubmatch(manifest, -1); strings.Contains(manifest, "secrets") || strings.Contains(manifest, "*") ||
		slices.ContainsFunc(verbs[:len(verbs)-1], func(verb []string) bool { return verb[1] != "list" }) {
		t.Errorf("it grants too much:\n%s", manifest)
	}
	s.run("policy", "--kubernetes", "--since").expect(t, 2)
	if !policyAllows(s.run("policy", "--scps").stdout, "organizations:ListParents") || policyAllows(s.run("policy").stdout, "organizations:ListParents") {
		t.Error("the organization's reads must be allowed only with --scps")
	}
}

func TestThePolicyAllowsEachReadAndNothingElse(t *testing.T) {
	least := newShell(t).run("policy").expect(t, 0).stdout
	most := newShell(t).run("policy", "--since", "--all-regions").expect(t, 0).stdout
	for _, action := range collect.Actions() {
		if !policyAllows(least, action) {
			t.Errorf("%s is not allowed", action)
		}
	}
	for _, action := range []string{"cloudtrail:LookupEvents", "ec2:DescribeRegions"} {
		if policyAllows(least, action) || !policyAllows(most, action) {
			t.Errorf("%s must be allowed only when asked for", action)
		}
	}
	for _, action := range []string{"ec2:DeleteVpc", "eks:DeleteCluster", "iam:PutRolePolicy", "kms:Decrypt", "ec2:DescribeInstanceAttribute"} {
		if policyAllows(most, action) {
			t.Errorf("%s is allowed", action)
		}
	}
	oneRead := regexp.MustCompile(`^[a-z0-9]+:(Describe|Get|List|Lookup)\w+$`)
	for _, action := range gjson.Get(most, "Statement.#.Action|@flatten").Array() {
		if !oneRead.MatchString(action.Str) {
			t.Errorf("%s is not one read", action)
		}
	}
	const managedPolicyLimit = 6144 // characters, without white space
	all := newShell(t).run("policy", "--since", "--all-regions", "--canary", "--suppress", "--send-test", "--scps", "--org", "--role-arn", roleIn(payments, "audit")).expect(t, 0).stdout
	if size := len(strings.Join(strings.Fields(all), "")); size > managedPolicyLimit {
		t.Errorf("the policy has %d characters", size)
	}
}

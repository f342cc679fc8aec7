package e2e

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/iam"

	"github.com/eksaudit/eksaudit/internal/model/deployment"
	"github.com/eksaudit/eksaudit/internal/testing/fakeaws"
	"github.com/eksaudit/eksaudit/internal/testing/fakepagerduty"
	"github.com/eksaudit/eksaudit/internal/testing/stock"
	"github.com/eksaudit/eksaudit/shared/finding"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

// The ids in the sample events.
const (
	sampleSubnetA  = "subnet-0aaa1111aaaa1111a"
	sampleSubnetB  = "subnet-0bbb2222bbbb2222b"
	sampleTemplate = "lt-0ccc3333cccc3333c"
	sampleGroup    = "sg-0ddd4444dddd4444d"
)

// story is one deployment and one account. Each step starts from where the last one ended.
type story struct {
	*deployed
	account *account
	cli     string
	// template is the launch template whose first version names only closedGroup.
	template, closedGroup string
}

func TestEndToEnd(t *testing.T) {
	c := startCloud(t)
	functions, cli := buildFunctions(t), filepath.Join(t.TempDir(), "eksaudit")
	runGo(t, nil, "build", "-ldflags=-s -w", "-o", cli, "./cmd/eksaudit")
	c.moto.await(t)
	c.addPagerSecret(t)
	s := &story{deployed: deploy(t, c, synthesize(t, functions, c.pagerSecret)), account: newAccount(t, c), cli: cli}
	for _, step := range []struct {
		name string
		run  func(*testing.T)
	}{
		{"the sweep finds a healthy cluster", s.firstSweep},
		{"the sweep watches itself and the trail", s.watch},
		{"a second region", s.secondRegion},
		{"doctor --canary", s.canary},
		{"malformed input", s.malformedInput},
		{"CreateLaunchTemplate", s.newTemplate},
		{"CreateNodegroup", s.newNodeGroup},
		{"DeleteTags", s.deletedTags},
		{"failed CreateLoadBalancer", s.failedLoadBalancer},
		{"DetachRolePolicy", s.detachedPolicy},
		{"suppress and audit", s.onCall},

		{"a digest", s.digest},
		{"doctor --send-test", s.sendTest},
		{"a denied read", s.deniedRead},
		{"a harmless update", s.harmlessUpdate},
		{"the on-call page", s.onCallPage},
		{"no Security Hub", s.withoutSecurityHub},
		{"DeleteCluster", s.deletedCluster},
	} {
		if !t.Run(step.name, step.run) {
			return
		}
	}
	t.Run("every call is allowed", s.testCallsAreAllowed)
	t.Run("every grant is used", s.testGrantsAreUsed)
	t.Run("logs are clean", s.testLogs)
}

// opened requires that the check's finding reached mail, programs and Security Hub, naming the API.
func (s *story) opened(t *testing.T, check, api string) []finding.Update {
	t.Helper()
	n := s.news(t)
	if u := n.only(t, check, finding.Opened); !names(u, api) || !strings.Contains(n.mails[0].Message, api) {
		t.Fatalf("%s is not named in %+v", api, u)
	}
	for _, u := range n.serious() {
		s.requireInHub(t, u, "ACTIVE")
		paged := slices.ContainsFunc(s.pager.Open(), func(alert fakepagerduty.Event) bool { return alert.DedupKey == u.ID })
		if paged != (u.Severity.Rank() >= finding.High.Rank()) {
			t.Fatalf("%s is %s, and paged is %t", u.Check, u.Severity, paged)
		}
	}
	return n.serious()
}

// resolved requires that everything that opened has closed in all three, and that nothing else happened.
func (s *story) resolved(t *testing.T, opened []finding.Update) {
	t.Helper()
	n := s.news(t)
	for _, before := range opened {
		if u := n.only(t, before.Check, finding.Resolved); u.ID != before.ID || u.Resolution != finding.Fixed {
			t.Fatalf("got %+v, want finding %s fixed", u, before.ID)
		}
		s.requireInHub(t, before, "ARCHIVED")
	}
	if len(n.serious()) != len(opened) {
		t.Fatalf("got %+v, want only the end of %+v", n.serious(), opened)
	}
	s.requirePaged(t, nil)
}

func (s *story) firstSweep(t *testing.T) {
	s.tick(t)
	if faults := s.news(t).serious(); len(faults) > 0 {
		t.Fatalf("want no fault, got %+v", faults)
	}
	if !strings.Contains(s.functions[deployment.Audit].Log(), `"incomplete":false`) {
		t.Fatal("no audit read the whole cluster")
	}
}

func (s *story) malformedInput(t *testing.T) {
	inputs := []string{`{"detail": {"eventName": `, `[]`, `{"detail": {"eventSource": "s3.amazonaws.com", "eventName": "PutObject"}}`}
	for _, input := range inputs {
		s.invoke(t, deployment.Route, []byte(input))
	}
	answer := s.invoke(t, deployment.Audit, []byte(`{"Records": [{"messageId": "garbled", "body": "not a nudge"}]}`))
	if strings.Contains(string(answer), "garbled") {
		t.Errorf("a nudge that can never be read would block its cluster: %s", answer)
	}
	for name, want := range map[string]int{deployment.Route: len(inputs), deployment.Audit: 1} {
		if got := strings.Count(s.functions[name].Log(), `"DroppedInputs":1`); got != want {
			t.Errorf("%s counted %d dropped inputs, want %d", name, got, want)
		}
	}
	s.settle(t)
	s.news(t).requireQuiet(t)
}

func (s *story) newTemplate(t *testing.T) {
	a, ctx := s.account, t.Context()
	carrying := func(groups ...string) *types.RequestLaunchTemplateData {
		return &types.RequestLaunchTemplateData{SecurityGroupIds: groups, TagSpecifications: []types.LaunchTemplateTagSpecificationRequest{
			{ResourceType: types.ResourceTypeInstance, Tags: []types.Tag{{Key: new(clusterTag), Value: new("owned")}}},
		}}
	}
	s.closedGroup = a.addGroup(ctx, "prod-web")
	s.template = *must(a.ec2.CreateLaunchTemplate(ctx, &ec2.CreateLaunchTemplateInput{
		LaunchTemplateName: new("prod-web"), LaunchTemplateData: carrying(s.closedGroup),
	})).LaunchTemplate.LaunchTemplateId
	s.happen(t, sample("CreateLaunchTemplate", sampleTemplate, s.template, sampleGroup, s.closedGroup))
	opened := s.opened(t, "template.would-break", "CreateLaunchTemplate")

	must(a.ec2.CreateLaunchTemplateVersion(ctx, &ec2.CreateLaunchTemplateVersionInput{
		LaunchTemplateId: &s.template, LaunchTemplateData: carrying(s.closedGroup, a.cluster.Cluster.PrimaryGroupID),
	}))
	s.happen(t, record("ec2:CreateLaunchTemplateVersion", `{"CreateLaunchTemplateVersionRequest": {"LaunchTemplateId": %q}}`, s.template))
	s.resolved(t, opened)
}

func (s *story) newNodeGroup(t *testing.T) {
	a, primary := s.account, s.account.cluster.Cluster.PrimaryGroupID
	web := a.nodeGroup("web")
	web.Status, web.Template = snapshot.Creating, snapshot.TemplateRef{ID: s.template, Name: "prod-web", Version: "1"}
	a.changeCluster(func(c *snapshot.Snapshot) { c.Compute.NodeGroups = snapshot.All(a.nodeGroup("system"), web) })
	s.happen(t, sample("CreateNodegroup", sampleTemplate, s.template, sampleSubnetA, a.private[0], sampleSubnetB, a.private[1]))
	opened := s.opened(t, "network.node-to-api", "CreateNodegroup")

	a.admit(t.Context(), primary, s.closedGroup)
	a.admit(t.Context(), s.closedGroup, primary, s.closedGroup)
	web.Status = snapshot.Active
	a.changeCluster(func(c *snapshot.Snapshot) { c.Compute.NodeGroups = snapshot.All(a.nodeGroup("system"), web) })
	s.happen(t, record("ec2:AuthorizeSecurityGroupIngress", `{"groupId": %q}`, primary),
		record("ec2:AuthorizeSecurityGroupIngress", `{"groupId": %q}`, s.closedGroup))
	s.resolved(t, opened)
}

func (s *story) deletedTags(t *testing.T) {
	a := s.account
	must(a.ec2.DeleteTags(t.Context(), &ec2.DeleteTagsInput{Resources: a.private, Tags: []types.Tag{{Key: new(clusterTag)}, {Key: new(snapshot.InternalRoleTag)}}}))
	s.happen(t, sample("DeleteTags", sampleSubnetA, a.private[0], sampleSubnetB, a.private[1]))
	opened := s.opened(t, "loadbalancer.tag-deleted", "DeleteTags")

	a.tagSubnets(t.Context(), a.private, snapshot.InternalRoleTag)
	s.happen(t, record("ec2:CreateTags", `{"resourcesSet": {"items": [{"resourceId": %q}, {"resourceId": %q}]},
		"tagSet": {"items": [{"key": %q, "value": "1"}, {"key": %q, "value": "shared"}]}}`, a.private[0], a.private[1], snapshot.InternalRoleTag, clusterTag))
	s.resolved(t, opened)
}

func (s *story) failedLoadBalancer(t *testing.T) {
	a := s.account
	must(a.iam.PutRolePolicy(t.Context(), &iam.PutRolePolicyInput{
		RoleName: new(clusterRole), PolicyName: new("guardrail"),
		PolicyDocument: policyOf(`{"Effect": "Deny", "Action": "ec2:DescribeAccountAttributes", "Resource": "*"}`),
	}))
	s.happen(t, sample("CreateLoadBalancer-failed", sampleSubnetA, a.public[0], sampleSubnetB, a.public[1]))
	opened := s.opened(t, "calls.load-balancer-failed", "CreateLoadBalancer")

	must(a.iam.DeleteRolePolicy(t.Context(), &iam.DeleteRolePolicyInput{RoleName: new(clusterRole), PolicyName: new("guardrail")}))
	retry := stock.Call{Role: clusterRole, Action: "elasticloadbalancing:CreateLoadBalancer", Request: `{"loadBalancerName": "a0123456789abcdef0123456789abcde",
		"tags": [{"key": "` + clusterTag + `", "value": "owned"}, {"key": "kubernetes.io/service-name", "value": "shop/web"}]}`}
	s.happen(t, record("iam:DeleteRolePolicy", `{"roleName": %q, "policyName": "guardrail"}`, clusterRole), retry.Record(time.Now()))
	s.resolved(t, opened)
}

// detach makes an event in IAM's region, from where only the forwarder brings it home.
func (s *story) detach(t *testing.T, policy string) {
	must(s.account.iam.DetachRolePolicy(t.Context(), &iam.DetachRolePolicyInput{RoleName: new(nodeRole), PolicyArn: managedARN(policy)}))
	s.happen(t, record("iam:DetachRolePolicy", `{"roleName": %q, "policyArn": %q}`, nodeRole, *managedARN(policy)))
}

func (s *story) reattach(t *testing.T, policy string) {
	s.account.attach(t.Context(), nodeRole, policy)
	s.happen(t, record("iam:AttachRolePolicy", `{"roleName": %q, "policyArn": %q}`, nodeRole, *managedARN(policy)))
}

func (s *story) detachedPolicy(t *testing.T) {
	s.detach(t, pullPolicy)
	opened := s.opened(t, "iam.node-image-pull", "DetachRolePolicy")

	s.reattach(t, pullPolicy)
	s.resolved(t, opened)
}

func (s *story) harmlessUpdate(t *testing.T) {
	update := snapshot.Update{ID: "c0de0005-0000-4000-8000-000000000001", Type: "ConfigUpdate", Status: snapshot.UpdateSuccessful, CreatedAt: time.Now(), NodeGroup: "web"}
	s.account.changeCluster(func(c *snapshot.Snapshot) { c.Updates = snapshot.All(update) })
	s.happen(t, stock.Call{
		Role: "ci-terraform", Action: "eks:UpdateNodegroupConfig",
		Request: `{"name": "prod", "nodegroupName": "web"}`, Response: `{"update": {"id": "` + update.ID + `"}}`,
	}.Record(time.Now()))
	s.news(t).requireQuiet(t)
}

// withoutSecurityHub leaves its fault open, for the cluster's deletion to close.
func (s *story) withoutSecurityHub(t *testing.T) {
	s.switchSecurityHub(false)
	defer s.switchSecurityHub(true)
	s.detach(t, pullPolicy)
	// Security Hub still has the finding as it was when this fault was last repaired.
	s.requireInHub(t, s.news(t).only(t, "iam.node-image-pull", finding.Opened), "ARCHIVED")
}

func (s *story) deletedCluster(t *testing.T) {
	s.detach(t, workerPolicy)
	s.opened(t, "iam.node-join", "DetachRolePolicy")

	s.eks.Delete(clusterName)
	s.happen(t, record("eks:DeleteCluster", `{"name": %q}`, clusterName))
	n := s.news(t)
	for _, check := range []string{"iam.node-join", "iam.node-image-pull"} {
		if u := n.only(t, check, finding.Resolved); u.Resolution != finding.ClusterDeleted {
			t.Errorf("%s closed as %s", check, u.Resolution)
		}
	}
	for _, f := range s.hub(t) {
		if f.RecordState != "ARCHIVED" {
			t.Errorf("Security Hub still has %q open", f.Title)
		}
	}
	s.requirePaged(t, nil)
	s.tick(t)
	s.news(t).requireQuiet(t)
}

func (s *story) testLogs(t *testing.T) {
	for name, f := range s.functions {
		for line := range strings.Lines(f.Log()) {
			if strings.Contains(line, `"level":"ERROR"`) || strings.Contains(line, fakeaws.Secret) || strings.Contains(line, firstKey) || strings.Contains(line, secondKey) {
				t.Errorf("%s logged %s", name, line)
			}
		}
	}
}

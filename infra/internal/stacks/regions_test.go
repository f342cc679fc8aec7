package stacks

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/eksaudit/eksaudit/events"
	"github.com/eksaudit/eksaudit/internal/model/deployment"
)

func TestRegions(t *testing.T) {
	const regional, iam, both = "regional", "IAM", "IAM regional"
	for name, c := range map[string]struct {
		home, audited string
		forwards      map[string]string
	}{
		"IAM's region is audited": {"eu-west-1", "eu-west-1, us-east-1, ap-south-1", map[string]string{"us-east-1": both, "ap-south-1": regional}},
		"the home is not":         {"us-east-1", "eu-west-1", map[string]string{"eu-west-1": regional}},
		"GovCloud":                {"us-gov-east-1", "us-gov-east-1", map[string]string{"us-gov-west-1": iam}},
		"China":                   {"cn-northwest-1", "cn-north-1, cn-northwest-1", map[string]string{"cn-north-1": both}},
	} {
		t.Run(name, func(t *testing.T) {
			s := synthesize(t, map[string]string{"region": c.home, "trail": "create"}, "regions: ["+c.audited+"]")
			layout := deployment.Layout{Home: c.home, Audited: strings.Split(c.audited, ", ")}
			same(t, "the output", s.home.Outputs[deployment.OutputRegions].Value, text(strings.Join(layout.Audited, ",")))
			same(t, "stacks", len(s.stacks), len(c.forwards)+1)
			for region, want := range c.forwards {
				forwarder := s.byRegion[region]
				same(t, "what "+region+" forwards", patternKinds(forwarder), want)
				same(t, "functions in "+region, len(forwarder.ofType("Lambda::Function")), 0)
				for _, rule := range forwarder.all(t, "Events::Rule") {
					same(t, rule.id+"'s target", rule.Properties.Targets[0].Arn, ownARN("events", c.home, "event-bus/default"))
				}
			}
			same(t, "what the home takes", patternKinds(s.home), both)
			same(t, "the home forwards", strings.Contains(read(t, s.home.path), "event-bus/"), false)
			for _, region := range layout.Audited {
				requireGrant(t, s.home, "${AuditRole}", "eks:DescribeCluster", ownARN("eks", region, "cluster/*"))
			}
			requireGrant(t, s.home, "${AuditRole}", "securityhub:BatchImportFindings", ownARN("securityhub", "*", "product/${AWS::AccountId}/default"))
			for region, tpl := range s.byRegion {
				requireNames(t, tpl, layout.Rules(region), layout.Alarms(region))
				same(t, region+" names a partition", strings.Contains(read(t, tpl.path), "arn:aws"), false)
			}
			if deployment.IAMRegion(c.home) != "us-east-1" {
				same(t, "a commercial region is named", strings.Contains(read(t, s.home.path), "us-east-1"), false)
				lint(t, c.home, s.home)
			}
		})
	}
}

func TestWithoutTheIAMForwarder(t *testing.T) {
	const policy = "arn:aws:iam::111122223333:policy/deploy"
	s := synthesize(t, map[string]string{"region": "eu-west-1", "iamForwarder": "none", "executionPolicy": policy}, "")
	same(t, "stacks", len(s.stacks), 1)
	same(t, "IAM's region is named", strings.Contains(read(t, s.home.path), "us-east-1"), false)
	outputs := map[string]string{}
	for key, output := range s.home.Outputs {
		outputs[key] = string(output.Value)
	}
	layout := deployment.LayoutOf("eu-west-1", outputs)
	same(t, "the regions that doctor and an update expect events from", layout.Sources(), []string{"eu-west-1"})
	same(t, "the policy that an update keeps", outputs[deployment.OutputExecutionPolicy], policy)
	requireNames(t, s.home, layout.Rules("eu-west-1"), layout.Alarms("eu-west-1"))
	for _, function := range s.home.all(t, "Lambda::Function") {
		same(t, function.id+" is told", function.Properties.Environment.Variables[deployment.EnvNoIAMForwarder], "true")
	}
	testNag(t, s)
}

// patternKinds says whether a stack has rules for IAM's patterns, for the regional ones, or only for some.
func patternKinds(tpl template) string {
	found := map[string][]bool{}
	for _, p := range events.Patterns() {
		if p.InIAMRegion() != p.Global {
			continue // it is in both
		}
		kind := map[bool]string{true: "IAM", false: "regional"}[p.Global]
		found[kind] = append(found[kind], slices.ContainsFunc(tpl.ofType("Events::Rule"), func(rule resource) bool {
			return string(rule.Properties.Name) == deployment.Name(p.Name)
		}))
	}
	var kinds []string
	for _, kind := range slices.Sorted(maps.Keys(found)) {
		if !slices.Contains(found[kind], false) {
			kinds = append(kinds, kind)
		} else if slices.Contains(found[kind], true) {
			kinds = append(kinds, "some "+kind)
		}
	}
	return strings.Join(kinds, " ")
}

// requireNames holds the stack to what the CLI expects to find in it.
func requireNames(t *testing.T, tpl template, rules, alarms []string) {
	var got []string
	for _, each := range slices.Concat(tpl.ofType("Events::Rule"), tpl.ofType("CloudWatch::Alarm")) {
		got = append(got, string(each.Properties.Name)+each.Properties.AlarmName)
	}
	same(t, "rules and alarms", slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(slices.Concat(rules, alarms))))
}

func TestTheAuditRoleFitsWithManyRegions(t *testing.T) {
	const inlinePolicyLimit = 10240
	for count, granted := range map[int]string{maxNamedRegions: "ap-southeast-1", maxNamedRegions + 1: "*"} {
		var regions []string
		for i := range count {
			regions = append(regions, fmt.Sprint("ap-southeast-", i+1))
		}
		everything := pagingConfig + "\nscps: true\nkubernetes: true\nregions: [" + strings.Join(regions, ",") + "]\nreaders:\n"
		for _, region := range regions {
			everything += "- {cluster: prod, region: " + region + ", subnets: [subnet-01234567], securityGroups: [sg-01234567]}\n"
		}
		s := synthesize(t, map[string]string{"region": regions[0]}, everything)
		requireGrant(t, s.home, "${AuditRole}", "eks:DescribeCluster", ownARN("eks", granted, "cluster/*"))
		document, err := json.Marshal([]policy{s.home.Resources["AuditRole"].Properties.Policies[0].PolicyDocument, s.home.all(t, "IAM::Policy")[0].Properties.PolicyDocument})
		// IAM will be given no empty field, and an ARN for each reference. The table's is the longest.
		given := strings.NewReplacer(`,"Principal":null`, "", `,"Condition":null`, "", "${AWS::Partition}", "aws-us-gov", "${AWS::AccountId}", "111122223333").Replace(string(document))
		given = regexp.MustCompile(`\$\{[\w.]+\}`).ReplaceAllString(given, "arn:aws-us-gov:dynamodb:ap-southeast-1:111122223333:table/eksaudit-Table-0123456789ABC")
		if err != nil || len(given) > inlinePolicyLimit {
			t.Errorf("with %d regions the policies have %d characters (%v)", count, len(given), err)
		}
	}
}

func TestARegionOfAnotherPartitionIsRefused(t *testing.T) {
	context := map[string]string{"region": "eu-west-1", "config": filepath.Join(t.TempDir(), "eksaudit.yaml")}
	write(t, context["config"], "regions: [cn-north-1]")
	if _, err := FromContext(func(key string) string { return context[key] }); err == nil || !strings.Contains(err.Error(), "another partition") {
		t.Errorf("got %v", err)
	}
}

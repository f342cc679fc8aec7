package e2e

import (
	"encoding/json"
	"maps"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/tidwall/gjson"
)

var shellWord = regexp.MustCompile(`"[^"]*"|\S+`)

// commandsOnPage gives the arguments of each command in docs/on-call.md, by the command's name.
func commandsOnPage(t *testing.T, fill *strings.Replacer) map[string][]string {
	commands := map[string][]string{}
	for line := range strings.Lines(fill.Replace(string(must(os.ReadFile("../../docs/on-call.md"))))) {
		if args, isCommand := strings.CutPrefix(line, "eksaudit "); isCommand {
			words := shellWord.FindAllString(strings.TrimSpace(args), -1)
			for i := range words {
				words[i] = strings.Trim(words[i], `"`)
			}
			if commands[words[0]] != nil {
				t.Fatalf("the page has %s twice", words[0])
			}
			commands[words[0]] = words
		}
	}
	return commands
}

// log adds a record to the event history.
func (c *cloud) log(record []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.history = append(c.history, record)
}

// serveHistory answers CloudTrail's LookupEvents, which moto lacks, with the region's records in one page.
func (c *cloud) serveHistory(w http.ResponseWriter, region string) {
	type event struct{ CloudTrailEvent string }
	page := struct{ Events []event }{[]event{}}
	for _, record := range slices.Backward(c.history) {
		if gjson.GetBytes(record, "awsRegion").Str == region {
			page.Events = append(page.Events, event{string(record)})
		}
	}
	check(json.NewEncoder(w).Encode(page))
}

// onCallPage follows docs/on-call.md through a fault that a check finds, and one that none does.
func (s *story) onCallPage(t *testing.T) {
	a, ctx := s.account, t.Context()
	const vpc = "10.0.0.0/16"
	database := a.addGroup(ctx, "orders-db")
	rule := []types.IpPermission{{IpProtocol: new("tcp"), FromPort: new(int32(5432)), ToPort: new(int32(5432)), IpRanges: []types.IpRange{{CidrIp: new(vpc)}}}}
	must(a.ec2.AuthorizeSecurityGroupIngress(ctx, &ec2.AuthorizeSecurityGroupIngressInput{GroupId: &database, IpPermissions: rule}))
	must(a.ec2.CreateNetworkInterface(ctx, &ec2.CreateNetworkInterfaceInput{SubnetId: &a.private[0], Groups: []string{database}}))
	a.addRole(ctx, "/", "developers", "ec2")

	commands := commandsOnPage(t, strings.NewReplacer("sg-0a1b2c3d4e5f67890", database, "2027-01-31", time.Now().AddDate(0, 1, 0).Format(time.DateOnly)))
	notRun := maps.Clone(commands)
	run := func(name string, wantCode int, mentions ...string) gjson.Result {
		t.Helper()
		delete(notRun, name)
		code, result := s.command(t, commands[name]...)
		if code != wantCode || slices.ContainsFunc(mentions, func(mention string) bool { return !strings.Contains(result.Raw, mention) }) {
			t.Fatalf("%s exits %d, want %d and %q in %s", name, code, wantCode, mentions, result.Raw)
		}
		return result
	}

	s.detach(t, pullPolicy)
	opened := s.opened(t, "iam.node-image-pull", "DetachRolePolicy")
	run("findings", 1, opened[0].ID)
	run("explain", 1, opened[0].ID, "DetachRolePolicy")
	run("diff", 1, "lost", "ecr:BatchGetImage")
	suppression := run("suppress", 0, opened[0].ID).Get("suppressions.0.id").Str
	s.command(t, "suppress", "end", suppression)
	a.attach(ctx, nodeRole, pullPolicy)
	run("audit", 0, `"fixed"`)
	s.news(t)

	run("reach", 0)
	must(a.ec2.RevokeSecurityGroupIngress(ctx, &ec2.RevokeSecurityGroupIngressInput{GroupId: &database, IpPermissions: rule}))
	revoked := record("ec2:RevokeSecurityGroupIngress",
		`{"groupId": %q, "ipPermissions": {"items": [{"ipProtocol": "tcp", "fromPort": 5432, "toPort": 5432, "ipRanges": {"items": [{"cidrIp": %q}]}}]}}`, database, vpc)
	s.happen(t, revoked)
	s.news(t).requireQuiet(t)
	culprit := gjson.GetBytes(revoked, "eventID").Str

	reports := must(a.iam.CreatePolicy(ctx, &iam.CreatePolicyInput{
		PolicyName: new("reports"), PolicyDocument: policyOf(`{"Effect": "Allow", "Action": "s3:ListBucket", "Resource": "*"}`),
	})).Policy.Arn
	must(a.iam.AttachRolePolicy(ctx, &iam.AttachRolePolicyInput{RoleName: new(shopRole), PolicyArn: reports}))
	s.log(record("iam:CreatePolicyVersion", `{"policyArn": %q, "setAsDefault": true}`, *reports))
	run("changes", 0, culprit, "TCP 5432", "CreatePolicyVersion")
	run("reach", 1, culprit, "--source-group "+a.cluster.Cluster.PrimaryGroupID, `"fixVerified": true`)
	run("can", 1, "--role-name "+shopRole)
	run("access", 1, "create-access-entry")
	if len(notRun) > 0 {
		t.Errorf("these commands of the page were not run: %q", slices.Sorted(maps.Keys(notRun)))
	}
}

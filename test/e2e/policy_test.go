package e2e

import (
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/micahhausler/aws-iam-policy/policy"

	"github.com/eksaudit/eksaudit/internal/model/deployment"
)

// onBehalf is what AWS does in a function's name, so that no call of the code shows it.
var onBehalf = []struct {
	functions, actions []string
	// on is a pattern for the resource, as the policy writes it.
	on, reason string
}{
	{functionNames, []string{"logs:CreateLogStream", "logs:PutLogEvents"}, "*:log-group:/aws/lambda/eksaudit-*",
		"Lambda writes the function's output to its log group"},
	{[]string{deployment.Route}, []string{"sqs:SendMessage"}, "*:eksaudit-dead-events",
		"Lambda keeps the event of a failed asynchronous invocation"},
	{[]string{deployment.Audit}, []string{"sqs:ReceiveMessage", "sqs:DeleteMessage", "sqs:GetQueueAttributes"}, "*:eksaudit-nudges.fifo",
		"the event source mapping polls the queue"},
	{[]string{deployment.Audit}, []string{"kms:Decrypt", "kms:GenerateDataKey*"}, "arn:aws:kms:" + home + ":" + accountID + ":key/*",
		"SNS encrypts a message with the topic's key as its publisher"},
	{[]string{deployment.Audit}, []string{"kms:Decrypt"}, "arn:aws:kms:*:*:key/*",
		"Secrets Manager decrypts a secret with a customer's key as its reader"},
	{[]string{deployment.Audit}, []string{"ec2:DescribeNetworkInterfaceAttribute"}, "*",
		"EFS reads a mount target's groups as its caller"},
}

// grant is one action of one statement of a function's role.
type grant struct {
	function, action string
	resources        []string
	conditional      bool
}

// allows never counts a grant with a condition, which would have to be evaluated.
func (g grant) allows(c call) bool {
	return g.function == c.function && !g.conditional && matches(g.action, c.action) &&
		slices.ContainsFunc(g.resources, func(pattern string) bool { return matches(pattern, c.resource) })
}

func matches(pattern, text string) bool {
	return regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + "$").MatchString(text)
}

// grants reads the roles as deployed, where every reference has become an ARN.
func (d *deployed) grants(t *testing.T) (all []grant) {
	client := iam.NewFromConfig(d.config(iamRegion))
	for name, f := range d.functions {
		if attached := must(client.ListAttachedRolePolicies(t.Context(), &iam.ListAttachedRolePoliciesInput{RoleName: &f.role})); len(attached.AttachedPolicies) > 0 {
			t.Fatalf("%s has a managed policy, which this test cannot compare", name)
		}
		for _, policyName := range must(client.ListRolePolicies(t.Context(), &iam.ListRolePoliciesInput{RoleName: &f.role})).PolicyNames {
			text := must(client.GetRolePolicy(t.Context(), &iam.GetRolePolicyInput{RoleName: &f.role, PolicyName: &policyName})).PolicyDocument
			var document policy.Policy
			check(json.Unmarshal([]byte(must(url.PathUnescape(*text))), &document))
			for _, statement := range document.Statements.Values() {
				if statement.Effect != policy.EffectAllow || statement.Action == nil || statement.Resource == nil {
					t.Fatalf("%s has a statement that this test cannot compare: %+v", name, statement)
				}
				for _, action := range statement.Action.Values() {
					all = append(all, grant{name, action, statement.Resource.Values(), len(statement.Condition) > 0})
				}
			}
		}
	}
	return all
}

func (c *cloud) recorded() (calls []call) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for each := range c.calls {
		calls = append(calls, each)
	}
	return calls
}

func (d *deployed) testCallsAreAllowed(t *testing.T) {
	grants, calls := d.grants(t), d.recorded()
	for _, c := range calls {
		if !slices.ContainsFunc(grants, func(g grant) bool { return g.allows(c) }) {
			t.Errorf("%s called %s on %s, which its policy does not allow", c.function, c.action, c.resource)
		}
	}
	t.Logf("%d different calls, %d grants", len(calls), len(grants))
}

func (d *deployed) testGrantsAreUsed(t *testing.T) {
	grants, calls := d.grants(t), d.recorded()
	for _, use := range onBehalf {
		for _, function := range use.functions {
			for _, action := range use.actions {
				at := slices.IndexFunc(grants, func(g grant) bool {
					return g.function == function && g.action == action && len(g.resources) == 1 && matches(use.on, g.resources[0])
				})
				if at < 0 {
					t.Errorf("%s lacks %s on %s, with which %s", function, action, use.on, use.reason)
					continue
				}
				grants = slices.Delete(grants, at, at+1)
			}
		}
	}
	for _, g := range grants {
		// A wildcard would pass for one call and grant many.
		if strings.Contains(g.action, "*") || !slices.ContainsFunc(calls, g.allows) {
			t.Errorf("%s is granted %s on %q, and never called it", g.function, g.action, g.resources)
		}
	}
}

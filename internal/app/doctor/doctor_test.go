package doctor

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	cfn "github.com/aws/aws-sdk-go-v2/service/cloudformation/types"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"
	snstypes "github.com/aws/aws-sdk-go-v2/service/sns/types"

	"github.com/eksaudit/eksaudit/internal/model/deployment"
	"github.com/eksaudit/eksaudit/internal/testing/stock"
	"github.com/eksaudit/eksaudit/shared/config"
	"github.com/eksaudit/eksaudit/shared/engine"
	"github.com/eksaudit/eksaudit/shared/finding"
	"github.com/eksaudit/eksaudit/shared/report"
	"github.com/eksaudit/eksaudit/shared/snapshot"
	"github.com/eksaudit/eksaudit/shared/store"
)

// examine gives what is not ok, as "STATUS CHECK SUBJECT" with semicolons between, and the whole text.
func (w *world) examine(t *testing.T, sendTest bool) (trouble, text string) {
	t.Helper()
	diagnosis, err := w.visit(home).examine(t.Context(), sendTest)
	var printed strings.Builder
	if err := errors.Join(err, report.DiagnosisText(&printed, diagnosis)); err != nil {
		t.Fatal(err)
	}
	var all []string
	for _, c := range diagnosis.Checks {
		if c.Status == report.Faulty && c.Fix == "" {
			t.Errorf("a fault without a fix: %+v", c)
		}
		if c.Status != report.Sound {
			all = append(all, strings.TrimSpace(fmt.Sprint(c.Status, " ", c.Check, " ", c.Subject)))
		}
	}
	return strings.Join(all, "; "), printed.String()
}

func (w *world) expect(t *testing.T, want string, mentions ...string) {
	t.Helper()
	trouble, text := w.examine(t, false)
	if trouble != want {
		t.Errorf("got %q, want %q\n%s", trouble, want, text)
	}
	expectMentions(t, text, mentions...)
}

func expectMentions(t *testing.T, text string, mentions ...string) {
	t.Helper()
	for _, mention := range mentions {
		if !strings.Contains(strings.Join(strings.Fields(text), " "), mention) {
			t.Errorf("%q is missing from\n%s", mention, text)
		}
	}
}

func healthy(t *testing.T) *world {
	t.Helper()
	w := newWorld(t, stock.Terraform("prod"))
	w.expect(t, "", "all is well")
	return w
}

func (w *world) addOutput(key, value string) {
	stack := w.regions[home].stack
	stack.Outputs = append(stack.Outputs, cfn.Output{OutputKey: &key, OutputValue: &value})
}

func subscription(id, protocol, endpoint string) []snstypes.Subscription {
	return []snstypes.Subscription{{SubscriptionArn: &id, Protocol: &protocol, Endpoint: &endpoint}}
}

func TestEachFaultIsNamedWithItsFix(t *testing.T) {
	const denied, iamDenied = "eksaudit-DeniedWrites", "eksaudit-IamDeniedWrites"
	for name, c := range map[string]struct {
		spoil         func(*world)
		want, mention string
	}{
		"a failed update": {func(w *world) { w.regions[home].stack.StackStatus = "UPDATE_ROLLBACK_COMPLETE" },
			"fault stack eu-west-1", "describe-stack-events"},
		"a failed creation": {func(w *world) { s := w.regions[home].stack; s.StackStatus, s.Outputs = "ROLLBACK_COMPLETE", nil },
			"fault stack eu-west-1", "1 check: 1 fault"},
		"no outputs": {func(w *world) { w.regions[home].stack.Outputs = nil }, "fault stack eu-west-1", "lacks the outputs"},
		"an update under way": {func(w *world) { w.regions[home].stack.StackStatus = "UPDATE_IN_PROGRESS" },
			"unknown stack eu-west-1", "again when that ends"},
		"no trail for IAM": {func(w *world) { w.trails[iamRegion] = nil }, "fault trail us-east-1", "make deploy REGION=eu-west-1 TRAIL=create"},
		"a stopped trail": {func(w *world) { w.trails[second][0].Flaw, w.trails[second][0].Stopped = "is off", true },
			"fault trail eu-north-1", "start-logging --name arn:aws:cloudtrail:us-west-2:111122223333:trail/main --region us-west-2"},
		"an unread trail": {func(w *world) { w.trails[home][0].Flaw, w.trails[home][0].Unread = "cannot be read", true },
			"unknown trail eu-west-1", "cannot be read"},
		"a missing rule": {func(w *world) { delete(w.regions[home].rules, denied) }, "fault rules eu-west-1", "put-rule --name " + denied},
		"no rules":       {func(w *world) { clear(w.regions[second].rules) }, "fault rules eu-north-1", "get-template --stack-name eksaudit-forwarder"},
		"a disabled schedule": {func(w *world) { w.regions[home].rules["eksaudit-schedule"].State = "DISABLED" },
			"fault rules eu-west-1", "aws events enable-rule --name eksaudit-schedule --region eu-west-1"},
		"a rule for reads in the plain state": {func(w *world) { w.regions[home].rules["eksaudit-DeniedReads"].State = "ENABLED" },
			"fault rules eu-west-1", "--state ENABLED_WITH_ALL_CLOUDTRAIL_MANAGEMENT_EVENTS"},
		"another target": {func(w *world) { w.regions[iamRegion].rules[iamDenied].targets[0].Arn = aws.String("elsewhere") },
			"fault rules us-east-1", `event-bus/default","RoleArn":"` + forwarderRole},
		"another pattern": {func(w *world) { w.regions[home].rules[denied].EventPattern = aws.String(`{"source":["aws.s3"]}`) },
			"fault rules eu-west-1", "another pattern than this release's: " + denied},
		"no IAM forwarder": {func(w *world) { w.regions[iamRegion].stack = nil }, "fault forwarder us-east-1", "No change made in IAM or in us-east-1 reaches eksaudit. Fix: Deploy again. If the account may not use us-east-1, deploy with IAM_FORWARDER=none."},
		"a forwarder to elsewhere": {func(w *world) {
			for _, output := range w.regions[second].stack.Outputs {
				*output.OutputValue = "ap-south-1"
			}
		}, "fault forwarder eu-north-1", "forwards to ap-south-1"},
		"no mapping":         {func(w *world) { w.mappings = nil }, "fault mapping", "create-event-source-mapping"},
		"a disabled mapping": {func(w *world) { *w.mappings[0].State = "Disabled" }, "fault mapping", "--uuid m-1 --enabled"},
		"an unconfirmed address": {func(w *world) {
			w.subscriptions[textTopic] = subscription("PendingConfirmation", "email", "ops@example.com")
		},
			"fault subscriptions text", "--notification-endpoint ops@example.com"},
		"an unconfirmed webhook": {func(w *world) {
			w.subscriptions[textTopic] = subscription("PendingConfirmation", "https", "https://example.com/secret")
		},
			"fault subscriptions text", "Waiting for: an endpoint of type https."},
		"an address that left": {func(w *world) { w.subscriptions[operationsTopic] = subscription("Deleted", "email", "ops@example.com") },
			"fault subscriptions operations", "Nobody is subscribed"},
		"a chat topic with no channel": {func(w *world) {
			w.addOutput(deployment.OutputChatTopic, "chat")
		}, "fault subscriptions chat", "Amazon Q Developer"},
		"Security Hub off":              {func(w *world) { w.regions[second].hubOff = true }, "fault security-hub eu-north-1", "Security Hub CSPM is not enabled"},
		"Security Hub off and unwanted": {func(w *world) { w.regions[second].hubOff, w.beat.SecurityHub = true, false }, "", "all is well"},
		"dead nudges": {func(w *world) { w.regions[home].dead["nudges.fifo"] = "ApproximateNumberOfMessages" },
			"fault dead-letters eu-west-1/eksaudit-dead-nudges.fifo", "start-message-move-task"},
		"a forwarder's dead events, in flight": {func(w *world) { w.regions[second].dead["events"] = "ApproximateNumberOfMessagesNotVisible" },
			"fault dead-letters eu-north-1/eksaudit-dead-events", "about 4"},
		"a silent sweep":  {func(w *world) { w.beat.At = w.now.Add(-7 * time.Minute) }, "fault sweep", "7 minutes ago"},
		"a failing sweep": {func(w *world) { w.beat.Failures = []string{"list the clusters in eu-north-1: denied"} }, "fault sweep", "eu-north-1: denied"},
		"no sweep ever": {func(w *world) { w.beat = engine.Heartbeat{} },
			"unknown security-hub; fault sweep; unknown aws-auth; unknown suppressions", "No sweep has ever"},
		"a cluster that the table lacks": {func(w *world) { w.regions[second].clusters = []string{"prod"} },
			"fault audit eu-north-1/prod; unknown aws-auth eu-north-1/prod", "never audited"},
		"an overdue audit": {func(w *world) { w.now = w.now.Add(3 * time.Hour); w.beat.At = w.now },
			"fault audit eu-west-1/prod; unknown aws-auth eu-west-1/prod", "last audited in full 3 hours ago"},
		"a damaged record": {func(w *world) { w.records[0].Err = errors.New("damaged") },
			"unknown audit eu-west-1/prod; unknown aws-auth eu-west-1/prod", "damaged"},
		"a failing delivery": {func(w *world) { w.records[0].Status.FailingSince = w.now.Add(-time.Hour) }, "fault delivery eu-west-1/prod", "60 minutes ago"},
		"no audit since opting in": {func(w *world) { w.regions[home].stack.LastUpdatedTime = &w.now },
			"unknown aws-auth eu-west-1/prod", "since the last deployment"},
		"an ended suppression": {func(w *world) { w.beat.Suppressions = []config.Suppression{{Check: "iam", Until: "2020-01-31"}} },
			"fault suppressions", "{check: iam} ended on 2020-01-31"},
		"a suppression of nothing": {func(w *world) { w.beat.Suppressions = []config.Suppression{{Cluster: "prd", Until: "2999-01-31"}} },
			"fault suppressions", "{cluster: prd} matches no finding"},
		"a suppression that may be for an unlisted cluster": {func(w *world) {
			w.beat.Suppressions, w.failing["ListClusters"] = []config.Suppression{{Cluster: "prd", Until: "2999-01-31"}}, errors.New("denied")
		}, "unknown audit eu-west-1; unknown audit eu-north-1; unknown suppressions", "denied"},
		"no IAM forwarder, on purpose": {func(w *world) {
			w.addOutput(deployment.OutputNoIAMForwarder, "true")
			delete(w.regions, iamRegion)
			delete(w.trails, iamRegion)
		}, "warning forwarder us-east-1", "The full audit finds IAM changes within 60 min"},
		"the settings of a misspelt cluster": {func(w *world) { w.beat.ConfiguredClusters = []string{"prd", "prod"} },
			"warning config clusters.prd", "1 warning"},
		"the settings of a cluster that may be unlisted": {func(w *world) {
			w.beat.ConfiguredClusters, w.failing["ListClusters"] = []string{"prd"}, errors.New("denied")
		}, "unknown audit eu-west-1; unknown audit eu-north-1", "denied"},
		"Security Hub refuses two clusters": {func(w *world) {
			w.records[0].Status.RefusedSince, w.records[0].Status.Refusal = w.now.Add(-time.Hour), "AccessDeniedException: not you"
			w.records = append(w.records, w.records[0])
			w.records[1].Status.Cluster.Name = "staging"
		}, "fault security-hub eu-west-1", "AccessDeniedException: not you"},
		"an abridged configuration": {func(w *world) { w.beat.Abridged = true }, "unknown aws-auth; unknown suppressions", "too long"},
	} {
		t.Run(name, func(t *testing.T) {
			w := healthy(t)
			c.spoil(w)
			w.expect(t, c.want, c.mention)
		})
	}
}

func TestADeniedReadIsUnknownAndNeverAFault(t *testing.T) {
	for call, check := range map[string]string{
		"DescribeStacks": "stack", "DescribeTrails": "trail", "ListRules": "rules", "ListTargetsByRule": "rules",
		"ListEventSourceMappings": "mapping", "ListSubscriptionsByTopic": "subscriptions", "DescribeHub": "security-hub",
		"GetQueueAttributes": "dead-letters", "Heartbeat": "sweep", "Records": "audit", "ListClusters": "audit", "DescribeCluster": "aws-auth",
	} {
		w := healthy(t)
		w.failing[call] = refusal("AccessDeniedException", "not you")
		trouble, text := w.examine(t, false)
		if !strings.Contains(trouble, "unknown "+check) || strings.Contains(trouble, "fault") {
			t.Errorf("with %s denied: %s", call, trouble)
		}
		expectMentions(t, text, "not you")
	}
}

func withUnreadAWSAuth(t *testing.T, cause snapshot.AWSAuthCause) *world {
	t.Helper()
	prod := stock.Terraform("prod")
	prod.Failures = []snapshot.ReadFailure{{Call: snapshot.AWSAuthCall, Reason: "a reason", AWSAuthCause: cause}}
	return newWorld(t, prod)
}

func TestAWSAuthGetsTheLeastGrant(t *testing.T) {
	const (
		faults = "fault audit eu-west-1/prod; fault aws-auth eu-west-1/prod"
		role   = "create role eksaudit-read-aws-auth --verb=get --resource=configmaps --resource-name=aws-auth"
		entry  = "-access-entry --cluster-name prod --principal-arn " + auditRole + " --kubernetes-groups eksaudit"
	)
	withUnreadAWSAuth(t, snapshot.AWSAuthForbidden).expect(t, faults, role, "update"+entry)
	withUnreadAWSAuth(t, snapshot.AWSAuthUnreachable).expect(t, faults, "No grant fixes this")
	withUnreadAWSAuth(t, "").expect(t, faults, "a reason", "Deploy this release")

	w := withUnreadAWSAuth(t, snapshot.AWSAuthUnauthorized)
	w.expect(t, faults, "everything but aws-auth")
	w.expect(t, faults, role, "--group=eksaudit", "create"+entry, "never been audited in full")
	w.mode = ekstypes.AuthenticationModeConfigMap
	w.expect(t, faults, role, "- rolearn: arn:aws:iam::111122223333:role/eksaudit-AuditRole-X username: eksaudit")
	w.failing["GetFunctionConfiguration"] = errors.New("denied")
	w.expect(t, faults, "rolearn: AUDIT-ROLE-ARN", "which could not be read")
	w.beat.AWSAuthByCluster = map[string]bool{"prod": false}
	w.expect(t, "fault audit eu-west-1/prod")
}

func TestAnotherRegionPointsHome(t *testing.T) {
	w := healthy(t)
	for _, from := range []string{second, iamRegion, "ap-south-1"} {
		if _, err := w.visit(from).examine(t.Context(), false); err == nil || !strings.HasSuffix(err.Error(), "pass --region eu-west-1") {
			t.Errorf("from %s: %v", from, err)
		}
	}
}

func TestANewerFormatStopsBothCommands(t *testing.T) {
	for _, call := range []string{"Heartbeat", "Records"} {
		w := healthy(t)
		w.failing[call] = store.ErrNewerFormat
		_, examined := w.visit(home).examine(t.Context(), true)
		_, listed := w.visit(home).holdings(t.Context())
		if !errors.Is(examined, store.ErrNewerFormat) || !errors.Is(listed, store.ErrNewerFormat) || len(w.published) > 0 {
			t.Errorf("%s: %v; %v; %d published", call, examined, listed, len(w.published))
		}
	}
}

func TestATestIsSentOnlyOnRequestAndPassesFilters(t *testing.T) {
	w := healthy(t)
	if len(w.published) > 0 {
		t.Fatal("published unasked")
	}
	if trouble, _ := w.examine(t, true); trouble != "warning test-message other sinks" || len(w.published) != 2 || *w.published[0].TopicArn == *w.published[1].TopicArn {
		t.Fatalf("%s, with %d published", trouble, len(w.published))
	}
	alert := finding.Notice{Cluster: w.records[0].Ledger.Cluster, Updates: []finding.Update{{
		Finding: finding.Finding{Check: "network.acl", Impact: finding.Broken, Severity: finding.Critical}, Transition: finding.Opened,
	}}}
	for _, sent := range w.published {
		expectMentions(t, *sent.Subject, "TEST")
		for _, attribute := range report.Attributes(alert) {
			expectMentions(t, aws.ToString(sent.MessageAttributes[attribute.Name].StringValue), strings.Trim(attribute.Value, "[]"))
		}
	}
	w.failing["Publish"] = refusal("KMSAccessDenied", "no")
	if trouble, _ := w.examine(t, true); !slices.Contains(strings.Split(trouble, "; "), "unknown test-message text") {
		t.Errorf("a refused test gave %q", trouble)
	}
}

func TestABlindAuditNamesTheDeniedRead(t *testing.T) {
	prod := stock.Terraform("prod")
	prod.Failures = []snapshot.ReadFailure{{Call: "iam:GetRole", Reason: "denied", Denied: true}}
	newWorld(t, prod).expect(t, "fault audit eu-west-1/prod; unknown aws-auth eu-west-1/prod", "denied iam:GetRole", "Fix: Allow")
}

func TestTheStacksOfAStackSetAreFound(t *testing.T) {
	w := healthy(t)
	for _, each := range w.regions {
		each.stack.StackName = new("StackSet-" + *each.stack.StackName + "-0123")
	}
	w.expect(t, "")
}

func TestACentralTopicStandsInForTheOperationsTopic(t *testing.T) {
	const central = "arn:aws:sns:eu-west-1:999988887777:eksaudit-alerts"
	w := healthy(t)
	outputs := w.regions[home].stack.Outputs
	for i := range outputs {
		if *outputs[i].OutputKey == deployment.OutputTextTopic {
			w.subscriptions[central], outputs[i].OutputValue = w.subscriptions[*outputs[i].OutputValue], new(central)
		}
	}
	delete(w.subscriptions, operationsTopic)
	w.expect(t, "")
}

package stacks

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/eksaudit/eksaudit/events"
	"github.com/eksaudit/eksaudit/infra/internal/options"
	"github.com/eksaudit/eksaudit/internal/model/deployment"
)

func TestStacks(t *testing.T) {
	s := synthesizeFull(t)
	for name, test := range map[string]func(*testing.T, synthesis){
		"rules carry the patterns":        testPatterns,
		"rules may invoke":                testInvokePermissions,
		"the queue feeds audit":           testMapping,
		"nothing is dropped unseen":       testDeadLetters,
		"the forwarder may forward":       testForwarder,
		"alarms may publish":              testAlarmsMayPublish,
		"alarms":                          testAlarms,
		"the dashboard":                   testDashboard,
		"encrypted and TLS only":          testEncryption,
		"roles only read what they audit": testRoles,
		"functions":                       testFunctions,
		"subscriptions":                   testSubscriptions,
		"the trail":                       testTrail,
		"the bootstrap parameter":         testBootstrapParameter,
		"stateful ids":                    testStatefulIDs,
		"cdk-nag":                         testNag,
		"cfn-lint":                        func(t *testing.T, s synthesis) { lint(t, "eu-west-1", s.home); lint(t, "us-east-1", s.forwarder) },
	} {
		t.Run(name, func(t *testing.T) { test(t, s) })
	}
}

func TestHomeInIAMsRegion(t *testing.T) {
	for _, region := range []string{"us-east-1", "us-gov-west-1"} {
		s := synthesize(t, map[string]string{"region": region}, "")
		same(t, "stacks in "+region, len(s.stacks), 1)
		same(t, "rules", len(s.home.ofType("Events::Rule")), len(events.Patterns())+1)
		for _, unasked := range []string{"CloudTrail::Trail", "S3::Bucket", "SNS::Subscription", "CloudWatch::Dashboard"} {
			same(t, unasked, len(s.home.ofType(unasked)), 0)
		}
		same(t, "EventBridge's grants on the topic", len(s.home.policyOf("OperationsTopic").forService(eventBridge)), 0)
		testNag(t, s)
	}
}

func TestSinksAreGrantedOnlyWhenUsed(t *testing.T) {
	s := synthesize(t, map[string]string{"region": "us-east-1"}, "notify: {securityHub: false}")
	if strings.Contains(read(t, s.home.path), "securityhub:") {
		t.Error("the template names Security Hub")
	}
	if strings.Contains(read(t, s.home.path), "secretsmanager") {
		t.Error("the template names Secrets Manager")
	}
	if strings.Contains(read(t, s.home.path), "ChatTopic") {
		t.Error("there is a chat topic that nobody asked for")
	}
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func ownARN(service, region, resource string) text {
	return text("arn:${AWS::Partition}:" + service + ":" + region + ":${AWS::AccountId}:" + resource)
}

func testPatterns(t *testing.T, s synthesis) {
	decode := func(data []byte) (body object) {
		if err := json.Unmarshal(data, &body); err != nil && len(data) > 0 {
			t.Fatal(err)
		}
		return body
	}
	rule := func(tpl template, name string) properties {
		for _, each := range tpl.all(t, "Events::Rule") {
			if string(each.Properties.Name) == deployment.Name(name) {
				state := "ENABLED"
				if strings.HasSuffix(name, "DeniedReads") || name == "RefusedTokens" {
					state = "ENABLED_WITH_ALL_CLOUDTRAIL_MANAGEMENT_EVENTS"
				}
				same(t, name+"'s state", each.Properties.State, state)
				return each.Properties
			}
		}
		return properties{}
	}
	target := func(name string) string {
		return string(s.home.follow(rule(s.home, name).Targets[0].Arn).Properties.FunctionName)
	}
	for _, p := range events.Patterns() {
		same(t, p.Name, decode(rule(s.home, p.Name).EventPattern), decode([]byte(p.JSON)))
		same(t, p.Name+"'s target", target(p.Name), "eksaudit-route")
		var forwarded object
		if p.InIAMRegion() {
			forwarded = decode([]byte(p.JSON))
		}
		same(t, "forwarded "+p.Name, decode(rule(s.forwarder, p.Name).EventPattern), forwarded)
	}
	same(t, "schedule", rule(s.home, "schedule").ScheduleExpression, "rate(3 minutes)")
	same(t, "schedule's target", target("schedule"), "eksaudit-sweep")

	// The forwarder's alarm goes home as an event, and from there to the topic.
	alarm := s.forwarder.all(t, "CloudWatch::Alarm")[0].Properties.AlarmName
	for _, tpl := range []template{s.forwarder, s.home} {
		if !strings.Contains(string(rule(tpl, deployment.ForwarderAlarmRule).EventPattern), `"`+alarm+`"`) {
			t.Errorf("no rule of %s matches alarm %s", filepath.Base(tpl.path), alarm)
		}
	}
	same(t, "the alarm's last target", rule(s.home, deployment.ForwarderAlarmRule).Targets[0].Arn, "${OperationsTopic}")
}

func testMapping(t *testing.T, s synthesis) {
	mappings := s.home.all(t, "Lambda::EventSourceMapping")
	same(t, "mappings", len(mappings), 1)
	mapping := mappings[0].Properties
	audit, queue := s.home.follow(mapping.FunctionName).Properties, s.home.follow(mapping.EventSourceArn)
	same(t, "function", audit.FunctionName, "eksaudit-audit")
	same(t, "queue", audit.Environment.Variables[deployment.EnvQueueURL], text("${"+queue.id+"}"))
	same(t, "batch size", mapping.BatchSize, 1)
	same(t, "response types", mapping.FunctionResponseTypes, []string{"ReportBatchItemFailures"})
	same(t, "concurrency", mapping.ScalingConfig.MaximumConcurrency, deployment.AuditConcurrency)
	same(t, "FIFO", queue.Properties.FifoQueue, true)
	same(t, "delay", queue.Properties.DelaySeconds, 40)
	if queue.Properties.VisibilityTimeout <= audit.Timeout {
		t.Errorf("a nudge shows again after %d s, while its audit may run for %d s", queue.Properties.VisibilityTimeout, audit.Timeout)
	}
	for _, action := range []string{"sqs:ReceiveMessage", "sqs:DeleteMessage", "sqs:GetQueueAttributes"} {
		requireGrant(t, s.home, audit.Role, action, mapping.EventSourceArn)
	}
}

func testDeadLetters(t *testing.T, s synthesis) {
	for region, tpl := range map[string]template{"eu-west-1": s.home, "us-east-1": s.forwarder} {
		for _, rule := range tpl.all(t, "Events::Rule") {
			same(t, rule.id+"'s dead letters", rule.Properties.Targets[0].DeadLetterConfig.Arn, "${DeadEvents.Arn}")
			same(t, rule.id+" is admitted by its name", strings.HasPrefix(string(rule.Properties.Name), "eksaudit-"), true)
		}
		requireAdmission(t, tpl.policyOf("DeadEvents"), eventBridge, "sqs:SendMessage", ownARN("events", region, "rule/eksaudit-*"))
	}
	for _, function := range s.home.all(t, "Lambda::Function") {
		if function.Properties.FunctionName == "eksaudit-route" {
			same(t, function.id+"'s dead letters", function.Properties.DeadLetterConfig.TargetArn, "${DeadEvents.Arn}")
			requireGrant(t, s.home, function.Properties.Role, "sqs:SendMessage", "${DeadEvents.Arn}")
		}
	}
	same(t, "the queue's dead letters", s.home.Resources["Nudges"].Properties.RedrivePolicy.DeadLetterTargetArn, "${DeadNudges.Arn}")
	same(t, "they are FIFO too", s.home.Resources["DeadNudges"].Properties.FifoQueue, true)

	// A sweep that fails at every tick must not fill the queue.
	retries := s.home.all(t, "Lambda::EventInvokeConfig")[0].Properties
	sweep := s.home.follow(retries.FunctionName).Properties
	same(t, "what is not retried or kept", []text{sweep.FunctionName, sweep.DeadLetterConfig.TargetArn}, []text{"eksaudit-sweep", ""})
	same(t, "its retries", retries.MaximumRetryAttempts, new(0))
}

func testFunctions(t *testing.T, s synthesis) {
	functions := s.home.all(t, "Lambda::Function")
	same(t, "functions", len(functions), 3)
	for _, function := range functions {
		p := function.Properties
		same(t, "platform", append(p.Architectures, p.Runtime), []string{"arm64", "provided.al2023"})
		same(t, "reserved concurrency, which a new account refuses", p.ReservedConcurrentExecutions, nil)
		same(t, "own roles", p.Environment.Variables[deployment.EnvOwnRoles], "${RouteRole},${AuditRole},${SweepRole}")

		logs := s.home.follow(p.LoggingConfig.LogGroup).Properties
		same(t, "days of logs", logs.RetentionInDays, 30)
		requireGrant(t, s.home, p.Role, "logs:PutLogEvents", ownARN("logs", "eu-west-1", "log-group:"+logs.LogGroupName+":*"))

		asset := filepath.Join(s.folder, "asset."+strings.TrimSuffix(p.Code.S3Key, ".zip"))
		same(t, "binary", deployment.Name(read(t, filepath.Join(asset, "bootstrap"))), string(p.FunctionName))
		same(t, "configuration", read(t, filepath.Join(asset, deployment.ConfigFile)), fullConfig)
		for name, mode := range map[string]os.FileMode{"bootstrap": 0o755, deployment.ConfigFile: 0o644} {
			if info, err := os.Stat(filepath.Join(asset, name)); err != nil || info.Mode() != mode {
				t.Errorf("%s of %s does not have mode %s (%v)", name, p.FunctionName, mode, err)
			}
		}
	}
}

func testSubscriptions(t *testing.T, s synthesis) {
	var got []string
	for _, each := range s.home.all(t, "SNS::Subscription") {
		got = append(got, each.Properties.Endpoint+" "+string(each.Properties.TopicArn))
	}
	slices.Sort(got)
	same(t, "subscriptions", got, []string{
		"me@example.com ${OperationsTopic}", "me@example.com ${TextTopic}",
		"oncall@example.com ${OperationsTopic}", "oncall@example.com ${TextTopic}",
		"team@example.com ${OperationsTopic}", "team@example.com ${TextTopic}",
	})
	same(t, "what an update keeps", s.home.Outputs[deployment.OutputEmails].Value, "oncall@example.com,me@example.com")
}

func testTrail(t *testing.T, s synthesis) {
	trail, bucketPolicy := s.home.all(t, "CloudTrail::Trail")[0], s.home.all(t, "S3::BucketPolicy")[0]
	p := trail.Properties
	same(t, "logging, in every region, with IAM", p.IsLogging && p.IsMultiRegionTrail && p.IncludeGlobalServiceEvents, true)
	// A rollback cannot delete a bucket that CloudTrail has written to, and a second try must not meet its name.
	bucket := s.home.Resources[deployment.TrailBucketID]
	same(t, "the bucket's deletion policy and name", []string{bucket.DeletionPolicy, string(bucket.Properties.BucketName)}, []string{"Retain", ""})
	same(t, "the trail, whose name is fixed, goes with a rollback", trail.DeletionPolicy, "")
	same(t, "made after", trail.DependsOn, []string{bucketPolicy.id})
	for _, action := range []string{"s3:GetBucketAcl", "s3:PutObject"} {
		requireAdmission(t, bucketPolicy.Properties.PolicyDocument, cloudTrail, action, ownARN("cloudtrail", "eu-west-1", "trail/eksaudit"))
	}
	same(t, "what an update keeps", s.home.Outputs[deployment.OutputTrail].Value, deployment.TrailName)
}

func testBootstrapParameter(t *testing.T, s synthesis) {
	manifest := read(t, filepath.Join(s.folder, "manifest.json"))
	for _, want := range []string{
		fmt.Sprintf(`"bootstrapStackVersionSsmParameter": %q`, options.BootstrapParameter),
		fmt.Sprintf(`"requiresBootstrapStackVersion": %d,`, options.LeastBootstrapVersion),
	} {
		same(t, "the CDK asks for "+want, strings.Contains(manifest, want), true)
	}
}

// testStatefulIDs must never change: an update would replace the resource, and lose what it holds.
func testStatefulIDs(t *testing.T, s synthesis) {
	for id, kind := range map[string]string{
		"Table": "DynamoDB::Table", "TopicKey": "KMS::Key", "TrailBucket": "S3::Bucket", "AuditRole": "IAM::Role",
		"Nudges": "SQS::Queue", "DeadNudges": "SQS::Queue", "DeadEvents": "SQS::Queue",
		"TextTopic": "SNS::Topic", "JsonTopic": "SNS::Topic", "OperationsTopic": "SNS::Topic",
	} {
		same(t, id, s.home.Resources[id].Type, "AWS::"+kind)
	}
	same(t, "the forwarder's dead letters", s.forwarder.Resources["DeadEvents"].Type, "AWS::SQS::Queue")
	for id, each := range s.home.Resources {
		same(t, id+" outlives the stack", strings.HasPrefix(each.DeletionPolicy, "Retain"), id == "TrailBucket")
	}
}

// CloudFormation would make a resource anew under another id, and fail on its name or lose its data.
func TestEveryResourceOfTheFirstReleaseKeepsItsID(t *testing.T) {
	s := synthesize(t, map[string]string{"region": "eu-west-1", "trail": "create", "emails": "me@example.com"}, "")
	for line := range strings.Lines(read(t, "testdata/released.txt")) {
		fields := strings.Fields(line)
		same(t, line, map[string]template{"home": s.home, "forwarder": s.forwarder}[fields[0]].Resources[fields[1]].Type, fields[2])
	}
	same(t, "the table's name, which replaces it", strings.Contains(read(t, s.home.path), `"TableName": "`), false)
}

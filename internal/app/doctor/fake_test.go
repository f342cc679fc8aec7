package doctor

import (
	"context"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	cfn "github.com/aws/aws-sdk-go-v2/service/cloudformation/types"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge"
	bridge "github.com/aws/aws-sdk-go-v2/service/eventbridge/types"
	"github.com/aws/aws-sdk-go-v2/service/lambda"
	lambdatypes "github.com/aws/aws-sdk-go-v2/service/lambda/types"
	"github.com/aws/aws-sdk-go-v2/service/securityhub"
	"github.com/aws/aws-sdk-go-v2/service/sns"
	snstypes "github.com/aws/aws-sdk-go-v2/service/sns/types"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/smithy-go"

	"github.com/eksaudit/eksaudit/internal/aws/trails"
	"github.com/eksaudit/eksaudit/internal/model/deployment"
	"github.com/eksaudit/eksaudit/internal/model/suppression"
	"github.com/eksaudit/eksaudit/internal/testing/fakedynamo"
	"github.com/eksaudit/eksaudit/internal/testing/stock"
	"github.com/eksaudit/eksaudit/shared/config"
	"github.com/eksaudit/eksaudit/shared/engine"
	"github.com/eksaudit/eksaudit/shared/sim"
	"github.com/eksaudit/eksaudit/shared/store"
)

const (
	home, iamRegion, second = stock.Region, "us-east-1", "eu-north-1"
	textTopic               = "arn:aws:sns:eu-west-1:111122223333:eksaudit-text"
	operationsTopic         = "arn:aws:sns:eu-west-1:111122223333:eksaudit-operations"
	auditRole               = "arn:aws:iam::111122223333:role/tools/eksaudit-AuditRole-X"
	forwarderRole           = "arn:aws:iam::111122223333:role/forwarder"
)

// world is a constructed account with a healthy deployment. The real engine has filled its table.
type world struct {
	now     time.Time
	regions map[string]*region
	// failing gives the error of a call, by its name.
	failing      map[string]error
	trails       map[string][]trails.Trail
	beat         engine.Heartbeat
	records      []store.Loaded
	suppressions []suppression.Stored

	mappings      []lambdatypes.EventSourceMappingConfiguration
	subscriptions map[string][]snstypes.Subscription
	mode          ekstypes.AuthenticationMode
	mutex         sync.Mutex
	published     []*sns.PublishInput
	chain
}

type region struct {
	*world
	stack    *cfn.Stack
	rules    map[string]*fakeRule
	dead     map[string]string
	clusters []string
	hubOff   bool
}

type fakeRule struct {
	bridge.Rule
	targets []bridge.Target
}

func refusal(code, message string) error {
	return &smithy.GenericAPIError{Code: code, Message: message}
}

func newWorld(t *testing.T, prod *stock.Cluster) *world {
	t.Helper()
	settings := config.Default()
	settings.Posture, settings.AWSAuth = false, true
	pipeline := sim.New(settings, home, stock.Now)
	pipeline.Account.Put(prod.Snapshot)
	if err := pipeline.Run(5 * time.Minute); err != nil {
		t.Fatal(err)
	}
	record, err := pipeline.Store.Load(t.Context(), engine.ClusterKey{Region: home, Name: "prod"})
	if err != nil {
		t.Fatal(err)
	}
	confirmed := []snstypes.Subscription{{SubscriptionArn: aws.String(textTopic + ":1")}}
	w := &world{
		now: pipeline.Now(), regions: map[string]*region{}, failing: map[string]error{}, trails: map[string][]trails.Trail{},
		beat: pipeline.Store.Heartbeat, records: []store.Loaded{{Record: record}}, mode: ekstypes.AuthenticationModeApiAndConfigMap,
		mappings:      []lambdatypes.EventSourceMappingConfiguration{{State: aws.String("Enabled"), UUID: aws.String("m-1")}},
		subscriptions: map[string][]snstypes.Subscription{textTopic: confirmed, operationsTopic: confirmed},
	}
	for _, name := range []string{home, iamRegion, second} {
		w.regions[name] = &region{world: w, stack: newStack(name), rules: newRules(t, name), dead: map[string]string{}}
		w.trails[name] = []trails.Trail{{ARN: "arn:aws:cloudtrail:us-west-2:111122223333:trail/main"}}
	}
	w.regions[home].clusters = []string{"prod"}
	return w
}

func newStack(region string) *cfn.Stack {
	queues := "https://sqs." + region + ".amazonaws.com/111122223333/eksaudit-"
	name, outputs := deployment.ForwarderStack, map[string]string{deployment.OutputHomeRegion: home}
	if region == home {
		name, outputs = deployment.HomeStack, map[string]string{
			deployment.OutputTable: "table", deployment.OutputCanary: "supported", deployment.OutputRegions: home + "," + second,
			deployment.OutputQueue: queues + "nudges.fifo", deployment.OutputDeadNudges: queues + "dead-nudges.fifo",
			deployment.OutputTextTopic: textTopic, deployment.OutputOperationsTopic: operationsTopic,
		}
	}
	outputs[deployment.OutputDeadEvents] = queues + "dead-events"
	made := &cfn.Stack{
		StackName: &name, StackId: aws.String("arn:aws:cloudformation:" + region + ":111122223333:stack/" + name + "/1"),
		StackStatus: cfn.StackStatusCreateComplete, CreationTime: aws.Time(stock.Now.Add(-time.Hour)),
	}
	for key, value := range outputs {
		made.Outputs = append(made.Outputs, cfn.Output{OutputKey: &key, OutputValue: &value})
	}
	return made
}

func newRules(t *testing.T, region string) map[string]*fakeRule {
	const functions = "arn:aws:lambda:eu-west-1:111122223333:function:eksaudit-"
	layout, rules := deployment.Layout{Home: home, Audited: []string{home, second}}, map[string]*fakeRule{}
	for _, name := range layout.Rules(region) {
		target := bridge.Target{Arn: aws.String("arn:aws:events:eu-west-1:111122223333:event-bus/default"), RoleArn: aws.String(forwarderRole)}
		if region == home {
			target = bridge.Target{Arn: aws.String(functions + "route")}
		}
		rules[name] = &fakeRule{bridge.Rule{Name: &name, State: bridge.RuleStateEnabled}, []bridge.Target{target}}
	}
	if region == home {
		rules["eksaudit-schedule"].targets[0].Arn = aws.String(functions + "sweep")
		rules["eksaudit-forwarder-alarm"].targets[0].Arn = aws.String(operationsTopic)
	}
	for _, pattern := range layout.Patterns(region) {
		// The keys are sorted and spaced anew, as CloudFormation may leave them.
		var fields map[string]json.RawMessage
		if err := json.Unmarshal([]byte(pattern.JSON), &fields); err != nil {
			t.Fatal(err)
		}
		rewritten, _ := json.MarshalIndent(fields, "", " ")
		rule := rules[deployment.Name(pattern.Name)]
		if rule.EventPattern = aws.String(string(rewritten)); pattern.MatchesReads() {
			rule.State = bridge.RuleStateEnabledWithAllCloudtrailManagementEvents
		}
	}
	return rules
}

func (w *world) visit(from string) *visit {
	return &visit{home: from, now: w.now,
		in: func(name string) aws.Config {
			r := w.regions[name]
			if r == nil {
				r = &region{world: w}
			}
			return fakedynamo.Intercept(r.answer)
		},
		table: func(string) tableAPI { return w },
		trails: func(_ context.Context, regions []string) (all []trails.Coverage) {
			for _, name := range regions {
				all = append(all, trails.Coverage{Region: name, Trails: w.trails[name], Err: w.failing["DescribeTrails"]})
			}
			return all
		},
	}
}

// answer hands an SDK client's call to the region's method of that name.
func (r *region) answer(operation string, input any) (any, error) {
	results := reflect.ValueOf(r).MethodByName(operation).Call([]reflect.Value{reflect.ValueOf(context.Background()), reflect.ValueOf(input)})
	err, _ := results[1].Interface().(error)
	return results[0].Interface(), err
}

func (w *world) Heartbeat(context.Context) (engine.Heartbeat, error) {
	if err := w.failing["Heartbeat"]; err != nil {
		return engine.Heartbeat{}, err
	}
	return w.beat, nil
}

func (w *world) Suppressions(context.Context) ([]suppression.Stored, error) {
	return w.suppressions, w.failing["Suppressions"]
}

func (w *world) Records(context.Context) ([]store.Loaded, error) {
	return w.records, w.failing["Records"]
}

func (r *region) DescribeStacks(_ context.Context, in *cloudformation.DescribeStacksInput, _ ...func(*cloudformation.Options)) (*cloudformation.DescribeStacksOutput, error) {
	if r.stack == nil || *r.stack.StackName != *in.StackName {
		return nil, refusal("ValidationError", "Stack with id "+*in.StackName+" does not exist")
	}
	return &cloudformation.DescribeStacksOutput{Stacks: []cfn.Stack{*r.stack}}, r.failing["DescribeStacks"]
}

func (r *region) DescribeStackResources(_ context.Context, in *cloudformation.DescribeStackResourcesInput, _ ...func(*cloudformation.Options)) (*cloudformation.DescribeStackResourcesOutput, error) {
	if r.stack == nil || strings.Contains(*r.stack.StackName, "forwarder") != strings.Contains(*in.PhysicalResourceId, "forwarder") {
		return nil, refusal("ValidationError", "Stack for "+*in.PhysicalResourceId+" does not exist")
	}
	return &cloudformation.DescribeStackResourcesOutput{StackResources: []cfn.StackResource{{StackName: r.stack.StackName}}}, nil
}

// ListRules gives one rule a page.
func (r *region) ListRules(_ context.Context, in *eventbridge.ListRulesInput, _ ...func(*eventbridge.Options)) (*eventbridge.ListRulesOutput, error) {
	var left []string
	for name := range r.rules {
		if strings.HasPrefix(name, *in.NamePrefix) && name > aws.ToString(in.NextToken) {
			left = append(left, name)
		}
	}
	if left == nil {
		return &eventbridge.ListRulesOutput{}, nil
	}
	next := r.rules[slices.Min(left)].Rule
	return &eventbridge.ListRulesOutput{Rules: []bridge.Rule{next}, NextToken: next.Name}, r.failing["ListRules"]
}

func (r *region) ListTargetsByRule(_ context.Context, in *eventbridge.ListTargetsByRuleInput, _ ...func(*eventbridge.Options)) (*eventbridge.ListTargetsByRuleOutput, error) {
	return &eventbridge.ListTargetsByRuleOutput{Targets: r.rules[*in.Rule].targets}, r.failing["ListTargetsByRule"]
}

func (r *region) ListEventSourceMappings(_ context.Context, in *lambda.ListEventSourceMappingsInput, _ ...func(*lambda.Options)) (*lambda.ListEventSourceMappingsOutput, error) {
	if *in.FunctionName != "eksaudit-audit" || *in.EventSourceArn != "arn:aws:sqs:eu-west-1:111122223333:eksaudit-nudges.fifo" {
		return &lambda.ListEventSourceMappingsOutput{}, nil
	}
	return &lambda.ListEventSourceMappingsOutput{EventSourceMappings: r.mappings}, r.failing["ListEventSourceMappings"]
}

func (r *region) GetFunctionConfiguration(context.Context, *lambda.GetFunctionConfigurationInput, ...func(*lambda.Options)) (*lambda.GetFunctionConfigurationOutput, error) {
	return &lambda.GetFunctionConfigurationOutput{Role: aws.String(auditRole)}, r.failing["GetFunctionConfiguration"]
}

func (r *region) ListSubscriptionsByTopic(_ context.Context, in *sns.ListSubscriptionsByTopicInput, _ ...func(*sns.Options)) (*sns.ListSubscriptionsByTopicOutput, error) {
	return &sns.ListSubscriptionsByTopicOutput{Subscriptions: r.subscriptions[*in.TopicArn]}, r.failing["ListSubscriptionsByTopic"]
}

func (r *region) Publish(_ context.Context, in *sns.PublishInput, _ ...func(*sns.Options)) (*sns.PublishOutput, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.published = append(r.published, in)
	return &sns.PublishOutput{}, r.failing["Publish"]
}

func (r *region) GetQueueAttributes(_ context.Context, in *sqs.GetQueueAttributesInput, _ ...func(*sqs.Options)) (*sqs.GetQueueAttributesOutput, error) {
	counts := map[string]string{"ApproximateNumberOfMessages": "0", "ApproximateNumberOfMessagesNotVisible": "0"}
	maps.Copy(counts, r.queueAttributes)
	for queue, attribute := range r.dead {
		if strings.HasSuffix(*in.QueueUrl, queue) {
			counts[attribute] = "4"
		}
	}
	return &sqs.GetQueueAttributesOutput{Attributes: counts}, r.failing["GetQueueAttributes"]
}

func (r *region) DescribeHub(context.Context, *securityhub.DescribeHubInput, ...func(*securityhub.Options)) (*securityhub.DescribeHubOutput, error) {
	if r.hubOff {
		return nil, refusal("InvalidAccessException", "not subscribed")
	}
	return &securityhub.DescribeHubOutput{}, r.failing["DescribeHub"]
}

func (r *region) ListClusters(context.Context, *eks.ListClustersInput, ...func(*eks.Options)) (*eks.ListClustersOutput, error) {
	return &eks.ListClustersOutput{Clusters: r.clusters}, r.failing["ListClusters"]
}

func (r *region) DescribeCluster(context.Context, *eks.DescribeClusterInput, ...func(*eks.Options)) (*eks.DescribeClusterOutput, error) {
	access := &ekstypes.AccessConfigResponse{AuthenticationMode: r.mode}
	return &eks.DescribeClusterOutput{Cluster: &ekstypes.Cluster{AccessConfig: access}}, r.failing["DescribeCluster"]
}

package stacks

import (
	"strings"
	"time"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsdynamodb"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsevents"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslambda"
	"github.com/aws/aws-cdk-go/awscdk/v2/awssqs"
	"github.com/aws/jsii-runtime-go"

	"github.com/eksaudit/eksaudit/internal/model/deployment"
)

// home is the stack that does the work. An account has one.
type home struct {
	stack awscdk.Stack
	Settings
	table  awsdynamodb.Table
	nudges awssqs.Queue
	// deadEvents takes what a rule could not deliver and what route failed on;
	// deadNudges takes what audit failed on.
	deadEvents, deadNudges awssqs.Queue
	topics                 topics
}

func newHome(stack awscdk.Stack, s Settings) (home, error) {
	h := home{stack: stack, Settings: s, table: newTable(stack), topics: newTopics(stack, s)}
	h.deadEvents = newDeadEvents(stack)
	h.nudges, h.deadNudges = newNudgeQueues(stack, s.config.Timers.Delay)

	functions, err := h.newFunctions()
	if err != nil {
		return home{}, err
	}
	h.addTriggers(functions)
	alarms := h.addAlarms()
	if s.config.Dashboard {
		h.addDashboard(alarms, functions)
	}
	if s.forwarded() {
		h.announceForwarderAlarms()
	}
	if s.Trail {
		newTrail(stack)
	}
	h.addOutputs()
	return h, nil
}

func newTable(stack awscdk.Stack) awsdynamodb.Table {
	key := func(name string) *awsdynamodb.Attribute {
		return &awsdynamodb.Attribute{Name: &name, Type: awsdynamodb.AttributeType_STRING}
	}
	table := awsdynamodb.NewTable(stack, jsii.String("Table"), &awsdynamodb.TableProps{
		PartitionKey:        key(deployment.PartitionKey),
		SortKey:             key(deployment.SortKey),
		TimeToLiveAttribute: jsii.String(deployment.ExpiryKey),
		BillingMode:         awsdynamodb.BillingMode_PAY_PER_REQUEST,
		RemovalPolicy:       awscdk.RemovalPolicy_DESTROY,
		PointInTimeRecoverySpecification: &awsdynamodb.PointInTimeRecoverySpecification{
			PointInTimeRecoveryEnabled: jsii.Bool(true),
		},
	})
	pinID(table, "Table")
	return table
}

func (h home) addTriggers(functions map[string]awslambda.Function) {
	for _, p := range h.layout.Patterns(h.Region) {
		h.invokeOn(p.Name, matching(p), functions[deployment.Route])
	}
	schedule := awsevents.Schedule_Rate(awscdk.Duration_Minutes(jsii.Number(h.config.Timers.Sweep.Minutes())))
	h.invokeOn(deployment.ScheduleRule, &awsevents.CfnRuleProps{ScheduleExpression: schedule.ExpressionString()}, functions[deployment.Sweep])

	awslambda.NewEventSourceMapping(h.stack, jsii.String("AuditMapping"), &awslambda.EventSourceMappingProps{
		Target:                  functions[deployment.Audit],
		EventSourceArn:          h.nudges.QueueArn(),
		BatchSize:               jsii.Number(1),
		ReportBatchItemFailures: jsii.Bool(true),
		MaxConcurrency:          jsii.Number(deployment.AuditConcurrency),
	})
}

// invokeOn makes the permission before the rule, which can fire the moment that it exists.
func (h home) invokeOn(name string, props *awsevents.CfnRuleProps, function awslambda.Function) {
	permission := awslambda.NewCfnPermission(h.stack, jsii.String("Permission-"+name), &awslambda.CfnPermissionProps{
		Action:       jsii.String("lambda:InvokeFunction"),
		FunctionName: function.FunctionName(),
		Principal:    jsii.String(eventBridge),
		SourceArn:    jsii.String(ruleARN(h.stack, name)),
	})
	target := &awsevents.CfnRule_TargetProperty{Arn: function.FunctionArn()}
	newRule(h.stack, name, props, target, h.deadEvents).Node().AddDependency(permission)
}

func (h home) addOutputs() {
	output(h.stack, deployment.OutputTable, h.table.TableName())
	output(h.stack, deployment.OutputQueue, h.nudges.QueueUrl())
	output(h.stack, deployment.OutputDeadEvents, h.deadEvents.QueueUrl())
	output(h.stack, deployment.OutputDeadNudges, h.deadNudges.QueueUrl())
	output(h.stack, deployment.OutputTextTopic, h.topics.alerts)
	output(h.stack, deployment.OutputJSONTopic, h.topics.json.TopicArn())
	if h.topics.chat != nil {
		output(h.stack, deployment.OutputChatTopic, h.topics.chat.TopicArn())
	}
	output(h.stack, deployment.OutputOperationsTopic, h.topics.operations.TopicArn())
	if h.parameters == nil {
		output(h.stack, deployment.OutputRegions, jsii.String(strings.Join(h.layout.Audited, ",")))
	} else {
		output(h.stack, deployment.OutputRegions, h.parameters.regions.or(&h.Region))
		output(h.stack, deployment.OutputNoIAMForwarder, jsii.String("true")).SetCondition(h.parameters.noIAMForwarder)
	}
	output(h.stack, deployment.OutputCanary, jsii.String("supported"))
	output(h.stack, deployment.OutputFeatures, jsii.String(deployment.Features()))
	if len(h.Emails) > 0 {
		output(h.stack, deployment.OutputEmails, jsii.String(strings.Join(h.Emails, ",")))
	}
	if h.NoIAMForwarder {
		output(h.stack, deployment.OutputNoIAMForwarder, jsii.String("true"))
	}
	if len(h.ExecutionPolicies) > 0 {
		output(h.stack, deployment.OutputExecutionPolicy, jsii.String(strings.Join(h.ExecutionPolicies, ",")))
	}
	if h.Trail {
		output(h.stack, deployment.OutputTrail, jsii.String(deployment.TrailName))
	}
}

func duration(d time.Duration) awscdk.Duration {
	return awscdk.Duration_Seconds(jsii.Number(d.Seconds()))
}

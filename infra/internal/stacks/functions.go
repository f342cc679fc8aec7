package stacks

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslambda"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslogs"
	"github.com/aws/jsii-runtime-go"

	"github.com/eksaudit/eksaudit/internal/model/deployment"
	"github.com/eksaudit/eksaudit/internal/model/lists"
)

const (
	// routeTimeout covers a few writes with their retries.
	routeTimeout = 30 * time.Second
	// auditTimeout lets a large cluster be read while AWS throttles.
	auditTimeout = 3 * time.Minute
	// sweepTimeout is the shortest period of the schedule, so that two sweeps never overlap.
	sweepTimeout = time.Minute
)

// function is what tells one function from another.
type function struct {
	name, binary string
	description  string
	timeout      time.Duration
	// keepsFailures has Lambda keep the events that the function fails on.
	keepsFailures bool
	grants        []awsiam.PolicyStatement
}

func (h home) newFunctions() (map[string]awslambda.Function, error) {
	auditGrants, err := h.auditGrants()
	if err != nil {
		return nil, err
	}
	specs := []function{
		{deployment.Route, deployment.Route, "Stores a CloudTrail event and queues an audit of each cluster that it affects.", routeTimeout, true, h.routeGrants()},
		{deployment.Audit, deployment.Audit, "Audits one cluster and delivers what changed.", auditTimeout, false, auditGrants},
		{deployment.Sweep, deployment.Sweep, "Queues an audit of each cluster that is new, deleted, due, or has undelivered findings.", sweepTimeout, false, h.sweepGrants()},
	}
	roles := lists.Map(specs, h.newRole)
	roleNames := lists.Map(roles, func(role awsiam.Role) string { return *role.RoleName() })
	environment := map[string]*string{
		deployment.EnvTable:     h.table.TableName(),
		deployment.EnvQueueURL:  h.nudges.QueueUrl(),
		deployment.EnvTextTopic: h.topics.alerts,
		deployment.EnvJSONTopic: h.topics.json.TopicArn(),
		deployment.EnvOwnRoles:  jsii.String(strings.Join(roleNames, ",")),
	}
	if h.topics.chat != nil {
		environment[deployment.EnvChatTopic] = h.topics.chat.TopicArn()
	}
	for name, setting := range map[string]Optional{deployment.EnvPagerDutySecret: h.PagerDutySecretARN, deployment.EnvPagerDutyRegion: h.pagerDutyRegion} {
		if setting.possible() {
			environment[name] = &setting.value
		}
	}
	if h.NoIAMForwarder {
		environment[deployment.EnvNoIAMForwarder] = jsii.String("true")
	}
	if given := h.parameters; given != nil {
		environment[deployment.EnvRegions] = &given.regions.value
		environment[deployment.EnvNoIAMForwarder] = ifThen(given.noIAMForwarder, jsii.String("true"), jsii.String(""))
	}
	functions := map[string]awslambda.Function{}
	for i, spec := range specs {
		if functions[spec.name], err = h.newFunction(h.stack, spec, roles[i], func(props *awslambda.FunctionProps) {
			if props.Environment = &environment; spec.keepsFailures {
				props.DeadLetterQueue = h.deadEvents
			}
		}); err != nil {
			return nil, err
		}
	}
	// The next tick is the sweep's retry, and a fault that lasts has an alarm of its own.
	functions[deployment.Sweep].ConfigureAsyncInvoke(&awslambda.EventInvokeConfigOptions{RetryAttempts: jsii.Number(0)})
	return functions, nil
}

func (h home) newRole(spec function) awsiam.Role {
	grants := append(slices.Clip(spec.grants), allowLogs(h.Region, spec.name))
	if spec.keepsFailures {
		grants = append(grants, allow([]string{"sqs:SendMessage"}, *h.deadEvents.QueueArn()))
	}
	role := awsiam.NewRole(h.stack, jsii.String(spec.name+"Role"), &awsiam.RoleProps{
		AssumedBy:      awsiam.NewServicePrincipal(jsii.String("lambda.amazonaws.com"), nil),
		InlinePolicies: inlinePolicy(grants...),
	})
	// Users name the audit role in access entries, so it must stay the same role.
	pinID(role, strings.ToUpper(spec.name[:1])+spec.name[1:]+"Role")
	tagAsAuditor(role)
	if spec.name == deployment.Audit {
		h.allowPaging(role)
	}
	suppress(role, "IAM5", "Lambda names the log streams; what is audited is not known in advance, and is only read; "+
		"findings are also closed in a region that is no longer listed; and kms:GenerateDataKey* is what SNS documents for a publisher.")
	return role
}

func tagAsAuditor(role awsiam.Role) {
	awscdk.Tags_Of(role).Add(jsii.String(deployment.RoleTag), jsii.String("true"), nil)
}

func logGroupName(function string) string { return "/aws/lambda/" + deployment.Name(function) }

func allowLogs(region, function string) awsiam.PolicyStatement {
	return allow([]string{"logs:CreateLogStream", "logs:PutLogEvents"}, arn("logs", region, "log-group:"+logGroupName(function)+":*"))
}

func (s Settings) newFunction(stack awscdk.Stack, spec function, role awsiam.Role, complete func(*awslambda.FunctionProps)) (awslambda.Function, error) {
	// The CDK copies the folder when the function is made.
	folder, err := os.MkdirTemp("", "eksaudit-"+spec.name)
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder) //nolint:errcheck // A leftover temporary folder does no harm.
	if err := s.pack(spec.binary, folder); err != nil {
		return nil, err
	}
	code, err := s.code(spec.binary, folder)
	if err != nil {
		return nil, err
	}
	props := &awslambda.FunctionProps{
		FunctionName: jsii.String(deployment.Name(spec.name)),
		Description:  &spec.description,
		Runtime:      awslambda.Runtime_PROVIDED_AL2023(),
		Architecture: awslambda.Architecture_ARM_64(),
		Handler:      jsii.String("bootstrap"),
		Code:         code,
		Timeout:      duration(spec.timeout),
		MemorySize:   jsii.Number(deployment.MemoryMB),
		// The role is complete, and the CDK must not add grants of its own.
		Role: role.WithoutPolicyUpdates(nil),
		LogGroup: awslogs.NewLogGroup(stack, jsii.String(spec.name+"Logs"), &awslogs.LogGroupProps{
			LogGroupName:  jsii.String(logGroupName(spec.name)),
			Retention:     awslogs.RetentionDays_ONE_MONTH,
			RemovalPolicy: awscdk.RemovalPolicy_DESTROY,
		}),
	}
	complete(props)
	made := awslambda.NewFunction(stack, jsii.String(spec.name+"Function"), props)
	// The CDK adds a dependency on the role, which the reference to it already implies.
	cfnResource(made).AddDeletionOverride(jsii.String("DependsOn"))
	return made, nil
}

// pack writes a function's binary and the configuration into folder.
func (s Settings) pack(name, folder string) error {
	binary, err := os.ReadFile(filepath.Join(s.binaries, name, "bootstrap"))
	if err != nil {
		return fmt.Errorf("the %s function is not built; run make build: %w", name, err)
	}
	if err := writeForLambda(filepath.Join(folder, "bootstrap"), binary, 0o755); err != nil {
		return err
	}
	if s.ConfigPath == "" || name == deployment.Reader {
		return nil
	}
	return writeForLambda(filepath.Join(folder, deployment.ConfigFile), s.configText, 0o644)
}

// writeForLambda overrules the umask, because a function runs as another user than its files' owner.
func writeForLambda(path string, content []byte, mode os.FileMode) error {
	if err := os.WriteFile(path, content, mode); err != nil {
		return err
	}
	return os.Chmod(path, mode)
}

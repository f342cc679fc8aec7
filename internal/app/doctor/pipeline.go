package doctor

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/lambda"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"github.com/eksaudit/eksaudit/internal/aws/call"
	"github.com/eksaudit/eksaudit/internal/aws/trails"
	"github.com/eksaudit/eksaudit/internal/model/deployment"
	"github.com/eksaudit/eksaudit/shared/report"
)

func (v *visit) checkTrails(ctx context.Context) (checkups []report.Checkup) {
	for _, coverage := range v.trails(ctx, v.layout().Sources()) {
		checkups = append(checkups, v.checkTrail(coverage)...)
	}
	return checkups
}

func (v *visit) checkTrail(coverage trails.Coverage) []report.Checkup {
	p := part{"trail", coverage.Region}
	if coverage.Err != nil {
		return p.unread("The trails", coverage.Err)
	}
	var reasons string
	for _, each := range coverage.Reasons() {
		reasons += " Trail " + each + "."
	}
	switch {
	case coverage.LogsReads():
		return p.ok("write and read calls are logged")
	case coverage.Covered():
		return p.ok("write calls are logged; reads are not, so eksaudit sees no denied read")
	case coverage.Unknown():
		command := "eksaudit doctor --region " + v.home + " --canary"
		if coverage.Region != v.home && slices.Contains(v.layout().Audited, coverage.Region) {
			command += " --canary-region " + coverage.Region
		}
		return p.is(report.Undetermined, "A trail may log write calls, but doctor could not read all its settings."+reasons,
			"A member account often cannot read its organization's trail. A canary shows whether events arrive.", command)
	}
	detail := "No trail logs write calls, so no event arrives: only the next full audit finds a fault, and it cannot say who caused it." + reasons
	for _, trail := range coverage.Trails {
		// The region of the ARN is the trail's home, the only one that can start it.
		if fields := strings.Split(trail.ARN, ":"); trail.Stopped && len(fields) > 3 {
			return p.fault(detail, "Start the trail.", awsCommand(fields[3], "cloudtrail", "start-logging", "--name", trail.ARN))
		}
	}
	if v.stack.outputs[deployment.OutputTrail] != "" {
		return p.fault(detail, "Somebody changed or deleted the stack's own trail. "+restoreByHand, v.stack.getTemplate())
	}
	return p.fault(detail, "Fix a trail, or deploy one with the stack.", v.redeploy("TRAIL=create"))
}

func (v *visit) checkMapping(ctx context.Context) []report.Checkup {
	p, function := part{"mapping", ""}, deployment.Name(deployment.Audit)
	queue := v.arn("sqs", v.home, path.Base(v.stack.outputs[deployment.OutputQueue]))
	answer, err := lambda.NewFromConfig(v.in(v.home)).ListEventSourceMappings(ctx,
		&lambda.ListEventSourceMappingsInput{FunctionName: &function, EventSourceArn: &queue})
	if err != nil {
		return p.unread("The queue's mapping", err)
	}
	if len(answer.EventSourceMappings) == 0 {
		return p.fault("Nothing takes messages from the queue, so eksaudit audits no cluster.", "Map the queue to "+function+" again.",
			awsCommand(v.home, "lambda", "create-event-source-mapping", "--function-name", function, "--event-source-arn", queue,
				"--batch-size", "1", "--function-response-types", "ReportBatchItemFailures",
				"--scaling-config", fmt.Sprint("MaximumConcurrency=", deployment.AuditConcurrency)))
	}
	mapping := answer.EventSourceMappings[0] // Lambda allows one for a queue and a function.
	switch state := aws.ToString(mapping.State); state {
	case "Enabled":
		return p.ok("the queue feeds " + function)
	case "Disabled", "Disabling":
		return p.fault("The queue's mapping to "+function+" is disabled, so eksaudit audits no cluster.", "Enable it.",
			awsCommand(v.home, "lambda", "update-event-source-mapping", "--uuid", aws.ToString(mapping.UUID), "--enabled"))
	default:
		return p.unknown("The queue's mapping is " + state + ". Run doctor again when that ends.")
	}
}

func (v *visit) checkHomeDeadLetters(ctx context.Context) []report.Checkup {
	return slices.Concat(v.checkDeadLetters(ctx, v.stack, deployment.OutputDeadEvents), v.checkDeadLetters(ctx, v.stack, deployment.OutputDeadNudges))
}

func (v *visit) checkDeadLetters(ctx context.Context, owner stack, output string) []report.Checkup {
	url := owner.outputs[output]
	if url == "" {
		return part{"dead-letters", owner.region}.unknown("Stack " + owner.name + " has no output " + output + ". Deploy this release.")
	}
	p := part{"dead-letters", owner.region + "/" + path.Base(url)}
	// A message that somebody is looking at is not visible, and still dead.
	counts := []types.QueueAttributeName{types.QueueAttributeNameApproximateNumberOfMessages, types.QueueAttributeNameApproximateNumberOfMessagesNotVisible}
	answer, err := sqs.NewFromConfig(v.in(owner.region)).GetQueueAttributes(ctx, &sqs.GetQueueAttributesInput{QueueUrl: &url, AttributeNames: counts})
	if call.RefusedWith(err, "QueueDoesNotExist", "AWS.SimpleQueueService.NonExistentQueue") {
		return p.fault("The queue was deleted, so failed work is lost without an alarm.", restoreByHand, owner.getTemplate())
	}
	if err != nil {
		return p.unread("The queue", err)
	}
	waiting := 0
	for _, name := range counts {
		n, err := strconv.Atoi(answer.Attributes[string(name)])
		if err != nil {
			return p.unknown("SQS did not give the queue's " + string(name) + ".")
		}
		waiting += n
	}
	if waiting == 0 {
		return p.ok("none")
	}
	detail := fmt.Sprintf("eksaudit gave up on some work. Messages waiting: about %d.", waiting)
	if output == deployment.OutputDeadNudges {
		return p.fault(detail, "See why the audits failed, fix that, and send the messages back.", v.logs(deployment.Audit),
			awsCommand(v.home, "sqs", "start-message-move-task", "--source-arn", v.arn("sqs", v.home, path.Base(url))))
	}
	return p.fault(detail, "Each message's attributes say why. Fix that, then redrive them as docs/operations.md says.",
		awsCommand(owner.region, "sqs", "receive-message", "--queue-url", url, "--message-attribute-names", "All", "--visibility-timeout", "0"))
}

func (v *visit) logs(function string) string {
	return awsCommand(v.home, "logs", "tail", "/aws/lambda/"+deployment.Name(function), "--since", "3h")
}

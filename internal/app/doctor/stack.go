package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"

	"github.com/eksaudit/eksaudit/internal/aws/call"
	"github.com/eksaudit/eksaudit/internal/model/deployment"
	"github.com/eksaudit/eksaudit/shared/report"
)

var errNoStack = errors.New("the stack does not exist")

type stack struct {
	name, region string
	id           arn.ARN
	status       string
	deployedAt   time.Time
	outputs      map[string]string
}

// ownResources have a fixed name in each stack, whatever the stack itself is called.
var ownResources = map[string]string{
	deployment.HomeStack: deployment.Name(deployment.Audit), deployment.ForwarderStack: deployment.Name(deployment.ForwarderAlarm),
}

// readStack also finds one under another name, as a stack set gives it.
func (v *visit) readStack(ctx context.Context, region, name string) (stack, error) {
	found, err := v.describeStack(ctx, region, name)
	if !errors.Is(err, errNoStack) {
		return found, err
	}
	held, searchErr := cloudformation.NewFromConfig(v.in(region)).DescribeStackResources(ctx,
		&cloudformation.DescribeStackResourcesInput{PhysicalResourceId: new(ownResources[name])})
	if searchErr != nil || len(held.StackResources) == 0 { // an older policy does not allow the search
		return stack{}, err
	}
	return v.describeStack(ctx, region, aws.ToString(held.StackResources[0].StackName))
}

func (v *visit) describeStack(ctx context.Context, region, name string) (stack, error) {
	answer, err := cloudformation.NewFromConfig(v.in(region)).DescribeStacks(ctx, &cloudformation.DescribeStacksInput{StackName: &name})
	switch {
	// CloudFormation has no error code of its own for a missing stack.
	case call.RefusedWith(err, "ValidationError") && strings.Contains(err.Error(), "does not exist"), err == nil && len(answer.Stacks) == 0:
		return stack{}, errNoStack
	case err != nil:
		return stack{}, err
	}
	described := answer.Stacks[0]
	found := stack{
		name: name, region: region, status: string(described.StackStatus), outputs: map[string]string{},
		deployedAt: aws.ToTime(cmp.Or(described.LastUpdatedTime, described.CreationTime)),
	}
	for _, output := range described.Outputs {
		found.outputs[aws.ToString(output.OutputKey)] = aws.ToString(output.OutputValue)
	}
	found.id, err = arn.Parse(aws.ToString(described.StackId))
	return found, err
}

// locate reads the home stack. Without one, it looks for a forwarder, which knows where home is.
func (v *visit) locate(ctx context.Context) (err error) {
	if v.stack, err = v.readStack(ctx, v.home, deployment.HomeStack); !errors.Is(err, errNoStack) {
		return err
	}
	for _, region := range []string{v.home, deployment.IAMRegion(v.home)} {
		forwarder, _ := v.readStack(ctx, region, deployment.ForwarderStack) // It is only a hint.
		if home := forwarder.outputs[deployment.OutputHomeRegion]; home != "" && home != v.home {
			return ElsewhereError{Asked: v.home, Forwarder: region, Home: home}
		}
	}
	return fmt.Errorf("%w in %s (no stack named %s); pass --region with its home region, or see docs/deploy.md", ErrNoDeployment, v.home, deployment.HomeStack)
}

// built is false for a stack whose creation has not succeeded, which has no outputs.
func (s stack) built() bool { return s.outputs[deployment.OutputTable] != "" }

// restoreByHand is the fix for a deleted resource, which deploying an unchanged template does not bring back.
const restoreByHand = "Restore it as the template defines it."

func (s stack) getTemplate() string {
	return awsCommand(s.region, "cloudformation", "get-template", "--stack-name", s.name)
}

func (v *visit) layout() deployment.Layout { return deployment.LayoutOf(v.home, v.stack.outputs) }

func (v *visit) arn(service, region, resource string) string {
	return arn.ARN{Partition: v.stack.id.Partition, Service: service, Region: region, AccountID: v.stack.id.AccountID, Resource: resource}.String()
}

// redeploy carries a warning, because a deployment without its file goes back to the defaults.
func (v *visit) redeploy(settings ...string) string {
	return strings.Join(append([]string{"make deploy REGION=" + v.home}, settings...), " ") + "  # with the CONFIG that you deployed, if any"
}

func (s stack) checkup(p part, redeploy string) []report.Checkup {
	state := "Stack " + s.name + " is " + s.status
	why := awsCommand(s.region, "cloudformation", "describe-stack-events", "--stack-name", s.name,
		"--query", "StackEvents[?ends_with(ResourceStatus, `FAILED`)].[Timestamp, LogicalResourceId, ResourceStatusReason]")
	switch s.status {
	case "CREATE_COMPLETE", "UPDATE_COMPLETE", "IMPORT_COMPLETE", "UPDATE_COMPLETE_CLEANUP_IN_PROGRESS":
		return p.ok(s.status)
	case "CREATE_IN_PROGRESS", "UPDATE_IN_PROGRESS", "IMPORT_IN_PROGRESS":
		return p.unknown(state + ". Run doctor again when that ends.")
	case "UPDATE_ROLLBACK_COMPLETE":
		return p.fault(state+": its last update failed, and the version before it is running.", "See why, and deploy again.", why, redeploy)
	case "UPDATE_ROLLBACK_FAILED":
		return p.fault(state+", so it is half updated.", "See why, finish the rollback, and deploy again.",
			why, awsCommand(s.region, "cloudformation", "continue-update-rollback", "--stack-name", s.name), redeploy)
	default:
		return p.fault(state+", so it may not work.", "See why, and deploy again once it has stopped changing.", why, redeploy)
	}
}

// Package fakedeploy is a deployment as the CLI sees it: the real engine and store on a fake table and a
// virtual clock, behind SDK clients that never reach a network.
package fakedeploy

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	cfn "github.com/aws/aws-sdk-go-v2/service/cloudformation/types"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go"

	"github.com/eksaudit/eksaudit/internal/model/deployment"
	"github.com/eksaudit/eksaudit/internal/testing/fakedynamo"
	"github.com/eksaudit/eksaudit/internal/testing/stock"
	"github.com/eksaudit/eksaudit/shared/config"
	"github.com/eksaudit/eksaudit/shared/engine"
	"github.com/eksaudit/eksaudit/shared/sim"
	"github.com/eksaudit/eksaudit/shared/store"
)

// Caller is who STS says that the CLI is.
const Caller = "arn:aws:sts::" + stock.Account + ":assumed-role/on-call/maria"

// Deployment has its home in stock.Region, and audits the cluster prod. Its clock starts at the real time.
type Deployment struct {
	*sim.World
	Prod  *stock.Cluster
	Table *fakedynamo.Table
	// Outputs are the home stack's. There is no stack while they are nil.
	Outputs map[string]string
	// Failing gives the error of a call of the CLI, by its name.
	Failing map[string]error

	t  *testing.T
	mu sync.Mutex
}

// New returns once prod has been audited and has settled.
func New(t *testing.T) *Deployment {
	settings := config.Default()
	settings.Posture = false
	const settling = 5 * time.Minute
	d := &Deployment{
		World: sim.New(settings, stock.Region, time.Now().UTC().Truncate(time.Second).Add(-settling)),
		Prod:  stock.Terraform("prod"), Table: &fakedynamo.Table{}, Failing: map[string]error{}, t: t,
		Outputs: map[string]string{deployment.OutputTable: "table", deployment.OutputQueue: "queue", deployment.OutputFeatures: deployment.Features()},
	}
	cfg := d.Table.Config()
	audit, sweep := store.NewAudit(cfg, "table"), store.NewSweep(cfg, "table")
	d.Router.Store = store.NewRoute(cfg, "table")
	d.Auditor.Store, d.Auditor.Outboxes, d.Auditor.Snapshots = audit, audit, audit
	d.Sweeper.Store, d.Sweeper.Outboxes, d.Sweeper.Journals = sweep, sweep, sweep
	d.Auditor.Suppressions, d.Sweeper.Suppressions = audit, sweep
	d.Account.Put(d.Prod.Snapshot)
	d.Pass(settling)
	return d
}

// Pass runs the deployment for a while.
func (d *Deployment) Pass(span time.Duration) {
	if err := d.Run(span); err != nil {
		d.t.Error(err)
	}
}

// Announce tells the deployment that prod's node security group has changed, and lets it settle.
func (d *Deployment) Announce() {
	call := stock.Call{Role: "ci", Action: "ec2:RevokeSecurityGroupIngress", Request: fmt.Sprintf(`{"groupId":%q}`, d.Prod.NodeGroup)}
	if err := d.Feed(call.Record(d.Now())); err != nil {
		d.t.Error(err)
	}
	d.Pass(2 * time.Minute)
}

// Break gives prod the fault network.api-to-kubelet, with no event.
func (d *Deployment) Break() { d.Prod.Revoke(d.Prod.NodeGroup, stock.TCP(10250), d.Prod.PlaneGroup) }

// Repair undoes Break, with no event.
func (d *Deployment) Repair() { d.Prod.Admit(d.Prod.NodeGroup, stock.TCP(10250), d.Prod.PlaneGroup) }

// Config is the CLI's.
func (d *Deployment) Config() aws.Config { return fakedynamo.Intercept(d.answer) }

func (d *Deployment) answer(operation string, input any) (any, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if err := d.Failing[operation]; err != nil {
		return nil, err
	}
	switch in := input.(type) {
	case *cloudformation.DescribeStacksInput:
		return d.describeStack(*in.StackName)
	case *sts.GetCallerIdentityInput:
		return &sts.GetCallerIdentityOutput{Account: aws.String(stock.Account), Arn: aws.String(Caller)}, nil
	case *eks.ListClustersInput:
		names, err := d.Account.Clusters(context.Background(), stock.Region)
		return &eks.ListClustersOutput{Clusters: names}, err
	case *sqs.SendMessageBatchInput:
		return &sqs.SendMessageBatchOutput{}, Enqueue(d.Queue, in)
	}
	return d.Table.Answer(operation, input)
}

func (d *Deployment) describeStack(name string) (*cloudformation.DescribeStacksOutput, error) {
	if d.Outputs == nil || name != deployment.HomeStack {
		return nil, &smithy.GenericAPIError{Code: "ValidationError", Message: "Stack with id " + name + " does not exist"}
	}
	stack := cfn.Stack{
		StackId: aws.String("arn:aws:cloudformation:" + stock.Region + ":" + stock.Account + ":stack/" + name + "/1"), StackStatus: cfn.StackStatusCreateComplete,
	}
	for key, value := range d.Outputs {
		stack.Outputs = append(stack.Outputs, cfn.Output{OutputKey: &key, OutputValue: &value})
	}
	return &cloudformation.DescribeStacksOutput{Stacks: []cfn.Stack{stack}}, nil
}

// Enqueue hands what was sent to SQS to a simulated queue.
func Enqueue(queue *sim.Queue, in *sqs.SendMessageBatchInput) error {
	nudges := make([]engine.Nudge, len(in.Entries))
	for i, entry := range in.Entries {
		if err := json.Unmarshal([]byte(*entry.MessageBody), &nudges[i]); err != nil {
			return err
		}
	}
	return queue.Send(context.Background(), nudges)
}

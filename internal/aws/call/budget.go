package call

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	awsmiddleware "github.com/aws/aws-sdk-go-v2/aws/middleware"
	"golang.org/x/time/rate"

	"github.com/eksaudit/eksaudit/internal/model/lists"
)

// budget is the part of a service's request rate that eksaudit allows itself. The rest belongs to
// the account's own controllers.
type budget struct {
	perSecond rate.Limit
	// burst holds one ordinary audit, which is why it is not divided among processes.
	burst int
	// AWS counts a global service's calls across regions, and EC2's for each action.
	global, byAction bool
	// oneAction, if set, is the most of perSecond that a single action takes.
	oneAction rate.Limit
}

// occasional is for a service that gets a few calls in a run.
var occasional = budget{perSecond: 5, burst: 20}

// budgets go by IAM's name for an action, or else for its service. A call to any other service fails, and
// a test wants a row for each of the SDK's services in go.mod.
//
// EC2 refills 20 a second for each action, ELB 10, Route 53 5 and CloudTrail's lookups 2, so these are
// half or less. KMS allows far more than is needed; EKS, IAM and Auto Scaling publish no figure. EKS's calls
// spread over many actions, and the limit on each leaves room for the nodes' own DescribeCluster. The table
// and the queue are eksaudit's own, so their budgets let a large first audit or sweep run at full speed.
var budgets = map[string]budget{
	"ec2":                     {perSecond: 10, burst: 10, byAction: true},
	"eks":                     {perSecond: 25, burst: 40, oneAction: 10},
	"iam":                     {perSecond: 10, burst: 50, global: true},
	"kms":                     {perSecond: 10, burst: 10},
	"autoscaling":             {perSecond: 5, burst: 10},
	"elasticloadbalancing":    {perSecond: 5, burst: 10},
	"ecr":                     {perSecond: 5, burst: 10},
	"elasticfilesystem":       {perSecond: 5, burst: 20},
	"organizations":           {perSecond: 2, burst: 12, global: true},
	"route53":                 {perSecond: 2, burst: 3, global: true},
	"cloudtrail:LookupEvents": {perSecond: 1, burst: 1, byAction: true},
	"dynamodb":                {perSecond: 2000, burst: 2000},
	"sqs":                     {perSecond: 300, burst: 300},

	"cloudformation": occasional, "events": occasional, "lambda": occasional, "securityhub": occasional,
	"cloudtrail": occasional, "secretsmanager": occasional, "sns": occasional, "ssm": occasional, "sts": occasional,
}

// bucket names what AWS counts together.
type bucket struct{ service, region, operation string }

type limiters struct {
	share   int
	buckets sync.Map
}

// wait returns when it is the turn of the call that ctx belongs to, or when ctx ends.
func (l *limiters) wait(ctx context.Context) error {
	key := bucket{service: serviceOf(awsmiddleware.GetServiceID(ctx))}
	allowed := cmp.Or(budgets[actionIn(ctx)], budgets[key.service])
	if allowed.burst == 0 {
		return fmt.Errorf("eksaudit has no request budget for %s", key.service)
	}
	if !allowed.global {
		key.region = awsmiddleware.GetRegion(ctx)
	}
	action := bucket{key.service, key.region, awsmiddleware.GetOperationName(ctx)}
	if allowed.byAction {
		key = action
	}
	// The action's turn comes first, so that hundreds of calls of one do not queue ahead of the others.
	if allowed.oneAction > 0 {
		if err := l.take(ctx, action, allowed.oneAction, allowed.burst); err != nil {
			return err
		}
	}
	return l.take(ctx, key, allowed.perSecond, allowed.burst)
}

func (l *limiters) take(ctx context.Context, key bucket, perSecond rate.Limit, burst int) error {
	limiter, _ := l.buckets.LoadOrStore(key, rate.NewLimiter(perSecond/rate.Limit(l.share), burst))
	if limiter.(*rate.Limiter).Wait(ctx) != nil {
		// The limiter gives up ahead of a deadline, but callers tell by ctx that their time is up.
		<-ctx.Done()
		return ctx.Err()
	}
	return nil
}

var iamSpelling = strings.NewReplacer(" v2", "", " ", "", "eventbridge", "events", "efs", "elasticfilesystem")

// serviceOf turns the SDK's name for a service, such as "Elastic Load Balancing v2", into IAM's.
func serviceOf(serviceID string) string { return iamSpelling.Replace(strings.ToLower(serviceID)) }

// actionIn returns the IAM action of the call that ctx belongs to.
func actionIn(ctx context.Context) string {
	return serviceOf(awsmiddleware.GetServiceID(ctx)) + ":" + awsmiddleware.GetOperationName(ctx)
}

// Actions returns the IAM action of each method of a client's interface, so that a policy cannot drift from the calls.
func Actions(service string, client reflect.Type) []string {
	return lists.Map(slices.Collect(client.Methods()), func(method reflect.Method) string { return service + ":" + method.Name })
}

package doctor

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"time"

	lambdaevents "github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudtrail"
	trailtypes "github.com/aws/aws-sdk-go-v2/service/cloudtrail/types"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge"
	"github.com/aws/aws-sdk-go-v2/service/lambda"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	sqstypes "github.com/aws/aws-sdk-go-v2/service/sqs/types"
	"github.com/tidwall/gjson"

	"github.com/eksaudit/eksaudit/internal/aws/call"
	"github.com/eksaudit/eksaudit/internal/model/canary"
	"github.com/eksaudit/eksaudit/internal/model/deployment"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/shared/report"
)

const (
	longerTimeout = "Run it again with a longer --timeout."
	// clockSkew is how far this machine's clock can be from AWS's while its signatures are accepted.
	clockSkew = 15 * time.Minute
	// historyLag is how long CloudTrail's event history usually takes to show a call.
	historyLag = 5 * time.Minute
)

// The rules that match a canary's record: the second if a role was denied, and else the first.
var (
	clusterRule = deployment.Name("Clusters")
	deniedRule  = deployment.Name("DeniedWrites")
)

// faultAt gives the first fault of an ordinary check as the hop's, or nil.
func faultAt(hop canary.Hop, checkups []report.Checkup) []report.Checkup {
	for _, checkup := range checkups {
		if checkup.Status == report.Faulty {
			checkup.Check = string(hop)
			return []report.Checkup{checkup}
		}
	}
	return nil
}

// firstFound runs the checks side by side, and gives what the first that found anything found.
func firstFound(ctx context.Context, checks ...check) []report.Checkup {
	all := runChecks(ctx, checks...)
	return all[:min(1, len(all))]
}

// explainError is for a step that a function recorded as failed.
func (r *canaryRun) explainError(ctx context.Context, step canary.Step) []report.Checkup {
	p := part{string(step.Hop), ""}
	if step.Hop == canary.Route {
		// The route function did its part, and it is the queue that refused.
		return slices.Concat(p.ok("wrote to the table"), part{string(canary.Queue), ""}.fault("The route function could not send to the queue: "+step.Error,
			"Make sure that the queue exists, and that no policy denies the route function's role sqs:SendMessage.", r.logs(deployment.Route)))
	}
	if unheard := faultAt(canary.Topic, r.checkSubscriptionsOf(ctx, r.topics()[0])); unheard != nil {
		return unheard
	}
	return p.fault("The audit function could not publish to the text topic: "+step.Error,
		"Make sure that the topics' KMS key is enabled, and that no policy denies the audit function's role sns:Publish or the use of that key.", r.logs(deployment.Audit))
}

// findBlock looks for a setting that stops every event at the awaited hop, or at one that leaves no
// step of its own before the next function runs.
func (r *canaryRun) findBlock(ctx context.Context, awaited canary.Hop) []report.Checkup {
	switch awaited {
	case canary.CloudTrail:
		found := firstFound(ctx, r.trailBlock, r.forwarderBlock, r.ruleBlock(r.stack), r.functionBlock(canary.Route))
		if found == nil || found[0].Check == string(canary.CloudTrail) {
			return found
		}
		_, _ = r.findRecord(ctx) // Without the record, CloudTrail's hop is unknown.
		return found
	case canary.Queue:
		return firstFound(ctx, func(ctx context.Context) []report.Checkup { return faultAt(canary.Queue, r.checkMapping(ctx)) }, r.functionBlock(canary.Audit))
	default:
		return nil
	}
}

func (r *canaryRun) trailBlock(ctx context.Context) []report.Checkup {
	r.coverage = r.trails(ctx, []string{r.region})[0]
	return faultAt(canary.CloudTrail, r.checkTrail(r.coverage))
}

func (r *canaryRun) forwarderBlock(ctx context.Context) []report.Checkup {
	if r.region == r.home {
		return nil
	}
	forwarder, trouble := r.readForwarder(ctx, r.region)
	if trouble != nil {
		return faultAt(canary.Rule, trouble)
	}
	return r.ruleBlock(forwarder)(ctx)
}

// canaryRules are those of the region that can match the canary's record.
func (r *canaryRun) canaryRules(rules []rule) []rule {
	return lists.Filter(rules, func(each rule) bool { return each.name == clusterRule || r.denied && each.name == deniedRule })
}

// ruleBlock does not count another pattern than this release's, which may well match.
func (r *canaryRun) ruleBlock(owner stack) check {
	return func(ctx context.Context) []report.Checkup {
		rules, err := r.readRules(ctx, owner.region)
		if err != nil {
			return nil
		}
		broken := lists.Filter(r.canaryRules(rules), func(each rule) bool { return each.missing() || each.disabled() || each.lacksTarget() })
		return faultAt(canary.Rule, r.ruleFaults(owner, rules, broken))
	}
}

// functionBlock is for the hops that are named after their function.
func (r *canaryRun) functionBlock(hop canary.Hop) check {
	return func(ctx context.Context) []report.Checkup {
		p, name := part{string(hop), ""}, deployment.Name(string(hop))
		answer, err := lambda.NewFromConfig(r.in(r.home)).GetFunctionConcurrency(ctx, &lambda.GetFunctionConcurrencyInput{FunctionName: &name})
		switch {
		case call.RefusedWith(err, "ResourceNotFoundException"):
			return p.fault("Function "+name+" was deleted.", restoreByHand, r.stack.getTemplate())
		case err == nil && answer.ReservedConcurrentExecutions != nil && *answer.ReservedConcurrentExecutions == 0:
			return p.fault("Function "+name+" has a reserved concurrency of 0, so it never runs.", "Remove the limit.",
				awsCommand(r.home, "lambda", "delete-function-concurrency", "--function-name", name))
		}
		return nil
	}
}

// explainSilence is for a canary that has not passed the awaited hop when the time is up.
func (r *canaryRun) explainSilence(ctx context.Context, awaited canary.Hop) []report.Checkup {
	if found := r.findBlock(ctx, awaited); found != nil {
		return found
	}
	switch awaited {
	case canary.CloudTrail:
		return r.explainNoEvent(ctx)
	case canary.Queue:
		return r.explainNoMessage(ctx)
	case canary.Audit, canary.Topic:
		return r.silentFunction(canary.Audit, "The audit function received the canary, but did not finish with it")
	default:
		return r.silentFunction(canary.Route, "The route function received the canary, but did not finish with it")
	}
}

func (r *canaryRun) waited() string { return time.Since(r.calledAt).Round(time.Second).String() }

func (r *canaryRun) silentFunction(hop canary.Hop, what string) []report.Checkup {
	return part{string(hop), ""}.fault(what+" in "+r.waited()+".",
		"Read its log for a crash, a time-out or a denied write to the table. If the log is empty, doctor without --canary shows any dead letters, which say why.",
		r.logs(string(hop)))
}

// explainNoEvent tells three hops apart, since route is the first to record anything.
func (r *canaryRun) explainNoEvent(ctx context.Context) []report.Checkup {
	const unseen = "The route function has not recorded the canary"
	trail, rule := part{string(canary.CloudTrail), ""}, part{string(canary.Rule), ""}
	record, err := r.findRecord(ctx)
	switch {
	case err != nil:
		return slices.Concat(trail.is(report.Undetermined, couldNotRead("CloudTrail's event history", err), canaryPolicyAdvice),
			r.silentFunction(canary.Route, "Either no event reached the route function, or it failed: it has not recorded the canary"))
	case !record.Exists():
		fix := "AWS delivers events on a best-effort basis, so try again. If it happens again, ask the trail's owner whether it logs EKS's write management events."
		if time.Since(r.calledAt) < historyLag {
			fix = "The history can be five minutes late, so a later hop may be at fault. " + longerTimeout
		}
		return trail.fault("After "+r.waited()+", no event has arrived and CloudTrail's event history does not show the call.", fix)
	}
	for _, region := range slices.Compact([]string{r.region, r.home}) {
		switch mismatch, err := r.patternMismatch(ctx, region, record); {
		case err != nil:
			return slices.Concat(rule.unread("The rules' patterns", err), r.silentFunction(canary.Route, unseen))
		case mismatch != nil:
			return mismatch
		}
	}
	// The event history has every call, whatever the trails log.
	if !r.coverage.Covered() {
		return slices.Concat(trail.is(report.Undetermined, "The event history shows the call, but EventBridge gets it only if a trail logs it. "+r.checkTrail(r.coverage)[0].Detail,
			"Ask the trail's owner whether it logs write management events."), r.silentFunction(canary.Route, unseen))
	}
	return slices.Concat(rule.unknown("A rule is enabled, has its target and matches the record. Only the route function can confirm that it fired."),
		r.silentFunction(canary.Route, unseen))
}

// findRecord gives a result that does not exist if the event history lacks the call. Otherwise it also
// notes CloudTrail's step, in case route has not recorded it.
func (r *canaryRun) findRecord(ctx context.Context) (gjson.Result, error) {
	pages := cloudtrail.NewLookupEventsPaginator(cloudtrail.NewFromConfig(r.in(r.region)), &cloudtrail.LookupEventsInput{
		LookupAttributes: []trailtypes.LookupAttribute{{AttributeKey: trailtypes.LookupAttributeKeyEventName, AttributeValue: aws.String(canary.API)}},
		StartTime:        aws.Time(r.calledAt.Add(-clockSkew)),
	})
	logged, err := call.AllPages(ctx, pages, func(page *cloudtrail.LookupEventsOutput) []trailtypes.Event { return page.Events })
	for _, event := range logged {
		record := gjson.Parse(aws.ToString(event.CloudTrailEvent))
		if id, _ := canary.OfRecord(record); id == r.id {
			r.logged = canary.Step{Hop: canary.CloudTrail, At: record.Get("eventTime").Time(), Reference: record.Get("eventID").Str}
			return record, nil
		}
	}
	return gjson.Result{}, err
}

// patternMismatch asks EventBridge whether a deployed rule matches the record, and is nil if one does.
func (r *canaryRun) patternMismatch(ctx context.Context, region string, record gjson.Result) ([]report.Checkup, error) {
	rules, err := r.readRules(ctx, region)
	if err != nil {
		return nil, err
	}
	event, err := json.Marshal(lambdaevents.EventBridgeEvent{
		Version: "0", ID: record.Get("eventID").Str, DetailType: "AWS API Call via CloudTrail", Source: "aws.eks", AccountID: r.stack.id.AccountID,
		Time: record.Get("eventTime").Time(), Region: r.region, Resources: []string{}, Detail: []byte(record.Raw),
	})
	if err != nil {
		return nil, err
	}
	candidates := lists.Filter(r.canaryRules(rules), func(each rule) bool { return !each.missing() })
	for _, each := range candidates {
		answer, err := eventbridge.NewFromConfig(r.in(region)).TestEventPattern(ctx, &eventbridge.TestEventPatternInput{Event: aws.String(string(event)), EventPattern: each.found.EventPattern})
		if err != nil || answer.Result {
			return nil, err
		}
	}
	fix, commands := "The patterns are this release's, so report this as a bug of eksaudit, with the record.", []string{
		awsCommand(r.region, "cloudtrail", "lookup-events", "--lookup-attributes", "AttributeKey=EventId,AttributeValue="+record.Get("eventID").Str),
	}
	if changed := lists.Filter(candidates, rule.differs); len(changed) > 0 {
		fix, commands = ruleFixes{r.visit, stack{region: region}, rules}.restore(changed)
	}
	return part{string(canary.Rule), region}.fault("CloudTrail logged the call, but the pattern of "+namesOf(candidates)+" does not match its record.", fix, commands...), nil
}

// explainNoMessage tells the queue from audit by where the queue's messages are.
func (r *canaryRun) explainNoMessage(ctx context.Context) []report.Checkup {
	const unseen = "The audit function has not recorded the canary"
	p := part{string(canary.Queue), ""}
	answer, err := sqs.NewFromConfig(r.in(r.home)).GetQueueAttributes(ctx, &sqs.GetQueueAttributesInput{
		QueueUrl: aws.String(r.stack.outputs[deployment.OutputQueue]), AttributeNames: []sqstypes.QueueAttributeName{sqstypes.QueueAttributeNameAll},
	})
	if err != nil {
		return slices.Concat(p.unread("The queue", err), r.silentFunction(canary.Audit, unseen))
	}
	number := func(name sqstypes.QueueAttributeName) int {
		n, _ := strconv.Atoi(answer.Attributes[string(name)]) // What SQS leaves out counts as none.
		return n
	}
	delay, waiting := time.Duration(number(sqstypes.QueueAttributeNameDelaySeconds))*time.Second, number(sqstypes.QueueAttributeNameApproximateNumberOfMessages)
	switch {
	case time.Since(r.steps[canary.Route].At) < delay+pollEvery:
		return p.is(report.Undetermined, "The time limit ended before the queue's delay of "+delay.String()+" had passed.", longerTimeout)
	case waiting > 0:
		return p.fault(fmt.Sprintf("The queue has not delivered the canary in %s. Messages waiting: about %d.", r.waited(), waiting),
			"The audit function is behind, or Lambda is not taking messages. Read its log, and the mapping's last result.", r.logs(deployment.Audit),
			awsCommand(r.home, "lambda", "list-event-source-mappings", "--function-name", deployment.Name(deployment.Audit)))
	}
	return slices.Concat(p.unknown("No message is waiting, so Lambda has taken the canary. Only the audit function can confirm that."), r.silentFunction(canary.Audit, unseen))
}

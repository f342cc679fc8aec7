package doctor

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/securityhub"
	"github.com/aws/aws-sdk-go-v2/service/sns"
	"github.com/aws/aws-sdk-go-v2/service/sns/types"

	"github.com/eksaudit/eksaudit/internal/aws/call"
	"github.com/eksaudit/eksaudit/internal/model/deployment"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/shared/checks"
	"github.com/eksaudit/eksaudit/shared/finding"
	"github.com/eksaudit/eksaudit/shared/report"
	"github.com/eksaudit/eksaudit/shared/store"
)

// topic is one that people listen to.
type topic struct{ name, arn, carries string }

const chatTopic = "chat"

// topics are those that take plain text.
func (v *visit) topics() []topic {
	return []topic{
		{"text", v.stack.outputs[deployment.OutputTextTopic], "findings"},
		{"operations", v.stack.outputs[deployment.OutputOperationsTopic], "alarms about eksaudit itself"},
	}
}

func (v *visit) checkSubscriptions(ctx context.Context) []report.Checkup {
	topics := v.topics()
	if central := topics[0].arn != v.arn("sns", v.home, deployment.Name("text")); central {
		topics = topics[:1] // it gets the alarms too
	}
	if arn := v.stack.outputs[deployment.OutputChatTopic]; arn != "" {
		topics = append(topics, topic{chatTopic, arn, "findings in Slack or Teams"})
	}
	return sideBySide(ctx, topics, v.checkSubscriptionsOf)
}

func (v *visit) checkSubscriptionsOf(ctx context.Context, t topic) []report.Checkup {
	p := part{"subscriptions", t.name}
	pages := sns.NewListSubscriptionsByTopicPaginator(sns.NewFromConfig(v.in(v.home)), &sns.ListSubscriptionsByTopicInput{TopicArn: &t.arn})
	all, err := call.AllPages(ctx, pages, func(page *sns.ListSubscriptionsByTopicOutput) []types.Subscription { return page.Subscriptions })
	// In place of an ARN, SNS gives PendingConfirmation, or Deleted for one who unsubscribed.
	all = lists.Filter(all, func(s types.Subscription) bool { return aws.ToString(s.SubscriptionArn) != "Deleted" })
	pending := lists.Filter(all, func(s types.Subscription) bool { return !strings.HasPrefix(aws.ToString(s.SubscriptionArn), "arn:") })
	confirmed := len(all) - len(pending)
	switch {
	case call.RefusedWith(err, "NotFound"):
		return p.fault("The topic was deleted, so nobody gets "+t.carries+".", restoreByHand, v.stack.getTemplate())
	case err != nil:
		return p.unread("The subscriptions", err)
	case confirmed > 0 && len(pending) > 0:
		return p.ok(fmt.Sprintf("%d confirmed; not yet %s", confirmed, endpoints(pending)))
	case confirmed > 0:
		return p.ok(fmt.Sprint(confirmed, " confirmed"))
	case t.name == chatTopic:
		return p.fault("No channel is subscribed, so nobody gets "+t.carries+".",
			"In Amazon Q Developer in chat applications, add this topic to your channel's configuration: "+t.arn)
	case len(pending) == 0:
		return p.fault("Nobody is subscribed, so nobody gets "+t.carries+".", "Subscribe an address, and follow the link that SNS sends it.",
			v.subscribe(t, "you@example.com"))
	}
	var resend []string
	for _, subscription := range pending {
		if aws.ToString(subscription.Protocol) == "email" {
			resend = append(resend, v.subscribe(t, aws.ToString(subscription.Endpoint)))
		}
	}
	return p.fault("No subscription is confirmed, so nobody gets "+t.carries+". Waiting for: "+endpoints(pending)+".",
		"Follow the link that SNS sent. Subscribing again sends a new one.", resend...)
}

func (v *visit) subscribe(t topic, address string) string {
	return awsCommand(v.home, "sns", "subscribe", "--topic-arn", t.arn, "--protocol", "email", "--notification-endpoint", address)
}

// endpoints names only addresses, since a webhook's URL is often its secret.
func endpoints(subscriptions []types.Subscription) string {
	names := make([]string, len(subscriptions))
	for i, subscription := range subscriptions {
		names[i] = "an endpoint of type " + aws.ToString(subscription.Protocol)
		if strings.HasPrefix(aws.ToString(subscription.Protocol), "email") {
			names[i] = aws.ToString(subscription.Endpoint)
		}
	}
	return strings.Join(names, ", ")
}

func (v *visit) checkSecurityHub(ctx context.Context, held inventory) []report.Checkup {
	if held.beat.At.IsZero() {
		return part{"security-hub", ""}.unknown(noConfiguration)
	}
	if !held.beat.SecurityHub {
		return nil
	}
	return sideBySide(ctx, v.layout().Audited, func(ctx context.Context, region string) []report.Checkup {
		p := part{"security-hub", region}
		refused := lists.Filter(held.records, func(r store.Loaded) bool { return r.Status.Cluster.Region == region && !r.Status.RefusedSince.IsZero() })
		if len(refused) > 0 {
			status := slices.MinFunc(refused, func(a, b store.Loaded) int { return a.Status.RefusedSince.Compare(b.Status.RefusedSince) }).Status
			return p.fault("Security Hub CSPM began to refuse this region's findings "+report.Ago(status.RefusedSince, v.now)+
				". eksaudit keeps them, and the topics still get them. It says: "+status.Refusal,
				"If a policy denies it, allow securityhub:BatchImportFindings for the audit role. Or set notify.securityHub to false and deploy again.")
		}
		switch _, err := securityhub.NewFromConfig(v.in(region)).DescribeHub(ctx, &securityhub.DescribeHubInput{}); {
		case call.RefusedWith(err, "InvalidAccessException", "ResourceNotFoundException"):
			return p.fault("Security Hub CSPM is not enabled, so it gets none of this region's findings. The topics still do.",
				"Set notify.securityHub to false and deploy again, or enable Security Hub CSPM, which AWS charges for.",
				awsCommand(region, "securityhub", "enable-security-hub", "--no-enable-default-standards"))
		case err != nil:
			return p.unread("Security Hub CSPM", err)
		}
		return p.ok("enabled")
	})
}

const testSubject = "TEST of eksaudit: nothing is wrong"

func (v *visit) sendTest(ctx context.Context, held inventory) []report.Checkup {
	return sideBySide(ctx, v.topics(), func(ctx context.Context, t topic) []report.Checkup {
		p, where := part{"test-message", t.name}, " in account "+v.stack.id.AccountID
		body := fmt.Sprintf("This is a test, sent by \"eksaudit doctor --send-test\"%s at %s UTC.\nIt is not a finding or an alarm, and there is nothing to do.\n\n"+
			"It came through the topic that carries %s:\n%s\n", where, v.now.UTC().Format(time.DateTime), t.carries, t.arn)
		_, err := sns.NewFromConfig(v.in(v.home)).Publish(ctx, &sns.PublishInput{
			TopicArn: &t.arn, Subject: aws.String(testSubject + where), Message: &body, MessageAttributes: v.testAttributes(held),
		})
		if err != nil {
			return p.is(report.Undetermined, "Doctor could not send the message: "+Reason(err), "Doctor sends it with your credentials. "+sendTestPolicyAdvice)
		}
		return p.ok(fmt.Sprintf("sent; look for %q", testSubject+where))
	})
}

// testAttributes give each attribute every value that a real message could, so that any filter that
// passes something passes the test.
func (v *visit) testAttributes(held inventory) map[string]types.MessageAttributeValue {
	values := map[string][]string{
		"account":    {v.stack.id.AccountID},
		"region":     v.layout().Audited,
		"severity":   {string(finding.Critical), string(finding.High), string(finding.Medium), string(finding.Low)},
		"impact":     {string(finding.Broken), string(finding.BreaksNext), string(finding.Risk)},
		"transition": {string(finding.Opened), string(finding.Worsened), string(finding.Resolved)},
		"area":       lists.Map(checks.All(), checks.Check.Area),
		"cluster":    lists.Map(held.clusters, func(c cluster) string { return c.Name }),
	}
	maps.DeleteFunc(values, func(_ string, list []string) bool { return len(list) == 0 })
	attributes := map[string]types.MessageAttributeValue{"test": {DataType: aws.String("String"), StringValue: aws.String("true")}}
	for name, list := range values {
		array, _ := json.Marshal(lists.Sorted(list)) // Strings always encode.
		attributes[name] = types.MessageAttributeValue{DataType: aws.String("String.Array"), StringValue: aws.String(string(array))}
	}
	return attributes
}

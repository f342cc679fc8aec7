// Package notify delivers notices to SNS, Security Hub and PagerDuty.
//
// Each sink's Deliver returns the ids of the findings that arrived, even beside an error, so that
// only the rest are sent again.
package notify

import (
	"reflect"

	"github.com/eksaudit/eksaudit/internal/aws/call"
)

// TextTopicActions are the IAM actions that a TextTopic needs on its topic.
func TextTopicActions() []string { return call.Actions("sns", reflect.TypeFor[textTopicAPI]()) }

// ChatTopicActions are the IAM actions that a ChatTopic needs on its topic.
func ChatTopicActions() []string { return TextTopicActions() }

// JSONTopicActions are the IAM actions that a JSONTopic needs on its topic.
func JSONTopicActions() []string { return call.Actions("sns", reflect.TypeFor[publishAPI]()) }

// PagerDutyActions are the IAM actions that a PagerDuty needs on its secret.
func PagerDutyActions() []string {
	return call.Actions("secretsmanager", reflect.TypeFor[secretsAPI]())
}

// SecurityHubActions are the IAM actions that a SecurityHub needs on the account's default product.
func SecurityHubActions() []string {
	return call.Actions("securityhub", reflect.TypeFor[securityHubAPI]())
}

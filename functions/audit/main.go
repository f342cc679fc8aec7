// Audit is the function that the queue invokes for each nudge.
package main

import (
	"context"
	"path"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"github.com/eksaudit/eksaudit/functions/internal/boot"
	"github.com/eksaudit/eksaudit/internal/aws/vpcreader"
	"github.com/eksaudit/eksaudit/internal/model/deployment"
	"github.com/eksaudit/eksaudit/shared/collect"
	"github.com/eksaudit/eksaudit/shared/engine"
	"github.com/eksaudit/eksaudit/shared/notify"
	"github.com/eksaudit/eksaudit/shared/queue"
	"github.com/eksaudit/eksaudit/shared/store"
)

func main() { boot.Start(wire) }

func wire(f *boot.Function) boot.Handler {
	textTopic := f.Env(deployment.EnvTextTopic)
	// A topic that is no ARN fails at its first delivery.
	topic, _ := arn.Parse(textTopic)
	// The topic may be another account's, but the queue is always the audited one's.
	queueURL := f.Env(deployment.EnvQueueURL)
	account := path.Base(path.Dir(queueURL))
	table, text := store.NewAudit(f.AWS, f.Env(deployment.EnvTable)), notify.NewTextTopic(f.AWS, textTopic).ForAccount(account)
	auditor := engine.Auditor{
		Clock:        boot.Clock{},
		Store:        table,
		Outboxes:     table,
		Snapshots:    table,
		Suppressions: table,
		Queue:        queue.New(f.AWS, queueURL),
		Collector:    collect.New(f.Bare, f.Config, collect.Options{RateShare: deployment.AuditConcurrency}),
		Sinks: engine.Sinks{
			Text:        text,
			JSON:        notify.NewJSONTopic(f.AWS, f.Env(deployment.EnvJSONTopic)),
			SecurityHub: notify.NewSecurityHub(f.AWS),
		},
		Log:       f.Log,
		Config:    f.Config,
		Regions:   f.Layout().Audited,
		Partition: topic.Partition,
		Account:   account,
	}
	if f.Config.Notify.Chat {
		auditor.Sinks.Chat = notify.NewChatTopic(f.AWS, f.Env(deployment.EnvChatTopic))
	}
	withCanaries := engine.CanaryAuditor{Clock: boot.Clock{}, Store: table, Topic: text, Log: f.Log, Next: auditor.Audit}
	handle := boot.FIFOHandler(f.Log, withCanaries.Audit)
	return func(ctx context.Context, payload []byte) ([]byte, error) {
		return handle(vpcreader.With(ctx, f.AWS, f.Config.Readers), payload)
	}
}

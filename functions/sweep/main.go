// Sweep is the function that the schedule invokes.
package main

import (
	"context"

	"github.com/eksaudit/eksaudit/functions/internal/boot"
	"github.com/eksaudit/eksaudit/internal/aws/trails"
	"github.com/eksaudit/eksaudit/internal/model/deployment"
	"github.com/eksaudit/eksaudit/shared/collect"
	"github.com/eksaudit/eksaudit/shared/engine"
	"github.com/eksaudit/eksaudit/shared/queue"
	"github.com/eksaudit/eksaudit/shared/store"
)

func main() { boot.Start(wire) }

func wire(f *boot.Function) boot.Handler {
	table := store.NewSweep(f.AWS, f.Env(deployment.EnvTable))
	sweeper := engine.Sweeper{
		Clock:        boot.Clock{},
		Store:        table,
		Journals:     table,
		Outboxes:     table,
		Suppressions: table,
		Queue:        queue.New(f.AWS, f.Env(deployment.EnvQueueURL)),
		Lister:       collect.New(f.Bare, f.Config, collect.Options{RateShare: deployment.AuditConcurrency}),
		Log:          f.Log,
		Timers:       f.Config.Timers,
		Deployed:     f.Config,
		Regions:      f.Layout().Audited,
		Trails:       trails.Watch{AWS: f.AWS, Regions: f.Layout().Sources()},
	}
	return func(ctx context.Context, _ []byte) ([]byte, error) { return nil, sweeper.Sweep(ctx) }
}

package doctor

import (
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/shared/engine"
	"github.com/eksaudit/eksaudit/shared/report"
	"github.com/eksaudit/eksaudit/shared/store"
)

// Holdings lists the open and suppressed findings of the deployment whose home is the configuration's region.
func Holdings(ctx context.Context, cfg aws.Config) (report.Holdings, error) {
	return newVisit(cfg).holdings(ctx)
}

func (v *visit) holdings(ctx context.Context) (report.Holdings, error) {
	if err := v.locateBuilt(ctx); err != nil {
		return report.Holdings{}, err
	}
	return v.stored(ctx)
}

// Holdings lists the deployment's open and suppressed findings.
func (d Deployment) Holdings(ctx context.Context) (report.Holdings, error) {
	holdings, err := d.visit.stored(ctx)
	holdings.Account = d.Account
	return holdings, err
}

// JustAudited gives a record as it stood at its last scan, with the findings that closed shortly before.
func JustAudited(record engine.Record) report.HeldCluster {
	held := (&visit{now: record.Status.LookedAt}).clusterOf(store.Loaded{Record: record}, inventory{}).HeldCluster
	held.Closed = record.Closed
	return held
}

func (v *visit) stored(ctx context.Context) (report.Holdings, error) {
	held := v.takeInventory(ctx)
	if err := held.newerFormat(); err != nil {
		return report.Holdings{}, err
	}
	if held.recordsErr != nil {
		return report.Holdings{}, fmt.Errorf("the table cannot be read: %s", Reason(held.recordsErr))
	}
	holdings := report.Holdings{Home: v.home, At: v.now, LastSweepAt: held.beat.At, Idle: v.idle(held)}
	holdings.Clusters = lists.Map(held.clusters, func(c cluster) report.HeldCluster { return c.HeldCluster })
	if sweep := v.checkSweep(ctx, held)[0]; sweep.Status != report.Sound {
		holdings.Gaps = []string{sweep.Detail}
	}
	if held.suppressionsErr != nil {
		holdings.Gaps = append(holdings.Gaps, couldNotRead("The stored suppressions", held.suppressionsErr))
	}
	holdings.Gaps = append(holdings.Gaps, lists.Map(held.unlisted, listing.gap)...)
	return holdings, nil
}

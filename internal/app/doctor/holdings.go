package doctor

import (
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/shared/report"
)

// Holdings lists the open and suppressed findings of the deployment whose home is the configuration's region.
func Holdings(ctx context.Context, cfg aws.Config) (report.Holdings, error) {
	return newVisit(cfg).holdings(ctx)
}

func (v *visit) holdings(ctx context.Context) (report.Holdings, error) {
	if err := v.locateBuilt(ctx); err != nil {
		return report.Holdings{}, err
	}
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
	holdings.Gaps = append(holdings.Gaps, lists.Map(held.unlisted, listing.gap)...)
	return holdings, nil
}

// Package kept reads the healthy snapshots that a deployment keeps.
package kept

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/eksaudit/eksaudit/internal/app/doctor"
	"github.com/eksaudit/eksaudit/internal/model/deployment"
	"github.com/eksaudit/eksaudit/shared/engine"
	"github.com/eksaudit/eksaudit/shared/snapshot"
	"github.com/eksaudit/eksaudit/shared/store"
)

// Before gives the last healthy snapshot of a cluster that was taken before t. Its secrets are masked as
// in a snapshot file. cfg is bare, and its region is the deployment's home or one that forwards there.
func Before(ctx context.Context, cfg aws.Config, cluster engine.ClusterKey, t time.Time) (*snapshot.Snapshot, error) {
	found, err := doctor.Locate(ctx, cfg, deployment.KeepsSnapshots)
	if elsewhere, is := errors.AsType[doctor.ElsewhereError](err); is {
		cfg.Region = elsewhere.Home
		found, err = doctor.Locate(ctx, cfg, deployment.KeepsSnapshots)
	}
	if err != nil {
		return nil, err
	}
	if !slices.Contains(found.Audited, cluster.Region) {
		return nil, fmt.Errorf("%w of %s, since it audits only %s", store.ErrNoSnapshot, cluster, strings.Join(found.Audited, ", "))
	}
	healthy, err := store.NewReader(found.AWS, found.Table).SnapshotBefore(ctx, cluster, t)
	if err != nil && !errors.Is(err, store.ErrNoSnapshot) {
		return nil, fmt.Errorf("the deployment's table cannot be read: %s", doctor.Reason(err))
	}
	return healthy, err
}

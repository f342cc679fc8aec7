package engine

import (
	"context"
	"slices"
	"time"

	"github.com/eksaudit/eksaudit/shared/finding"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

// keepTimeout bounds how long a snapshot can hold up the cluster's next audit.
const keepTimeout = 15 * time.Second

// SnapshotStore keeps a short history of each cluster's healthy snapshots.
type SnapshotStore interface {
	// Keep may pass over a snapshot that adds little to that history.
	Keep(ctx context.Context, cluster ClusterKey, healthy *snapshot.Snapshot) error
}

// keepIfHealthy runs last and cannot fail an audit, so that it never holds up an alert.
func (a *Auditor) keepIfHealthy(ctx context.Context, record Record, seen scanResult, pace pace) {
	// Half way through an apply, a cluster is nothing to compare with.
	if a.Snapshots == nil || seen.taken == nil || pace.needsScan(record) || !a.healthy(record, seen) {
		return
	}
	ctx, cancel := allBut(ctx, deliveryShare)
	defer cancel()
	ctx, cancel = context.WithTimeout(ctx, keepTimeout)
	defer cancel()
	if err := a.Snapshots.Keep(ctx, record.Status.Cluster, seen.taken); err != nil {
		a.Log.Warn("could not keep a healthy snapshot", "cluster", record.Status.Cluster.String(), "error", err)
	}
}

// healthy accepts what is suppressed, or a cluster with one lasting suppression would have no history.
// It reads the scan and not the ledger, so that a fault counts before it opens and while it is held back.
func (a *Auditor) healthy(record Record, seen scanResult) bool {
	result := seen.Result
	if result.Held || seen.At.Before(record.Ledger.HoldUntil) || result.Incomplete && !slices.ContainsFunc(result.Findings, finding.Finding.Blindness) {
		return false
	}
	return !slices.ContainsFunc(result.Findings, func(f finding.Finding) bool {
		return (f.Impact.Alerts() || f.Blindness()) && a.Config.Silencing(result.Cluster, f, seen.At) == nil
	})
}

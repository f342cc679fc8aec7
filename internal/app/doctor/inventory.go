package doctor

import (
	"context"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/eks"

	"github.com/eksaudit/eksaudit/internal/aws/call"
	"github.com/eksaudit/eksaudit/internal/model/deployment"
	"github.com/eksaudit/eksaudit/internal/model/suppression"
	"github.com/eksaudit/eksaudit/shared/config"
	"github.com/eksaudit/eksaudit/shared/engine"
	"github.com/eksaudit/eksaudit/shared/report"
	"github.com/eksaudit/eksaudit/shared/store"
)

const (
	// auditGrace is how long after the sweep has asked for an audit it may take: the queue's delay,
	// a wait behind other clusters, and one failed attempt.
	auditGrace = 10 * time.Minute
	// missedSweeps is how many periods may pass. One tick can be late, and the next still running.
	missedSweeps = 3

	noConfiguration = "Doctor does not know the deployed configuration, because it could not read the copy that the sweep stores."
)

// inventory is the table, set against the clusters that EKS lists.
type inventory struct {
	// beat is zero if there is none, or with beatErr.
	beat                                 engine.Heartbeat
	beatErr, recordsErr, suppressionsErr error
	// suppressions are the stored ones. The configuration's are in beat.
	suppressions []suppression.Stored
	// clusters is empty with recordsErr.
	clusters []cluster
	// records include those of deleted clusters, whose findings may still wait for delivery.
	records  []store.Loaded
	unlisted []listing
}

type cluster struct {
	report.HeldCluster
	stored store.Loaded
}

func (c cluster) key() string { return engine.ClusterKey{Region: c.Region, Name: c.Name}.String() }

// listing is EKS's answer for a region.
type listing struct {
	region string
	names  []string
	err    error
}

func (l listing) gap() string { return couldNotRead("The list of the clusters in "+l.region, l.err) }

func (v *visit) list(ctx context.Context, region string) []listing {
	pages := eks.NewListClustersPaginator(eks.NewFromConfig(v.in(region)), &eks.ListClustersInput{})
	names, err := call.AllPages(ctx, pages, func(page *eks.ListClustersOutput) []string { return page.Clusters })
	return []listing{{region, names, err}}
}

// takeInventory reads the table first, which a region that hangs must not rob of its time.
func (v *visit) takeInventory(ctx context.Context) (held inventory) {
	table := v.table(v.stack.outputs[deployment.OutputTable])
	held.beat, held.beatErr = table.Heartbeat(ctx)
	if v.stack.has(deployment.StoresSuppressions) {
		held.suppressions, held.suppressionsErr = table.Suppressions(ctx)
	}
	if held.records, held.recordsErr = table.Records(ctx); held.recordsErr != nil {
		return held
	}
	known := map[engine.ClusterKey]bool{}
	for _, record := range held.records {
		if !deleted(record) {
			known[record.Status.Cluster] = true
			held.clusters = append(held.clusters, v.clusterOf(record, held))
		}
	}
	for _, listed := range sideBySide(ctx, v.layout().Audited, v.list) {
		if listed.err != nil {
			held.unlisted = append(held.unlisted, listed)
			continue
		}
		for _, name := range listed.names {
			if !known[engine.ClusterKey{Region: listed.region, Name: name}] {
				held.clusters = append(held.clusters, cluster{HeldCluster: report.HeldCluster{Name: name, Region: listed.region, Coverage: report.NeverAudited}})
			}
		}
	}
	return held
}

func deleted(record store.Loaded) bool { return record.Err == nil && record.Status.LookDue.IsZero() }

func (i inventory) sweepPeriod() time.Duration {
	if i.beat.At.IsZero() {
		return config.Default().Timers.Sweep
	}
	return i.beat.Sweep()
}

func (v *visit) clusterOf(record store.Loaded, all inventory) cluster {
	status := record.Status
	held := report.HeldCluster{
		Name: status.Cluster.Name, Region: status.Cluster.Region, ARN: record.Ledger.Cluster.ARN,
		Coverage: report.Current, LastAuditAt: status.LookedAt, LastFullAuditAt: status.CompleteAt,
	}
	// An audit of a cluster that is being created fails no read, and runs no check either.
	checked := !record.Ledger.JudgedAt.Before(status.CompleteAt)
	if !checked && record.Err == nil {
		held.LastFullAuditAt = time.Time{}
	}
	switch {
	case record.Err != nil:
		held.Coverage = report.Unreadable
	case v.now.Sub(status.LookDue) > all.sweepPeriod()+auditGrace:
		held.Coverage = report.Stale
	case status.CompleteAt.Before(status.LookedAt):
		held.Coverage = report.Incomplete
	case !checked:
		held.Coverage = report.NotJudged
	}
	for _, entry := range record.Ledger.Entries {
		if !entry.Open() {
			continue
		}
		f := v.resuppress(all, record.Ledger.Cluster, report.HeldFinding{Finding: entry.Finding, OpenedAt: entry.OpenedAt})
		if f.Suppression != nil && v.now.Before(f.Suppression.EndsAt) {
			held.Suppressed = append(held.Suppressed, f)
		} else {
			f.Suppression = nil // One that has ended is stored until the next audit.
			held.Open = append(held.Open, f)
		}
	}
	return cluster{held, record}
}

// whole reports whether every cluster, with its tags, is known.
func (i inventory) whole() bool {
	return i.recordsErr == nil && len(i.unlisted) == 0 && !slices.ContainsFunc(i.clusters, func(c cluster) bool {
		return c.Coverage == report.NeverAudited || c.Coverage == report.Unreadable
	})
}

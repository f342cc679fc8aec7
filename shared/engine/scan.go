package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/eksaudit/eksaudit/events"
	"github.com/eksaudit/eksaudit/shared/checks"
	"github.com/eksaudit/eksaudit/shared/config"
	"github.com/eksaudit/eksaudit/shared/finding"
	"github.com/eksaudit/eksaudit/shared/ledger"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

// failedReadRetry is how soon a scan with a failed read is repeated. A denial can last for months, so
// this is not every sweep.
const failedReadRetry = 15 * time.Minute

// deliveryShare is the part of an audit's time, one in so many, that is kept for saving and sending.
const deliveryShare = 4

// scanResult is what one attempt to read a cluster gave.
type scanResult struct {
	ledger.Scan
	// taken is nil if the cluster could not be read at all.
	taken     *snapshot.Snapshot
	footprint []string
	// recheckAt is when to read it again, for a failed read or a transition. It is zero for neither.
	recheckAt time.Time
}

// scan reads the cluster and brings the record up to date, without saving it.
func (a *Auditor) scan(ctx context.Context, record *Record, changes []events.Change, pace pace) (scanResult, error) {
	record.adopt(checkSettings(a.Config, record.Status.Cluster.Name))
	seen, err := a.readCluster(ctx, record, changes)
	if errors.Is(err, snapshot.ErrNoCluster) {
		record.markGone(a.Clock.Now())
		a.Log.Info("found no such cluster", "cluster", record.Status.Cluster.String())
		return scanResult{}, nil
	}
	if err != nil {
		return scanResult{}, err
	}
	if seen.Result.Incomplete {
		// What could not be read has not gone away.
		seen.footprint = append(seen.footprint, record.Footprint.Current...)
	} else {
		record.Status.CompleteAt = seen.At
	}
	// A change to a new id may have gone unmatched between the read and the indexing.
	grew, err := a.reindex(ctx, record, seen.footprint, seen.At)
	if err != nil {
		return scanResult{}, err
	}
	seen.LastChange = pace.changes.last
	record.Ledger = ledger.Advance(record.Ledger, seen.Scan, a.Config.Timers).Suppressing(a.Config, seen.At)
	record.LookAgain = record.Ledger.Unsettled || grew
	record.Status.LookedAt = seen.At
	record.Status.LookDue = a.nextScan(*record, seen, pace)
	a.Log.Info("scanned the cluster", "cluster", record.Status.Cluster.String(), "findings", len(seen.Result.Findings),
		"unknown", len(seen.Result.Unknown), "incomplete", seen.Result.Incomplete, "held", seen.Result.Held,
		"scanAgain", record.LookAgain)
	return seen, nil
}

func (a *Auditor) readCluster(ctx context.Context, record *Record, changes []events.Change) (scanResult, error) {
	key := record.Status.Cluster
	collectCtx, cancel := allBut(ctx, deliveryShare)
	defer cancel()
	// A scan is dated by its start, since it may have missed what changed after that.
	began := a.Clock.Now()
	taken, err := a.Collector.Collect(collectCtx, key.Region, key.Name, changes)
	switch {
	case errors.Is(err, snapshot.ErrNoCluster):
		return scanResult{}, err
	case ctx.Err() != nil:
		return scanResult{}, fmt.Errorf("collect: %w", ctx.Err())
	case err != nil:
		a.Log.Error("could not read the cluster", "cluster", key.String(), "error", err)
		cluster := a.lastKnown(*record)
		stillBuilding := began.Before(record.Ledger.BuiltAt) && began.Sub(cluster.CreatedAt) < longestBuild
		return scanResult{
			Scan:      ledger.Scan{Result: checks.Unreadable(cluster, err.Error()), At: began, Building: stillBuilding},
			recheckAt: began.Add(failedReadRetry),
		}, nil
	}
	return a.check(record, taken, changes), nil
}

// check runs the checks, and notes in the record what is in transition.
func (a *Auditor) check(record *Record, taken *snapshot.Snapshot, changes []events.Change) scanResult {
	moving := dateTransitions(*record, taken)
	record.Transitions = moving.firstSeen
	record.AWSAuthCause = taken.AWSAuthCause()
	input := checks.Input{Snapshot: moving.toCheck(), Changes: changes, Config: a.Config}
	seen := scanResult{
		Scan:      ledger.Scan{Result: checks.RunAndVerify(input), At: taken.TakenAt, TearingDown: moving.tearingDown(), Building: building(taken)},
		taken:     taken,
		footprint: taken.Footprint(),
		recheckAt: moving.recheckAt(),
	}
	seen.Reconfigured = record.hiddenByConfig(input, seen.Result)
	if seen.Result.Incomplete {
		seen.recheckAt = earlier(seen.recheckAt, seen.At.Add(failedReadRetry))
	}
	if cluster := taken.Cluster; seen.Result.Held && moving.stuck(snapshot.ClusterTransition, cluster.Name, cluster.Status) {
		seen.Result = checks.Stuck(seen.Result.Cluster, cluster.Status, moving.since(snapshot.ClusterTransition, cluster.Name, cluster.Status))
	}
	return seen
}

func (a *Auditor) lastKnown(record Record) finding.Cluster {
	if record.Ledger.Cluster.Name != "" {
		return record.Ledger.Cluster
	}
	key := record.Status.Cluster
	return finding.Cluster{
		Name: key.Name, Region: key.Region, Partition: a.Partition, Account: a.Account,
		ARN: fmt.Sprintf("arn:%s:eks:%s:%s:cluster/%s", a.Partition, key.Region, a.Account, key.Name),
	}
}

// nextScan is when the sweep should ask for a scan.
func (a *Auditor) nextScan(record Record, seen scanResult, pace pace) time.Time {
	if pace.needsScan(record) {
		return seen.At
	}
	return earlier(seen.At.Add(routineWait(a.Config.Timers)), earlier(seen.recheckAt, record.Ledger.Wake()))
}

// routineWait is the time between scans of a cluster where nothing happens. It leaves time for a sweep and
// a confirming scan, so that a fault with no event is reported within FullAudit.
func routineWait(timers config.Timers) time.Duration {
	return max(0, timers.FullAudit-timers.Sweep-timers.Sightings-2*timers.Delay)
}

func (r *Record) markGone(now time.Time) {
	r.Ledger = ledger.Deleted(r.Ledger, now)
	r.Transitions, r.SeenWith = nil, nil
	r.Footprint, _ = r.Footprint.moved(nil, now)
	r.Status.LookedAt, r.Status.LookDue, r.LookAgain = now, time.Time{}, false
}

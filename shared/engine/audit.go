package engine

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"

	"github.com/eksaudit/eksaudit/shared/config"
)

// Auditor handles nudges. The queue gives it one at a time for each cluster, and the record's
// version stops an audit that runs past its time-out.
//
//  1. Load the record, and read the journals to see whether a scan is worth its calls.
//  2. Scan: collect, index the footprint, run the checks and advance the ledger.
//  3. Save, send each sink its pending updates, and save what arrived.
//  4. Nudge the cluster again if something is left to settle.
//  5. Keep the snapshot if the cluster is healthy.
//
// Any step can be repeated, so a crash repeats a message at worst.
type Auditor struct {
	Clock     Clock
	Store     AuditStore
	Queue     Queue
	Collector Collector
	Sinks     Sinks
	Log       *slog.Logger
	Config    config.Config
	// Partition and Account identify a cluster that has never been readable.
	Partition, Account string
	// Regions are those audited; none means all. A cluster of another is retired.
	Regions []string
	// Outboxes may be nil, and then people are sent every update. If it is set, the Sweeper's must be too.
	Outboxes OutboxStore
	// Snapshots may be nil, and then none is kept.
	Snapshots SnapshotStore
	// Suppressions may be nil, and then only the configuration's apply. If it is set, the Sweeper's must be too.
	Suppressions SuppressionReader
}

// Audit handles the body of one message. It fails only if the message should come again: a sink's
// failure is left to the sweep, and a cluster that cannot be read is a finding.
func (a *Auditor) Audit(ctx context.Context, message []byte) error {
	nudge, err := parseNudge(message)
	if err != nil {
		logDropped(a.Log, a.Clock.Now(), "dropped a malformed queue message", len(message), err)
		return nil
	}
	if nudge.Cluster == digestKey {
		a.sendDigests(ctx)
		return nil
	}
	current := *a
	if current.Config, err = withSuppressions(ctx, a.Config, a.Suppressions); err == nil {
		err = current.audit(ctx, nudge)
	}
	if err != nil {
		return fmt.Errorf("audit %s: %w", nudge.Cluster, err)
	}
	return nil
}

func (a *Auditor) audit(ctx context.Context, nudge Nudge) error {
	record, err := a.Store.Load(ctx, nudge.Cluster)
	if err != nil {
		return fmt.Errorf("load the record: %w", err)
	}
	if !audited(a.Regions, nudge.Cluster.Region) {
		return a.retire(ctx, &record)
	}
	reconfigured := !record.Status.gone() && !record.checkedWith(checkSettings(a.Config, nudge.Cluster.Name))
	if nudge.DeliverOnly && !reconfigured {
		return a.conclude(ctx, &record)
	}
	now := a.Clock.Now()
	obsolete := nudge.obsolete(record.Status, now, a.Config.Timers)
	if !reconfigured && nudge.Request == "" && (obsolete || now.Sub(record.Status.LookedAt) < a.Config.Timers.BusySightings) {
		recent, err := a.readRecent(ctx, nudge.Cluster, now)
		if err != nil {
			return err
		}
		if pace := newPace(recent, a.Config.Timers); obsolete || !pace.wantsScan(record, now) {
			a.Log.Info("postponed a scan", "cluster", nudge.Cluster.String(), "hop", nudge.Hop, "obsolete", obsolete)
			return a.followUp(ctx, record, nudge, pace)
		}
	}

	read, err := a.readHistory(ctx, record, now)
	if err != nil {
		return err
	}
	pace := newPace(read, a.Config.Timers)
	formerly := record.Footprint
	seen, err := a.scan(ctx, &record, read.changes(record, now), pace)
	if err != nil {
		return err
	}
	record.noteScan(nudge)
	if err := a.remember(ctx, &record, read, formerly); err != nil {
		return err
	}
	if err := a.conclude(ctx, &record); err != nil {
		return err
	}
	if err := a.followUp(ctx, record, nudge, pace); err != nil {
		return err
	}
	a.keepIfHealthy(ctx, record, seen, pace)
	return nil
}

// conclude stores the record and delivers. A cluster that is gone and has no pending update is forgotten.
func (a *Auditor) conclude(ctx context.Context, record *Record) error {
	if record.Status.gone() && record.Version == 0 {
		return nil
	}
	if err := a.deliver(ctx, record); err != nil {
		return err
	}
	if !record.Status.gone() || len(record.Ledger.Entries) > 0 {
		return nil
	}
	if err := a.Store.Unindex(ctx, record.Status.Cluster, slices.Sorted(maps.Keys(record.Footprint.Leaving))); err != nil {
		return fmt.Errorf("remove the cluster's resources from the index: %w", err)
	}
	if err := a.Store.Delete(ctx, *record); err != nil {
		return fmt.Errorf("delete the record: %w", err)
	}
	a.Log.Info("removed the record of a deleted cluster", "cluster", record.Status.Cluster.String())
	return nil
}

func (a *Auditor) save(ctx context.Context, record *Record) error {
	if err := a.Store.Save(ctx, *record); err != nil {
		return fmt.Errorf("save the record: %w", err)
	}
	record.Version++
	return nil
}

func (a *Auditor) followUp(ctx context.Context, record Record, nudge Nudge, pace pace) error {
	now := a.Clock.Now()
	if record.Status.gone() || !pace.wantsFollowUp(record, nudge, now) {
		return nil
	}
	if nudge.Hop >= maxHop {
		a.Log.Info("left the next scan to the sweep", "cluster", nudge.Cluster.String(), "hop", nudge.Hop)
		if due(record.Status.LookDue, now) {
			return nil
		}
		record.Status.LookDue = now
		return a.save(ctx, &record)
	}
	next := newNudge(nudge.Cluster, now, a.Config.Timers)
	next.Hop = nudge.Hop + 1
	if err := a.Queue.Send(ctx, []Nudge{next}); err != nil {
		return fmt.Errorf("queue another scan: %w", err)
	}
	return nil
}

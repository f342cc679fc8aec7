package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/eksaudit/eksaudit/internal/testing/fakedynamo"
	"github.com/eksaudit/eksaudit/internal/testing/stock"
	"github.com/eksaudit/eksaudit/shared/config"
	"github.com/eksaudit/eksaudit/shared/engine"
	"github.com/eksaudit/eksaudit/shared/notify"
	"github.com/eksaudit/eksaudit/shared/queue"
	"github.com/eksaudit/eksaudit/shared/sim"
	"github.com/eksaudit/eksaudit/shared/store"
)

// settling is long enough for the first audits, which happen once and so are not counted.
const settling = 10 * time.Minute

// rig is the real engine, store, queue and sinks, with the default configuration, on a virtual clock.
type rig struct {
	*meter
	dynamo fakedynamo.Table
	// snapshotTable is apart, because a real cluster's snapshots are larger than these.
	snapshotTable fakedynamo.Table
	fleet         []*stock.Cluster
	random        *rand.Rand
	// retried are made again at nextRetry.
	retried   []stock.Call
	nextRetry time.Time
}

func newRig() *rig {
	w := sim.New(config.Default(), stock.Region, stock.Now)
	r := &rig{meter: &meter{world: w}, random: rand.New(rand.NewPCG(1, 1))} //nolint:gosec // The run must repeat.
	table, others := r.dynamo.Config(), fakedynamo.Intercept(r.answer)
	nudges, log := queue.New(others, "queue"), slog.New(slog.NewJSONHandler(r.meter, nil))
	audit, sweep := store.NewAudit(table, "table"), store.NewSweep(table, "table")
	w.Router.Store, w.Auditor.Store, w.Sweeper.Store = store.NewRoute(table, "table"), audit, sweep
	w.Auditor.Outboxes, w.Sweeper.Outboxes, w.Sweeper.Journals = audit, sweep, sweep
	w.Auditor.Suppressions, w.Sweeper.Suppressions = audit, sweep
	w.Auditor.Snapshots = store.NewAudit(r.snapshotTable.Config(), "table")
	w.Router.Queue, w.Auditor.Queue, w.Sweeper.Queue = nudges, nudges, nudges
	w.Router.Log, w.Auditor.Log, w.Sweeper.Log = log, log, log
	w.Auditor.Collector, w.Sweeper.Lister, w.Sweeper.Trails = r.meter, r.meter, r.meter
	w.Auditor.Sinks = engine.Sinks{
		Text: notify.NewTextTopic(others, textTopic), JSON: notify.NewJSONTopic(others, "json"), SecurityHub: notify.NewSecurityHub(others),
	}
	for i := range clusters {
		c := stock.Ordinary(fmt.Sprint("cluster-", i))
		// Notes on its posture stay open, and make its record larger.
		c.Cluster.LogTypes, c.Cluster.DeletionProtection = nil, false
		r.fleet = append(r.fleet, c)
		w.Account.Put(c.Snapshot)
	}
	return r
}

// measure counts one mixSpan of a deployment that has been running for a while.
func measure(m mix) (usage, error) {
	r := newRig()
	if err := errors.Join(r.world.Run(settling), r.fillJournals(m)); err != nil {
		return usage{}, err
	}
	if m.retried != nil {
		r.retried, r.nextRetry = m.retried(r.fleet[0]), r.world.Now()
	}
	r.usage = usage{span: mixSpan}
	r.dynamo.TakeUnits()
	accepted, kept := len(r.world.Queue.Accepted), r.snapshotsKept()
	if err := r.play(m.shuffled(r.fleet, r.random)); err != nil {
		return usage{}, err
	}
	r.audits = len(r.world.Queue.Accepted) - accepted
	r.snapshots = r.snapshotsKept() - kept
	r.table, r.tableBytes = r.dynamo.TakeUnits(), r.dynamo.StoredBytes()
	return r.usage, nil
}

// snapshotsKept relies on each being a head and one part.
func (r *rig) snapshotsKept() int { return len(r.snapshotTable.Items()) / 2 }

// play spreads the episodes evenly, so that none shares an audit with another by chance.
func (r *rig) play(episodes [][]step) error {
	start, slot := r.world.Now(), mixSpan/time.Duration(len(episodes))
	var failures []error
	for i, episode := range episodes {
		for _, step := range episode {
			failures = append(failures, r.runUntil(r.world.Now().Add(step.after)), r.do(step))
		}
		next := start.Add(time.Duration(i+1) * slot)
		failures = append(failures, r.runUntil(next))
	}
	return errors.Join(failures...)
}

func (r *rig) runUntil(end time.Time) error {
	var failures []error
	for ; len(r.retried) > 0 && r.nextRetry.Before(end); r.nextRetry = r.nextRetry.Add(retryPause) {
		failures = append(failures, r.world.Run(max(0, r.nextRetry.Sub(r.world.Now()))))
		for _, call := range r.retried {
			failures = append(failures, r.do(step{call: call}))
		}
	}
	return errors.Join(append(failures, r.world.Run(max(0, end.Sub(r.world.Now()))))...)
}

func (r *rig) do(s step) error {
	if s.effect != nil {
		s.effect()
	}
	r.routes++
	if strings.HasPrefix(s.call.Action, "iam:") {
		r.forwarded++
	}
	return r.world.Feed(s.call.Record(r.world.Now()))
}

// fillJournals routes the events of the days before, which audits read again, without queuing an audit.
func (r *rig) fillJournals(m mix) error {
	router, past := *r.world.Router, &replayed{now: r.world.Now()}
	router.Clock, router.Queue = past, past
	for r.world.Now().Sub(past.now) < engine.JournalRetention {
		for _, step := range slices.Concat(m.shuffled(r.fleet, r.random)...) {
			past.now = past.now.Add(-month / monthlyEvents)
			if err := router.Route(context.Background(), step.call.Record(past.now)); err != nil {
				return err
			}
		}
	}
	return nil
}

// replayed is a clock in the past, and a queue whose messages were handled then.
type replayed struct{ now time.Time }

func (b *replayed) Now() time.Time                           { return b.now }
func (*replayed) Send(context.Context, []engine.Nudge) error { return nil }

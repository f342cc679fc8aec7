package engine

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/eksaudit/eksaudit/internal/model/deployment"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/shared/config"
)

// Sweeper nudges the clusters that are new, gone, due for a scan, or have pending updates.
type Sweeper struct {
	Clock   Clock
	Store   SweepStore
	Queue   Queue
	Lister  Lister
	Log     *slog.Logger
	Timers  config.Timers
	Regions []string
	// Deployed is the Auditor's configuration. The heartbeat reports it, and a change to it brings an audit.
	Deployed config.Config
	// Trails are left unwatched if nil.
	Trails Trails
	// Journals must be set if the Router defers regions.
	Journals JournalReader
	// Outboxes must be set if the Auditor's is.
	Outboxes OutboxReader
	// Suppressions must be set if the Auditor's is.
	Suppressions SuppressionReader

	trailsGoodAt time.Time
}

// Sweep runs once. A region that cannot be listed is an error, but holds up nothing else. Each step
// has a share of the time, so that the metrics are written whatever hangs.
func (s *Sweeper) Sweep(ctx context.Context) error {
	waiting, failures := s.sweep(ctx)
	err := errors.Join(failures...)
	if err != nil {
		s.Log.Error("could not sweep everything", "error", err)
	}
	s.Log.Info("counted the overdue clusters", metric(deployment.MetricOverdue, waiting+len(failures), s.Clock.Now())...)
	s.watchTrails(ctx)
	return err
}

// sweep counts the clusters that are overdue or have never been audited. The latter have no record
// to date them by, and alarm only if sweep after sweep finds some.
func (s *Sweeper) sweep(ctx context.Context) (waiting int, failures []error) {
	readCtx, cancel := share(ctx, 2)
	defer cancel()
	statuses, err := s.Store.Statuses(readCtx)
	if err != nil {
		return 0, []error{fmt.Errorf("read the clusters' statuses: %w", err)}
	}
	outdated, err := s.outdated(readCtx)
	if err != nil {
		failures = append(failures, err)
	}
	var toScan []ClusterKey
	for _, region := range s.Regions {
		fresh, gone, err := s.newAndGone(ctx, region, statuses)
		if err != nil {
			failures = append(failures, fmt.Errorf("list the clusters in %s: %w", region, err))
		}
		toScan = slices.Concat(toScan, fresh, gone)
		waiting += len(fresh)
	}

	behind, err := s.behindDeferred(ctx, statuses)
	if err != nil {
		failures = append(failures, err)
	}
	toScan = append(toScan, behind...)
	digests, lateDigests, err := s.digestNudges(ctx)
	if err != nil {
		failures = append(failures, err)
	}

	now := s.Clock.Now()
	nudges := slices.Concat(digests, s.nudges(statuses, toScan, outdated, now))
	sendCtx, cancel := share(ctx, 2)
	defer cancel()
	if err := s.Queue.Send(sendCtx, nudges); err != nil {
		failures = append(failures, fmt.Errorf("queue the audits: %w", err))
	}
	beatCtx, cancel := share(ctx, 2)
	defer cancel()
	if err := s.Store.Beat(beatCtx, s.heartbeat(now, failures)); err != nil {
		failures = append(failures, fmt.Errorf("write the heartbeat: %w", err))
	}
	s.Log.Info("finished the sweep", "known", len(statuses), "new", waiting, "nudged", len(nudges), "failures", len(failures))
	s.reportRefusals(statuses, now)
	return waiting + lateDigests + s.countOverdue(statuses, now), failures
}

// outdated tells the records that were saved under other settings. After an error it finds none.
func (s *Sweeper) outdated(ctx context.Context) (func(Status) bool, error) {
	settings, err := withSuppressions(ctx, s.Deployed, s.Suppressions)
	configHash := configHasher(settings)
	return func(status Status) bool { return err == nil && status.ConfigHash != configHash(status.Cluster.Name) }, err
}

// nudges are for the clusters in toScan, and for those whose status asks for one.
func (s *Sweeper) nudges(statuses []Status, toScan []ClusterKey, outdated func(Status) bool, now time.Time) []Nudge {
	var nudges []Nudge
	toScan = append(toScan, s.nextRoutineScans(statuses)...)
	for _, status := range statuses {
		unlisted := !status.gone() && !slices.Contains(s.Regions, status.Cluster.Region)
		switch {
		case due(status.LookDue, now), unlisted:
			toScan = append(toScan, status.Cluster)
		case due(status.DeliveryDue, now), status.gone() && status.DeliveryDue.IsZero(), outdated(status):
			// The second is a record whose removal was cut short. For the third, the audit reads the
			// cluster only if the change bears on the checks.
			nudge := newNudge(status.Cluster, now, s.Timers)
			nudge.DeliverOnly = true
			nudges = append(nudges, nudge)
		}
	}
	for _, cluster := range distinct(toScan) {
		nudges = append(nudges, newNudge(cluster, now, s.Timers))
	}
	return nudges
}

// nextRoutineScans is one sweep's share of a large fleet's routine scans, those due soonest. Clusters that
// were audited together would otherwise fall due together, and hold up every alert behind them.
func (s *Sweeper) nextRoutineScans(statuses []Status) []ClusterKey {
	round := max(routineWait(s.Timers), s.Timers.Sweep)
	// A cluster with an earlier scan of its own would come first every time.
	waiting := slices.DeleteFunc(slices.Clone(statuses), func(status Status) bool {
		return status.LookDue.Before(status.LookedAt.Add(round))
	})
	slices.SortStableFunc(waiting, func(a, b Status) int { return a.LookDue.Compare(b.LookDue) })
	return lists.Map(waiting[:time.Duration(len(waiting))*s.Timers.Sweep/round], func(status Status) ClusterKey { return status.Cluster })
}

// newAndGone gives the clusters on which EKS and the table disagree.
func (s *Sweeper) newAndGone(ctx context.Context, region string, statuses []Status) (fresh, gone []ClusterKey, err error) {
	ctx, cancel := share(ctx, len(s.Regions)+1)
	defer cancel()
	names, err := s.Lister.Clusters(ctx, region)
	if err != nil {
		return nil, nil, err
	}
	unknown := map[string]bool{}
	for _, name := range names {
		unknown[name] = true
	}
	for _, status := range statuses {
		if status.Cluster.Region != region || status.gone() {
			continue
		}
		if !unknown[status.Cluster.Name] {
			gone = append(gone, status.Cluster)
		}
		delete(unknown, status.Cluster.Name)
	}
	for name := range unknown {
		fresh = append(fresh, ClusterKey{Region: region, Name: name})
	}
	return fresh, gone, nil
}

func due(at, now time.Time) bool { return !at.IsZero() && !at.After(now) }

package engine

import (
	"context"
	"slices"
	"time"

	"github.com/eksaudit/eksaudit/internal/model/deployment"
)

const (
	// overdueAfter is how long past its sweep a scan or a delivery may be. It outlasts a backlog of
	// audits and a few retries of one.
	overdueAfter = 15 * time.Minute
	// trailRecheck is how long trails that were in order are taken on trust, since each read of
	// them is itself logged.
	trailRecheck = 15 * time.Minute
)

// Trails says whether events can arrive at all.
type Trails interface {
	// Gaps gives an error for each region that is not known to have a logging trail.
	Gaps(ctx context.Context) []error
}

// countOverdue logs and counts the clusters whose audit or delivery is long past.
func (s *Sweeper) countOverdue(statuses []Status, now time.Time) (count int) {
	limit := now.Add(-overdueAfter - s.Timers.Sweep)
	for _, status := range statuses {
		if !slices.Contains(s.Regions, status.Cluster.Region) {
			continue
		}
		// A sink that nobody listens to is not failing, and its DeliveryDue keeps moving on.
		audit, delivery := due(status.LookDue, limit), due(status.FailingSince, limit) || due(status.Paging.FailingSince, limit) || due(status.DeliveryDue, limit)
		if audit || delivery {
			s.Log.Warn("a cluster's audit or delivery is overdue", "cluster", status.Cluster.String(), "audit", audit, "delivery", delivery)
			count++
		}
	}
	return count
}

// reportRefusals emits its metric only while there are any, since CloudWatch bills a metric by the
// hours in which it has data.
func (s *Sweeper) reportRefusals(statuses []Status, now time.Time) {
	refused := slices.DeleteFunc(slices.Clone(statuses), func(status Status) bool {
		return status.RefusedSince.IsZero() || !slices.Contains(s.Regions, status.Cluster.Region)
	})
	if len(refused) > 0 {
		s.Log.With("cluster", refused[0].Cluster.String(), "error", refused[0].Refusal).
			Warn("Security Hub refuses findings", metric(deployment.MetricHubRefused, len(refused), now)...)
	}
}

// watchTrails reports at every sweep. A gap is read again each time, so that one failed read
// does not last long enough to alarm.
func (s *Sweeper) watchTrails(ctx context.Context) {
	if s.Trails == nil {
		return
	}
	var gaps []error
	now := s.Clock.Now()
	if now.Sub(s.trailsGoodAt) >= trailRecheck {
		ctx, cancel := share(ctx, 2)
		defer cancel()
		if gaps = s.Trails.Gaps(ctx); len(gaps) == 0 {
			s.trailsGoodAt = now
		}
	}
	for _, gap := range gaps {
		s.Log.Warn("found no logging trail", "error", gap)
	}
	s.Log.Info("checked the trails", metric(deployment.MetricNoTrail, len(gaps), now)...)
}

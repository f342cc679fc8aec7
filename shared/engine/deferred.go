package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/eksaudit/eksaudit/events"
	"github.com/eksaudit/eksaudit/internal/model/lists"
)

const (
	// smallRegion is as many clusters as one send nudges.
	smallRegion = 10
	// mostQueued is as many scans as the request budget allows in 80 s, the longest that an alert should queue.
	mostQueued = 40
	// deferredSpacing gives the scans for deferred changes two thirds of that budget.
	deferredSpacing = 3 * time.Second
	// longestDeferral ends the wait for a region that never falls quiet.
	longestDeferral = 15 * time.Minute
)

// JournalReader is what the Sweeper needs to have a region audited for a deferred change.
type JournalReader interface {
	// ReadJournal is an AuditStore's Entries.
	ReadJournal(ctx context.Context, journal Journal, since time.Time) ([]Entry, error)
}

// mostNudgedAtOnce is the largest region that route nudges whole. Network changes come by the hundred,
// and one that matches no footprint seldom concerns a cluster.
func mostNudgedAtOnce(change events.Change) int {
	if changesNetwork(change) {
		return smallRegion
	}
	return mostQueued
}

// behindDeferred gives this sweep's share of the clusters that have not been scanned since a deferred
// change, those scanned longest ago first. The queue has no priorities, so it is kept short.
func (s *Sweeper) behindDeferred(ctx context.Context, statuses []Status) ([]ClusterKey, error) {
	if s.Journals == nil {
		return nil, nil
	}
	ctx, cancel := share(ctx, 3)
	defer cancel()
	var behind []Status
	var failures []error
	for _, region := range s.Regions {
		local := lists.Filter(statuses, func(status Status) bool { return status.Cluster.Region == region && !status.gone() })
		if len(local) == 0 {
			continue
		}
		// Every cluster has had a routine scan since an older change.
		entries, err := s.Journals.ReadJournal(ctx, regionJournal(region), s.Clock.Now().Add(-s.Timers.FullAudit))
		if err != nil {
			failures = append(failures, fmt.Errorf("read the deferred changes in %s: %w", region, err))
		}
		if madeAt := s.lastDue(unexplained(entries)); !madeAt.IsZero() {
			// Reads lag changes by up to a bucket.
			behind = append(behind, lists.Filter(local, func(status Status) bool { return status.LookedAt.Before(madeAt.Add(s.Timers.Bucket)) })...)
		}
	}
	slices.SortStableFunc(behind, func(a, b Status) int { return a.LookedAt.Compare(b.LookedAt) })
	behind = lists.First(behind, min(mostQueued, int(s.Timers.Sweep/deferredSpacing)))
	return lists.Map(behind, func(status Status) ClusterKey { return status.Cluster }), errors.Join(failures...)
}

// lastDue is when the last change that should wait no longer was made, or zero. Changes wait for the
// end of their burst, so that one scan of each cluster answers a whole apply.
func (s *Sweeper) lastDue(entries []Entry) (madeAt time.Time) {
	now := s.Clock.Now()
	latest := latestBurst(entries, func(Entry) bool { return true }, s.Timers)
	for _, entry := range entries {
		waits := latest.ongoing(now) && !entry.ReceivedAt.Before(latest.first) && now.Sub(entry.ReceivedAt) < longestDeferral
		if !waits {
			madeAt = later(madeAt, entry.Change.Time)
		}
	}
	// A journal that was cut short may never show a change that has waited long enough.
	if len(entries) > MostEntries/2 {
		madeAt = later(madeAt, now.Add(-longestDeferral))
	}
	return madeAt
}

// unexplained gives the deferred changes, without those known to be in a VPC that has no cluster: the
// journal holds only what matched none, so a VPC that it names is such a one, with all that was made in it.
func unexplained(entries []Entry) []Entry {
	elsewhere := map[string]bool{}
	for _, entry := range entries {
		if change := entry.Change; createsInVPC(change) && slices.ContainsFunc(change.Resources, isVPC) {
			for _, id := range change.Resources {
				elsewhere[id] = true
			}
		}
	}
	return lists.Filter(entries, func(entry Entry) bool {
		change := entry.Change
		placed := slices.ContainsFunc(change.Resources, func(id string) bool { return elsewhere[id] || isVPC(id) })
		// Tags may be put on the resources of several VPCs at once.
		if change.Kind == events.KindTags {
			placed = len(change.Resources) > 0 && !slices.ContainsFunc(change.Resources, func(id string) bool { return !elsewhere[id] && !isVPC(id) })
		}
		return entry.Deferred && (!placed || change.Abridged || !changesNetwork(change))
	})
}

// createsInVPC leaves out transit gateway attachments, which name a gateway that VPCs share.
func createsInVPC(change events.Change) bool {
	return changesNetwork(change) && change.Kind != events.KindTags &&
		strings.HasPrefix(change.API, "Create") && !strings.Contains(change.API, "TransitGateway")
}

func isVPC(id string) bool { return strings.HasPrefix(id, "vpc-") }

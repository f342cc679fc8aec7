package engine

import (
	"cmp"
	"slices"
	"time"

	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/shared/finding"
)

const (
	// mostRequests is how many people can wait for one cluster at once.
	mostRequests = 16
	// closedFor lets a person see a finding close even if the fix's own event was quicker.
	closedFor  = 15 * time.Minute
	mostClosed = 50
)

// noteScan keeps what a person who waits for the scan needs to see. The ledger forgets a closed
// finding as soon as every sink knows.
func (r *Record) noteScan(nudge Nudge) {
	if nudge.Request != "" {
		r.Requests = lists.First(slices.Insert(r.Requests, 0, nudge.Request), mostRequests)
	}
	now := r.Status.LookedAt
	r.Closed = slices.DeleteFunc(r.Closed, func(closed finding.Closed) bool {
		entry, tracked := r.Ledger.Entries[closed.ID]
		return now.Sub(closed.ClosedAt) > closedFor || tracked && entry.Open()
	})
	var latest []finding.Closed
	for _, entry := range r.Ledger.Entries {
		if f := entry.Finding; !entry.Open() && entry.ClosedAt.Equal(now) {
			latest = append(latest, finding.Closed{
				ID: f.ID, Check: f.Check, Title: f.Title, Impact: f.Impact, Severity: f.Severity,
				OpenedAt: entry.OpenedAt, ClosedAt: now, Resolution: entry.Resolution, ResolvedBy: entry.ResolvedBy,
			})
		}
	}
	slices.SortFunc(latest, func(a, b finding.Closed) int {
		return cmp.Or(b.Severity.Rank()-a.Severity.Rank(), cmp.Compare(a.ID, b.ID))
	})
	r.Closed = lists.First(append(latest, r.Closed...), mostClosed)
}

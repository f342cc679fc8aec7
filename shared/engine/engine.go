// Package engine is the pipeline: Router turns events into nudges, Auditor turns a nudge into
// notices, and Sweeper nudges what no event will. It reaches the world only through the interfaces here.
package engine

import (
	"context"
	"errors"
	"time"

	"github.com/eksaudit/eksaudit/events"
	"github.com/eksaudit/eksaudit/shared/finding"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

// ErrConflict is a store's answer when the record has been written since it was loaded.
var ErrConflict = errors.New("the record was changed by another audit")

// Clock tells the time.
type Clock interface {
	Now() time.Time
}

// Queue carries nudges to the Auditor: Timers.Delay late, in order and one at a time for each
// cluster, and without those whose ID it has seen in the last five minutes.
type Queue interface {
	// Send tries every nudge, and fails if any was not accepted.
	Send(ctx context.Context, nudges []Nudge) error
}

// RouteStore is what the Router needs of the table.
type RouteStore interface {
	// Lookup gives the clusters that are indexed under each id.
	Lookup(ctx context.Context, ids []string) (map[string][]ClusterKey, error)
	// Append writes the entry to each journal, in place of any copy of the event at the same Position.
	Append(ctx context.Context, entry Entry, journals []Journal) error
}

// AuditStore is what the Auditor needs of the table.
type AuditStore interface {
	// Entries gives a journal's entries whose Position is from since on, newest first, up to MostEntries.
	Entries(ctx context.Context, journal Journal, since time.Time) ([]Entry, error)
	// Load gives a Record of Version 0 for a cluster that has none.
	Load(ctx context.Context, cluster ClusterKey) (Record, error)
	// Save stores the record as Version+1. It and Delete fail with ErrConflict unless Version is current.
	Save(ctx context.Context, record Record) error
	Delete(ctx context.Context, record Record) error
	// Index and Unindex change what Lookup gives. Both can safely be repeated.
	Index(ctx context.Context, cluster ClusterKey, ids []string) error
	Unindex(ctx context.Context, cluster ClusterKey, ids []string) error
}

// SweepStore is what the Sweeper needs of the table.
type SweepStore interface {
	// Statuses gives the Status of every Record.
	Statuses(ctx context.Context) ([]Status, error)
	// Beat stores the heartbeat in place of the last.
	Beat(ctx context.Context, beat Heartbeat) error
}

// Collector reads one cluster, or fails with snapshot.ErrNoCluster.
type Collector interface {
	Collect(ctx context.Context, region, name string, changes []events.Change) (*snapshot.Snapshot, error)
}

// Lister names a region's clusters.
type Lister interface {
	Clusters(ctx context.Context, region string) ([]string, error)
}

// Sink takes notices. It returns the ids of the findings that arrived, even with an error, and
// finding.ErrNotListening if nobody can receive from it yet.
type Sink interface {
	Deliver(ctx context.Context, notice finding.Notice) (delivered []string, err error)
}

// Sinks are where notices go. One that is nil is left out.
type Sinks struct {
	Text, JSON, Chat, SecurityHub, PagerDuty Sink
}

package store

import (
	"context"
	"errors"

	"github.com/aws/aws-sdk-go-v2/aws"
	"golang.org/x/sync/errgroup"

	"github.com/eksaudit/eksaudit/shared/engine"
)

const (
	// recordReaders is how many records are read at once.
	recordReaders = 8
	// loadAttempts outlasts one audit, each of whose saves removes the body that a reader may be after.
	loadAttempts = 3
)

// Reader is the table as the CLI uses it. It only reads, with GetItem and Query.
type Reader struct{ audit *Audit }

// NewReader reads a table in the configuration's region.
func NewReader(cfg aws.Config, table string) *Reader { return &Reader{NewAudit(cfg, table)} }

// Loaded is a cluster's record or, with Err, only its Status.
type Loaded struct {
	engine.Record
	Err error
}

// Heartbeat gives the last sweep's, or the zero Heartbeat if no sweep has left one.
func (r *Reader) Heartbeat(ctx context.Context) (engine.Heartbeat, error) {
	stored, err := r.audit.get(ctx, heartbeatPartition, "-")
	if err != nil || len(stored) == 0 {
		return engine.Heartbeat{}, err
	}
	return decodeData[engine.Heartbeat](stored)
}

// Records gives every cluster's. One that cannot be read hides no other, unless it is of a newer
// format, which fails the whole with ErrNewerFormat.
func (r *Reader) Records(ctx context.Context) ([]Loaded, error) {
	statuses, err := (&Sweep{client: r.audit.client, table: r.audit.table}).Statuses(ctx)
	if err != nil {
		return nil, err
	}
	all := make([]Loaded, len(statuses))
	var group errgroup.Group
	group.SetLimit(recordReaders)
	for i, status := range statuses {
		group.Go(func() error {
			if all[i] = r.load(ctx, status); errors.Is(all[i].Err, ErrNewerFormat) {
				return all[i].Err
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return all, nil
}

// Record gives one cluster's, which is of Version 0 if it has none.
func (r *Reader) Record(ctx context.Context, cluster engine.ClusterKey) Loaded {
	return r.load(ctx, engine.Status{Cluster: cluster})
}

// load reads again, at once, after it loses a race with a save. It does not retry a call that failed.
func (r *Reader) load(ctx context.Context, status engine.Status) Loaded {
	for attempt := 1; ; attempt++ {
		record, err := r.audit.Load(ctx, status.Cluster)
		if err == nil {
			return Loaded{Record: record}
		}
		if attempt == loadAttempts || !errors.Is(err, errNoBody) {
			return Loaded{Record: engine.Record{Status: status}, Err: err}
		}
	}
}

package scan

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"golang.org/x/sync/errgroup"

	"github.com/eksaudit/eksaudit/internal/aws/call"
	"github.com/eksaudit/eksaudit/internal/aws/history"
	"github.com/eksaudit/eksaudit/shared/collect"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

const (
	// clustersAtOnce bounds memory. The collector's rate limits, not this, protect the account.
	clustersAtOnce = 8
	// The steps before the clusters are read get these parts of the time that is left, so that one
	// which hangs leaves some for the clusters.
	listingShare, historyShare = 0.75, 0.5
)

// Source is the account that a scan reads.
type Source struct {
	AWS        aws.Config
	AllRegions bool
	// Since is how much of CloudTrail's event history to read.
	Since time.Duration
	// Progress is told what the scan is doing, by several goroutines.
	Progress func(status string)
}

// reader is one Read under way.
type reader struct {
	Source
	*Inventory
	collector *collect.Collector
	// regions are where a cluster is looked for unless its selector gives a region.
	regions []string
	// listed has the names of each region that has been listed whole.
	listed      map[string][]string
	clusterDone func()
}

// Read reads the clusters of an account. At ctx's deadline it returns what it has. It fails if a named
// cluster does not exist, or if nothing could be read for any reason but a lack of time.
func Read(ctx context.Context, source Source, request Request) (*Inventory, error) {
	r := newReader(source, request)
	if err := r.read(ctx); err != nil {
		return nil, err
	}
	if snapshots := r.Snapshots(); len(snapshots) > 0 {
		r.account = snapshots[0].Cluster.Account
	} else {
		r.account = call.Account(ctx, source.AWS)
	}
	if err := request.Clusters.CheckAccount(r.account); err != nil {
		return nil, err
	}
	if err := r.checkNamedClusters(ctx); err != nil {
		return nil, err
	}
	if err := r.checkAnyRead(); err != nil {
		return nil, err
	}
	r.checkSettings(ctx)
	return r.Inventory, nil
}

func newReader(source Source, request Request) *reader {
	return &reader{
		Source: source, Inventory: &Inventory{request: request, Changes: request.Changes},
		collector: collect.New(source.AWS, request.Settings, collect.Options{OneScan: true, ForAnyQuestion: request.ForAnyQuestion}),
		listed:    map[string][]string{}, clusterDone: func() {},
	}
}

func (r *reader) read(ctx context.Context) error {
	if err := r.findClusters(ctx); err != nil {
		return err
	}
	// The history comes first, since it says which updates and templates are worth reading.
	unreadHistory := r.readHistory(ctx)
	r.readClusters(ctx)
	for _, s := range r.Snapshots() {
		s.Failures = append(s.Failures, unreadHistory...)
	}
	return nil
}

// checkAnyRead fails if there are clusters and none could be read, unless time ran out.
func (r *reader) checkAnyRead() error {
	if len(r.Snapshots()) == 0 && len(r.Clusters) > 0 && !r.OutOfTime {
		return r.Clusters[0].Err
	}
	return nil
}

// step gives a step its share of the time that ctx has left. Call done when it ends.
func (r *reader) step(ctx context.Context, share float64) (_ context.Context, done func()) {
	deadline, limited := ctx.Deadline()
	if !limited {
		return ctx, func() {}
	}
	ctx, cancel := context.WithTimeout(ctx, time.Duration(share*float64(time.Until(deadline))))
	return ctx, func() {
		r.OutOfTime = r.OutOfTime || ctx.Err() != nil
		cancel()
	}
}

// readHistory adds the event history of the regions that have clusters, and returns what it could not read.
func (r *reader) readHistory(ctx context.Context) []snapshot.ReadFailure {
	if r.Since == 0 || len(r.Clusters) == 0 {
		return nil
	}
	ctx, done := r.step(ctx, historyShare)
	defer done()
	r.Progress("reading CloudTrail's event history")
	changes, failures := history.Lookup(ctx, r.AWS, r.regionsWithClusters(), time.Now().Add(-r.Since), func(read int) {
		r.Progress(fmt.Sprintf("reading CloudTrail's event history: %d events", read))
	})
	r.Changes = slices.Concat(r.Changes, changes)
	r.historyRead, r.historyPartial = true, len(failures) > 0
	return failures
}

// readClusters leaves out a cluster that does not exist, or was deleted since it was listed.
func (r *reader) readClusters(ctx context.Context) {
	ctx, done := r.step(ctx, 1)
	defer done()
	var finished atomic.Int64
	say := func(count int64) { r.Progress(fmt.Sprintf("reading clusters: %d of %d done", count, len(r.Clusters))) }
	say(0)
	var reading errgroup.Group
	reading.SetLimit(clustersAtOnce)
	for i := range r.Clusters {
		reading.Go(func() error {
			cluster := &r.Clusters[i]
			cluster.Snapshot, cluster.Err = r.collector.Collect(ctx, cluster.Region, cluster.Name, r.Changes)
			say(finished.Add(1))
			if !errors.Is(cluster.Err, snapshot.ErrNoCluster) {
				r.clusterDone()
			}
			return nil
		})
	}
	_ = reading.Wait() // each error is kept with its cluster
	r.Clusters = slices.DeleteFunc(r.Clusters, func(c Cluster) bool { return errors.Is(c.Err, snapshot.ErrNoCluster) })
}

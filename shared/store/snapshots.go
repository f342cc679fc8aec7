package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"

	"github.com/eksaudit/eksaudit/internal/model/deployment"
	"github.com/eksaudit/eksaudit/internal/model/mask"
	"github.com/eksaudit/eksaudit/shared/engine"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

const (
	// SnapshotRetention outlasts the journal of changes.
	SnapshotRetention = 14 * 24 * time.Hour
	// snapshotRenewal is when an unchanged cluster is kept again, so that its history does not expire.
	snapshotRenewal = 24 * time.Hour
	// snapshotsAnHour bounds the cost of a cluster whose nodes come and go all the time.
	snapshotsAnHour = 4
)

// ErrNoSnapshot says that the table has no healthy snapshot from before the time asked for.
var ErrNoSnapshot = errors.New("the deployment has kept no healthy snapshot")

// snapshotHead is written after its parts, so a reader never sees half a snapshot.
type snapshotHead struct {
	TakenAt time.Time `json:"takenAt"`
	// State is a hash of the snapshot without its time.
	State string `json:"state"`
	// Body is the hash of its parts.
	Body string `json:"body"`
}

func (h snapshotHead) bodyName() string { return sortableTime(h.TakenAt) + "#" + h.Body + "#" }

func snapshotHeads(cluster engine.ClusterKey) string { return "snapshots#" + cluster.String() }
func snapshotParts(cluster engine.ClusterKey) string { return "snapshot#" + cluster.String() }

// Keep implements engine.SnapshotStore. It masks secrets as a snapshot file does.
func (s *Audit) Keep(ctx context.Context, cluster engine.ClusterKey, healthy *snapshot.Snapshot) error {
	recent, err := s.newestHeads(ctx, partitionQuery(s.table, snapshotHeads(cluster)), snapshotsAnHour)
	if err != nil || len(recent) == snapshotsAnHour && healthy.TakenAt.Sub(recent[len(recent)-1].TakenAt) < time.Hour {
		return err
	}
	timeless := *healthy
	timeless.TakenAt = time.Time{}
	state, err := json.Marshal(timeless)
	if err != nil {
		return fmt.Errorf("cannot encode the snapshot: %w", err)
	}
	head := snapshotHead{TakenAt: healthy.TakenAt, State: hash(state)}
	if len(recent) > 0 && recent[0].State == head.State && head.TakenAt.Sub(recent[0].TakenAt) < snapshotRenewal {
		return nil
	}
	body, err := zipText(mask.Secrets(string(state)))
	head.Body = hash(body)
	data, headErr := json.Marshal(head)
	if err := errors.Join(err, headErr); err != nil {
		return fmt.Errorf("cannot encode the snapshot: %w", err)
	}
	write := func(items ...item) error {
		for _, stored := range items {
			stored[deployment.ExpiryKey] = number(head.TakenAt.Add(SnapshotRetention).Unix())
		}
		return writeAll(ctx, s.client, s.table, puts(items))
	}
	if err := write(splitBody(snapshotParts(cluster), head.bodyName(), body)...); err != nil {
		return err
	}
	return write(newItem(snapshotHeads(cluster), sortableTime(head.TakenAt), text(string(data))))
}

func (s *Audit) newestHeads(ctx context.Context, query *dynamodb.QueryInput, most int32) ([]snapshotHead, error) {
	query.ScanIndexForward, query.Limit = aws.Bool(false), &most
	return queryAll(ctx, s.client, query, decodeData[snapshotHead])
}

// SnapshotBefore gives the last healthy snapshot that was taken before a time, or fails with ErrNoSnapshot.
func (r *Reader) SnapshotBefore(ctx context.Context, cluster engine.ClusterKey, before time.Time) (*snapshot.Snapshot, error) {
	s := r.audit
	heads, err := s.newestHeads(ctx, narrowed(partitionQuery(s.table, snapshotHeads(cluster)), "#sk < :sk", sortableTime(before)), 1)
	if err != nil {
		return nil, err
	}
	if len(heads) == 0 {
		return nil, r.noSnapshot(ctx, cluster, before)
	}
	head := heads[0]
	parts, err := s.parts(ctx, snapshotParts(cluster), head.bodyName())
	if err != nil {
		return nil, err
	}
	body := joinParts(parts)
	switch whole := hash(body) == head.Body; {
	case !whole && time.Since(head.TakenAt) > SnapshotRetention: // DynamoDB removes expired items in any order.
		return nil, fmt.Errorf("%w of %s from before %s: the last has expired", ErrNoSnapshot, cluster, rfc3339(before))
	case !whole:
		return nil, fmt.Errorf("the snapshot of %s from %s %w", cluster, rfc3339(head.TakenAt), errNoBody)
	}
	var kept snapshot.Snapshot
	if err := unzipJSON(body, &kept); err != nil {
		return nil, fmt.Errorf("cannot decode the snapshot of %s from %s: %w", cluster, rfc3339(head.TakenAt), err)
	}
	kept.TakenAt = head.TakenAt
	return &kept, nil
}

// noSnapshot says how far back the history goes.
func (r *Reader) noSnapshot(ctx context.Context, cluster engine.ClusterKey, before time.Time) error {
	query := partitionQuery(r.audit.table, snapshotHeads(cluster))
	query.Limit = aws.Int32(1)
	oldest, err := queryAll(ctx, r.audit.client, query, decodeData[snapshotHead])
	switch {
	case err != nil:
		return err
	case len(oldest) == 0:
		return fmt.Errorf("%w of %s; it keeps one when an audit reads the whole cluster and finds nothing broken", ErrNoSnapshot, cluster)
	}
	return fmt.Errorf("%w of %s from before %s; the oldest is from %s", ErrNoSnapshot, cluster, rfc3339(before), rfc3339(oldest[0].TakenAt))
}

func rfc3339(at time.Time) string { return at.UTC().Format(time.RFC3339) }

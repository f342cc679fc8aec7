package store

import (
	"crypto/rand"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/eksaudit/eksaudit/internal/model/deployment"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

func (b *bench) reader() *Reader { return NewReader(b.fake.Config(), "table") }

func (b *bench) keep(at time.Time, tags snapshot.Tags) error {
	return b.Keep(b.t.Context(), prod, &snapshot.Snapshot{TakenAt: at, Cluster: snapshot.Cluster{Name: "prod", Tags: tags}})
}

func manyTags() snapshot.Tags {
	tags := snapshot.Tags{"db-password": "hunter2"}
	for range 40_000 {
		tags[rand.Text()] = rand.Text()
	}
	return tags
}

func TestAHugeSnapshotIsKeptInPartsAndMasked(t *testing.T) {
	b, tags := newBench(t), manyTags()
	b.must(b.keep(noon, tags))
	checkLimits(t, b.fake.Items()...)
	got, err := b.reader().SnapshotBefore(t.Context(), prod, noon.Add(time.Second))
	b.must(err)
	if parts := len(b.stored("snapshot#")); parts < 5 || len(got.Cluster.Tags) != len(tags) || !got.TakenAt.Equal(noon) || got.Cluster.Tags["db-password"] != "(masked)" {
		t.Errorf("%d parts gave %d tags at %s, with the password %q", parts, len(got.Cluster.Tags), got.TakenAt, got.Cluster.Tags["db-password"])
	}
	for _, stored := range b.fake.Items() {
		if numberOf(stored, deployment.ExpiryKey) != noon.AddDate(0, 0, 14).Unix() {
			t.Errorf("%s does not expire in 14 days", nameOf(stored))
		}
	}
}

func TestTheHistoryOfSnapshotsIsBounded(t *testing.T) {
	for name, test := range map[string]struct {
		state func(minute int) string
		want  int
	}{
		"unchanged":       {func(int) string { return "" }, 2},
		"changed once":    {func(minute int) string { return fmt.Sprint(minute >= 1) }, 3},
		"always changing": {func(minute int) string { return fmt.Sprint(minute) }, 48 * snapshotsAnHour},
	} {
		b := newBench(t)
		for minute := range 48 * 60 {
			b.must(b.keep(noon.Add(time.Duration(minute)*time.Minute), snapshot.Tags{"state": test.state(minute)}))
		}
		if got := len(b.stored("snapshots#")); got != test.want {
			t.Errorf("%s: %d snapshots in two days, want %d", name, got, test.want)
		}
	}
}

func TestACrashWhileKeepingLeavesTheSnapshotBefore(t *testing.T) {
	b, calls := newBench(t), 0
	b.must(b.keep(noon, nil))
	b.fake.Before = func(string) error {
		if calls++; calls == 3 { // the head, after the query and the parts
			return errCrash
		}
		return nil
	}
	err := b.keep(noon.Add(time.Minute), snapshot.Tags{"new": "yes"})
	if got, readErr := b.reader().SnapshotBefore(t.Context(), prod, noon.Add(time.Hour)); !errors.Is(err, errCrash) || readErr != nil || !got.TakenAt.Equal(noon) {
		t.Errorf("got %+v, with errors %v and %v", got, err, readErr)
	}
}

func TestASnapshotWithoutItsPartsIsExpiredOrDamaged(t *testing.T) {
	for age, want := range map[time.Duration]error{time.Hour: errNoBody, SnapshotRetention + time.Hour: ErrNoSnapshot} {
		whole, b := newBench(t), newBench(t)
		whole.must(whole.keep(time.Now().Add(-age), nil))
		b.fake.Put(whole.stored("snapshots#")...)
		if _, err := b.reader().SnapshotBefore(t.Context(), prod, time.Now()); !errors.Is(err, want) {
			t.Errorf("after %s: %v", age, err)
		}
	}
}

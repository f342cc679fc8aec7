package audit

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/eksaudit/eksaudit/internal/app/doctor"
	"github.com/eksaudit/eksaudit/shared/engine"
	"github.com/eksaudit/eksaudit/shared/store"
)

// wait is how far one cluster's audit has got.
type wait struct {
	cluster engine.ClusterKey
	// recorded is set once the table has had a record of it, and scanned once that shows the request.
	recorded, scanned bool
	record            engine.Record
	// readErr is why the last read of the table failed.
	readErr error
}

// update leaves a failed read to the next one.
func (w *wait) update(ctx context.Context, table *store.Reader, request string) error {
	loaded := table.Record(ctx, w.cluster)
	switch {
	case errors.Is(loaded.Err, store.ErrNewerFormat):
		return loaded.Err
	case loaded.Err != nil:
		if ctx.Err() == nil {
			w.readErr = loaded.Err
		}
	case loaded.Status.LookDue.IsZero() && w.recorded:
		return fmt.Errorf("the cluster %s no longer exists or is no longer audited, so its findings have closed", w.cluster)
	case !loaded.Status.LookDue.IsZero():
		w.record, w.recorded, w.readErr = loaded.Record, true, nil
		w.scanned = w.scanned || slices.Contains(loaded.Requests, request)
	}
	return nil
}

func (w *wait) settled() bool { return w.scanned && !w.record.LookAgain }

func (w *wait) awaited() string {
	if w.scanned {
		return "a scan to confirm what changed in " + w.cluster.String()
	}
	return "the first scan of " + w.cluster.String()
}

// gap says why the record is not the whole answer, or is "".
func (w *wait) gap() string {
	switch {
	case w.readErr != nil:
		return fmt.Sprintf("The record of %s could not be read: %s.", w.cluster, doctor.Reason(w.readErr))
	case !w.scanned:
		return fmt.Sprintf("The deployment has not yet scanned %s.", w.cluster)
	case !w.settled():
		return fmt.Sprintf("The findings of %s had not settled when --timeout ran out: its last scan saw a change that another must confirm.", w.cluster)
	case w.record.Ledger.JudgedAt.Before(w.record.Status.LookedAt):
		return fmt.Sprintf("The checks did not run on %s, since it is being created or deleted.", w.cluster)
	}
	for _, candidate := range w.record.Ledger.Candidates {
		if candidate.Check != "" {
			return fmt.Sprintf("A fault in %s has not opened, since the cluster looks like it is being built or destroyed, or a read failed. eksaudit scan does not wait.", w.cluster)
		}
	}
	return ""
}

package engine

import (
	"context"
	"time"

	"github.com/eksaudit/eksaudit/internal/model/prose"
)

// pagerDuty is that sink's name in the ledger.
const pagerDuty = "pagerduty"

// CheckedSink is a Sink that can tell, without sending anything, that it would not be able to.
type CheckedSink interface {
	Check(ctx context.Context) error
}

// Paging is how the last attempt to page for a cluster went, or else the last check that it could.
type Paging struct {
	CheckedAt    time.Time `json:"checkedAt,omitzero"`
	FailingSince time.Time `json:"failingSince,omitzero"`
	Error        string    `json:"error,omitempty"`
}

func (p *Paging) note(err error, now time.Time) {
	if err == nil {
		*p = Paging{CheckedAt: now}
		return
	}
	*p = Paging{CheckedAt: now, FailingSince: earlier(p.FailingSince, now), Error: cutText(prose.OneLine(err.Error()), maxRefusalText)}
}

// checkPaging finds a deleted secret or a lost grant on a quiet day, and not when the first page is due.
func (a *Auditor) checkPaging(ctx context.Context, status *Status, now time.Time) {
	sink, checked := a.Sinks.PagerDuty.(CheckedSink)
	if !checked || status.gone() {
		status.Paging = Paging{}
		return
	}
	if status.Paging.FailingSince.IsZero() && now.Sub(status.Paging.CheckedAt) < listenerRetry {
		return
	}
	ctx, cancel := share(ctx, 2)
	defer cancel()
	err := sink.Check(ctx)
	if status.Paging.note(err, now); err != nil {
		a.Log.Error("could not deliver a page if one were due", "cluster", status.Cluster.String(), "sink", pagerDuty, "error", err)
		status.DeliveryDue = earlier(status.DeliveryDue, now.Add(listenerRetry))
	}
}

package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/eksaudit/eksaudit/internal/model/prose"
	"github.com/eksaudit/eksaudit/shared/finding"
	"github.com/eksaudit/eksaudit/shared/ledger"
)

const (
	// listenerRetry is how often a sink that is off, or that refuses, is tried. It may stay so for good.
	listenerRetry = 15 * time.Minute
	// maxRefusalText fits a denial that names a caller, an action and a resource.
	maxRefusalText = 600
	// textTopic is that sink's name in the ledger.
	textTopic = "text"
)

// destination is a sink and what it wants to hear. Its sink is nil while it is switched off.
type destination struct {
	ledger.Audience
	sink Sink
}

// delivery is one notice for one sink.
type delivery struct {
	destination
	notice finding.Notice
	// firstNews holds those of the notice's updates that no earlier attempt can have brought to the sink.
	firstNews finding.Notice
}

// outcome sums up one round of deliveries.
type outcome struct {
	failing, waiting bool
	refusal          error
	// paged is set if there was something to page, and pagingErr is how that failed.
	paged     bool
	pagingErr error
}

func (a *Auditor) destinations() []destination {
	hub := a.Sinks.SecurityHub
	if !a.Config.Notify.SecurityHub {
		hub = nil
	}
	return []destination{
		{ledger.Audience{Name: textTopic, MinSeverity: a.Config.Notify.MinSeverity, People: true}, a.Sinks.Text},
		{ledger.Audience{Name: pagerDuty, MinSeverity: a.Config.Notify.PagerDuty.MinSeverity, Pages: true}, a.Sinks.PagerDuty},
		{ledger.Audience{Name: "json"}, a.Sinks.JSON},
		{ledger.Audience{Name: "chat", MinSeverity: a.Config.Notify.MinSeverity, People: true}, a.Sinks.Chat},
		{ledger.Audience{Name: "securityhub", Keeps: true}, hub},
	}
}

// deliver saves the record, sends each sink its pending updates, and saves what arrived. A sink that is
// switched off still gets the end of each finding that it was told of, once it is back on.
func (a *Auditor) deliver(ctx context.Context, record *Record) error {
	now := a.Clock.Now()
	a.applyConfig(record, now)
	var audiences []ledger.Audience
	var deliveries []delivery
	var result outcome
	for _, to := range a.destinations() {
		audiences = append(audiences, to.Audience)
		for _, notice := range record.Ledger.Owed(to.Audience, now) {
			if to.sink == nil {
				result.waiting = result.waiting || slices.ContainsFunc(notice.Updates, finding.Update.Closed)
				continue
			}
			deliveries = append(deliveries, delivery{to, notice, record.Ledger.FirstNews(to.Audience, notice)})
			record.Ledger = record.Ledger.Sending(to.Audience, notice)
		}
	}
	if len(deliveries) > 0 {
		record.Status.DeliveryDue = now
		if err := a.save(ctx, record); err != nil {
			return err
		}
	}

	for i, each := range deliveries {
		sendCtx, cancel := share(ctx, len(deliveries)-i+1)
		result.add(each.Audience, a.send(sendCtx, record, each))
		cancel()
	}
	record.Status.noteDelivery(result, now)
	if !result.paged {
		a.checkPaging(ctx, &record.Status, now)
	}
	record.Ledger = record.Ledger.Pruned(audiences, now)
	return a.save(ctx, record)
}

// applyConfig brings the record in line with the settings that need no read of the cluster.
func (a *Auditor) applyConfig(record *Record, now time.Time) {
	status := &record.Status
	record.Ledger = record.Ledger.Suppressing(a.Config, now)
	hash := configHasher(a.Config)(status.Cluster.Name)
	if status.ConfigHash != hash && !status.gone() {
		status.LookDue = earlier(status.LookDue, earlier(status.LookedAt.Add(routineWait(a.Config.Timers)), record.Ledger.Wake()))
		status.Paging.CheckedAt = time.Time{} // The secret may be another.
	}
	status.ConfigHash = hash
}

// send makes one delivery and notes in the record what arrived.
func (a *Auditor) send(ctx context.Context, record *Record, d delivery) error {
	arrived, err := a.deliverOrHold(ctx, d)
	record.Ledger = record.Ledger.Delivered(d.Audience, d.notice, arrived)
	if missing := len(d.notice.Updates) - len(arrived); err == nil && missing > 0 {
		err = fmt.Errorf("%d updates did not arrive", missing)
	}
	log := a.Log.With("cluster", record.Status.Cluster.String(), "sink", d.Name,
		"updates", len(d.notice.Updates), "arrived", len(arrived))
	switch {
	case errors.Is(err, finding.ErrNotListening):
		record.Ledger = record.Ledger.Unheard(d.Audience, d.firstNews)
		log.Info("kept updates until the sink has a subscriber", "reason", err)
	case err != nil:
		log.Error("could not deliver updates", "error", err)
	default:
		log.Info("delivered updates")
	}
	return err
}

func (o *outcome) add(to ledger.Audience, err error) {
	switch {
	case to.Pages:
		o.paged, o.pagingErr = true, errors.Join(o.pagingErr, err)
	case errors.Is(err, finding.ErrNotListening):
		o.waiting = true
	case errors.Is(err, finding.ErrRefused):
		o.refusal = err
	case err != nil:
		o.failing = true
	}
}

func (s *Status) noteDelivery(result outcome, now time.Time) {
	s.DeliveryDue = time.Time{}
	if result.waiting || result.refusal != nil {
		s.DeliveryDue = now.Add(listenerRetry)
	}
	if result.failing {
		s.DeliveryDue, s.FailingSince = now, earlier(s.FailingSince, now)
	} else {
		s.FailingSince = time.Time{}
	}
	if result.paged {
		if s.Paging.note(result.pagingErr, now); result.pagingErr != nil {
			s.DeliveryDue = now
		}
	}
	if result.refusal != nil {
		s.RefusedSince, s.Refusal = earlier(s.RefusedSince, now), cutText(prose.OneLine(result.refusal.Error()), maxRefusalText)
	} else {
		s.RefusedSince, s.Refusal = time.Time{}, ""
	}
}

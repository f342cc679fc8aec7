package ledger

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/shared/finding"
)

const (
	// sinkRetention is how long Security Hub keeps a finding without news. After that, a sink that
	// could not be reached has nothing left to correct.
	sinkRetention = 90 * 24 * time.Hour
	// refreshAfter leaves two thirds of that for an outage.
	refreshAfter = sinkRetention / 3
)

// Audience says what one sink wants to hear.
type Audience struct {
	// Name is stored, so it must not change.
	Name string
	// MinSeverity is the least that it hears of; empty for everything.
	MinSeverity finding.Severity
	// People are spared the end of a finding that expires silently, and all news of a suppressed one.
	People bool
	// Keeps marks a sink that holds findings, not messages, and so needs them kept up to date.
	Keeps bool
	// Pages marks a sink that wakes people. A failed read must reach its MinSeverity, and see mostPages.
	Pages bool
}

// Told is what one sink was last told of one finding.
type Told struct {
	// At is zero while it is not certain that anything arrived.
	At       time.Time `json:"at,omitzero"`
	OpenedAt time.Time `json:"openedAt,omitzero"`
	// Impact and Severity are the worst that were sent, which the resolution must carry.
	Impact   finding.Impact   `json:"impact"`
	Severity finding.Severity `json:"severity"`
	Digest   string           `json:"digest,omitempty"`
}

// Owed is the difference between the record and what the sink was last told. That is at most one
// notice, after one for each deleted cluster of the same name.
func (r Record) Owed(to Audience, now time.Time) []finding.Notice {
	byBirth := map[int64]finding.Notice{}
	for _, entry := range r.Entries {
		update, pending := entry.update(to, now)
		if !pending {
			continue
		}
		cluster := r.Cluster
		if entry.Former != nil {
			cluster = *entry.Former
		}
		notice, started := byBirth[cluster.CreatedAt.Unix()]
		if !started {
			notice = finding.Notice{Cluster: cluster, At: now, Baseline: true}
		}
		notice.Baseline = notice.Baseline && update.Transition == finding.Opened && entry.fromFirstAudit()
		notice.Updates = append(notice.Updates, update)
		byBirth[cluster.CreatedAt.Unix()] = notice
	}
	var notices []finding.Notice
	for _, birth := range slices.Sorted(maps.Keys(byBirth)) {
		notice := byBirth[birth]
		slices.SortFunc(notice.Updates, func(a, b finding.Update) int { return finding.Compare(a.Finding, b.Finding) })
		if to.Pages {
			notice.Updates = r.withinPageLimit(to, notice.Updates)
		}
		if len(notice.Updates) > 0 {
			notices = append(notices, notice)
		}
	}
	return notices
}

func (e Entry) fromFirstAudit() bool {
	return e.Origin.PassedAt.IsZero() && e.WorsenedAt.IsZero() && e.ResumedAt.IsZero()
}

func (e Entry) update(to Audience, now time.Time) (update finding.Update, pending bool) {
	update = finding.Update{Finding: e.Finding, OpenedAt: e.OpenedAt}
	told, heard := e.Told[to.Name]
	switch {
	case !e.Open() || e.Finding.Suppression != nil:
		worst := told.raisedTo(e.Finding)
		update.Impact, update.Severity = worst.Impact, worst.Severity
		update.Transition, update.Resolution, update.ResolvedBy = finding.Resolved, e.Resolution, e.ResolvedBy
		if e.Open() {
			update.Resolution, update.ResolvedBy = finding.Suppressed, e.Finding.Suppression.Reason
		}
		silent := e.Finding.Suppression != nil || e.Resolution == finding.Expired && e.Finding.ExpiresSilently
		return update, heard && (!to.People || !silent)
	case !told.OpenedAt.Equal(e.OpenedAt) || e.ResumedAt.After(told.At):
		update.Transition = finding.Opened
		// A failed read may be hiding a fault of any severity.
		return update, e.Finding.Severity.Rank() >= to.MinSeverity.Rank() || e.Finding.Blindness() && !to.Pages
	case e.WorsenedAt.After(told.At):
		update.Transition = finding.Worsened
		return update, true
	default:
		update.Transition = finding.Refreshed
		return update, to.Keeps && (now.Sub(told.At) >= refreshAfter || told.Digest != digest(e.Finding))
	}
}

// Sending notes that the notice may arrive. Stored before it is sent, this makes sure that a sink
// hears the end of a finding even if its delivery is never recorded. The notice stays pending.
func (r Record) Sending(to Audience, notice finding.Notice) Record {
	return r.retell(to, notice, func(update finding.Update, told Told) (Told, bool) {
		return told.raisedTo(update.Finding), true
	})
}

// FirstNews narrows a notice to the findings of which the sink cannot have heard yet.
func (r Record) FirstNews(to Audience, notice finding.Notice) finding.Notice {
	notice.Updates = slices.DeleteFunc(slices.Clone(notice.Updates), func(update finding.Update) bool {
		_, mayHaveHeard := r.Entries[update.ID].Told[to.Name]
		return mayHaveHeard
	})
	return notice
}

// Unheard takes Sending back, for the FirstNews of a notice that reached nobody.
func (r Record) Unheard(to Audience, notice finding.Notice) Record {
	return r.retell(to, notice, func(_ finding.Update, told Told) (Told, bool) { return told, !told.At.IsZero() })
}

// Delivered notes that the notice's updates with these ids arrived.
func (r Record) Delivered(to Audience, notice finding.Notice, ids []string) Record {
	notice.Updates = lists.Filter(notice.Updates, func(update finding.Update) bool { return slices.Contains(ids, update.ID) })
	return r.retell(to, notice, func(update finding.Update, told Told) (Told, bool) {
		told = told.raisedTo(update.Finding)
		told.At, told.OpenedAt, told.Digest = notice.At, update.OpenedAt, digest(update.Finding)
		return told, !update.Closed()
	})
}

// Pruned drops the closed findings that no audience has a pending update for.
func (r Record) Pruned(audiences []Audience, now time.Time) Record {
	r.Entries = writable(r.Entries)
	maps.DeleteFunc(r.Entries, func(_ string, entry Entry) bool {
		if entry.Open() {
			return false
		}
		return now.Sub(entry.ClosedAt) > sinkRetention || !slices.ContainsFunc(audiences, func(to Audience) bool {
			_, pending := entry.update(to, now)
			return pending
		})
	})
	return r
}

func (r Record) retell(to Audience, notice finding.Notice, edit func(finding.Update, Told) (told Told, keep bool)) Record {
	r.Entries = writable(r.Entries)
	for _, update := range notice.Updates {
		entry := r.Entries[update.ID]
		entry.Told = writable(entry.Told)
		if told, keep := edit(update, entry.Told[to.Name]); keep {
			entry.Told[to.Name] = told
		} else {
			delete(entry.Told, to.Name)
		}
		r.Entries[update.ID] = entry
	}
	return r
}

func (t Told) raisedTo(found finding.Finding) Told {
	if found.Impact.Rank() > t.Impact.Rank() {
		t.Impact = found.Impact
	}
	if found.Severity.Rank() > t.Severity.Rank() {
		t.Severity = found.Severity
	}
	return t
}

// digest changes when what a reader would see of the finding does.
func digest(f finding.Finding) string {
	hash := sha256.New()
	fmt.Fprintf(hash, "%q %q %q %q %q %q", f.Impact, f.Severity, f.Title, f.Detail, f.Fix, f.Resources)
	for _, change := range f.Changes {
		fmt.Fprintln(hash, change.EventID)
	}
	return hex.EncodeToString(hash.Sum(nil)[:8])
}

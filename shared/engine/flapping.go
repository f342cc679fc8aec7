package engine

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/eksaudit/eksaudit/internal/model/digest"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/shared/finding"
)

// mostRepeatedCalls names both sides of two fights.
const mostRepeatedCalls = 4

// repeatedCalls says who fights over a flapping finding's resources. The finding names only those who
// broke it, so this reads the journal. The alert goes out without them if that fails.
func (a *Auditor) repeatedCalls(ctx context.Context, cluster ClusterKey, update finding.Update) (calls []finding.RepeatedCall) {
	ctx, cancel := share(ctx, 2)
	defer cancel()
	entries, err := a.readJournals(ctx, cluster, update.Flapping.Since.Add(-paceWindow), cluster.journal())
	if err != nil {
		a.Log.Warn("could not read who makes a finding flap", "cluster", cluster.String(), "error", err)
	}
	contested := update.Resources
	if changes := update.LikeliestChanges(); len(changes) > 0 {
		contested = changes[0].Resources
	}
	counts := map[finding.RepeatedCall]int{}
	for _, change := range changesOf(entries) {
		if slices.ContainsFunc(change.Resources, func(id string) bool { return slices.Contains(contested, id) }) {
			counts[finding.RepeatedCall{Actor: change.Actor, API: change.API}]++
		}
	}
	for call, count := range counts {
		if call.Count = count; count > 1 {
			calls = append(calls, call)
		}
	}
	slices.SortFunc(calls, func(a, b finding.RepeatedCall) int {
		return cmp.Or(b.Count-a.Count, cmp.Compare(a.Actor, b.Actor), cmp.Compare(a.API, b.API))
	})
	return lists.First(calls, mostRepeatedCalls)
}

// noteFights keeps a digest from saying that flapping has stopped while the call behind it goes on.
func (a *Auditor) noteFights(ctx context.Context, outbox *digest.Outbox, now time.Time) error {
	for _, cause := range outbox.Due(now) {
		if cause.Fight == nil {
			continue
		}
		fight := *cause.Fight
		cluster := ClusterKey{Region: fight.Region, Name: fight.Cluster}
		entries, err := a.readJournals(ctx, cluster, now.Add(-digest.Calm), cluster.journal())
		if err != nil {
			return err
		}
		newest := slices.IndexFunc(entries, func(entry Entry) bool {
			return entry.Change.Actor == fight.Actor && entry.Change.API == fight.API && slices.Contains(entry.Change.Resources, fight.Resource)
		})
		if newest < 0 {
			continue
		}
		note := func(latest *digest.Outbox) { latest.StillFought(fight, entries[newest].Change.Time) }
		note(outbox)
		if err := a.editOutbox(ctx, outbox.Sink, note); err != nil {
			return err
		}
	}
	return nil
}

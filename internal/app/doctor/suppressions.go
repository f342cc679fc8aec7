package doctor

import (
	"context"
	"fmt"
	"slices"

	"al.essio.dev/pkg/shellescape"

	"github.com/eksaudit/eksaudit/internal/model/deployment"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/internal/model/suppression"
	"github.com/eksaudit/eksaudit/shared/config"
	"github.com/eksaudit/eksaudit/shared/finding"
	"github.com/eksaudit/eksaudit/shared/report"
)

// resuppress shows a stored suppression, or its end, before the cluster's next audit has saved it.
func (v *visit) resuppress(held inventory, in finding.Cluster, f report.HeldFinding) report.HeldFinding {
	if len(held.suppressions) > 0 && held.beat.KnowsSuppressions() {
		f.Suppression = suppression.Apply(config.Config{Suppress: held.beat.Suppressions}, held.suppressions).Silencing(in, f.Finding, v.now)
	}
	if at := slices.IndexFunc(held.suppressions, func(s suppression.Stored) bool { return s.Silences(in, f.Finding, v.now) }); at >= 0 {
		f.SuppressionID, f.SuppressedBy = held.suppressions[at].ID, held.suppressions[at].AddedBy
	}
	return f
}

// idle gives only the suppressions that have ended while a cluster that one may be for is not known.
// A stored one that has ended is left out, since it needs no tidying.
func (v *visit) idle(held inventory) (idle []report.IdleSuppression) {
	results := make([]finding.Result, len(held.clusters))
	for i, c := range held.clusters {
		results[i] = finding.Result{Cluster: c.stored.Ledger.Cluster, Incomplete: c.Coverage != report.Current}
		for _, f := range slices.Concat(c.Open, c.Suppressed) {
			results[i].Findings = append(results[i].Findings, f.Finding)
		}
	}
	add := func(id string, all ...config.Suppression) {
		for _, s := range (config.Config{Suppress: all}).Idle(results, v.now) {
			if ended := s.Ended(v.now); ended || held.whole() {
				idle = append(idle, report.IdleSuppression{Suppression: s, Ended: ended, ID: id})
			}
		}
	}
	add("", held.beat.Suppressions...)
	for _, s := range v.activeStored(held) {
		add(s.ID, s.Suppression)
	}
	return idle
}

func (v *visit) activeStored(held inventory) []suppression.Stored {
	return lists.Filter(held.suppressions, func(s suppression.Stored) bool { return s.Active(v.now) })
}

func (v *visit) checkSuppressions(_ context.Context, held inventory) (checkups []report.Checkup) {
	p, count := part{"suppressions", ""}, len(held.beat.Suppressions)+len(v.activeStored(held))
	switch {
	case held.beat.At.IsZero():
		return p.unknown(noConfiguration)
	case held.beat.Abridged:
		return p.unknown(tooLong)
	case held.suppressionsErr != nil:
		return p.unread("The stored suppressions", held.suppressionsErr)
	case count == 0:
		return nil
	}
	for _, idle := range v.idle(held) {
		checkups = append(checkups, v.checkIdle(p, idle)...)
	}
	if !held.whole() && len(checkups) < count {
		return append(checkups, p.unknown("Doctor could not read the findings of every cluster, so it cannot tell whether each suppression matches one.")...)
	}
	if checkups == nil {
		return p.ok(fmt.Sprint(count, " active"))
	}
	return checkups
}

func (v *visit) checkIdle(p part, idle report.IdleSuppression) []report.Checkup {
	switch {
	case idle.ID != "": // It may be for planned work, or for a fault that was just fixed.
		return p.is(report.Warning, idle.Why(), "End it, unless you expect the fault.",
			shellescape.QuoteCommand([]string{"eksaudit", "suppress", "end", idle.ID, "--region", v.home}))
	case idle.Ended:
		return p.fault(idle.Why(), "Remove it from "+deployment.ConfigFile+" or set a later until, and deploy again.", v.redeploy())
	}
	return p.fault(idle.Why(), "Correct it in "+deployment.ConfigFile+" or remove it, and deploy again.", v.redeploy())
}

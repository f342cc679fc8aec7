package diff

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/eksaudit/eksaudit/events"
	"github.com/eksaudit/eksaudit/internal/model"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/shared/checks"
	"github.com/eksaudit/eksaudit/shared/finding"
)

func (c *comparison) findings() {
	run := func(a *model.Audit) finding.Result {
		return checks.Run(checks.Input{Snapshot: a.Snapshot, Changes: a.Changes, Config: c.settings})
	}
	var was finding.Result
	var running sync.WaitGroup
	running.Go(func() { was = run(c.old) })
	is := run(c.new)
	running.Wait()
	if was.Held || is.Held {
		c.unknown("findings: the checks do not run while a cluster is being created or deleted")
		return
	}
	for _, f := range is.Findings {
		causes := lists.Filter(f.LikeliestChanges(), c.isBetween)
		switch before, found := counterpart(f, was); {
		case f.Blindness():
		case found && before.Impact != f.Impact:
			c.addFinding(Changed, f, fmt.Sprintf("A finding went from %s to %s", impactOf(before), impactOf(f)), causes)
		case !found && c.surelyLacks(was, is, f, "old"):
			c.addFinding(Lost, f, "A finding opened ("+impactOf(f)+")", causes)
		}
	}
	for _, f := range was.Findings {
		// A refused call lapses with time, which shows no repair.
		if _, found := counterpart(f, is); !found && !f.Blindness() && f.FailedCall == nil && c.surelyLacks(is, was, f, "new") {
			c.addFinding(Gained, f, "A finding closed", nil)
		}
	}
}

func impactOf(f finding.Finding) string { return strings.ReplaceAll(string(f.Impact), "-", " ") }

func (c *comparison) addFinding(effect Effect, f finding.Finding, lead string, causes []events.Change) {
	c.add(Difference{Effect: effect, Kind: OfFinding, Check: f.Check, Resources: f.Resources, Summary: fmt.Sprintf("%s: %s (%s)", lead, f.Title, f.Check)}, causes)
}

// counterpart does not go by id, which changes when a cluster is made again. A folded fault still holds.
func counterpart(f finding.Finding, in finding.Result) (_ finding.Finding, found bool) {
	if at := slices.IndexFunc(in.Findings, func(other finding.Finding) bool { return other.Check == f.Check && other.Subject == f.Subject }); at >= 0 {
		return in.Findings[at], true
	}
	return f, slices.Contains(in.Folded, in.Cluster.FindingID(f.Check, f.Subject))
}

// surelyLacks is false, and says why, where the check could answer less for the side without the finding than for the one with it.
func (c *comparison) surelyLacks(without, with finding.Result, f finding.Finding, side string) bool {
	if c.ofDifferentReleases() && !judgedAlikeInOlder(f.Check) {
		c.unknown("whether %q (%s) holds in both snapshots", f.Title, f.Check)
		return false
	}
	for _, unknown := range without.Unknown {
		alsoWith := slices.ContainsFunc(with.Unknown, func(other finding.Unknown) bool { return other.Check == f.Check && other.Reason == unknown.Reason })
		if unknown.Check == f.Check && !alsoWith {
			c.unknown("whether %q (%s) holds in the %s snapshot: %s", f.Title, f.Check, side, unknown.Reason)
			return false
		}
	}
	for _, left := range without.NotChecked {
		if left.Area == f.Area() && !slices.Contains(with.NotChecked, left) {
			c.unknown("whether %q (%s) holds in the %s snapshot, which lacks %s", f.Title, f.Check, side, left.Reason)
			return false
		}
	}
	return true
}

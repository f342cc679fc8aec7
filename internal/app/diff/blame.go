package diff

import (
	"slices"
	"time"

	"github.com/eksaudit/eksaudit/events"
	"github.com/eksaudit/eksaudit/internal/app/changes"
	"github.com/eksaudit/eksaudit/internal/model"
	"github.com/eksaudit/eksaudit/internal/model/culprit"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/shared/finding"
)

// slack covers the time that a snapshot takes to read, and that AWS takes to show a change.
const slack = time.Minute

func (c *comparison) findBetween(in Input) {
	c.between = lists.Filter(c.new.Changes, c.isBetween)
	switch at := slices.IndexFunc(in.New.Failures, changes.OfHistory); {
	case at >= 0:
		c.Untraced = "CloudTrail's event history could not be read in full: " + in.New.Failures[at].Reason
	case in.EventFiles:
	case in.Since > 0 && in.Since < c.NewTakenAt.Sub(c.OldTakenAt):
		c.Untraced = "--since does not reach back to the old snapshot"
	case in.Since == 0 && len(c.between) == 0:
		c.Untraced = "the snapshots hold no event of that time; --events reads them from files, and --since from the live account"
	}
}

func (c *comparison) isBetween(change events.Change) bool {
	return !change.Failed() && change.Time.After(c.OldTakenAt.Add(-slack)) && change.Time.Before(c.NewTakenAt.Add(slack))
}

// blame names the changes that can have made a difference, by the causes of the check that is most like it.
// A gain is the loss that going back would be, so it is judged on the old snapshot with each call reversed.
func (c *comparison) blame(effect Effect, fault culprit.Fault) []events.Change {
	if effect == Lost {
		return likeliestFirst(judge(fault, c.new, c.between))
	}
	byID := map[string]events.Change{}
	reversed := lists.Map(c.between, func(change events.Change) events.Change {
		byID[change.EventID] = change
		if opposite := opposites[change.API]; opposite != "" {
			change.API = opposite
		}
		return change
	})
	return lists.Map(likeliestFirst(judge(fault, c.old, reversed)), func(change events.Change) events.Change { return byID[change.EventID] })
}

var opposites = bothWays(map[string]string{
	"AuthorizeSecurityGroupIngress": "RevokeSecurityGroupIngress", "AuthorizeSecurityGroupEgress": "RevokeSecurityGroupEgress",
	"AttachRolePolicy": "DetachRolePolicy", "PutRolePolicy": "DeleteRolePolicy", "PutRolePermissionsBoundary": "DeleteRolePermissionsBoundary",
})

func bothWays(pairs map[string]string) map[string]string {
	both := map[string]string{}
	for one, other := range pairs {
		both[one], both[other] = other, one
	}
	return both
}

func judge(fault culprit.Fault, a *model.Audit, candidates []events.Change) []events.Change {
	return culprit.Judge(fault, a.Snapshot, a.Reach, candidates).Suspects
}

// likeliestFirst leaves out the less likely changes where one did exactly this.
func likeliestFirst(suspects []events.Change) []events.Change {
	if exact := lists.Filter(suspects, func(change events.Change) bool { return change.Rank == events.RankMatch }); len(exact) > 0 {
		suspects = exact
	}
	return finding.Finding{Changes: suspects}.LikeliestChanges()
}

// touching gives, latest first, the changes of these kinds that altered any of the resources.
func (c *comparison) touching(ids []string, kinds ...events.Kind) []events.Change {
	found := lists.Filter(c.between, func(change events.Change) bool {
		return slices.Contains(kinds, change.Kind) && lists.Overlap(culprit.Altered(change), ids)
	})
	slices.Reverse(found)
	return found
}

// inFull gives the changes back the details that blame leaves out, from which their summaries are made.
func (c *comparison) inFull(named []events.Change) []events.Change {
	return lists.Map(named, func(change events.Change) events.Change {
		if at := slices.IndexFunc(c.between, func(other events.Change) bool { return other.EventID == change.EventID }); at >= 0 && change.EventID != "" {
			change.Details = c.between[at].Details
		}
		return change
	})
}

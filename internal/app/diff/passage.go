package diff

import (
	"slices"

	"github.com/eksaudit/eksaudit/internal/model"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/internal/model/prose"
	"github.com/eksaudit/eksaudit/shared/reach"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

// passage says for which subnets of its two ends a flow passes. Each end's rules go by the other's addresses alone.
type passage struct {
	reply
	from, to []string
}

func (c *comparison) passageOf(a *model.Audit, f reach.Flow, byAddress bool) passage {
	if slices.ContainsFunc([]reach.End{f.From, f.To}, func(e reach.End) bool {
		return len(e.GroupIDs) == 1 && a.Reach.Group(e.GroupIDs[0]).State == snapshot.Absent
	}) {
		return passage{reply: reply{verdict: reach.Blocked}}
	}
	best := passage{reply: reply{verdict: reach.Blocked}}
	for _, f.IPv6 = range c.families() {
		whole := a.Reach.ThroughGroups(f)
		switch {
		case whole.Verdict != reach.Blocked:
			if whole.Verdict < best.verdict {
				best = passage{reply{whole.Verdict, whole.Reason}, f.From.SubnetIDs, f.To.SubnetIDs}
			}
		case byAddress && best.verdict == reach.Blocked:
			from := passingSubnets(a, f, whole, reach.Ingress)
			if to := passingSubnets(a, f, whole, reach.Egress); len(from) > 0 && len(to) > 0 {
				best = passage{reply{verdict: reach.Open}, from, to}
			}
		}
	}
	return best
}

// passingSubnets are those of the source that the target's ingress allows, or those of the target that the source's egress does.
func passingSubnets(a *model.Audit, f reach.Flow, whole reach.GroupAnswer, direction reach.Direction) []string {
	lacks := func(answer reach.GroupAnswer) bool {
		return slices.ContainsFunc(answer.Gaps, func(gap reach.Gap) bool { return gap.Direction == direction })
	}
	peer := map[reach.Direction]*reach.End{reach.Ingress: &f.From, reach.Egress: &f.To}[direction]
	if !lacks(whole) {
		return peer.SubnetIDs
	}
	return lists.Filter(peer.SubnetIDs, func(id string) bool {
		peer.SubnetIDs = []string{id}
		return !lacks(a.Reach.ThroughGroups(f))
	})
}

// turnTo also finds a flow that closes or opens for only some subnets. That is sure for the cluster's own, and
// unknown for those in which another group may have no member.
func (was passage) turnTo(is passage, from, to *member) turn {
	t := turnOf(was.reply, is.reply)
	if t != (turn{}) || is.verdict == reach.Blocked {
		return t
	}
	for _, side := range []struct {
		*member
		was, is []string
	}{{from, was.from, is.from}, {to, was.to, is.to}} {
		// A subnet that the end has only in one snapshot counts where it is closed.
		lost := without(without(side.new.SubnetIDs, side.is), without(side.old.SubnetIDs, side.was))
		gained := without(without(side.is, side.was), without(side.new.SubnetIDs, side.old.SubnetIDs))
		switch {
		case !side.placed && len(lost)+len(gained) > 0:
			t = turn{unknown: "the rules changed for some subnets, and a snapshot does not show which the group's members are in"}
		case len(lost) > 0:
			return turn{effect: Lost, subnets: prose.Some(lost...)}
		case len(gained) > 0:
			t = turn{effect: Gained, subnets: prose.Some(gained...)}
		}
	}
	return t
}

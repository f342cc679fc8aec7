package diff

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/eksaudit/eksaudit/events"
	"github.com/eksaudit/eksaudit/internal/model"
	"github.com/eksaudit/eksaudit/internal/model/culprit"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/internal/model/prose"
	"github.com/eksaudit/eksaudit/internal/model/ref"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

// roleSwap is the role that something had and the one that it has, which are usually the same.
type roleSwap struct{ old, new string }

// rights compares what the control plane, the nodes and each service account may do, and whom their roles trust.
func (c *comparison) rights() {
	var holders lists.Groups[roleSwap, string]
	holders.Add(roleSwap{c.old.Cluster.RoleARN, c.new.Cluster.RoleARN}, planeName)
	for _, p := range c.pairs {
		if p.old.Role.State == snapshot.Present && p.new.Role.State == snapshot.Present {
			holders.Add(roleSwap{p.old.Role.Value, p.new.Role.Value}, p.new.String())
		}
	}
	trusting := c.serviceAccounts(&holders)
	for swap, names := range holders.All {
		trusting = append(trusting, swap.old, swap.new)
		c.compareRights(swap, prose.Some(names...))
	}
	for _, arn := range lists.Sorted(trusting) {
		c.compareTrust(arn)
	}
}

// roleIn also finds a role of which the snapshot has only the trust policy.
func roleIn(a *model.Audit, arn string) snapshot.Fact[snapshot.Role] {
	role := a.Role(arn)
	if listed := a.IAM.Federated.Find(func(role snapshot.Role) bool { return role.ARN == arn }); role.State == snapshot.Unknown && listed.State == snapshot.Present {
		return listed
	}
	return role
}

func policiesRead(role snapshot.Fact[snapshot.Role]) bool {
	return role.State == snapshot.Absent || role.State == snapshot.Present && role.Value.Policies.Complete && role.Value.Boundary.State != snapshot.Unknown
}

func clausesOfRole(role snapshot.Role) []clause {
	clauses := clausesOf(false, role.Policies.Items...)
	if role.Boundary.State == snapshot.Present {
		// A boundary limits everything, and not only what it names.
		clauses = append(append(clauses, clause{action: "*", resource: "*", limits: true}), clausesOf(true, role.Boundary.Value)...)
	}
	return clauses
}

func (c *comparison) compareRights(swap roleSwap, holders string) {
	was, is := roleIn(c.old, swap.old), roleIn(c.new, swap.new)
	name, ids := "role "+ref.Name(swap.new), []string{ref.Role(swap.old), ref.Role(swap.new)}
	switch {
	case !policiesRead(was) && !policiesRead(is):
		c.NotCompared = append(c.NotCompared, "the policies of "+name)
		return
	case !policiesRead(was) || !policiesRead(is):
		c.unknown("only one snapshot has the policies of %s, which %s uses", name, holders)
		return
	case was.State != is.State && swap.old == swap.new:
		effect, verb := Gained, "exists now"
		if is.State == snapshot.Absent {
			effect, verb = Lost, "is gone"
		}
		c.add(Difference{Effect: effect, Kind: OfRight, Summary: fmt.Sprintf("%s, of %s, %s", prose.Capital(name), holders, verb), Resources: ids}, c.touching(ids, events.KindPrincipal))
		return
	}
	before, after := clausesOfRole(was.Value), clausesOfRole(is.Value)
	probes := probesOf(before, after)
	if !maps.Equal(was.Value.Tags, is.Value.Tags) { // a policy may turn on the role's tags
		probes = append(probes, probesOf(nil, lists.Filter(after, func(c clause) bool { return strings.Contains(strings.ToLower(c.rest+c.resource), "principaltag") }))...)
	}
	if len(probes) == 0 {
		return
	}
	askOld, askNew := asker(c.old, was), asker(c.new, is)
	for t, alike := range sortProbes(probes, askOld, askNew).All {
		for resource, some := range lists.GroupBy(alike, func(p decided) string { return p.resource }).All {
			actions := lists.Sorted(lists.Map(some, func(p decided) string { return p.action }))
			what := prose.Some(spellPatterns(actions)...)
			if resource != "*" {
				what += " on " + resource
			}
			if t.unknown != "" {
				c.unknown("whether %s has lost or gained %s: %s", name, what, t.unknown)
				continue
			}
			fault := culprit.Fault{Check: "iam.node-join", Resources: slices.Concat(ids, c.old.OwnPolicies(was.Value), c.new.OwnPolicies(is.Value))}
			for _, p := range some {
				fault.Denials = append(fault.Denials, culprit.Denial{Action: p.action, Decision: p.denial})
			}
			summary := fmt.Sprintf("%s, of %s, %s %s", prose.Capital(name), holders, t.effect, what)
			c.add(Difference{Effect: t.effect, Kind: OfRight, Summary: summary, Resources: ids, Actions: actions}, c.blameRights(t.effect, fault, some))
		}
	}
}

// blameRights clears the detachment of a policy that did not grant the actions, which only the other snapshot shows.
func (c *comparison) blameRights(effect Effect, fault culprit.Fault, probes []decided) []events.Change {
	suspects := c.blame(effect, fault)
	granted := lists.Distinct(probes, func(p decided) string { return p.grant.Policy.ARN })
	inline := lists.Distinct(probes, func(p decided) string { return p.grant.Policy.Name })
	exact := lists.Filter(c.inFull(suspects), func(change events.Change) bool {
		return lists.Overlap(change.Resources, granted) || change.Details != nil && slices.Contains(inline, change.Details.InlinePolicy)
	})
	if len(exact) > 0 {
		return exact
	}
	return suspects
}

// spellPatterns keeps "lost s3:*" from reading as if every such action were lost.
func spellPatterns(actions []string) []string {
	return lists.Map(actions, func(action string) string {
		if stem(action) != action {
			return "actions in " + action
		}
		return action
	})
}

package model

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/eksaudit/eksaudit/internal/model/culprit"
	"github.com/eksaudit/eksaudit/internal/model/edit"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/internal/model/prose"
	"github.com/eksaudit/eksaudit/internal/model/ref"
	"github.com/eksaudit/eksaudit/shared/finding"
	"github.com/eksaudit/eksaudit/shared/reach"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

// Side is one end of a flow, as a finding speaks of it.
type Side struct {
	label string
	reach.End
	// Anchor is the group that a fix puts its rule on, or names as the peer.
	Anchor string
}

// NewSide takes a label that reads on from "the".
func NewSide(label string, end reach.End, anchor string) Side { return Side{label, end, anchor} }

func (s Side) String() string {
	return "the " + s.label + " (" + cmp.Or(strings.Join(s.GroupIDs, ", "), strings.Join(s.SubnetIDs, ", ")) + ")"
}

// The sides of a flow, as messages name them.
const (
	PlaneLabel = "control plane"
	NodesLabel = "nodes"
)

// PlaneSide is the control plane as these nodes meet it. A fix goes on a group that the user
// owns, unless both ends share the cluster security group, whose own rule is then what is missing.
func (a *Audit) PlaneSide(set *NodeSet) Side {
	cluster := a.Cluster
	plane := Side{label: PlaneLabel, Anchor: cluster.PrimaryGroupID}
	plane.GroupIDs = lists.Unique(append([]string{cluster.PrimaryGroupID}, cluster.ExtraGroupIDs...))
	plane.SubnetIDs = cluster.SubnetIDs
	extra := lists.Filter(cluster.ExtraGroupIDs, func(id string) bool { return a.Reach.Group(id).State != snapshot.Absent })
	if len(extra) > 0 && !slices.Contains(set.GroupIDs.Value, cluster.PrimaryGroupID) {
		plane.Anchor = extra[0]
	}
	return plane
}

// NodeSide anchors on the group tagged for the cluster, or else on the one that most nodes share.
func (a *Audit) NodeSide(set *NodeSet) Side {
	nodes := Side{label: NodesLabel, End: set.end()}
	if tagged := a.ClusterTagged(nodes.GroupIDs); len(tagged) > 0 {
		nodes.Anchor = tagged[0]
	} else if len(nodes.GroupIDs) > 0 {
		nodes.Anchor = slices.MaxFunc(nodes.GroupIDs, func(x, y string) int { return a.Carriers[x] - a.Carriers[y] })
	}
	return nodes
}

// ClusterTagged keeps the groups that have the cluster's tag.
func (a *Audit) ClusterTagged(groupIDs []string) []string {
	return lists.Filter(groupIDs, func(id string) bool {
		group := a.Reach.Group(id)
		return group.State == snapshot.Present && group.Value.Tags.Has(a.Cluster.Tag())
	})
}

// MissingRule is a security group rule that a flow needs: the owner's, about the peer.
type MissingRule struct {
	reach.Gap
	Owner, peer Side
	ipv6        bool
	// caveat says why the flow may not need the rule today.
	caveat string
}

// MissingRules are those that one flow lacks.
type MissingRules []MissingRule

func (a *Audit) flow(from, to reach.End, ports ...reach.Port) reach.Flow {
	return reach.Flow{From: from, To: to, Ports: ports, IPv6: a.ipv6}
}

// missing asks which rules a flow lacks, and says why if it cannot tell.
func (a *Audit) missing(from, to Side, ports ...reach.Port) (rules MissingRules, unknown string) {
	if a.Cluster.IPv6 && !a.Network.Subnets.Complete {
		return nil, WhyIncomplete("subnets", a.Network.Subnets) // they decide the flow's family
	}
	return a.MissingFor(a.flow(from.End, to.End, ports...), from, to)
}

// UsesIPv6 reports whether flows between the cluster's own parts go by IPv6.
func (a *Audit) UsesIPv6() bool { return a.ipv6 }

// MissingFor gives the rules that a flow between two sides lacks, and says why if it cannot tell.
func (a *Audit) MissingFor(flow reach.Flow, from, to Side) (rules MissingRules, unknown string) {
	answer := a.Reach.ThroughGroups(flow)
	for _, gap := range answer.Gaps {
		if gap.Direction == reach.Egress {
			rules = append(rules, MissingRule{Gap: gap, Owner: from, peer: to, ipv6: flow.IPv6})
		} else {
			rules = append(rules, MissingRule{Gap: gap, Owner: to, peer: from, ipv6: flow.IPv6})
		}
	}
	return rules, answer.Reason
}

// Uncertain reports whether all may be well today without the rules.
func (rules MissingRules) Uncertain() bool {
	return !slices.ContainsFunc(rules, func(rule MissingRule) bool { return !rule.ByAddress && rule.caveat == "" })
}

// AllOwnedBy reports whether only one side lacks rules.
func (rules MissingRules) AllOwnedBy(label string) bool {
	return !slices.ContainsFunc(rules, func(rule MissingRule) bool { return rule.Owner.label != label })
}

// explain says, for each pair of anchors, which ports which groups leave out.
func (rules MissingRules) explain() []string {
	type pair struct {
		direction   reach.Direction
		owner, peer string
	}
	pairs := lists.GroupBy(rules, func(rule MissingRule) pair {
		return pair{rule.Direction, rule.Owner.label + rule.Owner.Anchor, rule.peer.label + rule.peer.Anchor}
	})
	var sentences []string
	for key, alike := range pairs.All {
		owner, peer := alike[0].Owner, alike[0].peer
		ports := prose.Or(lists.Map(alike, func(rule MissingRule) string { return rule.Port.String() })...)
		passage := "allows " + ports + " from"
		if key.direction == reach.Egress {
			passage = "lets " + ports + " out to"
		}
		other := peer.String()
		if other == owner.String() {
			other = "one another"
		}
		sentences = append(sentences, fmt.Sprintf("No rule on %s %s %s.", owner, passage, other))
	}
	if len(sentences) > prose.MostNamed {
		sentences = append(sentences[:prose.MostNamed], "The fix lists the other rules that are missing.")
	}
	if slices.ContainsFunc(rules, func(rule MissingRule) bool { return rule.ipv6 }) {
		sentences = append(sentences, "The cluster uses IPv6, so rules for IPv4 ranges do not count.")
	}
	if rules.Uncertain() {
		sentences = append(sentences, lists.Distinct(rules, func(rule MissingRule) string {
			return cmp.Or(rule.caveat, "The rules name single addresses, so this works only until an interface is replaced.")
		})...)
	}
	return sentences
}

// TrafficTo is one port.
func TrafficTo(port reach.Port) snapshot.Traffic {
	return snapshot.Traffic{Protocol: port.Protocol, From: port.Number, To: port.Number}
}

// authorize gives the edit that adds a rule, between groups and never to an address range.
func authorize(missing MissingRule) edit.Edit {
	rule := snapshot.Rule{Traffic: TrafficTo(missing.Port), GroupID: missing.peer.Anchor}
	if strings.HasPrefix(rule.GroupID, "pl-") {
		rule.GroupID, rule.PrefixListID = "", rule.GroupID
	}
	return edit.AuthorizeRule{GroupID: missing.Owner.Anchor, Egress: missing.Direction == reach.Egress, Rule: rule}
}

// mostCommands is as many as anyone would paste, and well within a group's quota of 60 rules.
const mostCommands = 24

// RuleFault starts a fault whose cause is missing rules.
func (a *Audit) RuleFault(subject string, sets []*NodeSet, rules MissingRules) Fault {
	edits := lists.Unique(lists.FlatMap(rules, a.authorizeAll))
	f := Fault{Subject: subject, Impact: ImpactOn(sets), Hurts: sets, Detail: rules.explain()}
	if rules.Uncertain() {
		f.Impact = finding.Risk
	}
	f.Resources = lists.Unique(lists.FlatMap(rules, func(rule MissingRule) []string { return slices.Concat(rule.Owner.GroupIDs, rule.peer.GroupIDs) }))
	f.Fix = Fix{Advice: "Add the missing " + prose.Agree(len(edits), "rule", "rules") + ", in the code that owns the groups:", Edits: edits}
	if len(edits) > mostCommands {
		f.Fix = Fix{Advice: fmt.Sprintf("The fix needs %d rules. Give all these nodes one shared group instead, and put the rules on it.", len(edits))}
	}
	for _, rule := range rules {
		f.Evidence.Flows = append(f.Evidence.Flows, culprit.Flow{Direction: rule.Direction, Port: rule.Port, GroupIDs: rule.Owner.GroupIDs, Peer: rule.peer.End})
	}
	f.RestsOn = append(a.BehindGroups(f.Resources), ref.Cluster(a.Cluster.Name))
	return f
}

// BehindGroups are the other ids by which a change reaches these groups' rules: their names and their prefix lists.
func (a *Audit) BehindGroups(groupIDs []string) []string {
	ids := a.prefixListsOf(groupIDs)
	for _, id := range groupIDs {
		if group := a.Reach.Group(id); group.State == snapshot.Present {
			ids = append(ids, ref.GroupName(group.Value.Name))
		}
	}
	return ids
}

func (a *Audit) prefixListsOf(groupIDs []string) []string {
	var ids []string
	for _, id := range groupIDs {
		if group := a.Reach.Group(id); group.State == snapshot.Present && len(a.Network.PrefixLists) > 0 {
			for _, rule := range slices.Concat(group.Value.Ingress, group.Value.Egress) {
				ids = append(ids, rule.PrefixListID)
			}
		}
	}
	return lists.Unique(ids)
}

// WithGroups returns the node sets whose security groups are known, and records the others.
func (p *Pass) WithGroups() []*NodeSet {
	return lists.Filter(p.NodeSets(), func(set *NodeSet) bool {
		return Read(p, set.String(), set.GroupIDs) == snapshot.Present
	})
}

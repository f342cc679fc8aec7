package diff

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/eksaudit/eksaudit/events"
	"github.com/eksaudit/eksaudit/internal/model"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/shared/reach"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

// member is an end with its security groups' rules, which say what ports are worth asking about.
type member struct {
	end
	// groupID is set for a group that is not the cluster's. placed is false where its interfaces may be in any subnet.
	groupID         string
	placed          bool
	ingress, egress ruleSet
	// moved is set where its groups or subnets differ, so that any rule may matter.
	moved bool
}

// ruleSet is the rules of one direction in either snapshot, and those that only one has.
type ruleSet struct{ all, changed []snapshot.Rule }

// rulesOf spells out prefix lists, so that an edit of one shows as a changed rule.
func rulesOf(a *model.Audit, groupIDs []string, direction reach.Direction) (rules []snapshot.Rule) {
	for _, id := range groupIDs {
		group := a.Reach.Group(id).Value
		if group == nil {
			continue
		}
		for _, rule := range map[reach.Direction][]snapshot.Rule{reach.Ingress: group.Ingress, reach.Egress: group.Egress}[direction] {
			list := a.Network.PrefixLists[rule.PrefixListID]
			if list.State != snapshot.Present {
				rules = append(rules, rule)
			}
			for _, block := range list.Value.CIDRs {
				rules = append(rules, snapshot.Rule{Traffic: rule.Traffic, CIDR: block})
			}
		}
	}
	return rules
}

// without keeps the items that the other list lacks.
func without[T comparable](items, other []T) []T {
	has := make(map[T]bool, len(other))
	for _, item := range other {
		has[item] = true
	}
	return lists.Filter(items, func(item T) bool { return !has[item] })
}

func inOnlyOne[T comparable](a, b []T) []T { return append(without(a, b), without(b, a)...) }

func (c *comparison) memberOf(e end, placed bool, blocks []netip.Prefix) *member {
	rules := func(direction reach.Direction) ruleSet {
		inVPC := func(rule snapshot.Rule) bool {
			return !rule.CIDR.IsValid() || slices.ContainsFunc(blocks, rule.CIDR.Overlaps)
		}
		was, is := lists.Filter(rulesOf(c.old, e.old.GroupIDs, direction), inVPC), lists.Filter(rulesOf(c.new, e.new.GroupIDs, direction), inVPC)
		return ruleSet{lists.Unique(slices.Concat(was, is)), inOnlyOne(was, is)}
	}
	moved := !lists.SameMembers(e.old.GroupIDs, e.new.GroupIDs) || !lists.SameMembers(e.old.SubnetIDs, e.new.SubnetIDs)
	return &member{end: e, placed: placed, ingress: rules(reach.Ingress), egress: rules(reach.Egress), moved: moved}
}

// about keeps the rules that do not name some other group.
func (m *member) about(rules []snapshot.Rule) []snapshot.Rule {
	return lists.Filter(rules, func(rule snapshot.Rule) bool {
		return rule.GroupID == "" || slices.Contains(m.old.GroupIDs, rule.GroupID) || slices.Contains(m.new.GroupIDs, rule.GroupID)
	})
}

func trafficOf(rules []snapshot.Rule) []snapshot.Traffic {
	return lists.Map(rules, func(rule snapshot.Rule) snapshot.Traffic { return rule.Traffic })
}

// groupFlows compares what security groups allow among the cluster's parts, and between those and every other group.
func (c *comparison) groupFlows() {
	if !bothWhole(c, "security groups", c.old.Network.Groups, c.new.Network.Groups) || !bothWhole(c, "subnets", c.old.Network.Subnets, c.new.Network.Subnets) {
		return
	}
	subnets := c.commonSubnets()
	blocks := lists.FlatMap(subnets, func(subnet snapshot.Subnet) []netip.Prefix { return []netip.Prefix{subnet.IPv4, subnet.IPv6} })
	own := lists.Map(c.clusterEnds(), func(e end) *member { return c.memberOf(e, true, blocks) })
	carried := slices.Concat(model.GroupsOf(c.old.Nodes), model.GroupsOf(c.new.Nodes), own[0].old.GroupIDs, own[0].new.GroupIDs)
	ids := lists.Map(slices.Concat(c.old.Network.Groups.Items, c.new.Network.Groups.Items), func(group snapshot.SecurityGroup) string { return group.ID })
	var others []*member
	for _, id := range without(lists.Sorted(ids), carried) {
		members := reach.End{GroupIDs: []string{id}, SubnetIDs: c.subnetsOfGroup(id, model.IDsOf(subnets))}
		placed := len(members.SubnetIDs) > 0
		if !placed {
			members.SubnetIDs = model.IDsOf(subnets)
		}
		other := c.memberOf(end{name: id, ids: []string{id}, old: members, new: members}, placed, blocks)
		other.groupID = id
		others = append(others, other)
	}
	for _, moved := range c.regrouped() {
		others = append(others, c.memberOf(moved, true, blocks))
	}
	var flows []flow
	for _, other := range others {
		for _, part := range own {
			flows = append(append(flows, c.flowsBetween(part, other)...), c.flowsBetween(other, part)...)
		}
	}
	for _, from := range own {
		for _, to := range own {
			if from.name != planeName || to.name != planeName {
				flows = append(flows, slices.DeleteFunc(c.flowsBetween(from, to), c.isTold)...)
			}
		}
	}
	c.addFlows(flows, "Security groups", func(f flow) []events.Change {
		return c.blameRules(f.effect, f.from.new, f.to.new, lists.Map(f.traffic, portOf))
	})
}

// regrouped are the interfaces that both snapshots have, with other security groups, such as a database's.
// The control plane's are left out, since it is compared as a whole.
func (c *comparison) regrouped() (ends []end) {
	before := lists.GroupBy(c.old.Network.Interfaces.Others.Items, func(card snapshot.Interface) string { return card.ID }).Items
	for _, card := range c.new.Network.Interfaces.Others.Items {
		if was := before[card.ID]; len(was) > 0 && !lists.SameMembers(was[0].GroupIDs, card.GroupIDs) && !slices.Contains(card.GroupIDs, c.new.Cluster.PrimaryGroupID) {
			subnets := []string{card.SubnetID}
			ends = append(ends, end{
				name: card.ID, ids: slices.Concat([]string{card.ID}, was[0].GroupIDs, card.GroupIDs),
				old: reach.End{GroupIDs: was[0].GroupIDs, SubnetIDs: subnets}, new: reach.End{GroupIDs: card.GroupIDs, SubnetIDs: subnets},
			})
		}
	}
	return ends
}

// subnetsOfGroup are those in which either snapshot shows an interface of the group.
func (c *comparison) subnetsOfGroup(id string, among []string) []string {
	cards := slices.Concat(c.old.Network.Interfaces.Of(id).Items, c.new.Network.Interfaces.Of(id).Items)
	used := lists.Map(cards, func(card snapshot.Interface) string { return card.SubnetID })
	return lists.Filter(among, func(subnetID string) bool { return slices.Contains(used, subnetID) })
}

// isTold reports whether a flow within the cluster is only one that it needs, which has its own line.
func (c *comparison) isTold(f flow) bool {
	return lists.Every(f.traffic, func(span snapshot.Traffic) bool {
		return span.From == span.To && (c.told[portOfSet{f.effect, f.from.name, portOf(span)}] || c.told[portOfSet{f.effect, f.to.name, portOf(span)}])
	})
}

func (c *comparison) commonSubnets() []snapshot.Subnet {
	common := lists.Filter(c.new.Network.Subnets.Items, func(subnet snapshot.Subnet) bool { return c.old.Reach.Subnet(subnet.ID).State == snapshot.Present })
	return slices.SortedFunc(slices.Values(common), func(a, b snapshot.Subnet) int { return strings.Compare(a.ID, b.ID) })
}

// flowsBetween asks the model only about the ports of rules that differ.
func (c *comparison) flowsBetween(from, to *member) (flows []flow) {
	moved := from.moved || to.moved
	if !moved && len(from.egress.changed)+len(to.ingress.changed) == 0 {
		return nil
	}
	all := slices.Concat(to.about(from.egress.all), from.about(to.ingress.all))
	changed := all
	if !moved {
		changed = slices.Concat(to.about(from.egress.changed), from.about(to.ingress.changed))
	}
	if len(changed) == 0 || len(from.about(to.ingress.all)) == 0 || c.newGroupByAddress(from, to) {
		return nil
	}
	byAddress := slices.ContainsFunc(all, func(rule snapshot.Rule) bool { return rule.GroupID == "" && rule.CIDR.Bits() != 0 })
	turns := turnsOver(spans(trafficOf(changed), trafficOf(all)), func(port reach.Port) turn {
		was := c.passageOf(c.old, reach.Flow{From: from.old, To: to.old, Ports: []reach.Port{port}}, byAddress)
		is := c.passageOf(c.new, reach.Flow{From: from.new, To: to.new, Ports: []reach.Port{port}}, byAddress)
		return was.turnTo(is, from, to)
	})
	for t, traffic := range turns.All {
		flows = append(flows, flow{t, &from.end, &to.end, traffic})
	}
	return flows
}

// newGroupByAddress passes over a group that only one snapshot has, as a source that no rule of the cluster names.
// Its members' addresses were allowed before it was made, and still are once it is gone.
func (c *comparison) newGroupByAddress(from, to *member) bool {
	id := from.groupID
	return id != "" && c.old.Reach.Group(id).State != c.new.Reach.Group(id).State &&
		!slices.ContainsFunc(to.ingress.all, func(rule snapshot.Rule) bool { return rule.GroupID == id })
}

package answer

import (
	"cmp"
	"fmt"
	"net/netip"
	"strings"

	"github.com/eksaudit/eksaudit/internal/model"
	"github.com/eksaudit/eksaudit/internal/model/culprit"
	"github.com/eksaudit/eksaudit/internal/model/edit"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/internal/model/prose"
	"github.com/eksaudit/eksaudit/shared/reach"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

var (
	passages   = map[reach.Direction]string{reach.Ingress: "in from", reach.Egress: "out to"}
	everywhere = netip.MustParsePrefix("0.0.0.0/0")
)

func (q asker) hasAddresses(subnetID string, ipv6 bool) bool {
	subnet := q.Reach.Subnet(subnetID)
	return subnet.State == snapshot.Present && (ipv6 && subnet.Value.IPv6.IsValid() || !ipv6 && subnet.Value.IPv4.IsValid())
}

func trafficName(traffic snapshot.Traffic) string {
	first := reach.Port{Protocol: traffic.Protocol, Number: traffic.From}.String()
	switch {
	case traffic.Protocol == snapshot.AnyProtocol:
		return "all traffic"
	case traffic.From == traffic.To:
		return first
	}
	return fmt.Sprint(first, "-", traffic.To)
}

func (t *tally) allowByGroups(answer reach.GroupAnswer) {
	t.unknown(answer.Reason)
	for _, placed := range answer.Rules {
		rule := placed.Rule
		t.allow(SecurityGroup, placed.OwnerID, fmt.Sprintf("Security group %s lets %s %s %s.",
			placed.OwnerID, trafficName(rule.Traffic), passages[placed.Direction], cmp.Or(rule.GroupID, rule.PrefixListID, rule.CIDR.String())))
	}
}

func (f flow) throughGroups(t *tally, between reach.Flow, from, to model.Side) {
	answer := f.Reach.ThroughGroups(between)
	t.allowByGroups(answer)
	if answer.Verdict != reach.Blocked {
		return
	}
	if rules, _ := f.MissingFor(between, from, to); rules.Uncertain() {
		t.unknown("the rules of " + rules[0].Owner.Anchor + " name single addresses, so ask about one address")
	} else {
		t.rules = append(t.rules, rules...)
	}
}

// throughGroupsOf judges one side's groups, where the other is only an address, or the internet.
func (f flow) throughGroupsOf(t *tally, m member, direction reach.Direction, peer netip.Addr) {
	answer := f.Reach.GroupsWith(m.GroupIDs, direction, f.port, peer)
	if t.allowByGroups(answer); answer.Verdict != reach.Blocked {
		return
	}
	name, rule := "the internet", snapshot.Rule{Traffic: model.TrafficTo(f.port), CIDR: everywhere}
	if peer.IsValid() {
		name, rule.CIDR = peer.String(), netip.PrefixFrom(peer, peer.BitLen())
	}
	fault := because(fmt.Sprintf("No rule on %s lets %s %s %s.", prose.Or(m.GroupIDs...), f.port, passages[direction], name), "Add the missing rule, in the code that owns the group:")
	fault.Resources, fault.RestsOn = m.GroupIDs, f.BehindGroups(m.GroupIDs)
	fault.Evidence.Flows = []culprit.Flow{{Direction: direction, Port: f.port, GroupIDs: m.GroupIDs, Peer: reach.End{Address: peer}}}
	switch {
	case direction == reach.Ingress && !peer.IsValid():
		fault.Fix.Advice = "Allow only the addresses that need it, or put a load balancer in front. Ask again with one address to get the command."
	case peer.Is6():
		fault.Fix.Advice = fmt.Sprintf("Add a rule for %s and %s to %s.", f.port, rule.CIDR, m.anchor)
	default:
		fault.Fix.Edits = []edit.Edit{edit.AuthorizeRule{GroupID: m.anchor, Egress: direction == reach.Egress, Rule: rule}}
	}
	t.block(SecurityGroup, m.anchor, fault)
}

func (q asker) ruleObstacles(rules model.MissingRules) []obstacle {
	if len(rules) == 0 {
		return nil
	}
	return []obstacle{{SecurityGroup, rules[0].Owner.Anchor, q.RuleFault("", nil, rules)}}
}

func (t *tally) throughACLs(answer reach.ACLAnswer) {
	t.unknown(answer.Reason)
	for _, rule := range answer.Rules {
		t.allow(NetworkACL, rule.ACLID, fmt.Sprintf("Rule %d of network ACL %s lets %s %s %s.",
			rule.Entry.Number, rule.ACLID, trafficName(rule.Entry.Traffic), passages[rule.Direction], rule.Entry.CIDR))
	}
	for _, block := range answer.Blocks {
		if block.OnlyHosts && !block.Peer.IsSingleIP() {
			t.unknown(fmt.Sprintf("rule %d of network ACL %s denies a single address in %s, so ask about one address", block.Rule, block.ACLID, block.Peer))
		} else {
			t.blocks = append(t.blocks, block)
		}
	}
}

// mostACLPeers is as many subnets as get a rule each, since an ACL holds only 20. More get one for the VPC.
const mostACLPeers = 3

func (q asker) aclObstacles(all []reach.ACLBlock) (obstacles []obstacle) {
	for id, blocks := range lists.GroupBy(lists.Unique(all), func(block reach.ACLBlock) string { return block.ACLID }).All {
		acl, troubles := q.Reach.ACL(blocks[0].SubnetID), lists.Map(blocks, func(block reach.ACLBlock) model.ACLTrouble { return model.ACLTrouble{ACLBlock: block} })
		f := because("Network ACL "+id+": "+strings.Join(model.DescribeBlocks(troubles), " "), "Remove the rule that denies that address, if it is no quarantine.")
		f.Resources = append(lists.Distinct(blocks, func(block reach.ACLBlock) string { return block.SubnetID }), id)
		f.RestsOn, f.Evidence.ACLBlocks = lists.Map(acl.Associations, func(link snapshot.Association) string { return link.ID }), blocks
		if lists.Every(blocks, func(block reach.ACLBlock) bool { return !block.OnlyHosts }) {
			manyPeers := len(lists.Distinct(blocks, func(block reach.ACLBlock) netip.Prefix { return block.Peer })) > mostACLPeers
			f.Fix = q.OpenACL(acl, lists.Distinct(blocks, func(block reach.ACLBlock) model.ACLGap {
				if manyPeers {
					block.Peer = q.Widen(block.Peer)
				}
				return model.ACLGap{Direction: block.Direction, Traffic: block.Traffic, Peer: block.Peer}
			}))
		}
		obstacles = append(obstacles, obstacle{NetworkACL, id, f})
	}
	return obstacles
}

func (f flow) throughRoutes(t *tally, between reach.Flow) {
	answer := f.Reach.ThroughRoutes(between)
	if answer.Verdict == reach.Unknown {
		t.unknown(answer.Reason + ", and what a firewall or an appliance lets through cannot be read")
	}
	for _, live := range answer.Live {
		t.allowByRoute(live.TableID, live.Route)
	}
	for _, dead := range answer.Dead {
		fault := model.Fault{Fix: f.MendRoute(dead), Resources: []string{dead.Route.Target}, Evidence: culprit.Evidence{Destinations: []netip.Prefix{dead.Route.CIDR}}}
		fault.Explain("Route table %s sends %s to %s, which is gone.", dead.TableID, model.Destination(dead.Route), dead.Route.Target)
		t.block(Route, dead.TableID, fault)
	}
}

func (t *tally) allowByRoute(tableID string, route snapshot.Route) {
	if route.Target == "local" {
		t.allow(Route, tableID, fmt.Sprintf("Route table %s keeps %s within the VPC.", tableID, model.Destination(route)))
	} else if route.Target != "" {
		t.allow(Route, tableID, fmt.Sprintf("Route table %s sends %s to %s.", tableID, model.Destination(route), route.Target))
	}
}

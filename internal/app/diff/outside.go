package diff

import (
	"cmp"
	"net/netip"
	"slices"

	"go4.org/netipx"

	"github.com/eksaudit/eksaudit/events"
	"github.com/eksaudit/eksaudit/internal/model"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/shared/reach"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

// outsideRules compares what the cluster's security groups allow beyond the VPC: the internet, an office, another VPC.
func (c *comparison) outsideRules() {
	if !c.old.Network.Groups.Complete || !c.new.Network.Groups.Complete {
		return // groupFlows has said so
	}
	var flows []flow
	for _, part := range c.clusterEnds() {
		for _, direction := range []reach.Direction{reach.Egress, reach.Ingress} {
			flows = slices.Concat(flows, c.beyondVPC(&part, direction), c.withSinglePeers(&part, direction))
		}
	}
	c.addFlows(flows, "Security groups", c.blameOutside)
}

// blameOutside names the calls that added or removed such a rule, or whose record does not show the rule.
func (c *comparison) blameOutside(f flow) []events.Change {
	part, peer, side := f.from, f.to, "Egress"
	if len(part.new.GroupIDs) == 0 {
		part, peer, side = f.to, f.from, "Ingress"
	}
	api := map[Effect]string{Lost: "Revoke", Gained: "Authorize"}[f.effect] + "SecurityGroup" + side
	isAbout := func(rule events.Rule) bool {
		return rule.Peer == peer.name && slices.ContainsFunc(f.traffic, func(turned snapshot.Traffic) bool {
			return rule.Protocol == int(snapshot.AnyProtocol) || rule.Protocol == int(turned.Protocol) && rule.From <= turned.To && turned.From <= rule.To
		})
	}
	return lists.Filter(c.touching(slices.Concat(part.old.GroupIDs, part.new.GroupIDs), events.KindSecurityGroup), func(change events.Change) bool {
		return change.API == "ModifySecurityGroupRules" || change.API == api && (change.Details == nil || slices.ContainsFunc(change.Details.Rules, isAbout))
	})
}

func (c *comparison) beyondVPC(part *end, direction reach.Direction) (flows []flow) {
	was, is := rulesOf(c.old, part.old.GroupIDs, direction), rulesOf(c.new, part.new.GroupIDs, direction)
	changed := lists.Filter(inOnlyOne(was, is), func(rule snapshot.Rule) bool {
		inside := slices.ContainsFunc(c.new.Network.VPC.Value.CIDRs, func(vpc netip.Prefix) bool { return vpc.Bits() <= rule.CIDR.Bits() && vpc.Overlaps(rule.CIDR) })
		return rule.CIDR.IsValid() && !inside && (rule.CIDR.Addr().Is4() || c.new.Cluster.IPv6)
	})
	for block, rules := range lists.GroupBy(changed, func(rule snapshot.Rule) netip.Prefix { return rule.CIDR.Masked() }).All {
		peer, samples := &end{name: block.String()}, samplesOf(block, slices.Concat(was, is))
		turns := turnsOver(spans(trafficOf(rules), trafficOf(slices.Concat(was, is))), func(port reach.Port) turn {
			return turnOf(allowsAll(c.old, part.old.GroupIDs, direction, port, samples), allowsAll(c.new, part.new.GroupIDs, direction, port, samples))
		})
		flows = append(flows, flowsWith(part, peer, direction, turns)...)
	}
	return flows
}

func flowsWith(part, peer *end, direction reach.Direction, turns *lists.Groups[turn, snapshot.Traffic]) (flows []flow) {
	for t, traffic := range turns.All {
		f := flow{t, part, peer, traffic}
		if direction == reach.Ingress {
			f.from, f.to = peer, part
		}
		flows = append(flows, f)
	}
	return flows
}

// withSinglePeers is for the peers that are no whole subnet, known group or outside range: a few hosts of the VPC, or another VPC's group.
func (c *comparison) withSinglePeers(part *end, direction reach.Direction) (flows []flow) {
	was, is := rulesOf(c.old, part.old.GroupIDs, direction), rulesOf(c.new, part.new.GroupIDs, direction)
	changed := lists.Filter(inOnlyOne(was, is), func(rule snapshot.Rule) bool {
		if rule.GroupID != "" {
			return c.old.Reach.Group(rule.GroupID).State == snapshot.Absent && c.new.Reach.Group(rule.GroupID).State == snapshot.Absent
		}
		return slices.ContainsFunc(c.new.Network.Subnets.Items, func(subnet snapshot.Subnet) bool {
			return subnet.IPv4.Contains(rule.CIDR.Addr()) && subnet.IPv4.Bits() < rule.CIDR.Bits()
		})
	})
	for name, rules := range lists.GroupBy(changed, func(rule snapshot.Rule) string { return cmp.Or(rule.GroupID, rule.CIDR.String()) }).All {
		peers := []reach.End{{GroupIDs: []string{name}}}
		if block := rules[0].CIDR; block.IsValid() {
			peers = lists.Map(samplesOf(block, slices.Concat(was, is)), func(address netip.Addr) reach.End { return reach.End{Address: address} })
		}
		turns := turnsOver(spans(trafficOf(rules), trafficOf(slices.Concat(was, is))), func(port reach.Port) turn {
			return turnOf(hasRuleFor(c.old, part.old, direction, port, peers), hasRuleFor(c.new, part.new, direction, port, peers))
		})
		flows = append(flows, flowsWith(part, &end{name: name}, direction, turns)...)
	}
	return flows
}

// hasRuleFor asks only the part's own groups, since the peers' are not known.
func hasRuleFor(a *model.Audit, part reach.End, direction reach.Direction, port reach.Port, peers []reach.End) reply {
	for _, peer := range peers {
		between := reach.Flow{From: part, To: peer, Ports: []reach.Port{port}}
		if direction == reach.Ingress {
			between.From, between.To = peer, part
		}
		if !slices.ContainsFunc(a.Reach.ThroughGroups(between).Rules, func(rule reach.GroupRule) bool { return rule.Direction == direction }) {
			return reply{verdict: reach.Blocked}
		}
	}
	return reply{verdict: reach.Open}
}

// samplesOf gives the addresses of a block at which what the rules allow can start or end.
func samplesOf(block netip.Prefix, rules []snapshot.Rule) []netip.Addr {
	after := lists.Map(rules, func(rule snapshot.Rule) netip.Addr { return netipx.PrefixLastIP(rule.CIDR).Next() })
	return lists.Unique(append(lists.Filter(after, block.Contains), block.Addr()))
}

// allowsAll asks about addresses and not rules, so that splitting a block in two is no change.
func allowsAll(a *model.Audit, groupIDs []string, direction reach.Direction, port reach.Port, peers []netip.Addr) (worst reply) {
	for _, peer := range peers {
		if got := a.Reach.GroupsWith(groupIDs, direction, port, peer); got.Verdict > worst.verdict {
			worst = reply{got.Verdict, got.Reason}
		}
	}
	return worst
}

package reach

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"go4.org/netipx"

	"github.com/eksaudit/eksaudit/shared/snapshot"
)

// GroupAnswer says whether security groups let a flow pass.
type GroupAnswer struct {
	Verdict Verdict
	// Gaps are the rules that a blocked flow lacks.
	Gaps []Gap
	// Rules are those that let the flow, or parts of it, pass.
	Rules []GroupRule
	// Reason says why some part is unknown.
	Reason string
}

// Gap is a port that no group of one end allows: the source's for Egress, the target's for Ingress.
type Gap struct {
	Direction Direction
	Port      Port
	// ByAddress is set where the rules name single addresses in the peer's subnets, so that the
	// flow passes for as long as the peer keeps those.
	ByAddress bool
}

// GroupRule is a rule and where it stands.
type GroupRule struct {
	OwnerID   string
	Direction Direction
	Rule      snapshot.Rule
}

// ThroughGroups judges a flow by the union of each end's groups. Groups are stateful, so replies
// always pass.
func (n *Network) ThroughGroups(flow Flow) GroupAnswer {
	answer := GroupAnswer{Verdict: Open}
	for _, port := range flow.Ports {
		n.admit(&answer, n.allowance(flow.From.GroupIDs, Egress, port, flow.IPv6), flow.To)
		n.admit(&answer, n.allowance(flow.To.GroupIDs, Ingress, port, flow.IPv6), flow.From)
	}
	return answer
}

// admit adds to the answer what one end's rules make of the other end.
func (n *Network) admit(answer *GroupAnswer, allowed *allowance, peer End) {
	for _, id := range peer.GroupIDs {
		if rule, named := allowed.byGroup[id]; named {
			answer.Rules = append(answer.Rules, rule)
			return
		}
	}
	covered := n.cover(allowed, peer)
	whyUnknown := cmp.Or(allowed.whyUnknown, covered.whyUnknown)
	switch {
	case covered.verdict == Open:
		answer.Rules = append(answer.Rules, covered.rules...)
	case whyUnknown != "":
		answer.Verdict, answer.Reason = max(answer.Verdict, Unknown), whyUnknown
	default:
		answer.Verdict = Blocked
		answer.Gaps = append(answer.Gaps, Gap{allowed.direction, allowed.port, covered.byAddress})
	}
}

type coverage struct {
	verdict    Verdict
	rules      []GroupRule
	byAddress  bool
	whyUnknown string
}

// cover says whether the address rules, added up, take in every address that the peer may have.
func (n *Network) cover(allowed *allowance, peer End) coverage {
	if allowed.addresses.Contains(peer.Address) {
		return coverage{verdict: Open, rules: allowed.touching(netipx.IPRangeFrom(peer.Address, peer.Address))}
	}
	if len(allowed.byAddress) == 0 || peer.Address.IsValid() {
		return coverage{verdict: Blocked}
	}
	if everywhere := anywhere(allowed.ipv6); allowed.addresses.ContainsPrefix(everywhere) {
		return coverage{verdict: Open, rules: allowed.touching(netipx.RangeOfPrefix(everywhere))}
	}
	var result coverage
	judged, blocked := false, false
	for _, id := range peer.SubnetIDs {
		subnet := n.Subnet(id)
		if subnet.State == snapshot.Unknown {
			result.whyUnknown = fmt.Sprintf("the addresses of %s are unknown: %s", id, subnet.Why())
		}
		if subnet.State != snapshot.Present {
			continue
		}
		addresses := usable(subnet.Value, allowed.ipv6)
		if !addresses.IsValid() {
			continue
		}
		judged = true
		if allowed.addresses.ContainsRange(addresses) {
			result.rules = append(result.rules, allowed.touching(addresses)...)
			continue
		}
		blocked = true
		result.byAddress = result.byAddress || allowed.namesHostIn(addresses)
	}
	switch {
	case blocked:
		return coverage{verdict: Blocked, byAddress: result.byAddress}
	case result.whyUnknown != "" || !judged:
		return coverage{verdict: Unknown, whyUnknown: cmp.Or(result.whyUnknown, "eksaudit found no subnet for the other end")}
	}
	result.verdict = Open
	return result
}

type allowanceKey struct {
	groups    string
	direction Direction
	port      Port
	ipv6      bool
}

// allowance is every peer that a set of groups allows on one port, in one direction.
type allowance struct {
	allowanceKey
	byGroup   map[string]GroupRule
	byAddress []addressRule
	addresses *netipx.IPSet
	// whyUnknown says why there may be more.
	whyUnknown string
}

type addressRule struct {
	GroupRule
	prefix netip.Prefix
}

func (n *Network) allowance(groupIDs []string, direction Direction, port Port, ipv6 bool) *allowance {
	key := allowanceKey{strings.Join(groupIDs, " "), direction, port, ipv6}
	if known := n.allowances[key]; known != nil {
		return known
	}
	allowed := &allowance{allowanceKey: key, byGroup: map[string]GroupRule{}}
	for _, id := range groupIDs {
		switch group := n.Group(id); group.State {
		case snapshot.Present:
			allowed.addGroup(group.Value, n.facts.PrefixLists)
		case snapshot.Absent:
			allowed.whyUnknown = id + " does not exist"
		case snapshot.Unknown:
			allowed.whyUnknown = "security groups are unknown: " + group.Why()
		}
	}
	var sum netipx.IPSetBuilder
	for _, rule := range allowed.byAddress {
		sum.AddPrefix(rule.prefix)
	}
	allowed.addresses = mustSet(&sum)
	n.allowances[key] = allowed
	return allowed
}

func (a *allowance) addGroup(group *snapshot.SecurityGroup, lists map[string]snapshot.Fact[snapshot.PrefixList]) {
	rules := group.Ingress
	if a.direction == Egress {
		rules = group.Egress
	}
	for _, rule := range rules {
		if !a.port.within(rule.Traffic) {
			continue
		}
		placed := GroupRule{group.ID, a.direction, rule}
		switch {
		case rule.GroupID != "":
			a.byGroup[rule.GroupID] = placed
		case rule.PrefixListID != "":
			list := lists[rule.PrefixListID]
			if list.State == snapshot.Unknown {
				a.whyUnknown = fmt.Sprintf("prefix list %s is unknown: %s", rule.PrefixListID, list.Why())
			}
			a.addPrefixes(placed, list.Value.CIDRs...)
		default:
			a.addPrefixes(placed, rule.CIDR)
		}
	}
}

func (a *allowance) addPrefixes(rule GroupRule, prefixes ...netip.Prefix) {
	for _, prefix := range prefixes {
		if prefix.IsValid() && prefix.Addr().Is6() == a.ipv6 {
			a.byAddress = append(a.byAddress, addressRule{rule, prefix.Masked()})
		}
	}
}

func (a *allowance) touching(addresses netipx.IPRange) []GroupRule {
	var rules []GroupRule
	for _, rule := range a.byAddress {
		if netipx.RangeOfPrefix(rule.prefix).Overlaps(addresses) {
			rules = append(rules, rule.GroupRule)
		}
	}
	return slices.Compact(rules)
}

func (a *allowance) namesHostIn(addresses netipx.IPRange) bool {
	return slices.ContainsFunc(a.byAddress, func(rule addressRule) bool {
		return rule.prefix.IsSingleIP() && addresses.Contains(rule.prefix.Addr())
	})
}

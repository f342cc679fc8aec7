package reach

import (
	"net/netip"
	"strings"

	"go4.org/netipx"

	"github.com/eksaudit/eksaudit/shared/snapshot"
)

// An AWS service answers from changing addresses in many large blocks, so a path that is open to
// less than one block of this length cannot be relied on to reach it.
const leastUsefulBits = 16

var notPublic = []string{
	"0.0.0.0/8", "10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "169.254.0.0/16",
	"172.16.0.0/12", "192.168.0.0/16", "198.18.0.0/15", "224.0.0.0/3",
}

// publicAddresses are those at which an AWS service may answer: all of IPv4 but private use and the VPC.
func publicAddresses(vpc snapshot.VPC) *netipx.IPSet {
	var public netipx.IPSetBuilder
	public.AddPrefix(anywhere(false))
	for _, block := range notPublic {
		public.RemovePrefix(netip.MustParsePrefix(block))
	}
	for _, block := range vpc.CIDRs {
		public.RemovePrefix(block)
	}
	return mustSet(&public)
}

// towardsInternet judges a path by the public addresses that it is, or may be, open to.
func (n *Network) towardsInternet(open *netipx.IPSet) Verdict {
	if open.ContainsPrefix(anywhere(false)) || isEmpty(minus(n.public, open)) {
		return Open
	}
	if size(common(n.public, open)) < 1<<(32-leastUsefulBits) {
		return Blocked
	}
	return Unknown
}

// OutThroughGroups says whether groups let a port out to the public addresses of an AWS service.
// A rule for the service's own prefix list counts in full, and one for another service's not at all.
func (n *Network) OutThroughGroups(groupIDs []string, port Port, service string) GroupAnswer {
	return n.admitInternet(n.allowance(groupIDs, Egress, port, false), service)
}

func (n *Network) admitInternet(allowed *allowance, service string) GroupAnswer {
	var open netipx.IPSetBuilder
	var rules []GroupRule
	for _, rule := range allowed.byAddress {
		switch n.serviceOf(rule.Rule.PrefixListID) {
		case "":
			if n.public.OverlapsPrefix(rule.prefix) {
				open.AddPrefix(rule.prefix)
				rules = appendNew(rules, rule.GroupRule)
			}
		case service:
			return GroupAnswer{Verdict: Open, Rules: []GroupRule{rule.GroupRule}}
		}
	}
	switch verdict := n.towardsInternet(mustSet(&open)); {
	case verdict == Open:
		return GroupAnswer{Verdict: Open, Rules: rules}
	case allowed.whyUnknown != "":
		return GroupAnswer{Verdict: Unknown, Reason: allowed.whyUnknown}
	case verdict == Unknown:
		passage := map[Direction]string{Egress: " out to", Ingress: " in from"}[allowed.direction]
		return GroupAnswer{Verdict: Unknown, Rules: rules, Reason: "security groups let " + allowed.port.String() + passage + " only part of the internet"}
	}
	return GroupAnswer{Verdict: Blocked, Gaps: []Gap{{Direction: allowed.direction, Port: allowed.port}}}
}

// serviceOf names the service that one of AWS's prefix lists stands for; "" for any other list.
func (n *Network) serviceOf(prefixListID string) string {
	name := n.facts.PrefixLists[prefixListID].Value.Name
	if !strings.HasPrefix(name, "com.amazonaws.") && !strings.HasPrefix(name, "cn.com.amazonaws.") {
		return ""
	}
	return name[strings.LastIndexByte(name, '.')+1:]
}

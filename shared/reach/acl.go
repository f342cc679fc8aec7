package reach

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"

	"github.com/eksaudit/eksaudit/shared/snapshot"
)

// ACLs are stateless, so a reply must be let through to whichever port the client chose.
var (
	// Linux chooses from these,
	clientPorts = snapshot.Traffic{From: 32768, To: 60999}
	// and a NAT gateway from these.
	natPorts = snapshot.Traffic{From: 1024, To: 65535}
)

// An ACL that denies an address fewer reply ports than this, as one that shuts out RDP does, costs
// a rare retry and blocks nothing.
const negligiblePorts = 100

// ACLAnswer says whether network ACLs let a flow and its replies pass.
type ACLAnswer struct {
	Verdict Verdict
	Blocks  []ACLBlock
	// Rules are those that let the flow and its replies, or parts of them, pass.
	Rules []ACLRule
	// Reason says why some part is unknown.
	Reason string
}

// ACLRule is a rule and where it stands.
type ACLRule struct {
	ACLID     string
	Direction Direction
	Entry     snapshot.ACLEntry
}

// ACLBlock is traffic that an ACL stops at the edge of a subnet.
type ACLBlock struct {
	ACLID, SubnetID string
	Direction       Direction
	// Traffic is the flow's port, or the ports of its replies where Reply is set.
	Traffic snapshot.Traffic
	Reply   bool
	// Peer is the other subnet's block, the peer's one address, or 0.0.0.0/0 for the internet.
	Peer netip.Prefix
	// Rule is the number of the rule that denies most of it; 0 where that is for want of any rule.
	Rule int
	// OnlyHosts is set where it would pass but for rules that deny single addresses.
	OnlyHosts bool
}

func (a *ACLAnswer) add(other ACLAnswer) {
	a.Verdict, a.Reason = max(a.Verdict, other.Verdict), cmp.Or(a.Reason, other.Reason)
	a.Blocks = append(a.Blocks, other.Blocks...)
	for _, rule := range other.Rules {
		a.Rules = appendNew(a.Rules, rule)
	}
}

// crossing is one passage through one subnet's ACL.
type crossing struct {
	subnetID  string
	direction Direction
	traffic   snapshot.Traffic
	reply     bool
	// peerID is the other subnet; "" for the internet.
	peerID string
	// address, if set, is the peer's only one.
	address netip.Addr
	ipv6    bool
}

// ThroughACLs judges a flow between every pair of its ends' subnets. An ACL does not act within one.
func (n *Network) ThroughACLs(flow Flow) ACLAnswer {
	answer := ACLAnswer{Verdict: Open}
	for _, from := range flow.From.SubnetIDs {
		for _, to := range flow.To.SubnetIDs {
			for _, port := range flow.Ports {
				if from != to {
					n.connect(&answer, crossing{subnetID: from, direction: Egress, peerID: to, address: flow.To.Address, ipv6: flow.IPv6}, port, clientPorts)
					n.connect(&answer, crossing{subnetID: to, direction: Ingress, peerID: from, address: flow.From.Address, ipv6: flow.IPv6}, port, clientPorts)
				}
			}
		}
	}
	return answer
}

// OutThroughACLs judges a connection from a subnet to the internet, by way of a NAT gateway's
// subnet if one is given.
func (n *Network) OutThroughACLs(subnetID, natSubnetID string, port Port) ACLAnswer {
	return n.ACLsTo(subnetID, natSubnetID, port, netip.Addr{})
}

// connect judges a request at one subnet's edge, and its reply going the other way.
func (n *Network) connect(answer *ACLAnswer, request crossing, port Port, replies snapshot.Traffic) {
	request.traffic = snapshot.Traffic{Protocol: port.Protocol, From: port.Number, To: port.Number}
	reply := request
	reply.reply, reply.traffic, reply.direction = true, replies, Egress
	reply.traffic.Protocol = port.Protocol
	if request.direction == Egress {
		reply.direction = Ingress
	}
	for _, c := range []crossing{request, reply} {
		answer.add(n.crossOnce(c))
	}
}

// crossOnce judges a crossing once for all the subnets under an ACL.
func (n *Network) crossOnce(c crossing) ACLAnswer {
	key := c
	if acl, subnet := n.acls[c.subnetID], n.subnets[c.subnetID]; acl != nil && subnet != nil && blockOf(subnet, c.ipv6).IsValid() && c.peerID != c.subnetID {
		key.subnetID = acl.ID
	}
	judged, known := n.crossings[key]
	if !known {
		judged = n.cross(c)
		n.crossings[key] = judged
	}
	judged.Blocks = slices.Clone(judged.Blocks)
	for i := range judged.Blocks {
		judged.Blocks[i].SubnetID = c.subnetID
	}
	return judged
}

// ACLsAdmitAll reports whether the flow's ports are open between any two subnets of the VPC. That is
// usual, and takes a look at each ACL where ThroughACLs looks at each pair.
func (n *Network) ACLsAdmitAll(flow Flow) bool {
	return n.facts.Subnets.Complete && !slices.ContainsFunc(flow.Ports, func(port Port) bool {
		key := openPort{port, flow.IPv6}
		if _, known := n.openPorts[key]; !known {
			n.openPorts[key] = n.openEverywhere(key)
		}
		return !n.openPorts[key]
	})
}

type openPort struct {
	Port
	ipv6 bool
}

func (n *Network) openEverywhere(port openPort) bool {
	answer, seen := ACLAnswer{Verdict: Open}, map[*snapshot.ACL]bool{}
	for _, subnet := range n.facts.Subnets.Items {
		if acl := n.acls[subnet.ID]; !seen[acl] && blockOf(&subnet, port.ipv6).IsValid() {
			seen[acl] = true
			for _, peer := range n.facts.Subnets.Items {
				for _, direction := range []Direction{Egress, Ingress} {
					n.connect(&answer, crossing{subnetID: subnet.ID, direction: direction, peerID: peer.ID, ipv6: port.ipv6}, port.Port, clientPorts)
				}
			}
		}
		if answer.Verdict != Open {
			return false
		}
	}
	return true
}

func (n *Network) cross(c crossing) ACLAnswer {
	peers, block := n.public, anywhere(false)
	for _, id := range []string{c.subnetID, c.peerID} {
		switch subnet := n.Subnet(id); {
		case id == "":
		case subnet.State == snapshot.Unknown:
			return ACLAnswer{Verdict: Unknown, Reason: "subnets are unknown: " + subnet.Why()}
		case subnet.State == snapshot.Absent || !blockOf(subnet.Value, c.ipv6).IsValid():
			return ACLAnswer{Verdict: Open} // nothing can be there
		case id == c.peerID:
			peers, block = setOf(usable(subnet.Value, c.ipv6)), blockOf(subnet.Value, c.ipv6)
		}
	}
	if c.address.IsValid() {
		block = only(c.address)
		peers = setOfPrefix(block)
	}
	acl := n.acls[c.subnetID]
	if acl == nil {
		return ACLAnswer{Verdict: Unknown, Reason: fmt.Sprintf("the network ACL of %s is unknown: %s", c.subnetID, cmp.Or(n.facts.ACLs.Reason, "none is visible"))}
	}
	entries := acl.Ingress
	if c.direction == Egress {
		entries = acl.Egress
	}
	// AWS ends the ACLs of a VPC that has IPv6 with a rule for it, so one without any is not whole.
	if c.ipv6 && !slices.ContainsFunc(entries, func(entry snapshot.ACLEntry) bool { return entry.CIDR.Addr().Is6() }) {
		return ACLAnswer{Verdict: Unknown, Reason: "network ACL " + acl.ID + " shows no rule for IPv6"}
	}
	return n.judge(c, acl.ID, block, decide(entries, c.traffic, peers))
}

// judge makes an answer of what an ACL's rules decided for a crossing.
func (n *Network) judge(c crossing, aclID string, peer netip.Prefix, rulings []ruling) ACLAnswer {
	answer := ACLAnswer{Verdict: Open}
	var denied []ruling
	for _, r := range rulings {
		if r.entry.Allow {
			answer.Rules = appendNew(answer.Rules, ACLRule{aclID, c.direction, r.entry})
		} else {
			denied = append(denied, r)
		}
	}
	leastPorts := 1
	if c.reply {
		leastPorts = negligiblePorts
	}
	lost := cutOff(denied, leastPorts)
	switch {
	case isEmpty(lost):
		return answer
	case peer.Bits() == 0 && n.towardsInternet(minus(n.public, lost)) != Blocked:
		answer.Verdict, answer.Reason = Unknown, "network ACL "+aclID+" allows traffic with only part of the internet"
		return answer
	}
	block := ACLBlock{ACLID: aclID, SubnetID: c.subnetID, Direction: c.direction, Traffic: c.traffic, Reply: c.reply, Peer: peer}
	wide := slices.DeleteFunc(slices.Clone(denied), func(r ruling) bool { return r.entry.CIDR.IsSingleIP() })
	if lostWidely := cutOff(wide, leastPorts); isEmpty(lostWidely) {
		block.Rule, block.OnlyHosts = heaviestRule(denied, lost), true
	} else {
		block.Rule = heaviestRule(wide, lostWidely)
	}
	answer.Verdict, answer.Blocks = Blocked, []ACLBlock{block}
	return answer
}

package reach

import (
	"maps"
	"net/netip"
	"slices"

	"github.com/eksaudit/eksaudit/shared/snapshot"
)

// The methods here judge a flow of which one end is known only by its address. The zero address is the internet.

// GroupsWith says whether groups let a port pass to or from a peer whose own groups are not known.
func (n *Network) GroupsWith(groupIDs []string, direction Direction, port Port, peer netip.Addr) GroupAnswer {
	allowed := n.allowance(groupIDs, direction, port, peer.Is6())
	if !peer.IsValid() {
		return n.admitInternet(allowed, "")
	}
	answer := GroupAnswer{Verdict: Open}
	n.admit(&answer, allowed, End{Address: peer})
	for _, id := range slices.Sorted(maps.Keys(allowed.byGroup)) {
		// A rule may name a group of a peered VPC.
		elsewhere := n.groups[id] == nil || n.groups[id].VPCID != n.facts.VPC.Value.ID
		if answer.Verdict == Blocked && (n.SubnetOf(peer).State != snapshot.Absent || elsewhere && !n.IsPublic(peer)) {
			return GroupAnswer{Verdict: Unknown, Reason: "a rule on " + allowed.byGroup[id].OwnerID + " names " + id + ", and whether " + peer.String() + " carries that is unknown"}
		}
	}
	return answer
}

// SubnetOf finds the subnet that holds an address.
func (n *Network) SubnetOf(address netip.Addr) snapshot.Fact[snapshot.Subnet] {
	return n.facts.Subnets.Find(func(subnet snapshot.Subnet) bool { return blockOf(&subnet, address.Is6()).Contains(address) })
}

// IsPublic reports whether the internet can carry traffic to an address outside the VPC.
func (n *Network) IsPublic(address netip.Addr) bool {
	return n.public.Contains(address) || address.Is6() && !address.IsPrivate()
}

// WayTo follows a subnet's routes towards a peer outside the VPC.
func (n *Network) WayTo(subnetID string, peer netip.Addr) Exit {
	table := n.Table(subnetID)
	if !peer.IsValid() || table.State != snapshot.Present {
		return n.WayOut(subnetID)
	}
	for _, route := range table.Value.Routes {
		if list := n.facts.PrefixLists[route.PrefixListID]; n.toGatewayEndpoint(route) && !route.Blackhole {
			if slices.ContainsFunc(list.Value.CIDRs, func(block netip.Prefix) bool { return block.Contains(peer) }) {
				return Exit{Verdict: Open, TableID: table.Value.ID, Route: route}
			}
			if list.State == snapshot.Unknown && n.IsPublic(peer) {
				return Exit{Verdict: Unknown, TableID: table.Value.ID, Reason: "prefix list " + route.PrefixListID + " is unknown: " + list.Why()}
			}
		}
	}
	return n.ways(subnetID, setOfPrefix(only(peer)), nil)[0].Exit
}

// ACLsTo judges a connection from a subnet to a peer outside the VPC, by way of a NAT gateway's subnet if one is given.
func (n *Network) ACLsTo(subnetID, natSubnetID string, port Port, peer netip.Addr) ACLAnswer {
	answer := ACLAnswer{Verdict: Open}
	if natSubnetID != subnetID {
		n.connect(&answer, crossing{subnetID: subnetID, direction: Egress, address: peer, ipv6: peer.Is6()}, port, clientPorts)
	}
	if natSubnetID != "" {
		if natSubnetID != subnetID {
			n.connect(&answer, crossing{subnetID: natSubnetID, direction: Ingress, peerID: subnetID}, port, clientPorts)
		}
		n.connect(&answer, crossing{subnetID: natSubnetID, direction: Egress, address: peer}, port, natPorts)
	}
	return answer
}

// ACLsFrom judges a connection into a subnet from a peer outside the VPC. One on the internet is often behind NAT.
func (n *Network) ACLsFrom(subnetID string, port Port, peer netip.Addr) ACLAnswer {
	answer, replies := ACLAnswer{Verdict: Open}, clientPorts
	if !peer.IsValid() || n.IsPublic(peer) {
		replies = natPorts
	}
	n.connect(&answer, crossing{subnetID: subnetID, direction: Ingress, address: peer, ipv6: peer.Is6()}, port, replies)
	return answer
}

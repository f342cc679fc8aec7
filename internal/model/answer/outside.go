package answer

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/eksaudit/eksaudit/internal/model"
	"github.com/eksaudit/eksaudit/internal/model/edit"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/internal/model/prose"
	"github.com/eksaudit/eksaudit/internal/model/ref"
	"github.com/eksaudit/eksaudit/shared/reach"
)

// outbound judges a flow from a member to an end outside the VPC.
func (f flow) outbound(t *tally, m member, peer end) {
	if !m.byAddress {
		f.throughGroupsOf(t, m, reach.Egress, peer.Address)
	}
	if slices.ContainsFunc(m.sets, f.Proxied) {
		t.leaveOut("The way through the nodes' proxy")
	}
	for _, o := range f.paths(t, m, peer) {
		if f.throughExit(t, m, o, peer) {
			t.throughACLs(f.Reach.ACLsTo(o.SubnetID, model.NATSubnet(o.Exit), f.port, peer.Address))
		}
	}
}

// inbound judges a flow into a member from outside the VPC. It offers to open nothing where no route leads in.
func (f flow) inbound(t *tally, m member) {
	paths, peer := f.paths(t, m, f.from), f.from
	for _, o := range paths {
		if o.Exit.NAT != nil && (!peer.Address.IsValid() || f.Reach.IsPublic(peer.Address)) {
			t.block(Route, o.Exit.TableID, because(fmt.Sprintf("Route table %s goes out through NAT gateway %s, which lets no connection in.", o.Exit.TableID, o.Exit.NAT.ID),
				"Put a load balancer in front, or come in by a VPN."))
		} else {
			f.throughExit(t, m, o, peer)
		}
	}
	if t.verdict() == No {
		for i := range t.obstacles {
			t.obstacles[i].Fix.Edits, t.obstacles[i].Fix.Advice = nil, "Give "+peer.name+" a way in: a load balancer, a VPN or a peering connection, with routes both ways."
		}
		return
	}
	if !m.byAddress {
		f.throughGroupsOf(t, m, reach.Ingress, peer.Address)
	}
	for _, o := range paths {
		t.throughACLs(f.Reach.ACLsFrom(o.SubnetID, f.port, peer.Address))
	}
}

// paths are the ways from each of the member's subnets.
func (f flow) paths(t *tally, m member, peer end) []model.OutboundPath {
	subnets := lists.Filter(m.SubnetIDs, func(id string) bool { return f.hasAddresses(id, peer.Address.Is6()) })
	if t.unknown(model.WhyIncomplete("subnets", f.Network.Subnets)); len(subnets) == 0 {
		t.unknown("one end has no known subnet with addresses of the other's family")
	}
	return lists.Map(subnets, func(id string) model.OutboundPath {
		return model.OutboundPath{Set: &model.NodeSet{SubnetIDs: m.SubnetIDs}, SubnetID: id, Exit: f.Reach.WayTo(id, peer.Address)}
	})
}

// throughExit follows the routes, and reports whether they may lead to the peer.
func (f flow) throughExit(t *tally, m member, o model.OutboundPath, peer end) bool {
	private, last := peer.Address.IsValid() && !f.Reach.IsPublic(peer.Address), model.LastHop(o.Exit)
	var fault model.Fault
	switch {
	case o.Exit.Verdict == reach.Unknown:
		t.unknown(o.Exit.Reason)
	case private && (o.Exit.Verdict == reach.Open || last.Cause != reach.DeadTarget):
		last = o.Exit
		fault = because(fmt.Sprintf("Route table %s has no route to the private network of %s.", last.TableID, peer.name), "Add a route to that network, by its peering connection, transit gateway or VPN.")
	case private:
		fault = because(f.WhyBlocked(last), "Point the route at a peering connection, transit gateway or VPN that works.")
	case o.Exit.Verdict == reach.Blocked && peer.Address.Is6():
		fault = because(f.WhyBlocked(last), "Send ::/0 to an egress-only internet gateway.")
	case o.Exit.Verdict == reach.Blocked:
		fault = model.Fault{Detail: []string{f.WhyBlocked(last)}, Fix: f.Reroute([]model.OutboundPath{o}, []reach.Exit{last})}
	case o.Exit.Direct && !peer.Address.Is6():
		f.needPublicAddress(t, m, o)
	}
	if len(fault.Detail) > 0 {
		fault.RestsOn = f.RoutingOf([]model.OutboundPath{o})
		if peer.Address.IsValid() {
			fault.Evidence.Destinations = []netip.Prefix{netip.PrefixFrom(peer.Address, peer.Address.BitLen())}
		}
		t.block(Route, last.TableID, fault)
		return false
	}
	for hop := &o.Exit; hop != nil; hop = hop.Beyond {
		t.allowByRoute(hop.TableID, hop.Route)
	}
	if strings.HasPrefix(o.Exit.Route.Target, "vpce-") && o.Exit.Verdict == reach.Open {
		t.leaveOut("The policy of endpoint " + o.Exit.Route.Target)
	}
	return true
}

func (f flow) needPublicAddress(t *tally, m member, o model.OutboundPath) {
	p := f.pass()
	lacks := len(m.sets) == 0 && m.public == model.No || slices.ContainsFunc(m.sets, func(set *model.NodeSet) bool {
		return p.LacksPublicAddress(model.OutboundPath{Set: set, SubnetID: o.SubnetID})
	})
	switch t.unknown(p.Unknowns...); {
	case lacks:
		t.block(PublicAddress, o.SubnetID, because(fmt.Sprintf("It has no public address in %s, and %s carries only interfaces that have one.", o.SubnetID, o.Exit.Route.Target),
			"Move it to a subnet that has a NAT gateway, or give it a public address."))
	case m.public == model.Maybe:
		t.unknown("whether it has a public address in " + o.SubnetID + " is unknown")
	}
}

// intoPublicEndpoint judges a call to the API server from outside the VPC.
func (f flow) intoPublicEndpoint(t *tally) {
	switch address := f.from.Address; {
	case !f.Cluster.PublicEndpoint:
		t.block(APIEndpoint, ref.Cluster(f.Cluster.Name), because("The cluster's public endpoint is off.", "Come in by a VPN or a host in the VPC, or turn public access on for your own addresses."))
	case address.IsValid() && !f.Reach.IsPublic(address):
		t.unknown("the cluster has only its public endpoint, so ask with the public address that " + f.from.name + " goes out by")
	default:
		f.throughAllowList(t, address)
	}
}

// outToPublicEndpoint judges a call to the API server from within the VPC, where its name gives a public address.
func (f flow) outToPublicEndpoint(t *tally, m member) {
	f.outbound(t, m, end{name: "the internet"})
	for _, id := range m.SubnetIDs {
		switch exit := f.Reach.WayOut(id); {
		case f.OpenToTheWorld():
			f.throughAllowList(t, netip.Addr{})
		case exit.Verdict != reach.Open:
		case exit.LastNAT() == nil || len(exit.LastNAT().PublicIPs) == 0:
			t.unknown("the public endpoint admits only some addresses, and the one that " + id + " goes out by is unknown")
		default:
			f.throughAllowList(t, exit.LastNAT().PublicIPs...)
		}
	}
}

// throughAllowList takes the zero address for the whole internet.
func (f flow) throughAllowList(t *tally, addresses ...netip.Addr) {
	cluster, listed := ref.Cluster(f.Cluster.Name), f.Cluster.PublicCIDRs
	for _, address := range addresses {
		at := slices.IndexFunc(listed, func(block netip.Prefix) bool { return block.Contains(address) })
		fault := because("The public endpoint admits only "+prose.Some(lists.Map(listed, netip.Prefix.String)...)+".", "Ask again with the address that needs it.")
		switch {
		case at >= 0:
			t.allow(APIEndpoint, cluster, "The public endpoint admits "+listed[at].String()+".")
		case f.OpenToTheWorld() && !address.Is6():
			t.allow(APIEndpoint, cluster, "The public endpoint admits every address.")
		case !address.IsValid():
			t.block(APIEndpoint, cluster, fault)
		default:
			fault.Explain("The call comes from %s.", address)
			fault.Fix = model.Fix{
				Advice: "Add the address to the list, in the code that owns the cluster:",
				Edits:  []edit.Edit{edit.SetPublicCIDRs(append(slices.Clip(listed), netip.PrefixFrom(address, address.BitLen())))},
			}
			t.block(APIEndpoint, cluster, fault)
		}
	}
}

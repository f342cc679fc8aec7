package model

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/eksaudit/eksaudit/internal/model/edit"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/internal/model/prose"
	"github.com/eksaudit/eksaudit/shared/reach"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

// Reroute finds the smallest change that gives the subnets a way out that exists already.
func (a *Audit) Reroute(paths []OutboundPath, dead []reach.Exit) Fix {
	if dead[0].Cause != reach.StrandedNAT && (strings.HasPrefix(dead[0].Route.Target, "igw-") || slices.ContainsFunc(paths, a.endsInPublicSubnet)) {
		return a.routeToInternetGateway(paths, dead)
	}
	// A subnet that fell back on the main table belongs on the one that its siblings use.
	if sibling := a.siblingTable(paths[0].Set); sibling != "" && dead[0].Cause == reach.NoRoute && a.fellBack(SubnetsOf(paths), dead[0].TableID) {
		return Fix{
			Advice: "Put the subnet on the table that the other nodes use, in the code that owns it:",
			Edits:  lists.Map(SubnetsOf(paths), func(id string) edit.Edit { return edit.AssociateTable{TableID: sibling, SubnetID: id} }),
		}
	}
	working := lists.Filter(a.Network.NATGateways.Items, func(gateway snapshot.NATGateway) bool {
		return isPublicNAT(gateway) && (gateway.SubnetID == "" || a.Reach.WayOut(gateway.SubnetID).Direct)
	})
	if len(working) == 0 {
		tables := prose.Some(lists.Map(dead, func(exit reach.Exit) string { return exit.TableID })...)
		return Fix{Advice: fmt.Sprintf("Create a public NAT gateway in a subnet that is routed to an internet gateway, and send %s of %s to it.", defaultRoute, tables)}
	}
	return Fix{
		Advice: "Route to a NAT gateway that works, in the code that owns the table:",
		Edits:  routeTo(working[0].ID, dead),
	}
}

func isPublicNAT(gateway snapshot.NATGateway) bool {
	return gateway.State == "available" && !gateway.Private
}

// endsInPublicSubnet reports whether the exit fails in a subnet that is made for an internet
// gateway: a public NAT gateway's, or one that gives out public addresses.
func (a *Audit) endsInPublicSubnet(o OutboundPath) bool {
	if o.Exit.Beyond != nil {
		return !o.Exit.NAT.Private
	}
	subnet := a.Reach.Subnet(o.SubnetID)
	return o.Exit.Cause == reach.NoRoute && subnet.State == snapshot.Present && subnet.Value.MapsPublicIP
}

func (a *Audit) routeToInternetGateway(paths []OutboundPath, dead []reach.Exit) Fix {
	attached, table := a.Network.InternetGateways.Items, dead[0].TableID
	switch {
	case len(attached) == 0:
		return Fix{Advice: fmt.Sprintf("See that an internet gateway is attached to %s, and send %s of %s to it.", a.Cluster.VPCID, defaultRoute, table)}
	case dead[0].Cause == reach.NoRoute && a.TableByID(table).Main:
		// A route on the main table would make every subnet that has no table public.
		subnets := lists.Map(paths, func(o OutboundPath) string { return cmp.Or(NATSubnet(o.Exit), o.SubnetID) })
		return Fix{Advice: fmt.Sprintf("Associate %s with a route table that sends %s to %s.", prose.Some(subnets...), defaultRoute, attached[0])}
	}
	return Fix{
		Advice: "Route the public subnet to the internet gateway, in the code that owns the table:",
		Edits:  routeTo(attached[0], dead),
	}
}

// fellBack reports whether the subnets use the table only because they have none of their own.
func (a *Audit) fellBack(subnetIDs []string, tableID string) bool {
	table := a.TableByID(tableID)
	return table.Main && !slices.ContainsFunc(table.Associations, func(link snapshot.Association) bool {
		return slices.Contains(subnetIDs, link.SubnetID)
	})
}

// siblingTable is the table of another of the set's subnets, which has a way out.
func (a *Audit) siblingTable(set *NodeSet) string {
	for _, id := range set.SubnetIDs {
		if exit := a.Reach.WayOut(id); exit.Verdict == reach.Open && !exit.Direct {
			return exit.TableID
		}
	}
	return ""
}

// routeTo replaces the route that ends each exit, or adds a default route where there is none.
func routeTo(target string, exits []reach.Exit) []edit.Edit {
	return lists.Map(exits, func(exit reach.Exit) edit.Edit {
		if exit.Cause == reach.NoRoute {
			return edit.SetRoute{TableID: exit.TableID, Route: snapshot.Route{CIDR: netip.MustParsePrefix(defaultRoute), Target: target}}
		}
		return edit.SetRoute{TableID: exit.TableID, Route: snapshot.Route{CIDR: exit.Route.CIDR, PrefixListID: exit.Route.PrefixListID, Target: target}, Replace: true}
	})
}

// MendRoute is the fix for a dead route within the VPC.
func (a *Audit) MendRoute(dead reach.DeadRoute) Fix {
	fix := Fix{
		Advice: "Point the route at a working appliance or, if the traffic need not pass one, give it back to the local route:",
		Edits:  []edit.Edit{edit.DeleteRoute{TableID: dead.TableID, Route: dead.Route}},
	}
	if slices.Contains(a.Network.VPC.Value.CIDRs, dead.Route.CIDR) {
		fix.Edits = []edit.Edit{edit.SetRoute{TableID: dead.TableID, Route: snapshot.Route{CIDR: dead.Route.CIDR, Target: "local"}, Replace: true}}
	}
	return fix
}

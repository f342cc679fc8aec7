package model

import (
	"fmt"
	"net/netip"
	"slices"

	"github.com/eksaudit/eksaudit/internal/model/culprit"
	"github.com/eksaudit/eksaudit/internal/model/edit"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/internal/model/prose"
	"github.com/eksaudit/eksaudit/shared/finding"
	"github.com/eksaudit/eksaudit/shared/reach"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

// LacksPublicAddress is asked of nodes whose route goes straight to an internet gateway.
func (p *Pass) LacksPublicAddress(o OutboundPath) bool {
	switch set := o.Set; {
	case set.Kind == FargateProfile:
		return true
	case set.Drifted:
		return runsWithoutAddress(o)
	case set.Kind == ScalingGroup && set.Template == nil:
		p.Unknown(set.String(), "whether its launch configuration asks for a public address is unknown")
		return false
	case set.Template != nil && set.Template.Version.State != snapshot.Present:
		p.Unknown(set.String(), "whether its launch template asks for a public address is unknown")
		return false
	case set.nextVersion().PublicIP != nil:
		return !*set.nextVersion().PublicIP
	}
	subnet := p.Reach.Subnet(o.SubnetID)
	if subnet.State != snapshot.Present {
		p.Unknown(WhyIncomplete("subnets", p.Network.Subnets))
	}
	return subnet.State == snapshot.Present && !subnet.Value.MapsPublicIP
}

func runsWithoutAddress(o OutboundPath) bool {
	return slices.ContainsFunc(o.Set.Instances, func(instance snapshot.Instance) bool {
		return instance.SubnetID == o.SubnetID && instance.PublicIP == ""
	})
}

// Unaddressed is the fault of nodes that have no public address behind an internet gateway.
func (a *Audit) Unaddressed(subject string, paths []OutboundPath) Fault {
	sets, subnets := SetsOf(paths), SubnetsOf(paths)
	f := a.PathFault(subject, "nodes in a public subnet get no public address", paths)
	f.Impact, f.Resources = ImpactOnLaunch(sets), subnets
	f.Explain("Nodes of %s get no public address in %s, so they cannot reach AWS or pull images.", Named(sets), prose.Some(subnets...))
	f.Explain("Their route goes straight to %s, which carries only interfaces with a public address.", paths[0].Exit.Route.Target)
	f.Fix.Advice = "Move the nodes to subnets that have a NAT gateway."
	if AllOfKind(sets, FargateProfile) {
		f.Title = "Fargate pods in a public subnet have no outbound access"
		f.Detail[0] = fmt.Sprintf("Pods of %s never get a public address, so in %s they cannot reach AWS or pull images.", Named(sets), prose.Some(subnets...))
		f.Fix.Advice = "Route the subnet to a NAT gateway again, or replace the profile with one in private subnets."
	}
	if slices.ContainsFunc(paths, runsWithoutAddress) {
		f.Impact = finding.Broken
	}
	bySubnet := !slices.ContainsFunc(sets, func(set *NodeSet) bool {
		return set.Kind == FargateProfile || set.Drifted || set.nextVersion().PublicIP != nil
	})
	if bySubnet {
		f.Fix.Advice = "Move the nodes to subnets that have a NAT gateway or, if they are meant to be public, have the subnets assign addresses:"
		f.Fix.Edits = lists.Map(subnets, func(id string) edit.Edit { return edit.MapPublicIP{SubnetID: id} })
	}
	return f
}

// shutIn reports whether the nodes' groups keep them from a service that has no endpoint.
func (p *Pass) shutIn(o OutboundPath) bool {
	if Read(p, o.Set.String(), o.Set.GroupIDs) != snapshot.Present {
		return false
	}
	// Where the route goes to an appliance, that may be a proxy or endpoints at private addresses.
	return slices.ContainsFunc(o.Outside, func(called Service) bool {
		answer := p.Reach.OutThroughGroups(o.Set.GroupIDs.Value, HTTPSPort, called.Name)
		p.Unknown(answer.Reason)
		return answer.Verdict == reach.Blocked && o.Exit.Verdict == reach.Open
	})
}

// ClosedEgress is the fault of nodes whose security groups let no HTTPS out.
func (a *Audit) ClosedEgress(subject string, paths []OutboundPath) Fault {
	f := a.PathFault(subject, "security groups keep nodes from reaching AWS on port 443", paths)
	groups := GroupsOf(f.Hurts)
	f.Resources, f.RestsOn = groups, a.prefixListsOf(lists.Unique(groups))
	f.Explain("Nodes of %s %s.", Named(f.Hurts), CannotReach(OutsideOf(paths)))
	f.Explain("No rule on the nodes (%s) lets TCP 443 out to the internet, and no VPC endpoint serves those services.", prose.Some(groups...))
	f.Fix.Advice = "Add VPC endpoints for those services and allow them, or let HTTPS out, in the code that owns the group:"
	f.Fix.Edits = []edit.Edit{edit.AuthorizeRule{GroupID: subject, Egress: true, Rule: snapshot.Rule{Traffic: TrafficTo(HTTPSPort), CIDR: netip.MustParsePrefix(defaultRoute)}}}
	f.Evidence.Flows = []culprit.Flow{{Direction: reach.Egress, Port: HTTPSPort, GroupIDs: groups}} // a zero peer is the internet
	return f
}

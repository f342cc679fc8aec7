package bearing

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/eksaudit/eksaudit/events"
	"github.com/eksaudit/eksaudit/internal/model"
	"github.com/eksaudit/eksaudit/internal/model/ref"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

// network is how a security group rule can name the cluster.
type network struct {
	// carried are the groups of the control plane, nodes, pods and load balancers, by id and by name.
	carried map[string]bool
	// admitted are the groups that those let in.
	admitted  map[string]bool
	addresses []netip.Prefix
}

func networkOf(a *model.Audit) network {
	groups := slices.Concat([]string{a.Cluster.PrimaryGroupID}, a.Cluster.ExtraGroupIDs, model.GroupsOf(a.Nodes))
	subnets := slices.Clone(a.Cluster.SubnetIDs)
	for _, set := range a.Nodes {
		subnets = append(subnets, set.SubnetIDs...)
		for _, use := range a.ENIConfigsOf(set) {
			groups, subnets = append(groups, use.Config.Value.GroupIDs...), append(subnets, use.Config.Value.SubnetID)
		}
	}
	for _, policy := range a.Kubernetes.Value.GroupPolicies.Items {
		groups = append(groups, policy.GroupIDs...)
	}
	for _, balancer := range a.Dependencies.LoadBalancers.Items {
		groups = append(groups, balancer.GroupIDs...)
	}
	n := network{carried: map[string]bool{}, admitted: map[string]bool{}}
	for _, id := range groups {
		n.carried[id] = true
		if group := a.Reach.Group(id); group.State == snapshot.Present {
			n.carried[ref.GroupName(group.Value.Name)] = true
			for _, rule := range group.Value.Ingress {
				n.admitted[rule.GroupID] = true
			}
		}
	}
	delete(n.carried, "")
	for _, subnet := range a.Network.Subnets.Items {
		if slices.Contains(subnets, subnet.ID) {
			n.addresses = append(n.addresses, subnet.IPv4)
			if a.Cluster.IPv6 {
				n.addresses = append(n.addresses, subnet.IPv6)
			}
		}
	}
	return n
}

// groupChangeBears keeps, of the changes to other groups, those whose rules are about the cluster.
func (s scope) groupChangeBears(change events.Change) (_ bool, unsure string) {
	var rules []events.Rule
	if change.Details != nil {
		rules = change.Details.Rules
	}
	inVPC := slices.ContainsFunc(change.Resources, func(id string) bool { return s.footprint[id] })
	switch {
	case s.Names(change), slices.ContainsFunc(change.Resources, func(id string) bool { return s.carried[id] }),
		slices.ContainsFunc(rules, func(rule events.Rule) bool { return s.carried[rule.Peer] }):
		return true, ""
	case change.API == "DeleteSecurityGroup":
		return s.namedClusterOnce(change), ""
	case !inVPC:
		return false, ""
	case strings.HasSuffix(change.API, "Attribute"):
		return true, "the record does not show the groups that it had before"
	case !strings.HasPrefix(change.API, "Revoke") && !strings.HasPrefix(change.API, "Authorize") && change.API != "ModifySecurityGroupRules":
		return false, ""
	case change.Details == nil:
		return true, "the record does not show the rule's ports or peer"
	}
	for _, rule := range rules {
		switch s.takesInCluster(change, rule.Peer) {
		case model.Yes:
			return true, ""
		case model.Maybe:
			unsure = "the addresses of the rule's peer are not known"
		}
	}
	if change.API == "ModifySecurityGroupRules" {
		unsure = "the record does not show what the rule was before"
	}
	return unsure != "", unsure
}

// namedClusterOnce reports whether a group that is gone is seen to have had a rule about the cluster's groups.
func (s scope) namedClusterOnce(deletion events.Change) bool {
	return slices.ContainsFunc(s.Changes, func(change events.Change) bool {
		return change.Details != nil && slices.Equal(change.Resources, deletion.Resources) &&
			slices.ContainsFunc(change.Details.Rules, func(rule events.Rule) bool { return s.carried[rule.Peer] })
	})
}

// takesInCluster says whether a rule's peer covers any address of the nodes or the control plane.
func (s scope) takesInCluster(change events.Change, peer string) model.Answer {
	blocks := s.Network.PrefixLists[peer].Value.CIDRs
	switch block, err := netip.ParsePrefix(peer); {
	case strings.HasPrefix(peer, "sg-"):
		return model.No
	case err == nil && block.Bits() == 0 && strings.HasSuffix(change.API, "Egress") && !s.admitted[change.Resources[0]]:
		return model.No // Terraform replaces the default rule of every new group
	case !s.Network.Subnets.Complete:
		return model.Maybe
	case err == nil:
		blocks = []netip.Prefix{block}
	case s.Network.PrefixLists[peer].State != snapshot.Present:
		return model.Maybe
	}
	if slices.ContainsFunc(blocks, func(block netip.Prefix) bool { return slices.ContainsFunc(s.addresses, block.Overlaps) }) {
		return model.Yes
	}
	return model.No
}

package model

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/eksaudit/eksaudit/internal/model/edit"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/shared/reach"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

// PlacedTargets are the targets of one group that share a port, a subnet and the node sets that may hold them.
type PlacedTargets struct {
	Targets  []snapshot.Target
	SubnetID string
	// Sets is the one that an instance is in. For a pod's address, it is all that have nodes in its zone.
	Sets []*NodeSet
}

// PlaceTargets leaves out those that are not the cluster's nodes, or in its VPC.
func (a *Audit) PlaceTargets(group snapshot.TargetGroup) []PlacedTargets {
	type place struct {
		set      *NodeSet
		subnetID string
		port     int
	}
	var placed lists.Groups[place, snapshot.Target]
	for _, target := range group.Targets.Items {
		if node, known := a.registered().instances[target.InstanceID]; known {
			placed.Add(place{node.set, node.subnetID, target.Port}, target)
		} else if subnet := a.Network.Subnets.Find(func(subnet snapshot.Subnet) bool {
			return subnet.IPv4.Contains(target.Address) || subnet.IPv6.Contains(target.Address)
		}); subnet.State == snapshot.Present {
			placed.Add(place{nil, subnet.Value.ID, target.Port}, target)
		}
	}
	return lists.Map(placed.Keys, func(at place) PlacedTargets {
		sets := []*NodeSet{at.set}
		if at.set == nil {
			zone := a.ZonesOfSubnets([]string{at.subnetID})
			sets = lists.Filter(a.Neighbours, func(set *NodeSet) bool {
				return (len(set.Instances) > 0 || set.Kind == FargateProfile) && lists.Overlap(a.ZonesOfSubnets(set.SubnetIDs), zone)
			})
		}
		return PlacedTargets{placed.Items[at], at.subnetID, sets}
	})
}

// ToTargets gives the rules that a load balancer lacks to reach targets on a node set, or why that is unknown.
func (a *Audit) ToTargets(balancer snapshot.ServingLoadBalancer, group snapshot.TargetGroup, targets PlacedTargets, set *NodeSet) (MissingRules, string) {
	if targets.Targets[0].InstanceID != "" {
		return a.toGroupsOf(set, balancer, group, targets)
	}
	// An address is a pod's, which has the groups of its ENIConfig, or of some SecurityGroupPolicy.
	pods := *set
	for _, use := range a.ENIConfigsOf(set) {
		if config := use.Config.Value; config.SubnetID == targets.SubnetID && len(config.GroupIDs) > 0 {
			pods.GroupIDs = snapshot.Known(config.GroupIDs)
		}
	}
	rules, unknown := a.toGroupsOf(&pods, balancer, group, targets)
	for _, policy := range a.Kubernetes.Value.GroupPolicies.Items {
		own := *set
		own.GroupIDs = snapshot.Known(policy.GroupIDs)
		if missing, _ := a.toGroupsOf(&own, balancer, group, targets); len(rules) > 0 && len(missing) == 0 {
			return nil, "the targets of " + balancer.Name + " are reached only if they are pods of SecurityGroupPolicy " + policy.String()
		}
	}
	return rules, unknown
}

func (a *Audit) toGroupsOf(set *NodeSet, balancer snapshot.ServingLoadBalancer, group snapshot.TargetGroup, targets PlacedTargets) (MissingRules, string) {
	if set.GroupIDs.State != snapshot.Present {
		return nil, fmt.Sprintf("the security groups of %s are unknown: %s", set, set.GroupIDs.Why())
	}
	first := targets.Targets[0]
	ports := []reach.Port{reach.TCP(cmp.Or(group.HealthPort, first.Port))}
	// One without groups passes on its clients' addresses, so only its health checks are known to come from it.
	if len(balancer.GroupIDs) > 0 && group.UDP {
		ports = append(ports, reach.UDP(first.Port))
	} else if len(balancer.GroupIDs) > 0 {
		ports = lists.Unique(append(ports, reach.TCP(first.Port)))
	}
	from := Side{label: "load balancer", End: reach.End{GroupIDs: balancer.GroupIDs, SubnetIDs: balancer.SubnetIDs}, Anchor: a.backendGroup(balancer)}
	nodes := a.NodeSide(set)
	nodes.SubnetIDs = []string{targets.SubnetID}
	rules, unknown := a.MissingFor(reach.Flow{From: from.End, To: nodes.End, Ports: ports, IPv6: first.Address.Is6()}, from, nodes)
	if len(balancer.GroupIDs) == 0 {
		rules = lists.Filter(rules, func(rule MissingRule) bool { return rule.Direction == reach.Ingress })
	}
	return rules, unknown
}

// backendGroup is the one that the controller shares among load balancers for this purpose, or else the first.
func (a *Audit) backendGroup(balancer snapshot.ServingLoadBalancer) string {
	shared := lists.Filter(balancer.GroupIDs, func(id string) bool {
		group := a.Reach.Group(id)
		return group.State == snapshot.Present && group.Value.Tags["elbv2.k8s.aws/resource"] == "backend-sg"
	})
	return cmp.Or(slices.Concat(shared, balancer.GroupIDs)...)
}

// authorizeAll gives the edit that adds a rule between groups. A peer that has no group takes one for each of its subnets.
func (a *Audit) authorizeAll(missing MissingRule) []edit.Edit {
	if len(missing.peer.GroupIDs) > 0 {
		return []edit.Edit{authorize(missing)}
	}
	var edits []edit.Edit
	for _, id := range missing.peer.SubnetIDs {
		if subnet := a.Reach.Subnet(id); subnet.State == snapshot.Present && !missing.ipv6 {
			edits = append(edits, edit.AuthorizeRule{GroupID: missing.Owner.Anchor, Rule: snapshot.Rule{Traffic: TrafficTo(missing.Port), CIDR: subnet.Value.IPv4}})
		}
	}
	return edits
}

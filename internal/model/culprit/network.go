package culprit

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/eksaudit/eksaudit/events"
	"github.com/eksaudit/eksaudit/internal/model/ref"
	"github.com/eksaudit/eksaudit/shared/reach"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

const (
	everywhere = "0.0.0.0/0"
	sshPort    = 22
	// internetBits is the shortest prefix that stands for one network, as 10.0.0.0/8 does, and not for the internet.
	internetBits = 8
)

func covers(rule events.Rule, traffic snapshot.Traffic) bool {
	return rule.Protocol == int(snapshot.AnyProtocol) || rule.Protocol == int(traffic.Protocol) && rule.From <= traffic.To && traffic.From <= rule.To
}

func coversPort(rule events.Rule, port reach.Port) bool {
	return covers(rule, snapshot.Traffic{Protocol: port.Protocol, From: port.Number, To: port.Number})
}

// weighRules gives the highest weight of the change's rules, of which the record may show none.
func weighRules(change events.Change, weigh func(events.Rule) likelihood) likelihood {
	if change.Details == nil {
		return possible
	}
	return likeliest(change.Details.Rules, weigh)
}

// weighFlows gives the highest weight of the missing flows that a rule on the change's group could have let pass.
func (j *judge) weighFlows(change events.Change, weigh func(Flow) likelihood) likelihood {
	changed := func(id string) bool {
		group := j.network.Group(id)
		return slices.Contains(change.Resources, id) ||
			group.State == snapshot.Present && slices.Contains(change.Resources, ref.GroupName(group.Value.Name))
	}
	return likeliestOr(when(j.Check != "template.would-break", possible), j.Flows, func(flow Flow) likelihood {
		if !slices.ContainsFunc(flow.GroupIDs, changed) {
			return never
		}
		return weigh(flow)
	})
}

// isPeer says whether a rule's peer stands for the other end of a flow.
func (j *judge) isPeer(peer string, end reach.End) likelihood {
	if block, err := netip.ParsePrefix(peer); err == nil {
		return j.holds(block, end)
	}
	switch list := j.Network.PrefixLists[peer]; {
	case slices.Contains(end.GroupIDs, peer):
		return match
	case strings.HasPrefix(peer, "sg-"):
		return never
	case list.State == snapshot.Present && len(end.SubnetIDs) > 0:
		return likeliest(list.Value.CIDRs, func(block netip.Prefix) likelihood { return j.holds(block, end) })
	}
	return possible
}

func (j *judge) holds(block netip.Prefix, end reach.End) likelihood {
	switch {
	case end.Address.IsValid():
		return when(block.Contains(end.Address), match)
	case block.Addr().Is6() && !j.Cluster.IPv6:
		return never
	case block.Bits() == 0:
		return match
	case len(end.SubnetIDs) == 0: // the internet, of which a public range is a part
		return when(!block.Addr().IsPrivate(), indirect)
	}
	return likeliest(end.SubnetIDs, func(id string) likelihood {
		subnet := j.network.Subnet(id)
		if subnet.State != snapshot.Present {
			return when(subnet.State == snapshot.Unknown, possible)
		}
		return when(block.Overlaps(subnet.Value.IPv4) || block.Overlaps(subnet.Value.IPv6), match)
	})
}

func (j *judge) ruleRemoved(change events.Change) likelihood {
	return j.weighFlows(change, func(flow Flow) likelihood {
		if strings.HasSuffix(change.API, "Egress") != (flow.Direction == reach.Egress) {
			return never
		}
		return weighRules(change, func(rule events.Rule) likelihood {
			return when(coversPort(rule, flow.Port), j.isPeer(rule.Peer, flow.Peer))
		})
	})
}

// ruleModified has only the new rule to go by. An edit most often keeps the ports or the peer, and
// cannot turn the rule round.
func (j *judge) ruleModified(change events.Change) likelihood {
	return j.weighFlows(change, func(flow Flow) likelihood {
		return weighRules(change, func(rule events.Rule) likelihood {
			switch {
			case j.facesAway(change, rule, flow.Direction):
				return never
			case coversPort(rule, flow.Port), j.isPeer(rule.Peer, flow.Peer) != never:
				return possible
			}
			return indirect
		})
	})
}

// facesAway reports whether the group has a rule only on the side that a flow does not pass.
func (j *judge) facesAway(change events.Change, rule events.Rule, direction reach.Direction) bool {
	group := j.network.Group(change.Resources[0])
	if group.State != snapshot.Present {
		return false
	}
	same := func(held snapshot.Rule) bool {
		return int(held.Protocol) == rule.Protocol && (held.Protocol == snapshot.AnyProtocol || held.From == rule.From && held.To == rule.To) &&
			rule.Peer != "" && slices.Contains([]string{held.GroupID, held.PrefixListID, held.CIDR.String()}, rule.Peer)
	}
	in, out := slices.ContainsFunc(group.Value.Ingress, same), slices.ContainsFunc(group.Value.Egress, same)
	return in != out && out != (direction == reach.Egress)
}

// opensSSH is the one fault that a new rule can cause.
func (j *judge) opensSSH(change events.Change) likelihood {
	if j.Check != "posture.open-ssh" {
		return never
	}
	return weighRules(change, func(rule events.Rule) likelihood {
		return when(coversPort(rule, reach.TCP(sshPort)) && strings.HasSuffix(rule.Peer, "/0"), match)
	})
}

func (j *judge) prefixRemoved(change events.Change) likelihood {
	return weighRules(change, func(entry events.Rule) likelihood {
		return likeliestOr(possible, j.Flows, func(flow Flow) likelihood { return j.isPeer(entry.Peer, flow.Peer) })
	})
}

// groupsSet clears a call on an instance that is not the cluster's. A snapshot has no interfaces.
func (j *judge) groupsSet(change events.Change) likelihood {
	if len(withPrefix(change.Resources, "i-")) == 0 {
		return indirect
	}
	node := j.Compute.Instances.Find(func(instance snapshot.Instance) bool { return slices.Contains(change.Resources, instance.ID) })
	return when(node.State != snapshot.Absent, possible)
}

// weighACLRule compares the change's rule with each block on its side of its ACL.
func (j *judge) weighACLRule(change events.Change, weigh func(events.Rule, reach.ACLBlock) likelihood) likelihood {
	if len(j.ACLBlocks) == 0 {
		return possible
	}
	return weighRules(change, func(rule events.Rule) likelihood {
		return likeliest(j.ACLBlocks, func(block reach.ACLBlock) likelihood {
			return when(slices.Contains(change.Resources, block.ACLID) && rule.Egress == (block.Direction == reach.Egress), weigh(rule, block))
		})
	})
}

func (j *judge) aclRuleAdded(change events.Change) likelihood {
	if change.Details != nil && !slices.ContainsFunc(change.Details.Rules, func(rule events.Rule) bool { return rule.Deny }) {
		return never
	}
	return j.weighACLRule(change, func(rule events.Rule, block reach.ACLBlock) likelihood {
		peer, err := netip.ParsePrefix(rule.Peer)
		switch {
		case !covers(rule, block.Traffic), err == nil && !peer.Overlaps(block.Peer):
			return never
		case rule.Number == block.Rule:
			return match
		}
		return indirect // another rule denies most of it
	})
}

// aclRuleRemoved knows only the rule's number, and an allow counted only if it came before the deny.
func (j *judge) aclRuleRemoved(change events.Change) likelihood {
	return j.weighACLRule(change, func(rule events.Rule, block reach.ACLBlock) likelihood {
		if block.Rule == 0 {
			return possible
		}
		return when(rule.Number < block.Rule, indirect)
	})
}

// associated clears a call that gave the same table or ACL to some other subnet.
func (j *judge) associated(change events.Change) likelihood {
	subnets := withPrefix(change.Resources, "subnet-")
	var links []snapshot.Association
	for _, table := range j.Network.RouteTables.Items {
		links = append(links, table.Associations...)
	}
	for _, acl := range j.Network.ACLs.Items {
		links = append(links, acl.Associations...)
	}
	for _, link := range links {
		if link.SubnetID != "" && slices.Contains(change.Resources, link.ID) {
			subnets = append(subnets, link.SubnetID)
		}
	}
	if len(subnets) == 0 {
		return possible
	}
	return when(slices.ContainsFunc(subnets, func(id string) bool { return j.restsOn[id] }), match)
}

// routeMatters compares a route's destination with a dead route's, or else with the internet.
func (j *judge) routeMatters(change events.Change) likelihood {
	if strings.HasSuffix(change.API, "Propagation") {
		return indirect
	}
	if change.Details == nil {
		return possible
	}
	destination := change.Details.Destination
	if j.Check == "network.dead-route" {
		return when(strings.HasSuffix(j.Subject, " "+destination), match)
	}
	block, err := netip.ParsePrefix(destination)
	if err != nil {
		return indirect // a prefix list may hold any range
	}
	return when(slices.ContainsFunc(j.Destinations, block.Overlaps) || len(j.Destinations) == 0 && block.Addr().Is4() && block.Bits() < internetBits, match)
}

// routeExists reports whether the change's table has a route to its destination now, if that is known.
func (j *judge) routeExists(change events.Change) (exists, known bool) {
	table := j.Network.RouteTables.Find(func(table snapshot.RouteTable) bool { return slices.Contains(change.Resources, table.ID) })
	if change.Details == nil || table.State != snapshot.Present {
		return false, false
	}
	return slices.ContainsFunc(table.Value.Routes, func(route snapshot.Route) bool {
		return route.PrefixListID == change.Details.Destination || route.CIDR.String() == change.Details.Destination
	}), true
}

func (j *judge) routeSet(change events.Change) likelihood {
	exists, known := j.routeExists(change)
	return when(exists || !known, j.routeMatters(change))
}

func (j *judge) routeDeleted(change events.Change) likelihood {
	exists, _ := j.routeExists(change)
	return when(!exists, j.routeMatters(change))
}

// inThisVPC clears the removal of another VPC's attachment to a shared gateway.
func (j *judge) inThisVPC(change events.Change) likelihood {
	vpcs := withPrefix(change.Resources, "vpc-")
	return when(len(vpcs) == 0 || slices.Contains(vpcs, j.Cluster.VPCID), match)
}

func (j *judge) allowListSet(change events.Change) likelihood {
	blocks, _ := setting(change, "resourcesvpcconfig.publicaccesscidrs")
	return when(!slices.Contains(blocks, everywhere), match)
}

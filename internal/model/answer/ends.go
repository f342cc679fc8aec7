package answer

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"

	"github.com/eksaudit/eksaudit/internal/model"
	"github.com/eksaudit/eksaudit/internal/model/component"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/internal/model/prose"
	"github.com/eksaudit/eksaudit/internal/model/question"
	"github.com/eksaudit/eksaudit/internal/model/ref"
	"github.com/eksaudit/eksaudit/internal/model/spelling"
	"github.com/eksaudit/eksaudit/shared/reach"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

// end is one side of a flow, as the snapshot shows it.
type end struct {
	question.End
	// name is how a sentence calls all of it.
	name string
	// members are none for an end that is outside the VPC, or unknown.
	members []member
	outside bool
}

// member is interfaces of an end that are alike.
type member struct {
	reach.End
	// anchor is the group that a fix names.
	anchor string
	sets   []*model.NodeSet
	// somewhere is set where it is in only some of its subnets, and it is not known which.
	somewhere bool
	// byAddress is set where it has no groups, or they are unknown.
	byAddress bool
	ipv6      bool
	// public says whether it has a public address. Node sets say that themselves.
	public model.Answer
}

// locate records in t what it cannot tell of the end.
func (q asker) locate(t *tally, text string) (end, error) {
	parsed, err := question.ParseEnd(text)
	found := end{End: parsed, name: parsed.Name}
	switch parsed.Kind {
	case question.Internet:
		found.name, found.outside = "the internet", true
	case question.ControlPlane:
		found.name, found.members = "the control plane", []member{q.controlPlane()}
	case question.Nodes:
		var sets []*model.NodeSet
		sets, err = q.nodeSets(t, parsed.Name)
		found.name, found.members = nameOfNodes(parsed.Name, sets), q.nodeMembers(t, sets)
	case question.Group:
		found.members, err = q.groupMembers(t, parsed.Name)
	case question.Instance, question.Interface:
		found.members, err = q.interfaceMembers(t, parsed.Name)
	case question.Address:
		found.members, found.outside = q.addressMembers(t, parsed.Address)
	}
	return found, err
}

func nameOfNodes(name string, sets []*model.NodeSet) string {
	switch {
	case name == "":
		return "the nodes"
	case len(sets) == 0:
		return "the nodes of " + name
	}
	return model.Named(sets)
}

// nodeSets gives those of a name, or all that are certainly nodes.
func (q asker) nodeSets(t *tally, name string) ([]*model.NodeSet, error) {
	sets := lists.Filter(q.Nodes, func(set *model.NodeSet) bool { return name == "" && set.Certain() || name != "" && set.Name == name })
	if name == "" || len(sets) == 0 {
		t.unknown(q.UnknownNodes...)
	}
	poolsUnseen := q.Cluster.AutoMode.Compute || q.Kubernetes.State != snapshot.Present && len(q.IdentitiesOf(component.Karpenter)) > 0
	names := lists.Map(q.Nodes, func(set *model.NodeSet) string { return set.Name })
	suggestion := cmp.Or(spelling.Suggest(name, names), "; it has "+cmp.Or(prose.Some(names...), "none"))
	switch {
	case len(sets) > 0 || len(q.UnknownNodes) > 0:
	case name == "":
		t.unknown("the cluster has no nodes")
	case poolsUnseen:
		t.unknown(fmt.Sprintf("no node group or running node pool is named %s, and a pool without nodes does not show%s", name, suggestion))
	default:
		return nil, notFound(ref.NodeGroup(q.Cluster.Name, name), "cluster %s has no node group, Fargate profile or node pool named %q%s", q.Cluster.Name, name, suggestion)
	}
	return sets, nil
}

func (q asker) nodeMembers(t *tally, sets []*model.NodeSet) []member {
	p := q.pass()
	known := lists.Filter(sets, func(set *model.NodeSet) bool {
		return model.Read(p, "the security groups of "+set.String(), set.GroupIDs) != snapshot.Unknown
	})
	t.unknown(p.Unknowns...)
	alike := lists.GroupBy(known, func(set *model.NodeSet) string { return fmt.Sprint(set.GroupIDs.Value, set.SubnetIDs) })
	return lists.Map(alike.Values(), func(sets []*model.NodeSet) member {
		side := q.NodeSide(sets[0])
		// Auto Mode picks among the cluster's subnets.
		unplaced := sets[0].Kind == model.AutoModePool && len(sets[0].Instances) == 0
		return member{End: side.End, anchor: side.Anchor, sets: sets, ipv6: q.UsesIPv6(), somewhere: unplaced}
	})
}

func (q asker) controlPlane() member {
	side := q.PlaneSide(&model.NodeSet{})
	plane := member{End: side.End, anchor: side.Anchor, ipv6: q.UsesIPv6()}
	if held := q.Network.ControlPlaneSubnets; held.Complete && len(held.Items) > 0 {
		plane.SubnetIDs = held.Items
	} else {
		plane.somewhere = len(plane.SubnetIDs) > model.ControlPlaneZones
	}
	return plane
}

// groupMembers are whatever carries the group, with its other groups. An unused group stands for itself, in any subnet.
func (q asker) groupMembers(t *tally, id string) ([]member, error) {
	switch group := q.Reach.Group(id); group.State {
	case snapshot.Absent:
		known := lists.Map(q.Network.Groups.Items, func(group snapshot.SecurityGroup) string { return group.ID })
		return nil, notFound(id, "the cluster's VPC (%s) has no security group %s%s", q.Cluster.VPCID, id,
			cmp.Or(spelling.SuggestID(id, known), "; name something in another VPC by its address"))
	case snapshot.Unknown:
		t.unknown("security groups are unknown: " + group.Why())
		return nil, nil
	case snapshot.Present:
	}
	cards := q.Network.Interfaces.Of(id)
	if cards.Reason != "" {
		t.unknown(model.WhyIncomplete("the interfaces of "+id, cards))
		return nil, nil // another group of theirs may allow what this one does not
	}
	members := q.nodeMembers(t, lists.Filter(q.Nodes, func(set *model.NodeSet) bool { return slices.Contains(set.GroupIDs.Value, id) }))
	alike := lists.GroupBy(cards.Items, func(card snapshot.Interface) string { return fmt.Sprint(card.GroupIDs, card.Public, hasIPv6(card)) })
	for _, cards := range alike.All {
		m := memberOf(cards[0])
		m.SubnetIDs = lists.Distinct(cards, func(card snapshot.Interface) string { return card.SubnetID })
		members = append(members, m)
	}
	if len(members) == 0 {
		if cards.Complete {
			t.leaveOut("Other groups of whatever gets " + id + ", which no interface carries now")
		} else {
			t.leaveOut("Other groups of what carries " + id + ": the snapshot holds no interfaces")
		}
		subnets := lists.Map(q.Network.Subnets.Items, func(subnet snapshot.Subnet) string { return subnet.ID })
		t.unknown(model.WhyIncomplete("subnets", q.Network.Subnets))
		members = []member{{End: reach.End{GroupIDs: []string{id}, SubnetIDs: subnets}, somewhere: true, ipv6: q.UsesIPv6(), public: model.Maybe}}
	}
	for i := range members {
		members[i].anchor = id
	}
	return members, nil
}

func hasIPv6(card snapshot.Interface) bool {
	return slices.ContainsFunc(card.Addresses, netip.Addr.Is6)
}

func memberOf(card snapshot.Interface) member {
	m := member{End: reach.End{GroupIDs: card.GroupIDs, SubnetIDs: []string{card.SubnetID}}, anchor: cmp.Or(card.GroupIDs...), ipv6: hasIPv6(card)}
	if card.Public {
		m.public = model.Yes
	}
	return m
}

func (q asker) interfaceMembers(t *tally, id string) ([]member, error) {
	cards := q.Network.Interfaces.Of(id)
	node := q.Compute.Instances.Find(func(instance snapshot.Instance) bool { return instance.ID == id })
	switch {
	case len(cards.Items) > 0:
		card := cards.Items[0]
		m := memberOf(card)
		if len(card.Addresses) == 1 || len(card.Addresses) > 0 && len(card.GroupIDs) == 0 {
			m.Address, m.byAddress = card.Addresses[0], len(card.GroupIDs) == 0
		}
		return []member{m}, nil
	case node.State == snapshot.Present:
		m := memberOf(snapshot.Interface{SubnetID: node.Value.SubnetID, GroupIDs: node.Value.GroupIDs, Public: node.Value.PublicIP != ""})
		m.ipv6 = q.UsesIPv6()
		return []member{m}, nil
	case cards.Complete:
		return nil, notFound(id, "the cluster's VPC (%s) has no %s", q.Cluster.VPCID, id)
	}
	t.unknown(id + " is unknown: " + cmp.Or(cards.Reason, askLive))
	return nil, nil
}

const askLive = "the snapshot does not hold it; ask with --cluster"

func (q asker) addressMembers(t *tally, address netip.Addr) (_ []member, outside bool) {
	subnet, cards := q.Reach.SubnetOf(address), q.Network.Interfaces.Of(address.String())
	inVPC := slices.ContainsFunc(q.Network.VPC.Value.CIDRs, func(block netip.Prefix) bool { return block.Contains(address) })
	m := member{End: reach.End{SubnetIDs: []string{subnet.Value.ID}}, byAddress: true, public: model.Maybe}
	switch {
	case subnet.State == snapshot.Unknown:
		t.unknown(model.WhyIncomplete("subnets", q.Network.Subnets))
		return nil, false
	case subnet.State == snapshot.Absent && inVPC:
		t.block(Route, q.Cluster.VPCID, because(fmt.Sprintf("%s lies in the VPC's range and in none of its subnets, so nothing has that address.", address), "Check the address."))
		return nil, false
	case subnet.State == snapshot.Absent:
		return nil, true
	case len(cards.Items) > 0:
		m = memberOf(cards.Items[0])
		m.byAddress = len(m.GroupIDs) == 0
	case cards.Complete:
		t.unknown(fmt.Sprintf("no interface that this account can see has the address %s, so its security groups are unknown", address))
	default:
		t.unknown(fmt.Sprintf("the security groups of %s are unknown: %s", address, cmp.Or(cards.Reason, askLive)))
	}
	m.Address = address
	return []member{m}, false
}

// places are where the member may be. One of them holds.
func (m member) places() []member {
	if !m.somewhere {
		return []member{m}
	}
	return lists.Map(m.SubnetIDs, func(id string) member {
		m.SubnetIDs, m.somewhere = []string{id}, false
		return m
	})
}

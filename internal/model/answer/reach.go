package answer

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/eksaudit/eksaudit/internal/model"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/internal/model/prose"
	"github.com/eksaudit/eksaudit/internal/model/question"
	"github.com/eksaudit/eksaudit/shared/config"
	"github.com/eksaudit/eksaudit/shared/reach"
)

// The sides of a flow that are not the cluster's own.
const (
	sourceLabel      = "source"
	destinationLabel = "destination"
)

// flow is a question about connections.
type flow struct {
	asker
	from, to end
	port     reach.Port
	// bySubnets keeps what ACLs and routes say, since many node groups share their subnets.
	bySubnets map[subnetsKey]*tally
}

type subnetsKey struct {
	from, to               string
	fromAddress, toAddress netip.Addr
	ipv6                   bool
}

func (q asker) reach(asked config.Flow) (Answer, error) {
	var t tally
	f := flow{asker: q, port: reach.TCP(asked.Port), bySubnets: map[subnetsKey]*tally{}}
	if asked.Protocol == "udp" {
		f.port = reach.UDP(asked.Port)
	}
	var badFrom, badTo error
	f.from, badFrom = q.locate(&t, asked.From)
	f.to, badTo = q.locate(&t, asked.To)
	switch from, to := f.from.Address, f.to.Address; {
	case badFrom != nil || badTo != nil:
		return Answer{}, cmp.Or(badFrom, badTo)
	case f.from.outside && f.to.outside:
		return Answer{}, fmt.Errorf("neither %s nor %s is in %s, the cluster's VPC", f.from.name, f.to.name, q.Cluster.VPCID)
	case from.IsValid() && to.IsValid() && from.Is6() != to.Is6():
		return Answer{}, errors.New("one address is IPv4 and the other IPv6")
	}
	f.trace(&t)
	t.leaveOut("Whether anything listens there, and firewalls on the hosts")
	if f.from.Kind == question.Nodes || f.to.Kind == question.Nodes {
		t.leaveOut("Network policies, and pods that have subnets or security groups of their own")
	}
	sentence := func(from, can, to string) string { return fmt.Sprintf("%s %s reach %s on %s", from, can, to, f.port) }
	return q.answer(&t, sentence(f.from.name, "can", f.to.name), sentence(f.from.blocked(t.hurts), "cannot", f.to.blocked(t.hurts))), nil
}

// blocked names only the node sets for which the flow fails, where it passes for others.
func (e end) blocked(hurts []*model.NodeSet) string {
	all := lists.FlatMap(e.members, func(m member) []*model.NodeSet { return m.sets })
	hurts = lists.Unique(hurts)
	if some := lists.Filter(all, func(set *model.NodeSet) bool { return slices.Contains(hurts, set) }); e.Kind == question.Nodes && len(some) > 0 && len(some) < len(all) {
		return model.Named(some)
	}
	return e.name
}

func (f flow) trace(t *tally) {
	toAPI := f.to.Kind == question.ControlPlane
	switch {
	case toAPI && f.port != model.HTTPSPort:
		t.block(APIEndpoint, f.Cluster.Name, because("The control plane listens only on TCP 443.", "Use that port."))
	case toAPI && f.from.outside && (f.from.Kind == question.Internet || f.Reach.IsPublic(f.from.Address) || !f.Cluster.PrivateEndpoint):
		f.intoPublicEndpoint(t)
	case f.from.Kind == question.ControlPlane && f.to.outside:
		t.unknown("the control plane calls what is outside the VPC from AWS's own network, which cannot be read")
	case f.from.outside:
		f.eachPair(t, []member{{}}, f.to.members, func(t *tally, _, to member) { f.inbound(t, to) })
	case f.to.outside:
		f.eachPair(t, f.from.members, []member{{}}, func(t *tally, from, _ member) { f.outbound(t, from, f.to) })
	default:
		f.eachPair(t, f.from.members, f.to.members, func(t *tally, from, to member) {
			// Pods use the control plane's interfaces even where its name gives a public address.
			if !toAPI || f.Cluster.PrivateEndpoint || len(from.sets) > 0 {
				f.within(t, from, to)
			}
			if toAPI && !f.Cluster.PrivateEndpoint {
				f.outToPublicEndpoint(t, from)
			}
		})
	}
}

// eachPair wants the flow to pass between every two members.
func (f flow) eachPair(t *tally, sources, targets []member, judge func(t *tally, from, to member)) {
	try := func(from, to member) *tally {
		var one tally
		if judge(&one, from, to); one.verdict() == No {
			one.hurts = slices.Concat(from.sets, to.sets)
		}
		return &one
	}
	for _, from := range sources {
		for _, to := range targets {
			whole := try(from, to)
			if whole.verdict() != No || !from.somewhere && !to.somewhere {
				t.add(whole)
				continue
			}
			var cases []*tally
			var closed []string
			for _, source := range from.places() {
				for _, target := range to.places() {
					if cases = append(cases, try(source, target)); cases[len(cases)-1].verdict() == No {
						closed = append(closed, lists.Filter(slices.Concat(source.SubnetIDs, target.SubnetIDs), func(id string) bool {
							return from.somewhere && id == source.SubnetIDs[0] || to.somewhere && id == target.SubnetIDs[0]
						})...)
					}
				}
			}
			t.addOneOf(cases, "it depends on the subnet, which no interface shows; the flow is blocked for "+prose.Some(closed...))
		}
	}
}

// within judges a flow between two members in the VPC.
func (f flow) within(t *tally, from, to member) {
	ipv6 := from.Address.Is6() || to.Address.Is6() || f.UsesIPv6() && from.ipv6 && to.ipv6 && !from.Address.Is4() && !to.Address.Is4()
	for _, m := range []member{from, to} {
		if !slices.ContainsFunc(m.SubnetIDs, func(id string) bool { return f.hasAddresses(id, ipv6) }) {
			t.unknown("one end has no known subnet with addresses of the other's family")
			return
		}
	}
	between := reach.Flow{From: from.End, To: to.End, Ports: []reach.Port{f.port}, IPv6: ipv6}
	switch {
	case from.byAddress && to.byAddress:
	case from.byAddress:
		f.throughGroupsOf(t, to, reach.Ingress, from.Address)
	case to.byAddress:
		f.throughGroupsOf(t, from, reach.Egress, to.Address)
	default:
		f.throughGroups(t, between, f.side(f.from, from, to, sourceLabel), f.side(f.to, to, from, destinationLabel))
	}
	key := subnetsKey{strings.Join(from.SubnetIDs, " "), strings.Join(to.SubnetIDs, " "), from.Address, to.Address, ipv6}
	if f.bySubnets[key] == nil {
		var layers tally
		layers.throughACLs(f.Reach.ThroughACLs(between))
		f.throughRoutes(&layers, between)
		f.bySubnets[key] = &layers
	}
	t.add(f.bySubnets[key])
}

func (f flow) side(of end, m, peer member, label string) model.Side {
	switch of.Kind {
	case question.Nodes:
		label = model.NodesLabel
	case question.ControlPlane:
		if label = model.PlaneLabel; len(peer.sets) > 0 {
			m.anchor = f.PlaneSide(peer.sets[0]).Anchor
		}
	default:
	}
	return model.NewSide(label, m.End, m.anchor)
}

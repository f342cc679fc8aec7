package diff

import (
	"cmp"
	"slices"

	"github.com/eksaudit/eksaudit/events"
	"github.com/eksaudit/eksaudit/internal/model"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/shared/reach"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

// subnetFlows compares what network ACLs and routes allow between the cluster's subnets and each other one of the VPC.
// They know nothing of security groups, so these ends are subnets.
func (c *comparison) subnetFlows() {
	if !bothWhole(c, "network ACLs", c.old.Network.ACLs, c.new.Network.ACLs) || !c.old.Network.RouteTables.Complete || !c.new.Network.RouteTables.Complete {
		return
	}
	own := lists.FlatMap(c.clusterEnds(), func(e end) []string { return e.new.SubnetIDs })
	places := lists.Map(c.commonSubnets(), func(subnet snapshot.Subnet) *place { return c.placeOf(subnet.ID) })
	var flows []flow
	for _, from := range places {
		for _, to := range places {
			if from == to || len(from.causes)+len(to.causes) == 0 || !slices.Contains(own, from.name) && !slices.Contains(own, to.name) {
				continue
			}
			every := []snapshot.Traffic{{Protocol: snapshot.AnyProtocol}}
			turns := turnsOver(spans(every, slices.Concat(from.traffic, to.traffic)), func(port reach.Port) turn {
				f := reach.Flow{From: from.new, To: to.new, Ports: []reach.Port{port}, IPv6: c.new.Cluster.IPv6}
				if was, is := throughSubnets(c.old, f), throughSubnets(c.new, f); was != is {
					return turnOf(was, is)
				}
				return turn{}
			})
			for t, traffic := range turns.All {
				flows = append(flows, flow{t, &from.end, &to.end, traffic})
			}
		}
	}
	c.addFlows(flows, "Network ACLs and routes", func(f flow) []events.Change {
		return c.touching(slices.Concat(c.placeOf(f.from.name).causes, c.placeOf(f.to.name).causes), events.KindNetworkACL, events.KindRoute)
	})
}

func throughSubnets(a *model.Audit, f reach.Flow) reply {
	acls, routes := a.Reach.ThroughACLs(f), a.Reach.ThroughRoutes(f)
	return reply{max(acls.Verdict, routes.Verdict), cmp.Or(acls.Reason, routes.Reason)}
}

// place is a subnet, with the ports that its ACLs name.
type place struct {
	end
	traffic []snapshot.Traffic
	// causes are the ids of its ACLs and tables that differ.
	causes []string
}

func (c *comparison) placeOf(id string) *place {
	subnet := reach.End{SubnetIDs: []string{id}}
	p := &place{end: end{name: id, ids: []string{id}, old: subnet, new: subnet}}
	if was, is := c.old.Reach.ACL(id), c.new.Reach.ACL(id); was != nil && is != nil {
		p.traffic = lists.Distinct(slices.Concat(was.Ingress, was.Egress, is.Ingress, is.Egress), func(entry snapshot.ACLEntry) snapshot.Traffic { return entry.Traffic })
		if len(inOnlyOne(was.Ingress, is.Ingress))+len(inOnlyOne(was.Egress, is.Egress)) > 0 {
			p.causes = append(p.causes, was.ID, is.ID)
		}
	}
	if was, is := c.old.Reach.Table(id).Value, c.new.Reach.Table(id).Value; was != nil && is != nil {
		if local := c.old.Reach.RoutesAreLocal() && c.new.Reach.RoutesAreLocal(); !local && len(inOnlyOne(was.Routes, is.Routes)) > 0 {
			p.causes = append(p.causes, was.ID, is.ID)
		}
	}
	return p
}

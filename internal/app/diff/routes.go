package diff

import (
	"fmt"
	"net/netip"
	"slices"

	"github.com/eksaudit/eksaudit/events"
	"github.com/eksaudit/eksaudit/internal/model"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/internal/model/prose"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

// routes compares the nodes' routes to other networks. What lies beyond them cannot be read.
func (c *comparison) routes() {
	if !bothWhole(c, "route tables", c.old.Network.RouteTables, c.new.Network.RouteTables) {
		return
	}
	type rerouting struct{ destination, was, is string }
	var subnets, tables lists.Groups[rerouting, string]
	for _, id := range lists.Sorted(lists.FlatMap(c.clusterEnds()[1:], func(e end) []string { return e.new.SubnetIDs })) {
		before, after := c.old.Reach.Table(id).Value, c.new.Reach.Table(id).Value
		if before == nil || after == nil || c.old.Reach.Subnet(id).State != snapshot.Present {
			continue
		}
		for _, route := range inOnlyOne(before.Routes, after.Routes) {
			destination := model.Destination(route)
			key := rerouting{destination, targetOf(before, route), targetOf(after, route)}
			// The flow to the internet tells of a default route that is gone or new.
			if route.CIDR != netip.MustParsePrefix("0.0.0.0/0") || key.was != "" && key.is != "" {
				subnets.Add(key, id)
				tables.Add(key, before.ID, after.ID, route.Target)
			}
		}
	}
	for key, ids := range subnets.All {
		d, where := Difference{Effect: Changed, Kind: OfFlow, Resources: ids}, prose.Some(ids...)
		switch {
		case key.was == key.is:
			continue
		case key.is == "":
			d.Effect, d.Summary = Lost, fmt.Sprintf("Nodes in %s no longer have the route to %s by %s", where, key.destination, key.was)
		case key.was == "":
			d.Effect, d.Summary = Gained, fmt.Sprintf("Nodes in %s now have a route to %s by %s", where, key.destination, key.is)
		default:
			d.Summary = fmt.Sprintf("Nodes in %s now reach %s by %s, and not by %s", where, key.destination, key.is, key.was)
		}
		c.add(d, lists.Filter(c.touching(slices.Concat(ids, tables.Items[key]), events.KindRoute, events.KindGateway, events.KindEndpoint), func(change events.Change) bool {
			return change.Details == nil || change.Details.Destination == "" || change.Details.Destination == key.destination
		}))
	}
}

// targetOf follows a route's destination through a table. It is "" for a blackhole, and where only the default route is left for it.
func targetOf(table *snapshot.RouteTable, to snapshot.Route) string {
	var best snapshot.Route
	for _, route := range table.Routes {
		covers := route.CIDR.Bits() > 0 && route.CIDR.Bits() < to.CIDR.Bits() && route.CIDR.Overlaps(to.CIDR)
		if (covers || model.Destination(route) == model.Destination(to)) && route.CIDR.Bits() >= best.CIDR.Bits() {
			best = route
		}
	}
	if best.Blackhole {
		return ""
	}
	return best.Target
}

package diff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/eksaudit/eksaudit/events"
	"github.com/eksaudit/eksaudit/internal/model"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/internal/model/prose"
	"github.com/eksaudit/eksaudit/shared/reach"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

// end is one side of flows, in both snapshots.
type end struct {
	name string
	// ids are what a difference lists it by.
	ids      []string
	old, new reach.End
}

const planeName = "the control plane"

// clusterEnds are the control plane and the node sets.
func (c *comparison) clusterEnds() []end {
	nobody := &model.NodeSet{}
	ends := []end{{name: planeName, ids: []string{c.new.Cluster.PrimaryGroupID}, old: c.old.PlaneSide(nobody).End, new: c.new.PlaneSide(nobody).End}}
	for _, p := range c.pairs {
		if p.old.GroupIDs.State != snapshot.Present || p.new.GroupIDs.State != snapshot.Present {
			continue // the flows that it needs are unknown too, and say why
		}
		nodes := end{name: p.new.String(), ids: p.new.Resources, old: c.old.NodeSide(p.old).End, new: c.new.NodeSide(p.new).End}
		if !declared(p.old) || !declared(p.new) { // where instances happen to run is no change
			nodes.old.SubnetIDs = nodes.new.SubnetIDs
		}
		ends = append(ends, nodes)
	}
	return ends
}

// flow is traffic between two ends that turned.
type flow struct {
	turn
	from, to *end
	traffic  []snapshot.Traffic
}

// addFlows tells in one line of all the flows that turned alike. layer is what decides them.
func (c *comparison) addFlows(flows []flow, layer string, blame func(flow) []events.Change) {
	type likeness struct {
		turn
		traffic, end string
	}
	names := func(flows []flow, of func(flow) *end) []string {
		return lists.Distinct(flows, func(f flow) string { return of(f).name })
	}
	from, to := func(f flow) *end { return f.from }, func(f flow) *end { return f.to }
	byTarget := lists.GroupBy(flows, func(f flow) likeness { return likeness{f.turn, fmt.Sprint(f.traffic), f.to.name} })
	bySources := lists.GroupBy(byTarget.Values(), func(alike []flow) likeness {
		return likeness{alike[0].turn, fmt.Sprint(alike[0].traffic), strings.Join(names(alike, from), "\n")}
	})
	for key, groups := range bySources.All {
		alike := slices.Concat(groups...)
		what := fmt.Sprintf("%s from %s to %s", spell(alike[0].traffic), prose.Some(names(alike, from)...), prose.Some(names(alike, to)...))
		if key.subnets != "" {
			what += ", for " + key.subnets
		}
		if key.unknown != "" {
			c.unknown("%s: %s", what, key.unknown)
			continue
		}
		ends := slices.Concat(lists.Distinct(alike, from), lists.Distinct(alike, to))
		verb := map[Effect]string{Lost: "no longer", Gained: "now"}[key.effect]
		// The flows to each target have one cause, or else they would hardly share their sources.
		causes := lists.FlatMap(groups, func(toOne []flow) []events.Change { return blame(toOne[0]) })
		c.add(Difference{
			Effect: key.effect, Kind: OfFlow, Traffic: alike[0].traffic, Summary: fmt.Sprintf("%s %s allow %s", layer, verb, what),
			Resources: lists.FlatMap(ends, func(e *end) []string { return e.ids }),
		}, lists.UniqueBy(causes, func(change events.Change) string { return change.EventID }))
	}
}

// families are the values of a flow's IPv6 that the cluster uses. Pods of an IPv6 cluster still call out by IPv4.
func (c *comparison) families() []bool {
	if c.new.Cluster.IPv6 {
		return []bool{true, false}
	}
	return []bool{false}
}

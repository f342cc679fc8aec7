package diff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/eksaudit/eksaudit/events"
	"github.com/eksaudit/eksaudit/internal/model"
	"github.com/eksaudit/eksaudit/internal/model/culprit"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/internal/model/prose"
	"github.com/eksaudit/eksaudit/shared/finding"
	"github.com/eksaudit/eksaudit/shared/reach"
)

// need is a flow that every node set needs. Its name takes the sets.
type need struct {
	kind finding.FlowKind
	name string
}

var needs = []need{
	{finding.ToAPI, "from %s to the API server"}, {finding.ToKubelets, "from the control plane to the kubelets of %s"},
	{finding.ToWebhooks, "from the control plane to webhooks on %s"}, {finding.ToDNS, "from %s to CoreDNS"},
	{finding.ToInternet, "from %s to the internet"}, {finding.ToEndpoints, "from %s to VPC endpoints"},
}

// traced is what the model makes of one need of one set, at its worst. Its state is "" where the set has no such flow.
type traced struct {
	state   finding.FlowState
	reasons []string
	ports   []reach.Port
	// path are the subnets, tables, ACLs and gateways that it passes.
	path []string
}

// portOfSet is a port of a needed flow that closed or opened.
type portOfSet struct {
	effect Effect
	set    string
	port   reach.Port
}

var fromBest = []finding.FlowState{"", finding.FlowOpen, finding.FlowUnknown, finding.FlowBlocked}

func worstOf(a *model.Audit, set *model.NodeSet, traces []*model.Trace, kind finding.FlowKind) (t traced) {
	for _, trace := range lists.Filter(traces, func(trace *model.Trace) bool { return trace.Kind == kind }) {
		t.path = append(t.path, lists.Map(trace.Hops, func(hop finding.Hop) string { return hop.ID })...)
		if slices.Index(fromBest, trace.State()) > slices.Index(fromBest, t.state) {
			t.state, t.reasons, t.ports = trace.State(), trace.Reasons(), trace.Ports
		}
	}
	needed := t.state != ""
	for _, id := range set.SubnetIDs {
		if acl := a.Reach.ACL(id); acl != nil {
			t.path = append(t.path, acl.ID)
		}
		if kind != finding.ToInternet {
			continue
		}
		exit := model.WayToAWS(a.Reach, id)
		t.path = append(append(t.path, id), exit.Path()...)
		// Where endpoints serve all that nodes call, pods may still use the way out.
		state := map[reach.Verdict]finding.FlowState{reach.Open: finding.FlowOpen, reach.Unknown: finding.FlowUnknown, reach.Blocked: finding.FlowBlocked}[exit.Verdict]
		if !needed && slices.Index(fromBest, state) > slices.Index(fromBest, t.state) {
			t.state, t.reasons = state, lists.Unique([]string{exit.Reason})
			if exit.Verdict == reach.Blocked {
				t.reasons = []string{a.WhyBlocked(model.LastHop(exit))}
			}
		}
	}
	return t
}

// neededFlows compares the flows without which the cluster does not work.
func (c *comparison) neededFlows() {
	type shift struct {
		need
		from, to finding.FlowState
	}
	type turned struct {
		pair
		was, is traced
	}
	var turns lists.Groups[shift, turned]
	before, after := model.NewTracer(c.old), model.NewTracer(c.new)
	for _, p := range c.pairs {
		was, is := before.FlowsOf(p.old), after.FlowsOf(p.new)
		for _, n := range needs {
			t := turned{p, worstOf(c.old, p.old, was, n.kind), worstOf(c.new, p.new, is, n.kind)}
			turns.Add(shift{n, t.was.state, t.is.state}, t)
		}
	}
	for key, alike := range turns.All {
		flow := "traffic " + fmt.Sprintf(key.name, model.Named(lists.Map(alike, func(t turned) *model.NodeSet { return t.new })))
		was, is := alike[0].was, alike[0].is
		d := Difference{Kind: OfFlow}
		switch {
		case key.from == finding.FlowUnknown && key.to == finding.FlowUnknown:
			c.NotCompared = append(c.NotCompared, flow+" ("+strings.Join(is.reasons, "; ")+")")
		case key.from == finding.FlowUnknown:
			c.unknown("%s in the old snapshot: %s", flow, strings.Join(was.reasons, "; "))
		case key.to == finding.FlowUnknown:
			c.unknown("%s in the new snapshot: %s", flow, strings.Join(is.reasons, "; "))
		case key.from == key.to:
		case c.ofDifferentReleases() && (key.kind == finding.ToDNS || key.kind == finding.ToWebhooks): // taints decide where those pods run
			c.unknown("whether %s has changed", flow)
		case key.to == finding.FlowBlocked:
			d.Effect, d.Summary = Lost, strings.TrimSuffix(prose.Capital(flow)+" is closed. "+strings.Join(is.reasons, " "), ".")
		case key.from == finding.FlowBlocked && key.to == finding.FlowOpen:
			d.Effect, d.Summary = Gained, prose.Capital(flow)+" is open"
		}
		if d.Effect != "" {
			for _, t := range alike {
				for _, port := range t.is.ports {
					if key.kind != finding.ToInternet && key.kind != finding.ToEndpoints {
						c.told[portOfSet{d.Effect, t.new.String(), port}] = true
					}
				}
			}
			d.Resources = lists.FlatMap(alike, func(t turned) []string { return t.new.Resources })
			path := lists.FlatMap(alike, func(t turned) []string { return slices.Concat(t.was.path, t.is.path) })
			c.add(d, c.blameNeed(d.Effect, key.kind, alike[0].pair, slices.Concat(was.ports, is.ports), lists.Unique(path)))
		}
	}
}

// blameNeed looks first for a security group rule about the flow, and then at all else on its path.
func (c *comparison) blameNeed(effect Effect, kind finding.FlowKind, p pair, ports []reach.Port, path []string) []events.Change {
	from, to := c.new.NodeSide(p.new).End, c.new.PlaneSide(p.new).End
	switch kind {
	case finding.ToKubelets, finding.ToWebhooks:
		from, to = to, from
	case finding.ToDNS:
		to = reach.End{GroupIDs: lists.Unique(model.GroupsOf(c.new.Nodes)), SubnetIDs: from.SubnetIDs}
	case finding.ToInternet:
		to = reach.End{}
	case finding.ToEndpoints:
		to = reach.End{}
		for _, endpoint := range c.new.Network.Endpoints.Items {
			if slices.Contains(path, endpoint.ID) {
				to.GroupIDs, to.SubnetIDs = append(to.GroupIDs, endpoint.GroupIDs...), append(to.SubnetIDs, endpoint.SubnetIDs...)
			}
		}
	}
	if rules := c.blameRules(effect, from, to, ports); len(rules) > 0 {
		return rules
	}
	return c.touching(path, events.KindRoute, events.KindGateway, events.KindNetworkACL, events.KindEndpoint, events.KindSubnet)
}

func (c *comparison) blameRules(effect Effect, from, to reach.End, ports []reach.Port) []events.Change {
	fault := culprit.Fault{Check: "network.node-to-api", Resources: slices.Concat(from.GroupIDs, to.GroupIDs)}
	for _, id := range fault.Resources {
		for _, a := range []*model.Audit{c.old, c.new} {
			if group := a.Reach.Group(id).Value; group != nil {
				for _, rule := range slices.Concat(group.Ingress, group.Egress) {
					fault.Resources = append(fault.Resources, rule.PrefixListID)
				}
			}
		}
	}
	for _, port := range lists.Unique(ports) {
		fault.Flows = append(fault.Flows,
			culprit.Flow{Direction: reach.Egress, Port: port, GroupIDs: from.GroupIDs, Peer: to},
			culprit.Flow{Direction: reach.Ingress, Port: port, GroupIDs: to.GroupIDs, Peer: from})
	}
	return lists.Filter(c.blame(effect, fault), func(change events.Change) bool { return change.Kind != events.KindCluster })
}

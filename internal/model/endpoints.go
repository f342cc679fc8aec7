package model

import (
	"cmp"
	"fmt"

	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/internal/model/prose"
	"github.com/eksaudit/eksaudit/internal/model/ref"
	"github.com/eksaudit/eksaudit/shared/iampolicy"
	"github.com/eksaudit/eksaudit/shared/reach"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

func endpointSide(endpoint snapshot.Endpoint) Side {
	return Side{label: "endpoint", Anchor: cmp.Or(endpoint.GroupIDs...), End: reach.End{GroupIDs: endpoint.GroupIDs, SubnetIDs: endpoint.SubnetIDs}}
}

// MissingForEndpoint gives the rules that nodes lack to reach an interface endpoint.
func (p *Pass) MissingForEndpoint(o OutboundPath, call Capture) MissingRules {
	if Read(p, o.Set.String(), o.Set.GroupIDs) != snapshot.Present {
		return nil
	}
	nodes := p.NodeSide(o.Set)
	if call.Endpoint.Gateway {
		answer := p.Reach.OutThroughGroups(nodes.GroupIDs, HTTPSPort, call.Name)
		p.Unknown(answer.Reason)
		return lists.Map(answer.Gaps, func(gap reach.Gap) MissingRule {
			return MissingRule{Gap: gap, Owner: nodes, peer: p.gatewaySide(call.Endpoint)}
		})
	}
	if len(call.Endpoint.GroupIDs) == 0 {
		p.Unknown("endpoint " + call.Endpoint.ID + " shows no security group")
		return nil
	}
	endpoint := endpointSide(call.Endpoint)
	// Endpoints answer on IPv4 unless they are asked otherwise.
	rules, unknown := p.MissingFor(reach.Flow{From: nodes.End, To: endpoint.End, Ports: []reach.Port{HTTPSPort}}, nodes, endpoint)
	p.Unknown(unknown)
	return rules
}

// gatewaySide anchors on the prefix list that the gateway's routes use.
func (a *Audit) gatewaySide(endpoint snapshot.Endpoint) Side {
	s := Side{label: "S3 gateway", Anchor: "pl-OF-S3"}
	for _, table := range a.Network.RouteTables.Items {
		for _, route := range table.Routes {
			if route.Target == endpoint.ID && route.PrefixListID != "" {
				s.Anchor = route.PrefixListID
			}
		}
	}
	s.GroupIDs = []string{s.Anchor}
	return s
}

// DeniedCall is a call of nodes that an endpoint's policy denies.
type DeniedCall struct {
	set *NodeSet
	Capture
	Refusal
}

// DeniedByEndpoint finds the set's calls that the endpoint's policy denies.
func (p *Pass) DeniedByEndpoint(set *NodeSet, call Capture) []DeniedCall {
	if call.Endpoint.Policy == "" || len(call.Needs) == 0 || Read(p, "the role of "+set.String(), set.Role) != snapshot.Present {
		return nil
	}
	policy := iampolicy.NewResourcePolicy(snapshot.Policy{Name: "of endpoint " + call.Endpoint.ID, Document: call.Endpoint.Policy})
	var denied []DeniedCall
	for _, needed := range call.Needs {
		role := p.Role(set.Role.Value).Value
		role.ARN = set.Role.Value
		if call.foreignCaller {
			role = snapshot.Role{ARN: ref.IAM(p.Cluster.Partition, "000000000000", "role/stranger")}
		}
		request := p.Request(role, needed)
		request.Context.Values["aws:SourceVpc"], request.Context.Values["aws:SourceVpce"] = []string{p.Cluster.VPCID}, []string{call.Endpoint.ID}
		if call.foreignCaller {
			delete(request.Context.Values, "aws:PrincipalArn")
			delete(request.Context.Values, "aws:PrincipalAccount")
		}
		switch decision := policy.Admits(iampolicy.Principal{ARN: role.ARN}, request); decision.Verdict {
		case iampolicy.Denied:
			denied = append(denied, DeniedCall{set, call, Refusal{Need: needed, Decision: decision}})
		case iampolicy.Unknown:
			p.Unknown(decision.Reason)
		}
	}
	return denied
}

// DenyingEndpoint is the fault of an endpoint whose policy denies these calls.
func (a *Audit) DenyingEndpoint(id string, denied []DeniedCall) Fault {
	sets := lists.Distinct(denied, func(call DeniedCall) *NodeSet { return call.set })
	actions := lists.Distinct(denied, func(call DeniedCall) string { return call.Action })
	first := denied[0]
	what := prose.And(actions...)
	if first.Resource != "" {
		what += " on " + a.fill.Replace(first.Resource)
	}
	f := Fault{
		Subject:   id,
		Impact:    ImpactOn(sets),
		Title:     "the policy of the VPC endpoint for " + first.Name + " refuses the nodes",
		Hurts:     sets,
		Resources: []string{id},
		Detail: []string{
			fmt.Sprintf("Nodes of %s cannot %s. The calls go to %s even where another route exists.", Named(sets), first.Capture.Why, id),
			"No statement of its policy allows " + what + ".",
		},
		Fix: Fix{Advice: fmt.Sprintf("Allow %s in the policy of %s.", what, id)},
	}
	if first.foreignCaller {
		f.Fix.Advice = fmt.Sprintf("Allow %s for any principal in the policy of %s, since the node's role does not sign these calls.", what, id)
	}
	if first.Cause == iampolicy.ExplicitDeny {
		f.Detail[1] = fmt.Sprintf("Statement %s of its policy denies %s.", first.Statement, what)
		f.Fix.Advice = fmt.Sprintf("Exempt %s from statement %s in the policy of %s.", what, first.Statement, id)
	}
	return f
}

package checks

import (
	"fmt"
	"slices"

	"github.com/eksaudit/eksaudit/events"
	"github.com/eksaudit/eksaudit/internal/model"
	"github.com/eksaudit/eksaudit/internal/model/component"
	"github.com/eksaudit/eksaudit/internal/model/edit"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/internal/model/prose"
	"github.com/eksaudit/eksaudit/shared/finding"
	"github.com/eksaudit/eksaudit/shared/reach"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

var _ = register(Check{
	ID:      "network.endpoint-missing",
	Summary: "An isolated subnet lacks a VPC endpoint that nodes need",
	Symptom: "Nodes never join, or pods stay in `ImagePullBackOff` with `dial tcp ...:443: i/o timeout`.",
	Cause: "With no route out, nodes need endpoints with private DNS for `ecr.api`, `ecr.dkr` and `ec2`, the S3 gateway on their own route table, " +
		"and the cluster's private endpoint. They also need `sts`, `eks-auth` and `elasticloadbalancing` where an add-on's role, " +
		"Pod Identity or the load balancer controller shows that those are used.",
	Remedy: "Add the endpoint, or put the S3 gateway on the table.",
	CLI: "aws ec2 create-vpc-endpoint --vpc-id vpc-ID --vpc-endpoint-type Interface --service-name com.amazonaws.REGION.ecr.api \\\n" +
		"  --subnet-ids subnet-A subnet-B --security-group-ids sg-ENDPOINTS --private-dns-enabled",
	Terraform: within("aws_vpc_endpoint", `service_name        = "com.amazonaws.REGION.ecr.api"`, `vpc_endpoint_type   = "Interface"`, "private_dns_enabled = true"),
	Unseen:    model.UnseenDetour,
	RestsOn:   []events.Kind{events.KindEndpoint, events.KindRoute, events.KindCluster, events.KindNodeGroup, events.KindFargateProfile},
	reports:   model.MissingEndpoints,
	run: func(p *pass) {
		paths := p.Paths()
		// With no way out, it matters which controllers run.
		if slices.ContainsFunc(paths, func(o model.OutboundPath) bool { return o.Exit.Verdict == reach.Blocked }) {
			p.DoubtUseOf(lists.Filter(p.Identities(), func(i model.Identity) bool { return i.Component.Name != "" }))
		}
		lacking := lists.Filter(paths, func(o model.OutboundPath) bool { return p.RouteState(o) == model.NoEndpoint })
		if len(lacking) > 0 {
			p.Report(p.withoutEndpoints(lacking))
		}
	},
})

func (p *pass) withoutEndpoints(paths []model.OutboundPath) model.Fault {
	subnets, outside := model.SubnetsOf(paths), model.OutsideOf(paths)
	f := p.PathFault("isolated-subnets", "isolated nodes cannot reach "+prose.Or(model.ServiceNames(outside)...), paths)
	f.Resources = slices.Concat(subnets, tablesOf(paths))
	f.RestsOn = append(f.RestsOn, p.Changes.Vanished("vpce-", "DeleteVpcEndpoints")...)
	f.Explain("Nodes of %s in %s depend on VPC endpoints, since %s has no route to the internet.", model.Named(f.Hurts), prose.Some(subnets...), prose.Or(tablesOf(paths)...))
	f.Fix.Advice = "Add what is missing, in the code that owns the VPC, or route the subnets to a NAT gateway:"
	var byService lists.Groups[string, model.OutboundPath]
	purposes := map[string]string{}
	for _, o := range paths {
		for _, called := range o.Outside {
			byService.Add(called.Name, o)
			purposes[called.Name] = called.Why
		}
	}
	for name, without := range byService.All {
		lack, repair, endpointID := p.provide(name, without)
		f.Explain("They cannot %s: %s.", purposes[name], lack)
		f.Fix.Edits, f.Resources = append(f.Fix.Edits, repair), append(f.Resources, endpointID)
	}
	// An endpoint with private DNS off serves all the same where a hosted zone names it.
	if !p.Network.HostedZones.Complete && lists.Every(byService.Keys, func(name string) bool {
		return slices.ContainsFunc(p.Network.Endpoints.Items, func(endpoint snapshot.Endpoint) bool {
			return endpoint.Service == name && !endpoint.Gateway && endpoint.State == "available"
		})
	}) {
		f.Impact, f.Detail = finding.Risk, append(f.Detail, "A private hosted zone may replace private DNS, but the VPC's zones were not read.")
	}
	if other := p.OtherNetwork(paths[0].Exit); other != "" {
		f.Impact = finding.Risk
		f.Explain("Their table has a route to %s, which may lead to shared endpoints. If so, set proxy: true for this cluster.", other)
	}
	return f
}

func tablesOf(paths []model.OutboundPath) []string {
	return lists.Distinct(paths, func(o model.OutboundPath) string { return o.Exit.TableID })
}

// provide says what a service lacks, the edit that provides it, and the endpoint that it changes.
func (p *pass) provide(name string, paths []model.OutboundPath) (lack string, repair edit.Edit, endpointID string) {
	if name == model.PublicAPI {
		return "the cluster's private endpoint is off", edit.EnablePrivateEndpoint{}, ""
	}
	gateway := name == model.LayerStore.Name
	tables := tablesOf(paths)
	live := lists.Filter(p.Network.Endpoints.Items, func(endpoint snapshot.Endpoint) bool { return endpoint.State == "available" })
	for _, endpoint := range live {
		switch {
		case endpoint.Service != name || endpoint.Gateway != gateway:
		case gateway:
			return fmt.Sprintf("the S3 gateway %s is not on route table %s", endpoint.ID, prose.Or(tables...)),
				edit.ConnectEndpoint{ID: endpoint.ID, TableIDs: tables}, endpoint.ID
		default:
			return fmt.Sprintf("endpoint %s for %s has private DNS off", endpoint.ID, name), edit.ConnectEndpoint{ID: endpoint.ID}, endpoint.ID
		}
	}
	lack = "the VPC has no endpoint for " + name
	if gateway {
		return lack, edit.CreateEndpoint{VPCID: p.Cluster.VPCID, Service: name, TableIDs: tables}, ""
	}
	// The new endpoint goes where one that serves nodes is.
	like := p.Network.Endpoints.Find(model.NodesUse).Value
	return lack, edit.CreateEndpoint{VPCID: p.Cluster.VPCID, Service: name, SubnetIDs: like.SubnetIDs, GroupIDs: like.GroupIDs}, ""
}

var _ = register(aboutRule("nodes_to_endpoint", "endpoint", "nodes", 443, Check{
	ID:      "network.endpoint-refuses",
	Summary: "A VPC endpoint takes the nodes' calls and refuses them",
	Symptom: "Calls to one AWS service time out, or fail with `because no VPC endpoint policy allows the ... action`, although the NAT gateway works.",
	Cause: "An endpoint with private DNS takes every call to its service from the whole VPC, and the S3 gateway every call from its route tables. " +
		"Its groups must then allow the nodes on 443, and its policy must allow them. An S3 policy must allow ECR's bucket of image layers. " +
		"A closed `sts` endpoint is a risk until an add-on's role shows that pods call it.",
	Remedy:   "Allow traffic from the nodes in the endpoint's group, or allow the actions in its policy.",
	Unseen:   "DNS resolvers of your own, which may not use the endpoint",
	RestsOn:  []events.Kind{events.KindEndpoint},
	requires: []component.Requirement{component.Pulling, {Needs: model.ComputeAPI.Needs}, {Needs: model.LayerStore.Needs}, {Needs: model.TokenService.Needs}, component.PodIdentityAgent},
	reports:  model.EndpointRules,
	run: func(p *pass) {
		var closed lists.Groups[string, closedEndpoint]
		var denying lists.Groups[string, model.DeniedCall]
		for _, o := range p.Paths() {
			checkGroups := func(call model.Capture, needed bool) {
				if rules := p.MissingForEndpoint(o, call); len(rules) > 0 {
					closed.Add(p.groupAtFault(o.Set, rules), closedEndpoint{blockedSet{o.Set, rules}, call, needed})
				}
			}
			for _, call := range o.Captured {
				checkGroups(call, true)
				denying.Add(call.Endpoint.ID, p.DeniedByEndpoint(o.Set, call)...)
			}
			// Most service accounts get their role by an annotation, which AWS does not show.
			if endpoint, found := p.EndpointFor(model.TokenService.Name, o.SubnetID); found {
				checkGroups(model.Capture{Service: model.TokenService, Endpoint: endpoint}, false)
			}
		}
		for subject, all := range closed.All {
			p.Report(p.closedEndpoints(subject, all))
		}
		for id, denied := range denying.All {
			if len(denied) > 0 {
				p.Report(p.DenyingEndpoint(id, denied))
			}
		}
	},
}))

// groupAtFault is the one that lacks a rule, unless the nodes simply carry the wrong groups.
func (p *pass) groupAtFault(set *model.NodeSet, rules model.MissingRules) string {
	if p.CutOff(set) {
		return p.NodeSide(set).Anchor
	}
	return rules[0].Owner.Anchor
}

type closedEndpoint struct {
	blockedSet
	model.Capture
	// needed is set where the nodes are known to call the service.
	needed bool
}

func (p *pass) closedEndpoints(subject string, all []closedEndpoint) model.Fault {
	sets, rules := split(lists.Map(all, func(each closedEndpoint) blockedSet { return each.blockedSet }))
	sets = lists.Unique(sets)
	names := lists.Distinct(all, func(each closedEndpoint) string { return each.Name })
	ids := lists.Distinct(all, func(each closedEndpoint) string { return each.Endpoint.ID })
	f := p.RuleFault(subject, sets, rules)
	f.Title = "nodes cannot reach the VPC endpoint for " + prose.Or(names...)
	if !slices.ContainsFunc(all, func(each closedEndpoint) bool { return each.needed }) {
		f.Impact, f.Detail = finding.Risk, append(f.Detail, "No add-on on these nodes calls this endpoint, but any pod whose service account has a role does.")
	}
	f.Resources = append(f.Resources, ids...)
	f.Lead(fmt.Sprintf("Nodes of %s cannot %s. The calls go to %s even where another route exists.",
		model.Named(sets), prose.Or(lists.Map(all, func(each closedEndpoint) string { return each.Why })...), prose.Some(ids...)))
	return f
}

package checks

import (
	"fmt"
	"slices"

	"github.com/eksaudit/eksaudit/events"
	"github.com/eksaudit/eksaudit/internal/model"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/internal/model/prose"
	"github.com/eksaudit/eksaudit/internal/model/ref"
	"github.com/eksaudit/eksaudit/shared/finding"
	"github.com/eksaudit/eksaudit/shared/reach"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

var _ = register(Check{
	ID:        "network.dead-route",
	Summary:   "A route within the VPC leads to an appliance that is gone",
	Symptom:   "Time-outs between two subnets of the VPC, while groups and ACLs look right.",
	Cause:     "A route for a subnet's block beats the local route. When its firewall endpoint or interface is deleted, it stays as a blackhole.",
	Remedy:    "Delete the route, or point it at a working appliance.",
	CLI:       "aws ec2 delete-route --route-table-id rtb-ID --destination-cidr-block 10.0.1.0/24",
	Terraform: within("aws_route", "vpc_endpoint_id = local.firewall_endpoint_id"),
	Unseen:    "What a working appliance lets through",
	RestsOn:   []events.Kind{events.KindRoute, events.KindEndpoint, events.KindGateway},
	reports:   model.VPCRoutes,
	run: func(p *pass) {
		var dead lists.Groups[reach.DeadRoute, model.InnerFlow]
		flows := p.InnerFlows()
		if p.Reach.RoutesAreLocal() {
			return
		}
		for _, flow := range flows {
			answer := p.Reach.ThroughRoutes(flow.Flow)
			p.Unknown(answer.Reason)
			for _, route := range answer.Dead {
				dead.Add(route, flow)
			}
		}
		for route, flows := range dead.All {
			block, target := model.Destination(route.Route), route.Route.Target
			f := model.Fault{Subject: route.TableID + " " + block, Title: "a dead route keeps " + flows[0].Purpose, Resources: []string{route.TableID, target}}
			f.Hurts = lists.Unique(lists.FlatMap(flows, func(flow model.InnerFlow) []*model.NodeSet { return flow.Sets }))
			f.Impact = model.ImpactOn(f.Hurts)
			f.Detail = []string{
				fmt.Sprintf("A blackhole keeps %s. This affects %s.", prose.And(lists.Map(flows, func(flow model.InnerFlow) string { return flow.Purpose })...), model.Named(f.Hurts)),
				fmt.Sprintf("Route table %s sends %s to %s, which is gone.", route.TableID, block, target),
			}
			if !slices.ContainsFunc(flows, func(flow model.InnerFlow) bool {
				return !p.OnlyInSpareSubnets(flow, func(part reach.Flow) bool { return slices.Contains(p.Reach.ThroughRoutes(part).Dead, route) })
			}) {
				f.Impact, f.Detail = finding.Risk, append(f.Detail, model.SpareSubnets)
			}
			f.Fix = p.MendRoute(route)
			p.Report(f)
		}
	},
})

var _ = register(Check{
	ID:        "network.resource-gone",
	Summary:   "A subnet or security group that the cluster names is deleted",
	Symptom:   "Nothing until the next upgrade or node, then `InvalidSubnetID.NotFound` or `The security group ID ... does not exist`.",
	Cause:     "EC2 lets a subnet or group go once no interface uses it, though EKS still names it. A new one never has the old id.",
	Remedy:    "Give the cluster subnets and groups that exist. A node group's or Fargate profile's subnets cannot change, so replace it.",
	CLI:       "aws eks update-cluster-config --name CLUSTER --resources-vpc-config subnetIds=subnet-A,subnet-B",
	Terraform: within("aws_eks_cluster", "vpc_config {", "  subnet_ids = aws_subnet.private[*].id", "}"),
	Unseen:    "Subnets that Karpenter or Auto Mode would select",
	RestsOn:   []events.Kind{events.KindSubnet, events.KindSecurityGroup, events.KindCluster},
	run: func(p *pass) {
		p.Unknown(model.WhyIncomplete("subnets", p.Network.Subnets))
		p.Unknown(model.WhyIncomplete("security groups", p.Network.Groups))
		var users lists.Groups[string, *model.NodeSet]
		for _, id := range p.Cluster.SubnetIDs {
			users.Add(id)
		}
		for _, set := range p.NodeSets() {
			for _, id := range set.SubnetIDs {
				users.Add(id, set)
			}
		}
		for id, sets := range users.All {
			if p.Reach.Subnet(id).State == snapshot.Absent {
				p.Report(p.subnetGone(id, sets))
			}
		}
		for _, id := range lists.Unique(append([]string{p.Cluster.PrimaryGroupID}, p.Cluster.ExtraGroupIDs...)) {
			if p.Reach.Group(id).State == snapshot.Absent {
				p.Report(p.planeGroupGone(id))
			}
		}
	},
})

func (p *pass) subnetGone(id string, sets []*model.NodeSet) model.Fault {
	f := model.Fault{Subject: id, Impact: finding.BreaksNext, Title: "subnet " + id + " is deleted but still in use", Resources: []string{id}, Hurts: sets}
	if len(sets) > 0 {
		f.Explain("%s will fail to launch nodes in %s, which does not exist.", prose.Capital(model.Named(sets)), id)
		f.Fix.Advice = "Take the subnet out of " + model.Named(sets) + "; a managed node group or a Fargate profile must be replaced for that."
	}
	if slices.Contains(p.Cluster.SubnetIDs, id) {
		f.Explain("The cluster lists %s, which does not exist, so upgrades and replacing the control plane's interfaces can fail.", id)
		f.Fix.Advice = prose.Lines(f.Fix.Advice, "Give the cluster subnets that exist, in the zones that it was created in.")
	}
	return f
}

func (p *pass) planeGroupGone(id string) model.Fault {
	f := model.Fault{
		Subject:   id,
		Impact:    finding.BreaksNext,
		Title:     "security group " + id + " is deleted but still in use",
		Resources: []string{id},
		Detail:    []string{fmt.Sprintf("The control plane's interfaces need %s, which does not exist, so upgrades and replacing them will fail.", id)},
		Fix:       model.Fix{Advice: "Update the cluster's additional security groups to ones that exist."},
	}
	if id == p.Cluster.PrimaryGroupID {
		f.Fix.Advice = "EKS created this group and no call replaces it: ask AWS Support, or move to a new cluster."
	}
	return f
}

var _ = register(Check{
	ID:        "network.unused-node-group",
	Summary:   "A security group that is made for nodes is on none",
	Symptom:   "Rules are added to the node security group and change nothing.",
	Cause:     "The group has the cluster's tag and allows the control plane or the kubelet's port, but no template names it and no node carries it.",
	Remedy:    "List it in the launch template, or delete it.",
	CLI:       "aws ec2 delete-security-group --group-id sg-ID",
	Terraform: within("aws_launch_template", "vpc_security_group_ids = [aws_security_group.nodes.id]"),
	Unseen:    "Karpenter pools that have no node at present, and security groups for pods",
	RestsOn:   []events.Kind{events.KindSecurityGroup, events.KindTags},
	run: func(p *pass) {
		sets := p.WithGroups()
		p.Unknown(model.WhyIncomplete("security groups", p.Network.Groups))
		p.Unknown(model.WhyIncomplete("new launch templates", p.Compute.NewTemplates))
		if len(lists.Unique(p.Unknowns)) > 0 || !slices.ContainsFunc(sets, (*model.NodeSet).Launches) {
			return
		}
		plane := append([]string{p.Cluster.PrimaryGroupID}, p.Cluster.ExtraGroupIDs...)
		for _, group := range p.Network.Groups.Items {
			forNodes := slices.ContainsFunc(group.Ingress, func(rule snapshot.Rule) bool {
				return slices.Contains(plane, rule.GroupID) || rule.Protocol == snapshot.TCP && rule.From <= model.KubeletPort.Number && model.KubeletPort.Number <= rule.To
			})
			if forNodes && group.Tags.Has(p.Cluster.Tag()) && p.Carriers[group.ID] == 0 && !slices.Contains(plane, group.ID) && !p.awaitsNodes(group) {
				p.Report(model.Fault{
					Subject: group.ID, Impact: finding.Risk, Severity: finding.Low,
					Title:     "security group " + group.Name + " is on no node",
					Resources: []string{group.ID},
					RestsOn:   []string{ref.GroupName(group.Name)},
					Detail:    []string{fmt.Sprintf("Group %s has the cluster's tag and rules for nodes, but no node carries it, so its rules do nothing.", group.ID)},
					Fix:       model.Fix{Advice: "List it in the nodes' launch template, or delete it."},
				})
			}
		}
	},
})

// awaitsNodes reports whether a template that is not in use yet names the group, or Karpenter may select it.
func (p *pass) awaitsNodes(group snapshot.SecurityGroup) bool {
	return group.Tags.Has("karpenter.sh/discovery") || slices.ContainsFunc(p.Templates(), func(template snapshot.Template) bool {
		return slices.Contains(template.Versions[template.Latest].Value.Groups(), group.ID)
	})
}

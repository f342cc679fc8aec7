package checks

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/eksaudit/eksaudit/events"
	"github.com/eksaudit/eksaudit/internal/model"
	"github.com/eksaudit/eksaudit/internal/model/component"
	"github.com/eksaudit/eksaudit/internal/model/culprit"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/internal/model/prose"
	"github.com/eksaudit/eksaudit/shared/finding"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

var _ = register(Check{
	ID:      "template.node-class",
	Summary: "A Karpenter node class selects no subnet or no security group",
	Symptom: "Pods stay `Pending`, and the EC2NodeClass is not `Ready`, with `SubnetSelector did not match any Subnets` or `SecurityGroupSelector did not match any SecurityGroups`.",
	Cause: "A node class selects by tags, usually `karpenter.sh/discovery`, which the code that owns the VPC removes if it does not know them. " +
		"With `--kubernetes`, each pool's class is checked, and its next nodes then go through every other check. " +
		"Without, it is a risk where Karpenter is in use and that tag was just removed from the last subnet or group that had it.",
	Remedy:    "Tag the subnets or groups, in the code that owns them, or correct the selector.",
	CLI:       "aws ec2 create-tags --resources subnet-A subnet-B --tags Key=karpenter.sh/discovery,Value=CLUSTER",
	Terraform: within("aws_subnet", `tags = { "karpenter.sh/discovery" = "CLUSTER" }`),
	Unseen:    "Auto Mode's node classes",
	RestsOn:   []events.Kind{events.KindKubernetes, events.KindTags, events.KindSubnet, events.KindSecurityGroup},
	run: func(p *pass) {
		if !model.Whole(p.Pass, "subnets", p.Network.Subnets) || !model.Whole(p.Pass, "security groups", p.Network.Groups) {
			return
		}
		subnets, groups := p.Taggables()
		if objects := p.Kubernetes.Value; !p.ReadsObjects() || !model.Whole(p.Pass, "node pools", objects.NodePools) || !model.Whole(p.Pass, "node classes", objects.NodeClasses) {
			p.checkDiscoveryTag(subnets)
			p.checkDiscoveryTag(groups)
			return
		}
		for class, alike := range lists.GroupBy(p.Selections(), func(s model.Selection) string { return s.Pool.NodeClass }).All {
			f := model.Fault{Subject: class, Impact: finding.BreaksNext, Affects: lists.Map(alike, func(s model.Selection) string { return "Karpenter pool " + s.Pool.Name })}
			f.Explain("%s can launch no node.", prose.Some(f.Affects...))
			foreign := lists.Filter(alike[0].Class.Value.Selected, func(id string) bool {
				_, isSubnet := subnets.Tags[id]
				_, isGroup := groups.Tags[id]
				return !isSubnet && !isGroup
			})
			switch s := alike[0]; {
			case s.Class.State == snapshot.Absent:
				f.Title, f.Fix.Advice = "node class "+class+" does not exist", "Create the EC2NodeClass, or correct the pool's nodeClassRef."
			case len(s.Subnets) == 0 || len(s.GroupIDs) == 0:
				if len(s.GroupIDs) == 0 {
					p.blameSelector(&f, s.Class.Value.Groups, groups)
				}
				if len(s.Subnets) == 0 {
					p.blameSelector(&f, s.Class.Value.Subnets, subnets)
				}
			case len(foreign) > 0:
				f.Title, f.Detail = "node class "+class+" selects from another VPC", nil
				f.Explain("Launches of %s fail with \"belong to different networks\". Karpenter also selects %s, outside %s.", prose.Some(f.Affects...), prose.OneLine(prose.Some(foreign...)), p.Cluster.VPCID)
				f.Fix.Advice = "Narrow the node class's selectors, or take the tag off those."
			default:
				p.checkPoolZones(alike)
				continue
			}
			p.Report(f)
		}
	},
})

func (p *pass) blameSelector(f *model.Fault, terms []snapshot.SelectorTerm, among model.Taggable) {
	f.Title = "node class " + f.Subject + " selects no " + among.Kind
	f.Explain("No %s of %s has %s.", among.Kind, p.Cluster.VPCID, model.DescribeTerms(terms))
	f.RestsOn = slices.Concat(f.RestsOn, among.IDs(), lists.Map(terms, func(term snapshot.SelectorTerm) string { return term.ID }))
	f.Fix.Advice = "Correct the node class's selector."
	byTags := lists.Filter(terms, func(term snapshot.SelectorTerm) bool { return term.ID == "" && term.Name == "" && len(term.Tags) > 0 })
	for _, term := range byTags {
		f.Evidence.TagKeys = slices.AppendSeq(f.Evidence.TagKeys, maps.Keys(term.Tags))
	}
	if len(byTags) > 0 && len(among.OfNodes) > 0 {
		f.Fix.Advice = "Correct the node class's selector or, in the code that owns them, tag what the cluster's other nodes use:"
		f.Resources = append(f.Resources, among.OfNodes...)
		for _, key := range slices.Sorted(maps.Keys(byTags[0].Tags)) {
			f.Fix.Edits = append(f.Fix.Edits, createTag(among.OfNodes, key, strings.ReplaceAll(byTags[0].Tags[key], "*", p.Cluster.Name))...)
		}
	}
}

func (p *pass) checkPoolZones(selections []model.Selection) {
	for _, s := range selections {
		if len(s.Usable()) == 0 {
			p.Report(model.Fault{
				Subject: "pool " + s.Pool.Name, Impact: finding.BreaksNext, Affects: []string{"Karpenter pool " + s.Pool.Name}, RestsOn: model.IDsOf(p.Network.Subnets.Items),
				Title:  "Karpenter pool " + s.Pool.Name + " has no subnet in its zones",
				Detail: []string{fmt.Sprintf("It launches only in %s, and node class %s selects subnets only in %s.", prose.Or(s.Pool.Zones...), s.Pool.NodeClass, prose.And(model.ZonesOf(s.Subnets)...))},
				Fix:    model.Fix{Advice: "Have the node class select a subnet in those zones, or change the pool's zones."},
			})
		}
	}
}

// checkDiscoveryTag goes by the usual selector, since the real one was not read.
func (p *pass) checkDiscoveryTag(among model.Taggable) {
	if slices.ContainsFunc(among.IDs(), func(id string) bool { return among.Tags[id].Has(model.DiscoveryTag) }) {
		return
	}
	var untagged []string
	for _, change := range p.Changes {
		if change.API == "DeleteTags" && !change.Failed() && slices.ContainsFunc(change.Tags, func(tag events.Tag) bool { return tag.Key == model.DiscoveryTag }) {
			untagged = append(untagged, lists.Filter(change.Resources, func(id string) bool { return slices.Contains(among.IDs(), id) })...)
		}
	}
	if len(untagged) > 0 && p.karpenterInUse() {
		p.Report(model.Fault{
			Subject: among.Kind, Impact: finding.Risk, Severity: finding.High, Resources: untagged, Evidence: culprit.Evidence{TagKeys: []string{model.DiscoveryTag}},
			Title:  "no " + among.Kind + " has Karpenter's discovery tag any more",
			Detail: []string{fmt.Sprintf("%s was removed from %s. A node class that selects by it can launch no node.", model.DiscoveryTag, prose.Some(untagged...))},
			Fix:    model.Fix{Advice: "Put it back, in the code that owns them:", Edits: createTag(untagged, model.DiscoveryTag, p.Cluster.Name)},
		})
	}
}

// karpenterInUse goes by its role or its nodes, and records why either may be missed.
func (p *pass) karpenterInUse() bool {
	p.Unknowns = append(p.Unknowns, p.UnknownNodes...)
	return len(p.RunningOf(component.Karpenter)) > 0 ||
		slices.ContainsFunc(p.Neighbours, func(set *model.NodeSet) bool { return set.Kind == model.KarpenterPool })
}

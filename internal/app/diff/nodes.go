package diff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/eksaudit/eksaudit/events"
	"github.com/eksaudit/eksaudit/internal/model"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/internal/model/prose"
	"github.com/eksaudit/eksaudit/internal/model/ref"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

// pair is one node set in both snapshots.
type pair struct{ old, new *model.NodeSet }

// declared tells a set that someone defined from one that is only seen running, and so comes and goes with its instances.
func declared(set *model.NodeSet) bool {
	return set.Launches() || set.Kind == model.FargateProfile || set.Class != nil
}

// pairsOf gives each new set the old one of its name that is most like it. Running nodes that have drifted from
// their group thus meet the nodes that they were. A group with a new name meets the removed one that it seems to replace.
func pairsOf(before, after *model.Audit) (pairs []pair) {
	byName := lists.GroupBy(before.Nodes, (*model.NodeSet).String)
	kept := lists.GroupBy(after.Nodes, (*model.NodeSet).String).Items
	removed := lists.Filter(before.Nodes, func(old *model.NodeSet) bool { return declared(old) && kept[old.String()] == nil })
	for _, set := range after.Nodes {
		likeness := func(old *model.NodeSet) (score int) {
			if declared(set) && declared(old) {
				score += 4
			}
			if lists.SameMembers(old.GroupIDs.Value, set.GroupIDs.Value) {
				score += 2
			}
			if old.Role == set.Role {
				score++
			}
			return score
		}
		candidates := byName.Items[set.String()]
		if len(candidates) == 0 && declared(set) {
			candidates = lists.Filter(removed, func(old *model.NodeSet) bool {
				return old.BootsAsItsRole() == set.BootsAsItsRole() && (old.Role == set.Role || sharedStart(old.Name, set.Name) >= shortestPrefix)
			})
		}
		if len(candidates) > 0 && set.Certain() {
			pairs = append(pairs, pair{slices.MaxFunc(candidates, func(a, b *model.NodeSet) int {
				return cmp.Or(sharedStart(a.Name, set.Name)-sharedStart(b.Name, set.Name), likeness(a)-likeness(b))
			}), set})
		}
	}
	return pairs
}

// shortestPrefix is as much of a name as two groups must share, if not their role, for one to count as the other's replacement.
const shortestPrefix = 3

func sharedStart(a, b string) (length int) {
	for length < min(len(a), len(b)) && a[length] == b[length] {
		length++
	}
	return length
}

var computeKinds = []events.Kind{events.KindNodeGroup, events.KindScalingGroup, events.KindFargateProfile}

func (c *comparison) nodeSets() {
	c.mayBeMore("node sets", c.old.UnknownNodes, c.new.UnknownNodes)
	older := isOlder(c.old) || isOlder(c.new)
	if c.ofDifferentReleases() {
		c.unknown(olderLacks)
	}
	c.onlyIn(c.old, c.new, Lost, "was removed")
	c.onlyIn(c.new, c.old, Changed, "was added")
	for _, p := range c.pairs {
		if !declared(p.old) || !declared(p.new) {
			continue
		}
		if told := c.changedSettings(p.new.String(), settingsOfSet(p.old, older), settingsOfSet(p.new, older)); told != "" {
			ids := p.new.Resources
			if p.new.Template != nil && p.old.Template != nil && p.new.Template.Number != p.old.Template.Number {
				ids = append(slices.Clip(ids), p.new.Template.ID())
			}
			c.add(Difference{Effect: Changed, Kind: OfNodes, Summary: told, Resources: ids}, c.touching(ids, append(slices.Clip(computeKinds), events.KindTemplate)...))
		}
	}
}

func (c *comparison) onlyIn(has, lacks *model.Audit, effect Effect, verb string) {
	names := lists.Map(lacks.Nodes, (*model.NodeSet).String)
	for _, set := range has.Nodes {
		switch {
		case !declared(set) || slices.Contains(names, set.String()):
		case len(lacks.UnknownNodes) > 0:
			c.unknown("whether %s %s", set, verb)
		default:
			summary := prose.Capital(set.String()) + " " + verb
			c.add(Difference{Effect: effect, Kind: OfNodes, Summary: summary, Resources: set.Resources}, c.touching(set.Resources, computeKinds...))
		}
	}
}

// settingsOfSet leaves out the size, which autoscalers change all day.
func settingsOfSet(set *model.NodeSet, older bool) []setting {
	node := set.AsScheduled()
	template := setting{name: "launch template"}
	if use := set.Template; use != nil {
		template.value, template.unread = fmt.Sprint(use.ID(), " version ", use.Number), use.Version.State == snapshot.Unknown
	}
	var labels []string
	for key, value := range set.Labels {
		labels = append(labels, key+"="+value)
	}
	taints := lists.Map(node.Taints, func(t snapshot.Taint) string {
		return fmt.Sprint(strings.TrimSuffix(t.Key+"="+t.Value, "="), ":", t.Effect)
	})
	settings := []setting{
		{name: "version", value: set.Version}, {name: "AMI type", value: set.AMIType}, template,
		{name: "subnets", value: members(set.SubnetIDs)},
		{name: "security groups", value: members(set.GroupIDs.Value), unread: set.GroupIDs.State == snapshot.Unknown},
		{name: "role", value: ref.Name(set.Role.Value), unread: set.Role.State == snapshot.Unknown},
	}
	if older {
		return settings
	}
	return append(settings, setting{name: "instance types", value: members(set.InstanceTypes)},
		setting{name: "labels", value: members(labels)}, setting{name: "taints", value: members(taints), unread: set.BootUnknown != ""})
}

package diff

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/eksaudit/eksaudit/events"
	"github.com/eksaudit/eksaudit/internal/app/changes"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/internal/model/prose"
	"github.com/eksaudit/eksaudit/internal/model/ref"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

// setting is one of a cluster's, a node set's or an add-on's, spelled so that order does not count.
type setting struct {
	name, value string
	unread      bool
}

func members(items []string) string { return strings.Join(lists.Sorted(items), ", ") }

func onOff(on bool) string { return map[bool]string{true: "on", false: "off"}[on] }

// changedSettings reads "Node group web: version from 1.32 to 1.33"; "" where none is known to differ.
func (c *comparison) changedSettings(owner string, was, is []setting) string {
	var told []string
	for i, now := range is {
		switch {
		case was[i].unread && now.unread:
			c.NotCompared = append(c.NotCompared, "the "+now.name+" of "+owner)
		case was[i].unread || now.unread:
			c.unknown("only one snapshot shows the %s of %s", now.name, owner)
		case was[i].value != now.value:
			told = append(told, fmt.Sprintf("%s from %s to %s", now.name, cmp.Or(was[i].value, "none"), cmp.Or(now.value, "none")))
		}
	}
	if len(told) == 0 {
		return ""
	}
	return prose.Capital(owner) + " changed: " + strings.Join(told, "; ")
}

func (c *comparison) addons() {
	bothWhole(c, "add-ons", c.old.Addons, c.new.Addons)
	names := lists.Map(slices.Concat(c.old.Addons.Items, c.new.Addons.Items), func(addon snapshot.Addon) string { return addon.Name })
	for _, name := range lists.Sorted(names) {
		d := Difference{Effect: Changed, Kind: OfAddon, Resources: []string{ref.Addon(c.Cluster, name)}}
		switch was, is := c.old.Addon(name), c.new.Addon(name); {
		case was.State == snapshot.Present && is.State == snapshot.Absent:
			d.Effect, d.Summary = Lost, "Add-on "+name+" was removed"
		case was.State == snapshot.Absent && is.State == snapshot.Present:
			d.Summary = strings.TrimSpace("Add-on "+name+" "+is.Value.Version) + " was added"
		case was.State == snapshot.Present && is.State == snapshot.Present:
			d.Summary = c.changedSettings("add-on "+name, settingsOfAddon(was.Value), settingsOfAddon(is.Value))
		}
		if d.Summary != "" {
			c.add(d, c.touching(d.Resources, events.KindAddon))
		}
	}
}

func settingsOfAddon(addon snapshot.Addon) []setting {
	return []setting{{name: "version", value: addon.Version}, {name: "role", value: ref.Name(addon.RoleARN)}}
}

func (c *comparison) cluster() {
	if told := c.changedSettings("the cluster", settingsOfCluster(c.old.Cluster), settingsOfCluster(c.new.Cluster)); told != "" {
		ids := []string{ref.Cluster(c.Cluster)}
		c.add(Difference{Effect: Changed, Kind: OfCluster, Summary: told, Resources: ids}, c.touching(ids, events.KindCluster))
	}
}

func settingsOfCluster(cluster snapshot.Cluster) []setting {
	return []setting{
		{name: "creation time", value: changes.Moment(cluster.CreatedAt)}, {name: "version", value: cluster.Version},
		{name: "authentication mode", value: string(cluster.AuthMode)},
		{name: "private endpoint", value: onOff(cluster.PrivateEndpoint)}, {name: "public endpoint", value: onOff(cluster.PublicEndpoint)},
		{name: "public allow-list", value: members(lists.Map(cluster.PublicCIDRs, netip.Prefix.String))},
		{name: "subnets", value: members(cluster.SubnetIDs)}, {name: "additional security groups", value: members(cluster.ExtraGroupIDs)},
		{name: "Auto Mode compute", value: onOff(cluster.AutoMode.Compute)}, {name: "Auto Mode load balancing", value: onOff(cluster.AutoMode.LoadBalancing)},
		{name: "Auto Mode storage", value: onOff(cluster.AutoMode.BlockStorage)}, {name: "logs", value: members(cluster.LogTypes)},
		{name: "secrets key", value: cluster.SecretsKeyARN}, {name: "deletion protection", value: onOff(cluster.DeletionProtection)},
	}
}

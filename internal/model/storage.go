package model

import (
	"slices"

	"github.com/eksaudit/eksaudit/internal/model/component"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/shared/reach"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

var nfsPort = reach.TCP(2049)

// KeyOfClass is the key that a StorageClass of the EBS driver names; "" for any other.
func KeyOfClass(class snapshot.StorageClass) string {
	if slices.Contains(component.Named(component.EBSDriver).Provisioners, class.Provisioner) {
		return class.KeyID
	}
	return ""
}

// FileSystemsNamedIn lists the EFS file systems that volumes and StorageClasses name, by id.
func FileSystemsNamedIn(objects snapshot.Kubernetes) []string {
	return lists.Unique(slices.Concat(
		lists.Map(objects.Volumes.Items, func(volume snapshot.PersistentVolume) string { return volume.FileSystemID }),
		lists.Map(objects.StorageClasses.Items, func(class snapshot.StorageClass) string { return class.FileSystemID })))
}

// UsedFileSystem is a file system that the cluster's nodes mount, or may mount.
type UsedFileSystem struct {
	snapshot.FileSystem
	// Certain is false where only an access point, which any cluster's driver may have made, ties it to the cluster.
	Certain bool
}

// FileSystems leaves out those that are mounted in another VPC, and records why there may be more.
func (p *Pass) FileSystems() (used []UsedFileSystem) {
	all, objects := p.Dependencies.FileSystems, p.Kubernetes.Value
	if all.Reason != "" {
		p.Unknown(WhyIncomplete("EFS file systems", all))
	}
	for _, system := range all.Items {
		certain := system.Tagged || slices.Contains(FileSystemsNamedIn(objects), system.ID)
		byAddress := slices.ContainsFunc(objects.Volumes.Items, func(volume snapshot.PersistentVolume) bool {
			return volume.FileSystemID == system.ID && volume.Elsewhere
		})
		targets := system.MountTargets
		switch here := len(p.ZonesOfSubnets(lists.Map(targets.Items, func(target snapshot.MountTarget) string { return target.SubnetID }))) > 0; {
		case !targets.Complete || !p.Network.Subnets.Complete:
			p.Unknowns = append(p.Unknowns, WhyIncomplete("the mount targets of "+system.ID, targets), WhyIncomplete("subnets", p.Network.Subnets))
		case !certain && (!here || objects.Volumes.Complete && objects.StorageClasses.Complete):
		case byAddress || !here && len(targets.Items) > 0:
			p.Unknown("file system "+system.ID, "it is mounted by address or from another VPC, whose network is not read")
		default:
			used = append(used, UsedFileSystem{system, certain})
		}
	}
	return used
}

// MountingSets are the node sets that run ordinary pods. Others count only where there is no such set.
func (p *Pass) MountingSets() []*NodeSet {
	linux := lists.Filter(p.NodeSets(), func(set *NodeSet) bool { return !set.Windows && set.Certain() })
	ordinary := func(set *NodeSet) bool {
		return set.Kind != FargateProfile && !set.Windows && len(Pod{}.Untolerated(set.AsScheduled())) == 0
	}
	if slices.ContainsFunc(p.Neighbours, ordinary) {
		return lists.Filter(linux, ordinary)
	}
	return linux
}

// ToMountTarget gives the rules that a set's nodes in the mount target's zone lack to reach it.
func (a *Audit) ToMountTarget(set *NodeSet, target snapshot.MountTarget) (MissingRules, string) {
	zone, nodes := a.ZonesOfSubnets([]string{target.SubnetID}), a.NodeSide(set)
	nodes.SubnetIDs = lists.Filter(nodes.SubnetIDs, func(id string) bool { return lists.Overlap(a.ZonesOfSubnets([]string{id}), zone) })
	switch groups := target.GroupIDs; {
	case len(nodes.SubnetIDs) == 0:
		return nil, ""
	case groups.State != snapshot.Present || len(groups.Value) == 0:
		return nil, "the security groups of mount target " + target.ID + " are unknown: " + groups.Why()
	case set.GroupIDs.State != snapshot.Present:
		return nil, "the security groups of " + set.String() + " are unknown: " + set.GroupIDs.Why()
	}
	to := Side{label: "mount target", Anchor: target.GroupIDs.Value[0], End: reach.End{GroupIDs: target.GroupIDs.Value, SubnetIDs: []string{target.SubnetID}}}
	return a.MissingFor(reach.Flow{From: nodes.End, To: to.End, Ports: []reach.Port{nfsPort}}, nodes, to)
}

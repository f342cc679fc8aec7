package model

import (
	"slices"
	"strings"

	"github.com/eksaudit/eksaudit/internal/model/edit"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/internal/model/ref"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

// AssociationUse is an association's reliance on one of its roles.
func (a *Audit) AssociationUse(association snapshot.PodIdentity, roleARN string) RoleUse {
	return RoleUse{
		ARN:      roleARN,
		User:     "service account " + ServiceAccount{Namespace: association.Namespace, Name: association.ServiceAccount}.String(),
		Resource: ref.PodIdentity(a.Cluster.Name, association.ID),
	}
}

// IsAgent reports whether a workload is the Pod Identity agent.
func IsAgent(w snapshot.Workload) bool {
	return w.Kind == "DaemonSet" && strings.Contains(w.Name+" "+strings.Join(w.Images, " "), "pod-identity-agent")
}

// PodIdentityUse is what EKS needs of the trust policy of an association's role.
func (a *Audit) PodIdentityUse(association snapshot.PodIdentity) RoleUse {
	use := a.AssociationUse(association, association.RoleARN)
	use.Service, use.Actions = PodIdentityService, []string{AssumeRole}
	use.Context, use.Source = map[string][]string{"aws:SourceArn": {a.Cluster.ARN}}, a.Cluster.ARN
	if !association.NoSessionTags {
		use.Actions = append(use.Actions, TagSession)
	}
	for key, value := range a.SessionTags(association) {
		use.Context["aws:RequestTag/"+key] = []string{value}
	}
	return use
}

// OffPodIdentity is the advice for pods that are stranded on Fargate.
const OffPodIdentity = "Annotate the service account with a role that trusts the cluster's OIDC provider, and delete the association. Or run the pods on nodes."

// StrandedOnFargate gives the profiles that take the pods of an association. The agent cannot run there.
func (p *Pass) StrandedOnFargate(identity Identity) []*NodeSet {
	sets := lists.FlatMap(identity.Workloads, func(w snapshot.Workload) []*NodeSet { return p.Locate(w).Sets() })
	if !p.PodsRead() {
		// Fargate takes every pod of a namespace that a profile selects without labels.
		sets = lists.Filter(p.NodeSets(), func(set *NodeSet) bool {
			return Pod{Namespace: identity.Account.Namespace}.RunsOn(set.AsScheduled()) == Yes
		})
		// An add-on's own pods may be a DaemonSet, which stays on nodes.
		if identity.InUse == Yes && identity.Addon == "" || identity.Component.Daemon {
			return nil
		}
	}
	return lists.Unique(lists.Filter(sets, func(set *NodeSet) bool { return set.Kind == FargateProfile }))
}

// StaleWorkloads are those whose pods all started before the service account got its role. A restart gives it to them.
func (i Identity) StaleWorkloads() ([]snapshot.Workload, edit.Restart) {
	wanted := edit.Restart{PodIdentity: i.Source == FromAssociation}
	if !wanted.PodIdentity {
		wanted.RoleARN = i.RoleARN
	}
	return lists.Filter(i.Workloads, func(w snapshot.Workload) bool {
		// While some pods have the new credentials, a roll-out is replacing the rest.
		return len(w.Pods) > 0 && slices.Contains([]string{"Deployment", "DaemonSet", "StatefulSet"}, w.Kind) && lists.Every(w.Pods, func(pods snapshot.PodGroup) bool {
			return pods.PodIdentity != wanted.PodIdentity || !pods.PodIdentity && pods.RoleARN != wanted.RoleARN
		})
	}), wanted
}

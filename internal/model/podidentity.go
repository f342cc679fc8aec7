package model

import (
	"strings"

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

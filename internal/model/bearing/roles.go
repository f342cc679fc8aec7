package bearing

import "github.com/eksaudit/eksaudit/shared/snapshot"

// OwnRoles are those that the cluster and its pods call AWS with, and not its administrators'.
func OwnRoles(s *snapshot.Snapshot) []string {
	arns := []string{s.Cluster.RoleARN, s.Cluster.AutoMode.NodeRoleARN}
	for _, group := range s.Compute.NodeGroups.Items {
		arns = append(arns, group.RoleARN)
	}
	for _, profile := range s.Compute.FargateProfiles.Items {
		arns = append(arns, profile.RoleARN)
	}
	for _, role := range s.IAM.Profiles {
		arns = append(arns, role.Value)
	}
	for _, addon := range s.Addons.Items {
		arns = append(arns, addon.RoleARN)
	}
	for _, association := range s.PodIdentities.Items {
		arns = append(arns, association.RoleARN, association.TargetRoleARN)
	}
	return arns
}

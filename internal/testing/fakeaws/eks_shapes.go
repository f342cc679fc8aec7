package fakeaws

import (
	"encoding/json"
	"fmt"
	"net/netip"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"
	"github.com/aws/smithy-go"

	"github.com/eksaudit/eksaudit/internal/model"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

func clusterOutput(c snapshot.Cluster) smithy.Serializable {
	return &eks.DescribeClusterOutput{Cluster: &types.Cluster{
		Name: &c.Name, Arn: &c.ARN, CreatedAt: &c.CreatedAt, Status: types.ClusterStatus(c.Status),
		Version: &c.Version, Tags: c.Tags, Endpoint: optional(c.Endpoint), RoleArn: optional(c.RoleARN),
		CertificateAuthority: &types.Certificate{Data: optional(c.CertificateAuthority)},
		ResourcesVpcConfig: &types.VpcConfigResponse{
			VpcId: optional(c.VPCID), SubnetIds: c.SubnetIDs,
			ClusterSecurityGroupId: optional(c.PrimaryGroupID), SecurityGroupIds: c.ExtraGroupIDs,
			EndpointPrivateAccess: c.PrivateEndpoint, EndpointPublicAccess: c.PublicEndpoint,
			PublicAccessCidrs: lists.Map(c.PublicCIDRs, netip.Prefix.String),
		},
		KubernetesNetworkConfig: kubernetesNetwork(c),
		AccessConfig:            &types.AccessConfigResponse{AuthenticationMode: types.AuthenticationMode(c.AuthMode)},
		ComputeConfig:           &types.ComputeConfigResponse{Enabled: &c.AutoMode.Compute, NodeRoleArn: optional(c.AutoMode.NodeRoleARN)},
		StorageConfig:           &types.StorageConfigResponse{BlockStorage: &types.BlockStorage{Enabled: &c.AutoMode.BlockStorage}},
		Logging: &types.Logging{ClusterLogging: []types.LogSetup{{
			Enabled: new(true), Types: enums[types.LogType](c.LogTypes),
		}}},
		DeletionProtection: &c.DeletionProtection,
		Health: &types.ClusterHealth{Issues: lists.Map(c.Issues, func(i snapshot.HealthIssue) types.ClusterIssue {
			return types.ClusterIssue{Code: types.ClusterIssueCode(i.Code), Message: &i.Message, ResourceIds: i.Resources}
		})},
		Identity:         onlyIf(c.OIDCIssuer != "", &types.Identity{Oidc: &types.OIDC{Issuer: new("https://" + c.OIDCIssuer)}}),
		EncryptionConfig: onlyIf(c.SecretsKeyARN != "", []types.EncryptionConfig{{Provider: &types.Provider{KeyArn: &c.SecretsKeyARN}}}),
		ConnectorConfig:  onlyIf(c.Foreign, &types.ConnectorConfigResponse{Provider: new("OTHER")}),
	}}
}

func kubernetesNetwork(c snapshot.Cluster) *types.KubernetesNetworkConfigResponse {
	network := &types.KubernetesNetworkConfigResponse{ElasticLoadBalancing: &types.ElasticLoadBalancing{Enabled: &c.AutoMode.LoadBalancing}}
	if c.IPv6 {
		network.IpFamily, network.ServiceIpv6Cidr = types.IpFamilyIpv6, optional(c.ServiceCIDR)
	} else {
		network.IpFamily, network.ServiceIpv4Cidr = types.IpFamilyIpv4, optional(c.ServiceCIDR)
	}
	return network
}

func nodeGroupOutput(g snapshot.NodeGroup) smithy.Serializable {
	return &eks.DescribeNodegroupOutput{Nodegroup: &types.Nodegroup{
		NodegroupName: &g.Name, Status: types.NodegroupStatus(g.Status), CreatedAt: &g.CreatedAt,
		Version: optional(g.Version), AmiType: types.AMITypes(g.AMIType), NodeRole: &g.RoleARN, Subnets: g.SubnetIDs,
		ModifiedAt: unlessZero(g.ModifiedAt), InstanceTypes: g.InstanceTypes, Labels: g.Labels, Taints: lists.Map(g.Taints, taintShape),
		ScalingConfig: &types.NodegroupScalingConfig{DesiredSize: new(int32(g.Desired))},
		Health: &types.NodegroupHealth{Issues: lists.Map(g.Issues, func(i snapshot.HealthIssue) types.Issue {
			return types.Issue{Code: types.NodegroupIssueCode(i.Code), Message: &i.Message, ResourceIds: i.Resources}
		})},
		LaunchTemplate: onlyIf(g.Template.Key() != "", &types.LaunchTemplateSpecification{
			Id: optional(g.Template.ID), Name: optional(g.Template.Name), Version: optional(g.Template.Version),
		}),
		RemoteAccess: onlyIf(g.SSHKeyName != "", &types.RemoteAccessConfig{Ec2SshKey: &g.SSHKeyName, SourceSecurityGroups: g.SSHSourceGroupIDs}),
	}}
}

func unlessZero(moment time.Time) *time.Time { return onlyIf(!moment.IsZero(), &moment) }

func taintShape(t snapshot.Taint) types.Taint {
	return types.Taint{Key: &t.Key, Value: optional(t.Value), Effect: map[snapshot.TaintEffect]types.TaintEffect{
		snapshot.NoSchedule: types.TaintEffectNoSchedule, snapshot.NoExecute: types.TaintEffectNoExecute,
		snapshot.PreferNoSchedule: types.TaintEffectPreferNoSchedule,
	}[t.Effect]}
}

func fargateProfileOutput(p snapshot.FargateProfile) smithy.Serializable {
	return &eks.DescribeFargateProfileOutput{FargateProfile: &types.FargateProfile{
		FargateProfileName: &p.Name, Status: types.FargateProfileStatus(p.Status), PodExecutionRoleArn: &p.RoleARN, Subnets: p.SubnetIDs,
		Selectors: lists.Map(model.SelectorsOf(p), func(selector snapshot.FargateSelector) types.FargateProfileSelector {
			return types.FargateProfileSelector{Namespace: &selector.Namespace, Labels: selector.Labels}
		}),
		Health: &types.FargateProfileHealth{Issues: lists.Map(p.Issues, func(i snapshot.HealthIssue) types.FargateProfileIssue {
			return types.FargateProfileIssue{Code: types.FargateProfileIssueCode(i.Code), Message: &i.Message, ResourceIds: i.Resources}
		})},
	}}
}

func addonOutput(a snapshot.Addon) smithy.Serializable {
	asJSON := func(value any) []byte {
		text, _ := json.Marshal(value) // plain data always encodes
		return text
	}
	configuration := fmt.Sprintf("containerPort: %d\ntoken: %s\ntolerations: %s\nnodeSelector: %s\n"+
		"affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: %s}}}\n",
		a.ContainerPort, Secret, asJSON(a.Scheduling.Tolerations), asJSON(a.Scheduling.NodeSelector), asJSON(a.Scheduling.NodeAffinity))
	return &eks.DescribeAddonOutput{Addon: &types.Addon{
		AddonName: &a.Name, AddonVersion: optional(a.Version), Status: types.AddonStatus(a.Status), ServiceAccountRoleArn: optional(a.RoleARN),
		ModifiedAt: unlessZero(a.ModifiedAt), ConfigurationValues: &configuration,
		NamespaceConfig: onlyIf(a.Namespace != "", &types.AddonNamespaceConfigResponse{Namespace: &a.Namespace}),
		Health: &types.AddonHealth{Issues: lists.Map(a.Issues, func(i snapshot.HealthIssue) types.AddonIssue {
			return types.AddonIssue{Code: types.AddonIssueCode(i.Code), Message: &i.Message, ResourceIds: i.Resources}
		})},
	}}
}

func podIdentityOutput(p snapshot.PodIdentity) smithy.Serializable {
	return &eks.DescribePodIdentityAssociationOutput{Association: &types.PodIdentityAssociation{
		AssociationId: &p.ID, Namespace: &p.Namespace, ServiceAccount: &p.ServiceAccount,
		RoleArn: &p.RoleARN, TargetRoleArn: optional(p.TargetRoleARN), DisableSessionTags: &p.NoSessionTags,
	}}
}

func accessEntryOutput(e snapshot.AccessEntry) smithy.Serializable {
	return &eks.DescribeAccessEntryOutput{AccessEntry: &types.AccessEntry{
		PrincipalArn: &e.PrincipalARN, Type: &e.Type, CreatedAt: &e.CreatedAt, Username: optional(e.Username), KubernetesGroups: e.Groups,
	}}
}

func accessPolicy(p snapshot.AccessPolicy) types.AssociatedAccessPolicy {
	scope := &types.AccessScope{Type: types.AccessScopeTypeNamespace}
	if p.ClusterWide {
		scope.Type = types.AccessScopeTypeCluster
	} else if p.Namespaces != "" {
		scope.Namespaces = strings.Split(p.Namespaces, ",")
	}
	return types.AssociatedAccessPolicy{PolicyArn: new("arn:aws:eks::aws:cluster-access-policy/" + p.Name), AccessScope: scope}
}

func updateOutput(u snapshot.Update) smithy.Serializable {
	return &eks.DescribeUpdateOutput{Update: &types.Update{
		Id: &u.ID, Type: types.UpdateType(u.Type), Status: types.UpdateStatus(u.Status), CreatedAt: &u.CreatedAt,
		Errors: lists.Map(u.Errors, func(i snapshot.HealthIssue) types.ErrorDetail {
			return types.ErrorDetail{ErrorCode: types.ErrorCode(i.Code), ErrorMessage: &i.Message, ResourceIds: i.Resources}
		}),
	}}
}

func insightSummary(i snapshot.Insight) types.InsightSummary {
	return types.InsightSummary{
		Id: &i.ID, Name: &i.Name, Category: types.CategoryUpgradeReadiness,
		InsightStatus: &types.InsightStatus{Status: types.InsightStatusValue(i.Status), Reason: optional(i.Reason)},
	}
}

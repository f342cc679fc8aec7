package events

import (
	"cmp"
	"net/url"
	"regexp"
	"strings"

	"github.com/eksaudit/eksaudit/internal/model/ref"
)

var eksTriggers = rows(serviceEKS, []trigger{
	{kind: KindCluster, apis: apis("CreateCluster"), more: readCluster,
		ids: ids(request("resourcesVpcConfig.subnetIds"), response("cluster.resourcesVpcConfig.vpcId"))},
	{kind: KindCluster, more: readCluster, apis: apis("DeleteCluster", "UpdateClusterConfig", "UpdateClusterVersion",
		"AssociateEncryptionConfig", "AssociateIdentityProviderConfig", "DisassociateIdentityProviderConfig")},

	{kind: KindNodeGroup, apis: apis("CreateNodegroup"), more: readNodeGroup,
		ids: ids(request("nodeRole").as(ref.Role), request("launchTemplate.id"), response("nodegroup.launchTemplate.id"),
			request("launchTemplate.name").as(ref.TemplateName), request("subnets"))},
	{kind: KindNodeGroup, apis: apis("DeleteNodegroup", "UpdateNodegroupConfig", "UpdateNodegroupVersion"), more: readNodeGroup},

	{kind: KindFargateProfile, apis: apis("CreateFargateProfile", "DeleteFargateProfile"), ids: ids(request("subnets")),
		more: readPart("fargateProfileName", ref.FargateProfile)},
	{kind: KindAddon, apis: apis("CreateAddon", "UpdateAddon", "DeleteAddon"), more: readPart("addonName", ref.Addon)},
	{kind: KindPodIdentity, more: readPodIdentity,
		apis: apis("CreatePodIdentityAssociation", "UpdatePodIdentityAssociation", "DeletePodIdentityAssociation")},
	{kind: KindAccessEntry, more: readPart("principalArn", ref.AccessEntry),
		apis: apis("CreateAccessEntry", "UpdateAccessEntry", "DeleteAccessEntry", "AssociateAccessPolicy", "DisassociateAccessPolicy")},
})

var readNodeGroup = readPart("nodegroupName", ref.NodeGroup)

// eksARN captures the type, the cluster and the part of the ARN in a denial.
var eksARN = regexp.MustCompile(`arn:[\w-]+:eks:[\w-]+:\d+:([a-z-]+)/([\w-]+)(?:/([\w-]+))?`)

// eksTarget returns the cluster of an EKS call. A denied call may have no parameters, and then the
// ARN in its message gives the cluster, and the part too where the ARN holds its plain name.
func eksTarget(c *call, change *Change) (cluster, part string) {
	cluster = text(c.request, "clusterName", "name")
	if cluster != "" || change.Error == nil {
		return cluster, ""
	}
	arn := eksARN.FindStringSubmatch(change.Error.Message)
	switch {
	case arn == nil:
		return "", ""
	case arn[1] == "access-entry":
		return arn[2], ""
	}
	return arn[2], arn[3]
}

func readCluster(c *call, change *Change) {
	if cluster, _ := eksTarget(c, change); cluster != "" {
		setPart(c, change, cluster, cluster, ref.Cluster(cluster))
	}
}

func readPart(key string, spell func(cluster, name string) string) func(*call, *Change) {
	return func(c *call, change *Change) {
		cluster, part := eksTarget(c, change)
		name := cmp.Or(unescape(text(c.request, key)), text(c.response, "association."+key), part)
		switch {
		case cluster != "" && name != "":
			setPart(c, change, cluster, name, spell(cluster, name))
		case cluster != "":
			change.Clusters = []string{cluster}
		}
	}
}

// readPodIdentity names an association by its service account, since a failed one gets no id, and a deleted one's is in no snapshot.
func readPodIdentity(c *call, change *Change) {
	readPart("associationId", ref.PodIdentity)(c, change)
	if account := cmp.Or(text(c.request, "serviceAccount"), text(c.response, "association.serviceAccount")); account != "" {
		change.Subject = cmp.Or(text(c.request, "namespace"), text(c.response, "association.namespace")) + "/" + account
	}
}

func setPart(c *call, change *Change, cluster, subject, id string) {
	change.Clusters = []string{cluster}
	change.Subject = subject
	change.Resources = append([]string{id}, change.Resources...)
	change.UpdateID = text(c.response, "update.id")
}

// unescape decodes an ARN that was part of the request's path, where "+" stands for itself.
func unescape(value string) string {
	if plain, err := url.PathUnescape(value); err == nil && strings.HasPrefix(value, "arn%") {
		return plain
	}
	return value
}

// readDeniedEKS is for calls outside the table, whose parameters are not known to name a cluster.
func readDeniedEKS(_ *call, change *Change) {
	if change.Error == nil {
		return
	}
	if arn := eksARN.FindStringSubmatch(change.Error.Message); arn != nil {
		change.Clusters = []string{arn[2]}
	}
}

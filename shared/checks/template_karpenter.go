package checks

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/eksaudit/eksaudit/events"
	"github.com/eksaudit/eksaudit/internal/model"
	"github.com/eksaudit/eksaudit/internal/model/component"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/internal/model/prose"
	"github.com/eksaudit/eksaudit/shared/finding"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

// eksEndpoint leaves out a proxy or an alias of the user's own, which may well lead to this cluster.
var eksEndpoint = regexp.MustCompile(`(?i)^https://([0-9a-f]{32})\.[a-z0-9.-]+\.(amazonaws\.com|api\.aws|amazonaws\.com\.cn)/?$`)

var _ = register(Check{
	ID:        "template.karpenter-cluster",
	Summary:   "Karpenter sends its nodes to another cluster",
	Symptom:   "Karpenter launches instances that never become nodes, often after the cluster was made anew.",
	Cause:     "Karpenter writes its own `CLUSTER_NAME` and `CLUSTER_ENDPOINT` into each node's user data. It needs `--kubernetes`.",
	Remedy:    "Correct `settings.clusterName`, and leave out `settings.clusterEndpoint`, which Karpenter can look up.",
	CLI:       "helm upgrade karpenter oci://public.ecr.aws/karpenter/karpenter --reuse-values --set settings.clusterName=CLUSTER,settings.clusterEndpoint=",
	Terraform: within("helm_release", `set = [{ name = "settings.clusterName", value = module.eks.cluster_name }]`),
	Unseen:    "Settings that come from a ConfigMap or a Secret",
	RestsOn:   []events.Kind{events.KindKubernetes},
	run: func(p *pass) {
		if !p.ReadsObjects() || !model.Whole(p.Pass, "workloads", p.Kubernetes.Value.Workloads) {
			return
		}
		for _, w := range p.WorkloadsOf(component.Karpenter) {
			f := model.Fault{Subject: w.String(), Impact: finding.BreaksNext, Title: "Karpenter sends its nodes to another cluster", Affects: []string{component.Karpenter}}
			name, endpoint := model.SettingOf(w, component.ClusterName).Value, model.SettingOf(w, component.ClusterEndpoint).Value
			if name != "" && name != p.Cluster.Name {
				f.Explain("Its %s is %.120q, not %s.", component.ClusterName, name, p.Cluster.Name)
				f.Fix.Advice = "Set settings.clusterName in its chart's values to " + p.Cluster.Name + ". "
			}
			if id := eksEndpoint.FindStringSubmatch(endpoint); id != nil && !strings.Contains(strings.ToLower(p.Cluster.Endpoint), strings.ToLower(id[1])) {
				f.Explain("Its %s is %s, and this cluster's is %s.", component.ClusterEndpoint, endpoint, p.Cluster.Endpoint)
				f.Fix.Advice += "Remove settings.clusterEndpoint from its chart's values, so that it looks the endpoint up."
			}
			if f.Fix.Advice = strings.TrimSpace(f.Fix.Advice); len(f.Detail) > 0 {
				f.Lead("The instances that it launches will not join.")
				p.Report(f)
			}
		}
	},
})

// familiesByName match the names under which AWS publishes each family's images.
var familiesByName = map[string]*regexp.Regexp{
	"AL2":          regexp.MustCompile(`^amazon-eks-(arm64-|gpu-)?node-1\.`),
	"AL2023":       regexp.MustCompile(`^amazon-eks-node-al2023-`),
	"Bottlerocket": regexp.MustCompile(`^bottlerocket-aws-k8s-`),
}

// withoutAL2From is the first version of Kubernetes for which AWS publishes no AL2 image.
const withoutAL2From = "v1.33.0"

var _ = register(Check{
	ID:      "template.karpenter-image",
	Summary: "A Karpenter node class has no image that can join",
	Symptom: "Instances never become nodes, and their log has `Unhandled unknown content-type (application/node.eks.aws)`. Or the class is not `Ready` after an upgrade to 1.33.",
	Cause: "`amiFamily` decides the format of the user data, which an image of another family ignores. " +
		"And the alias `al2` finds no image from Kubernetes 1.33 on. It needs `--kubernetes`.",
	Remedy:    "Select images of the class's family, most simply with an alias.",
	CLI:       `kubectl patch ec2nodeclass CLASS --type merge -p '{"spec":{"amiFamily":"AL2023","amiSelectorTerms":[{"alias":"al2023@latest"}]}}'`,
	Terraform: within("kubernetes_manifest", `manifest = { spec = { amiSelectorTerms = [{ alias = "al2023@latest" }] } }`),
	Unseen:    "The family of an image that has a name of your own",
	RestsOn:   []events.Kind{events.KindKubernetes, events.KindCluster},
	run: func(p *pass) {
		for _, class := range p.classesInUse() {
			f := model.Fault{Subject: class.Name, Impact: finding.BreaksNext, Title: "node class " + class.Name + " has no image that can join", Affects: p.poolsOf(class)}
			if strings.HasPrefix(class.Alias, "al2@") && !component.Before("v"+p.Cluster.Version+".0", withoutAL2From) {
				f.Explain("%s can launch no node. The class selects %s, and AWS publishes no AL2 image for Kubernetes %s.", prose.Some(f.Affects...), prose.OneLine(class.Alias), p.Cluster.Version)
				f.Fix.Advice = "Change the alias to al2023 or bottlerocket, and adapt any user data."
			}
			for _, family := range slices.Sorted(maps.Keys(familiesByName)) {
				if images := lists.Filter(class.ImageNames, familiesByName[family].MatchString); len(images) > 0 && familiesByName[class.Family] != nil && family != class.Family {
					f.Explain("New nodes of %s will not join. The class has amiFamily %s, and selects %s, which is %s.", prose.Some(f.Affects...), class.Family, prose.OneLine(images[0]), family)
					f.Fix.Advice = fmt.Sprintf("Select an image of %s, or set amiFamily to %s.", class.Family, family)
				}
			}
			if len(f.Detail) > 0 {
				p.Report(f)
			}
		}
	},
})

// classesInUse are those that a pool of an installed Karpenter names. It records why there may be more.
func (p *pass) classesInUse() []snapshot.NodeClass {
	objects := p.Kubernetes.Value
	if !p.ReadsObjects() || !model.Whole(p.Pass, "node pools", objects.NodePools) || !model.Whole(p.Pass, "node classes", objects.NodeClasses) {
		return nil
	}
	return lists.Filter(objects.NodeClasses.Items, func(class snapshot.NodeClass) bool { return len(p.poolsOf(class)) > 0 })
}

func (p *pass) poolsOf(class snapshot.NodeClass) []string {
	return poolNames(lists.Filter(p.KarpenterPools(), func(pool snapshot.NodePool) bool { return pool.NodeClass == class.Name }))
}

func poolNames(pools []snapshot.NodePool) []string {
	return lists.Map(pools, func(pool snapshot.NodePool) string { return "Karpenter pool " + pool.Name })
}

// karpenterRole is "" unless Karpenter surely runs, with a role.
func (p *pass) karpenterRole() string {
	running := p.RunningOf(component.Karpenter)
	if !p.Addons.Complete || !p.PodIdentities.Complete {
		return ""
	}
	return cmp.Or(lists.Map(running, func(i model.Identity) string { return i.RoleARN })...)
}

var _ = register(Check{
	ID:      "template.karpenter-key",
	Summary: "Karpenter may not use the key that encrypts its nodes' volumes",
	Symptom: "Each instance is terminated at once, with `Client.InternalError: Client error on launch`.",
	Cause: "Karpenter encrypts a node's volume unless the node class says otherwise, and launches it as its own role, whose policy has no KMS action. " +
		"That fails where the account's default key or the class's `kmsKeyID` is a customer key. Without `--kubernetes` it is a risk, since a class may name another key.",
	Remedy:    "Allow Karpenter's role that one key.",
	CLI:       "aws iam put-role-policy --role-name KARPENTER-ROLE --policy-name ebs-key --policy-document file://policy.json",
	Terraform: within("aws_kms_grant", "grantee_principal = aws_iam_role.karpenter.arn", `operations        = ["CreateGrant", "Decrypt", "GenerateDataKeyWithoutPlaintext"]`),
	Unseen:    "The keys of an image's own volumes",
	RestsOn:   []events.Kind{events.KindKey, events.KindPermissions, events.KindPodIdentity, events.KindKubernetes},
	requires:  []component.Requirement{{Needs: component.UsingVolumeKey}},
	run: func(p *pass) {
		roleARN := p.karpenterRole()
		if roleARN == "" {
			return
		}
		for _, named := range p.keysOfKarpenter() {
			f, key, ours := p.customerKeyFault(named, component.Karpenter, "EC2 will terminate each instance that Karpenter launches with it.")
			if !ours {
				continue
			}
			f.Title = "Karpenter cannot use key " + cmp.Or(key.Value.ID, named)
			if model.BlameKeyState(&f, named, key) {
				_, f.Folded = p.earlier[faultKey{"template.volume-key", f.Subject}]
			} else if role, readable := p.ReadRole(roleARN); !readable || !p.blameKeyRights(&f, key.Value, role) {
				continue
			}
			if p.Kubernetes.State != snapshot.Present {
				f.Impact = finding.Risk
				f.Explain("This does no harm if every node class names another key. --kubernetes reads them.")
			}
			p.Report(f)
		}
	},
})

// keysOfKarpenter lists the keys of its nodes' volumes, as they are named.
func (p *pass) keysOfKarpenter() []string {
	volumes := []snapshot.Volume{{}}
	if p.Kubernetes.State == snapshot.Present {
		volumes = lists.FlatMap(p.classesInUse(), func(class snapshot.NodeClass) []snapshot.Volume { return class.Volumes })
	}
	return lists.Distinct(volumes, func(volume snapshot.Volume) string { return p.keyOfVolume(volume.KeyID, volume.Encrypted) })
}

// checkSpotRole is a part of iam.linked-role.
func (p *pass) checkSpotRole() {
	pools := lists.Filter(p.KarpenterPools(), model.LaunchesSpot)
	if len(pools) == 0 {
		return
	}
	f, absent := p.absentLinkedRole(snapshot.LinkedRoleSpot, "spot")
	if role := p.karpenterRole(); !absent || role == "" || !p.MissingFrom(role, component.LinkingSpot).Fails() {
		return
	}
	f.Affects = poolNames(pools)
	f.Detail = []string{prose.Some(f.Affects...) + " can launch no Spot instance, since Karpenter may not create the role."}
	if slices.ContainsFunc(pools, func(pool snapshot.NodePool) bool { return len(pool.CapacityTypes) == 1 }) {
		f.Impact = finding.BreaksNext
	}
	p.Report(f)
}

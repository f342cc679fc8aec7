package checks

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/eksaudit/eksaudit/events"
	"github.com/eksaudit/eksaudit/internal/model"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/internal/model/prose"
	"github.com/eksaudit/eksaudit/internal/model/ref"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

var _ = register(Check{
	ID:      "iam.role-gone",
	Summary: "A role or instance profile that the cluster uses is gone",
	Symptom: "Nodes turn `NotReady` as their credentials run out, and EKS later reports `IamNodeRoleNotFound` or `IamRoleNotFound`.",
	Cause:   "IAM lets a role be deleted while EKS, an instance profile or a service account still names it.",
	Remedy: "Recreate the role under the same name and path, with its trust and policies. " +
		"An access entry is tied to the old role's hidden id, so recreate that too.",
	CLI:            "aws iam create-role --role-name ROLE --assume-role-policy-document file://trust.json",
	Terraform:      within("aws_iam_role", "lifecycle {", "  prevent_destroy = true", "}"),
	Unseen:         "Roles in other accounts and, without `--kubernetes`, those that service accounts name by annotation",
	RestsOn:        []events.Kind{events.KindPrincipal, events.KindAddon, events.KindPodIdentity, events.KindTemplate, events.KindScalingGroup},
	triesTemplates: true,
	run: func(p *pass) {
		all := slices.Concat(p.serviceRoles(), p.podRoles())
		for arn, uses := range lists.GroupBy(all, func(use model.RoleUse) string { return use.ARN }).All {
			if len(uses[0].Sets) == 0 && arn != "" && !roleARN.MatchString(arn) {
				p.Report(notARole(arn, uses))
			} else if model.Read(p.Pass, "role "+ref.Name(arn), p.Role(arn)) == snapshot.Absent {
				p.Report(missingRole(arn, uses))
			}
		}
		roleless := lists.Filter(p.Nodes, func(set *model.NodeSet) bool {
			return set.Kind != model.ManagedGroup && set.Role.State == snapshot.Absent
		})
		for name, sets := range lists.GroupBy(roleless, func(set *model.NodeSet) string { return set.Profile }).All {
			p.Report(p.withoutRole(name, sets))
		}
	},
})

var _ = register(Check{
	ID:      "iam.role-trust",
	Summary: "A role does not trust the service that must assume it",
	Symptom: "Nodes have no credentials (`NoCredentialProviders`) and turn `NotReady`, or EKS reports `AccessDenied` for the cluster.",
	Cause: "The cluster role must trust `eks.amazonaws.com`, with `sts:TagSession` under Auto Mode; a node role `ec2.amazonaws.com`; " +
		"and a Fargate role `eks-fargate-pods.amazonaws.com`. Conditions are checked with the source account and ARN that the service sends.",
	Remedy:         "Add the statement to the trust policy. The printed command replaces the whole policy: it keeps what the audit saw, and overwrites any later edit.",
	CLI:            "aws iam update-assume-role-policy --role-name ROLE --policy-document file://trust.json",
	Terraform:      trustTerraform("Service", "ec2.amazonaws.com", "sts:AssumeRole"),
	Unseen:         "Resource control policies",
	RestsOn:        []events.Kind{events.KindTrust, events.KindPrincipal, events.KindNodeGroup, events.KindFargateProfile},
	triesTemplates: true,
	run:            func(p *pass) { p.CheckTrust(p.serviceRoles()) },
})

// serviceRoles are those that the control plane and the nodes run as.
func (p *pass) serviceRoles() []model.RoleUse {
	cluster := p.Cluster
	plane := model.RoleUse{
		ARN: cluster.RoleARN, User: "the control plane", Service: "eks.amazonaws.com", Actions: []string{model.AssumeRole},
		Context: map[string][]string{"aws:SourceArn": {cluster.ARN}},
	}
	if cluster.AutoMode != (snapshot.AutoMode{}) {
		plane.Actions = append(plane.Actions, model.TagSession)
	}
	uses := []model.RoleUse{plane}
	for arn, sets := range p.ByRole(p.NodeSets()).All {
		if nodes := lists.Filter(sets, func(set *model.NodeSet) bool { return set.Kind != model.FargateProfile }); len(nodes) > 0 {
			uses = append(uses, model.RoleUse{ARN: arn, User: model.Named(nodes), Sets: nodes, Service: "ec2.amazonaws.com", Actions: []string{model.AssumeRole}})
		}
		for _, set := range lists.Filter(sets, func(set *model.NodeSet) bool { return set.Kind == model.FargateProfile }) {
			uses = append(uses, p.fargateUse(arn, set))
		}
	}
	return uses
}

func (p *pass) fargateUse(arn string, set *model.NodeSet) model.RoleUse {
	profiles := strings.Replace(p.Cluster.ARN, ":cluster/", ":fargateprofile/", 1) + "/"
	// A profile's ARN ends in an id that no snapshot has, so one that the trust policy spells out is believed.
	profile := profiles + set.Name + "/"
	spelt := regexp.MustCompile(regexp.QuoteMeta(profile) + `[0-9a-f-]{36}`).FindString(p.Role(arn).Value.Trust)
	return model.RoleUse{
		ARN: arn, User: set.String(), Sets: []*model.NodeSet{set}, Service: "eks-fargate-pods.amazonaws.com", Actions: []string{model.AssumeRole},
		Context: map[string][]string{"aws:SourceArn": {cmp.Or(spelt, profile+"id")}}, Source: profiles + "*",
	}
}

// podRoles are those that add-ons, Pod Identity associations and service accounts in use name.
func (p *pass) podRoles() []model.RoleUse {
	uses := p.podIdentityRoles()
	for _, association := range p.PodIdentities.Items {
		if ref.Account(association.TargetRoleARN) == p.Cluster.Account {
			uses = append(uses, p.AssociationUse(association, association.TargetRoleARN))
		}
	}
	// The roles of FromTrust exist, since that is how they were found.
	named := lists.Filter(p.OIDCUsers(), func(i model.Identity) bool { return i.Source != model.FromTrust && i.InUse == model.Yes })
	return append(uses, lists.Map(named, p.UseOf)...)
}

var roleARN = regexp.MustCompile(`^arn:[\w-]+:iam::\d{12}:role/[[:graph:]]+$`)

func notARole(named string, uses []model.RoleUse) model.Fault {
	f, users := model.UseFault(prose.OneLine(named), uses)
	f.Title, f.Resources = "the role annotation of "+users+" is not a role's ARN", nil
	f.Explain("%s can get no credentials, because eks.amazonaws.com/role-arn is %.200q.", prose.Capital(users), named)
	f.Fix.Advice = "Set the annotation to the role's whole ARN, arn:aws:iam::ACCOUNT:role/NAME, and restart the pods."
	return f
}

func missingRole(arn string, uses []model.RoleUse) model.Fault {
	name := ref.Name(arn)
	f, users := model.UseFault(name, uses)
	f.Title = "role " + name + " is gone"
	f.Detail = []string{fmt.Sprintf("%s can get no credentials, because %s does not exist.", prose.Capital(users), arn)}
	f.Fix.Advice = "Recreate the role with the same name, path, trust and policies."
	if slices.ContainsFunc(uses, func(use model.RoleUse) bool { return use.Resource == ref.Role(arn) }) {
		f.Fix.Advice += " If it was renamed, correct the service account's annotation instead, and restart its pods."
	}
	if len(f.Hurts) > 0 {
		f.Fix.Advice += " Then recreate its access entry, since the old one is tied to the old role."
	}
	return f
}

func (p *pass) withoutRole(profile string, sets []*model.NodeSet) model.Fault {
	f := model.Fault{Subject: ref.InstanceProfile(profile), Impact: model.ImpactOn(sets), Title: "nodes have no role", Hurts: sets}
	cause := "they have no instance profile"
	f.Fix.Advice = "Name an instance profile that holds a node role."
	if profile != "" {
		f.Resources, cause = []string{f.Subject}, "instance profile "+profile+" does not exist"
		f.Fix.Advice = "Recreate instance profile " + profile + ", and add the node role to it."
		if p.IAM.Profiles[profile].State == snapshot.Present {
			cause, f.Fix.Advice = "instance profile "+profile+" holds no role", "Add the node role to instance profile "+profile+"."
		}
	}
	f.Detail = []string{fmt.Sprintf("Nodes in %s can get no credentials, because %s.", model.Named(sets), cause)}
	return f
}

package checks

import (
	"fmt"
	"slices"

	"github.com/eksaudit/eksaudit/events"
	"github.com/eksaudit/eksaudit/internal/model"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/internal/model/prose"
	"github.com/eksaudit/eksaudit/internal/model/ref"
	"github.com/eksaudit/eksaudit/shared/finding"
	"github.com/eksaudit/eksaudit/shared/iampolicy"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

var _ = register(Check{
	ID:      "identity.oidc-provider",
	Summary: "Service accounts' roles rely on an OIDC provider that does not exist or has the wrong audience",
	Symptom: "`WebIdentityErr: ... InvalidIdentityToken: No OpenIDConnect provider found in your account`, or `Incorrect token audience`.",
	Cause: "A service account takes its role with a token from the cluster's issuer. IAM accepts that only through a provider for that very issuer, with the audience `sts.amazonaws.com`. " +
		"It is an alert where an add-on, a pod, a refused token or IAM's record of the last 14 days shows that a role is in use, and else a risk. " +
		"A role on an add-on that never calls AWS, such as CoreDNS, is not checked.",
	Remedy:    "Create the provider, or add the audience.",
	CLI:       "aws iam create-open-id-connect-provider --url https://ISSUER --client-id-list sts.amazonaws.com",
	Terraform: "resource \"aws_iam_openid_connect_provider\" \"this\" {\n  url            = aws_eks_cluster.this.identity[0].oidc[0].issuer\n  client_id_list = [\"sts.amazonaws.com\"]\n}",
	Unseen:    "Roles in other accounts, which have providers of their own",
	RestsOn:   []events.Kind{events.KindOIDCProvider, events.KindAddon, events.KindRefusedToken},
	run: func(p *pass) {
		issuer, provider := p.Cluster.OIDCIssuer, p.IAM.OIDCProvider
		users := lists.Filter(p.OIDCUsers(), func(i model.Identity) bool {
			return ref.Account(i.RoleARN) == p.Cluster.Account && !slices.Contains(provider.Value.Audiences, p.AudienceOf(i.Account))
		})
		if slices.ContainsFunc(users, model.Identity.Running) {
			users = lists.Filter(users, model.Identity.Running)
		}
		if len(users) == 0 {
			return
		}
		audience := p.AudienceOf(users[0].Account)
		f := model.Fault{Subject: "provider", Impact: finding.Broken, Severity: finding.High, Resources: []string{ref.OIDCProvider(issuer)}}
		for _, use := range lists.Map(users, p.UseOf) {
			f.Affects, f.Resources = append(f.Affects, use.User), append(f.Resources, use.Resource)
		}
		f.Detail = []string{prose.Capital(prose.Some(f.Affects...)) + " can get no new credentials."}
		if model.Read(p.Pass, "the OIDC provider", provider) == snapshot.Unknown {
			return
		}
		title, cause, fix := p.ProviderTrouble(audience)
		f.Title, f.Detail, f.Fix = title, append(f.Detail, cause), fix
		f.ForIdentities(users)
		p.Report(f)
	},
})

var _ = register(Check{
	ID:      "identity.service-account-trust",
	Summary: "A role does not trust the service account that uses it",
	Symptom: "`WebIdentityErr: ... AccessDenied: Not authorized to perform sts:AssumeRoleWithWebIdentity`.",
	Cause: "The trust policy must name this cluster's provider and the service account that the pods really use, which is seldom the add-on's name. " +
		"A recreated cluster has a new issuer, and a wildcard works only under `StringLike`. " +
		"The service account is known from its add-on, from a token that STS refused, or with `--kubernetes` from its annotation. " +
		"A trust policy that names the cluster and can match no token is an alert if the role was in use, and else a risk.",
	Remedy:    "Add a statement for this issuer and service account. The printed command replaces the whole policy: it keeps what the audit saw, and overwrites any later edit.",
	CLI:       "aws iam update-assume-role-policy --role-name ROLE --policy-document file://trust.json",
	Terraform: "condition {\n  test     = \"StringEquals\"\n  variable = \"${local.issuer}:sub\"\n  values   = [\"system:serviceaccount:kube-system:ebs-csi-controller-sa\"]\n}",
	Unseen:    "Roles in other accounts and, without `--kubernetes`, service accounts that have not asked for their role",
	RestsOn:   []events.Kind{events.KindTrust, events.KindPrincipal, events.KindAddon, events.KindRefusedToken},
	run: func(p *pass) {
		var refused lists.Groups[string, distrusted]
		listed := lists.GroupBy(p.TrustingRoles(), func(role snapshot.Role) string { return role.ARN }).Items
		for _, user := range p.OIDCUsers() {
			role, readable := snapshot.Role{}, user.Source == model.FromTrust
			if readable {
				role = listed[user.RoleARN][0]
			} else if role, readable = p.ReadRole(user.RoleARN); !readable {
				continue
			}
			switch decision := p.TrustsAccount(role, user.Account); {
			case decision.Verdict == iampolicy.Denied:
				refused.Add(role.ARN, distrusted{user, role, decision})
			case decision.Verdict == iampolicy.Unknown && (user.Source != model.FromTrust || p.ProviderUnreadable()):
				p.Unknown("role "+ref.Name(role.ARN), decision.Reason)
			}
		}
		// One finding for each role, or each fix would undo the others.
		for _, users := range refused.All {
			p.Report(p.distrustedAccounts(users))
		}
	},
})

type distrusted struct {
	model.Identity
	role     snapshot.Role
	decision iampolicy.Decision
}

func (p *pass) distrustedAccounts(refused []distrusted) model.Fault {
	role, identities := refused[0].role, lists.Map(refused, func(each distrusted) model.Identity { return each.Identity })
	name := ref.Name(role.ARN)
	f, users := model.UseFault(name, lists.Map(identities, p.UseOf))
	f.Title = fmt.Sprintf("role %s does not trust %s", name, users)
	f.Detail = []string{prose.Capital(users) + " can get no new credentials."}
	var subjects []string
	var lacking []model.PolicyStatement
	for _, account := range lists.Distinct(identities, func(i model.Identity) model.ServiceAccount { return i.Account }) {
		subjects = append(subjects, account.Subject())
		lacking = append(lacking, p.TrustInAccount(account))
	}
	if len(lacking) == 0 {
		f.Fix.Advice = "Trust " + p.Provider().ARN + " for the service account, with the audience " + model.STSAudience + "."
	} else {
		model.BlameTrust(&f, role, refused[0].decision, prose.Or(subjects...), lacking...)
	}
	if refused[0].decision.Cause != iampolicy.ExplicitDeny {
		f.Detail = append(f.Detail, p.TrustMistake(role.Trust, subjects))
	}
	// Anyone who can run a pod can ask for any role.
	if slices.ContainsFunc(identities, func(i model.Identity) bool { return i.Source == model.FromRefusal || i.Source == model.FromAnnotation }) {
		f.Fix.Advice = "First make sure that the service account is meant to have this role. " + f.Fix.Advice
	}
	f.ForIdentities(identities)
	return f
}

var _ = register(Check{
	ID:        "identity.pod-identity-trust",
	Summary:   "A Pod Identity role does not trust EKS",
	Symptom:   "Pods log `failed to refresh cached credentials`, and the agent `AccessDeniedException: Unauthorized Exception! EKS does not have permissions to assume the associated role`.",
	Cause:     "The role must allow `pods.eks.amazonaws.com` both `sts:AssumeRole` and `sts:TagSession`. Conditions are checked with the session tags that EKS sends.",
	Remedy:    "Add the statement to the trust policy. The printed command replaces the whole policy: it keeps what the audit saw, and overwrites any later edit.",
	CLI:       "aws iam update-assume-role-policy --role-name ROLE --policy-document file://trust.json",
	Terraform: trustTerraform("Service", "pods.eks.amazonaws.com", "sts:AssumeRole", "sts:TagSession"),
	Unseen:    "Whether any pod uses the association, and the trust of a target role",
	RestsOn:   []events.Kind{events.KindTrust, events.KindPrincipal, events.KindPodIdentity},
	run:       func(p *pass) { p.CheckTrust(p.podIdentityRoles()) },
})

func (p *pass) podIdentityRoles() []model.RoleUse {
	p.Unknown(model.WhyIncomplete("Pod Identity associations", p.PodIdentities))
	return lists.Map(p.PodIdentities.Items, p.PodIdentityUse)
}

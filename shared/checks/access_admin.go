package checks

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/eksaudit/eksaudit/events"
	"github.com/eksaudit/eksaudit/internal/model"
	"github.com/eksaudit/eksaudit/internal/model/deployment"
	"github.com/eksaudit/eksaudit/internal/model/edit"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/internal/model/prose"
	"github.com/eksaudit/eksaudit/internal/model/ref"
	"github.com/eksaudit/eksaudit/shared/finding"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

var _ = register(Check{
	ID:      "access.no-admin",
	Summary: "Nobody is an administrator of the cluster",
	Symptom: "`error: You must be logged in to the server (Unauthorized)` for everyone, the cluster's creator included.",
	Cause: "With access entries, the creator is an administrator only if asked for, and terraform-aws-eks does not ask by default. " +
		"An entry also stops working when its role is deleted, even if a role of the same name is recreated. EKS's own entries, the auditor and AmazonEKSAdminPolicy do not count. " +
		"With `--kubernetes`, a role binding counts too. Without, it is only a risk where a custom group or user name may be bound to cluster-admin or aws-auth is not read, and is never reported in CONFIG_MAP mode, " +
		"where the creator is an administrator who is listed nowhere.",
	Remedy: "Give a role an access entry and the cluster administrator policy. That needs only IAM permissions.",
	CLI: "aws eks create-access-entry --cluster-name CLUSTER --principal-arn ROLE-ARN\n" +
		"aws eks associate-access-policy --cluster-name CLUSTER --principal-arn ROLE-ARN \\\n" +
		"  --policy-arn arn:aws:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy --access-scope type=cluster",
	Terraform: `resource "aws_eks_access_entry" "admin" {
  cluster_name  = aws_eks_cluster.this.name
  principal_arn = aws_iam_role.admin.arn
}

resource "aws_eks_access_policy_association" "admin" {
  cluster_name  = aws_eks_cluster.this.name
  principal_arn = aws_eks_access_entry.admin.principal_arn
  policy_arn    = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy"
  access_scope { type = "cluster" }
}`,
	Unseen:  "Users of an OIDC identity provider and, without `--kubernetes`, role bindings",
	RestsOn: []events.Kind{events.KindAccessEntry, events.KindPrincipal, events.KindCluster, events.KindAWSAuth},
	run: func(p *pass) {
		search := p.searchForAdmin()
		switch {
		case search.found:
		case p.Cluster.AuthMode == snapshot.AuthConfigMap:
			p.Unknown("in CONFIG_MAP mode the cluster's creator is an administrator who is listed nowhere")
		case len(search.unknowns) > 0:
			p.Unknowns = append(p.Unknowns, search.unknowns...)
		default:
			p.Report(p.noAdmin(search))
		}
	},
})

// adminSearch is what the entries and aws-auth show of administrators.
type adminSearch struct {
	found bool
	// unknowns are reads that might have shown one; maybes are ways in that no read can show.
	unknowns, maybes []string
	// lapsed says which grants no longer work, and principals whom they were for.
	lapsed, principals []string
	// narrowed are the principals that administer only some namespaces.
	narrowed []string
	// recreated is a principal that exists, and needs only a new entry.
	recreated string
}

func (p *pass) searchForAdmin() adminSearch {
	var search adminSearch
	entries, auth := p.Access.Entries, p.Access.AWSAuth
	if !entries.Complete {
		search.unknowns = append(search.unknowns, model.WhyIncomplete("access entries", entries))
	}
	for _, entry := range entries.Items {
		if entry.Type == model.StandardEntry && !p.isServiceOrAuditor(entry.PrincipalARN) {
			p.checkAdminEntry(&search, entry)
		}
	}
	switch {
	case p.Cluster.AuthMode == snapshot.AuthAPI || auth.State == snapshot.Absent:
	case auth.State == snapshot.Present:
		for _, mapping := range slices.Concat(auth.Value.Roles, auth.Value.Users) {
			p.checkAdminMapping(&search, mapping)
		}
		for _, broken := range auth.Value.Errors {
			search.lapsed = append(search.lapsed, "Nobody in "+broken.Key+" of aws-auth counts, since it does not parse.")
		}
		if len(auth.Value.Accounts) > 0 {
			search.maybes = append(search.maybes, "aws-auth maps whole accounts, whose users may be bound to cluster-admin")
		}
	case p.Failed(snapshot.AWSAuthCall):
		search.unknowns = append(search.unknowns, "aws-auth is unknown: "+auth.Why())
	default:
		search.maybes = append(search.maybes, "aws-auth may name one, and the auditor reads it only with --aws-auth or awsAuth: true")
	}
	return search
}

func (p *pass) isServiceOrAuditor(arn string) bool {
	return strings.Contains(arn, ":role/aws-service-role/") || strings.HasPrefix(ref.Name(arn), "AWSServiceRoleFor") ||
		p.Role(arn).Value.Tags.Has(deployment.RoleTag)
}

func (p *pass) checkAdminEntry(search *adminSearch, entry snapshot.AccessEntry) {
	name, created := ref.Name(entry.PrincipalARN), p.CreatedAt(entry.PrincipalARN)
	clusterWide := func(policy string) snapshot.Fact[snapshot.AccessPolicy] {
		return entry.Policies.Find(func(held snapshot.AccessPolicy) bool { return held.Name == policy && held.ClusterWide })
	}
	bound, bindingsRead := p.boundAsAdmin(search, entry.Username, entry.Groups)
	switch admin := clusterWide(model.ClusterAdminPolicy); {
	case admin.State == snapshot.Present || slices.Contains(entry.Groups, model.MastersGroup) || bound:
		p.checkAdminPrincipal(search, entry.PrincipalARN, entry.CreatedAt)
	case admin.State == snapshot.Unknown:
		search.unknowns = append(search.unknowns, fmt.Sprintf("the access policies of %s are unknown: %s", name, admin.Why()))
	case created.State == snapshot.Absent || model.RecreatedSince(created.Value, entry.CreatedAt):
	case len(entry.Groups) > 0 && bindingsRead:
		search.lapsed = append(search.lapsed, fmt.Sprintf("%s is in %s, which no ClusterRoleBinding makes an administrator.", name, prose.Some(entry.Groups...)))
	case len(entry.Groups) > 0:
		search.maybes = append(search.maybes, fmt.Sprintf("%s is in %s, which may be bound to cluster-admin", name, prose.Some(entry.Groups...)))
	case !bindingsRead && model.CustomUsername(entry.Username, entry.PrincipalARN):
		search.maybes = append(search.maybes, fmt.Sprintf("%s has the user name %s, which may be bound to cluster-admin", name, prose.OneLine(entry.Username)))
	case clusterWide("AmazonEKSAdminPolicy").State == snapshot.Present:
		search.lapsed = append(search.lapsed, fmt.Sprintf("The entry of %s has AmazonEKSAdminPolicy, which covers namespaces but not nodes or cluster roles.", name))
	case slices.ContainsFunc(entry.Policies.Items, func(held snapshot.AccessPolicy) bool { return held.Name == model.ClusterAdminPolicy }):
		search.lapsed = append(search.lapsed, fmt.Sprintf("The entry of %s has that policy for some namespaces only.", name))
		search.narrowed = append(search.narrowed, entry.PrincipalARN)
	}
}

// boundAsAdmin reports whether a role binding makes the user an administrator, and whether the bindings were read.
func (p *pass) boundAsAdmin(search *adminSearch, username string, groups []string) (bound, read bool) {
	asked := &model.Pass{Audit: p.Audit}
	bindings, read := asked.BindingsOf(username, groups)
	search.unknowns = append(search.unknowns, lists.Unique(asked.Unknowns)...)
	return slices.ContainsFunc(bindings, func(binding snapshot.RoleBinding) bool { return binding.Administrator }), read
}

// checkOtherMapping is for an item of aws-auth that only a role binding could make an administrator.
func (p *pass) checkOtherMapping(search *adminSearch, mapping snapshot.Mapping) {
	name, custom := ref.Name(mapping.ARN), lists.Filter(mapping.Groups, func(group string) bool { return !model.Reserved(group) })
	switch bound, bindingsRead := p.boundAsAdmin(search, mapping.Username, mapping.Groups); {
	case model.NeverMatches(mapping) != "" || p.EntryFor(mapping.ARN).State == snapshot.Present || p.CreatedAt(mapping.ARN).State == snapshot.Absent:
	case bindingsRead:
		search.found = search.found || bound
	case len(custom) > 0:
		search.maybes = append(search.maybes, fmt.Sprintf("aws-auth puts %s in %s, which may be bound to cluster-admin", name, prose.Some(custom...)))
	case model.CustomUsername(mapping.Username, mapping.ARN):
		search.maybes = append(search.maybes, fmt.Sprintf("aws-auth gives %s the user name %s, which may be bound to cluster-admin", name, prose.OneLine(mapping.Username)))
	}
}

func (p *pass) checkAdminMapping(search *adminSearch, mapping snapshot.Mapping) {
	switch name := ref.Name(mapping.ARN); {
	case p.isServiceOrAuditor(mapping.ARN):
	case !slices.Contains(mapping.Groups, model.MastersGroup):
		p.checkOtherMapping(search, mapping)
	case p.EntryFor(mapping.ARN).State == snapshot.Unknown: // an entry may hide it, which is an unknown already
	case p.EntryFor(mapping.ARN).State == snapshot.Present:
		search.lapsed = append(search.lapsed, fmt.Sprintf("aws-auth makes %s an administrator, but its access entry hides that.", name))
	case model.HasRolePath(mapping.ARN):
		search.lapsed = append(search.lapsed, fmt.Sprintf("aws-auth names %s with its path, which never matches.", name))
	default:
		p.checkAdminPrincipal(search, mapping.ARN, time.Time{})
	}
}

// checkAdminPrincipal counts an administrator if it exists and, given an entry's date, is no newer.
func (p *pass) checkAdminPrincipal(search *adminSearch, arn string, granted time.Time) {
	name := ref.Name(arn)
	switch created := p.CreatedAt(arn); {
	case created.State == snapshot.Unknown:
		search.unknowns = append(search.unknowns, fmt.Sprintf("whether administrator %s still exists is unknown: %s", name, created.Why()))
	case created.State == snapshot.Absent:
		search.lapsed = append(search.lapsed, fmt.Sprintf("The administrator %s no longer exists in IAM.", name))
		search.principals = append(search.principals, arn)
	case model.RecreatedSince(created.Value, granted):
		search.lapsed = append(search.lapsed, fmt.Sprintf("The administrator %s was recreated after its entry, which still points at the old one.", name))
		search.principals, search.recreated = append(search.principals, arn), arn
	default:
		search.found = true
	}
}

func (p *pass) noAdmin(search adminSearch) model.Fault {
	name := p.Cluster.Name
	f := model.Fault{
		Subject:   "administrator",
		Impact:    finding.Broken,
		Severity:  finding.High,
		Title:     "nobody is an administrator of the cluster",
		Detail:    append([]string{"No working access entry grants " + model.ClusterAdminPolicy + " over the whole cluster."}, search.lapsed...),
		Resources: append(lists.Map(search.principals, model.PrincipalRef), ref.Cluster(name)),
	}
	// What was taken away is in no snapshot, so any such change to this cluster's entries may be to blame.
	entries := ref.AccessEntry(name, "")
	f.RestsOn = slices.Concat(p.Changes.Vanished(entries, "DeleteAccessEntry"), p.Changes.Vanished(entries, "DisassociateAccessPolicy"),
		lists.Map(search.narrowed, func(arn string) string { return ref.AccessEntry(name, arn) }))
	// Such a binding is for an OIDC identity provider, or else its group is misspelt.
	if slices.ContainsFunc(p.Kubernetes.Value.Bindings.Items, func(b snapshot.RoleBinding) bool { return b.Administrator && !lists.Every(b.Groups, model.Reserved) }) {
		f.Explain("A ClusterRoleBinding makes another group an administrator, which no entry has. Users of an OIDC identity provider may be in it.")
	}
	if len(search.maybes) > 0 {
		f.Impact, f.Severity, f.Title = finding.Risk, finding.Medium, "the cluster may have no administrator"
		for _, maybe := range lists.First(search.maybes, prose.MostNamed) {
			f.Detail = append(f.Detail, "However, "+maybe+".")
		}
	}
	principal := ref.IAM(p.Cluster.Partition, p.Cluster.Account, "role/"+edit.AdminPlaceholder)
	f.Fix.Advice = "Grant " + model.ClusterAdminPolicy + " to a role of yours, which needs only IAM permissions. Skip the first step if the role has an entry:"
	if search.recreated != "" {
		principal, f.Fix.Advice = p.CurrentARN(search.recreated), "Recreate the entry, with "+model.ClusterAdminPolicy+":"
		f.Fix.Edits = []edit.Edit{edit.DeleteEntry{PrincipalARN: search.recreated}}
	}
	f.Fix.Edits = append(f.Fix.Edits, edit.CreateEntry{PrincipalARN: principal}, edit.AssociatePolicy{PrincipalARN: principal, Policy: model.ClusterAdminPolicy})
	return f
}

package checks

import (
	"fmt"
	"slices"
	"strings"

	"github.com/eksaudit/eksaudit/events"
	"github.com/eksaudit/eksaudit/internal/model"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/internal/model/prose"
	"github.com/eksaudit/eksaudit/internal/model/ref"
	"github.com/eksaudit/eksaudit/shared/finding"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

var _ = register(Check{
	ID:      "access.useless-entry",
	Summary: "A person's access entry grants nothing",
	Symptom: "`Error from server (Forbidden): pods is forbidden` on every command, or `You must be logged in to the server (Unauthorized)` for one role.",
	Cause: "An entry only signs its principal in. It needs an access policy, or a group or user name that a role binding names; `--kubernetes` shows the bindings. " +
		"It also hides the principal's item in aws-auth. An entry is tied to the hidden id of its principal, so it stops working when the role is made again, as IAM Identity Center does.",
	Remedy:    "Associate an access policy with the entry. Make the entry again if its role is newer.",
	CLI:       "aws eks associate-access-policy --cluster-name CLUSTER --principal-arn ROLE-ARN \\\n  --policy-arn arn:aws:eks::aws:cluster-access-policy/AmazonEKSViewPolicy --access-scope type=cluster",
	Terraform: within("aws_eks_access_entry", "lifecycle {", "  replace_triggered_by = [aws_iam_role.developers.unique_id]", "}"),
	Unseen:    "Principals in other accounts and, without `--kubernetes`, role bindings",
	RestsOn:   []events.Kind{events.KindAccessEntry, events.KindPrincipal, events.KindKubernetes},
	run: func(p *pass) {
		p.Unknown(model.WhyIncomplete("access entries", p.Access.Entries))
		// access.no-admin, or access.node-role, has told of these.
		var told []string
		for key, f := range p.earlier {
			if strings.HasPrefix(key.check, "access.") {
				told = append(told, f.Resources...)
			}
		}
		nodeRoles := lists.Map(p.Neighbours, func(set *model.NodeSet) string { return model.WithoutPath(set.Role.Value) })
		for _, entry := range p.Access.Entries.Items {
			arn := entry.PrincipalARN
			if entry.Type != model.StandardEntry || p.isServiceOrAuditor(arn) || slices.Contains(nodeRoles, model.WithoutPath(arn)) || len(p.UnknownNodes) > 0 {
				continue
			}
			f := model.Fault{
				Subject: ref.Name(arn), Impact: finding.Risk, Affects: []string{ref.Name(arn)}, Folded: slices.Contains(told, model.PrincipalRef(arn)),
				Resources: []string{ref.AccessEntry(p.Cluster.Name, arn), model.PrincipalRef(arn)},
			}
			created := p.CreatedAt(arn)
			if created.State == snapshot.Unknown && ref.Account(arn) == p.Cluster.Account && p.Failed("iam:") {
				p.Unknown("whether "+ref.Name(arn)+" was made again is unknown", created.Why())
			}
			if created.State == snapshot.Present && model.RecreatedSince(created.Value, entry.CreatedAt) {
				p.Report(p.StaleEntry(f, entry))
			} else if created.State != snapshot.Absent && p.blameEmptyEntry(&f, entry) {
				p.Report(f)
			}
		}
		p.Unknowns = append(p.Unknowns, p.UnknownNodes...)
	},
})

// blameEmptyEntry reports whether an entry is known to grant nothing, and if so says why.
func (p *pass) blameEmptyEntry(f *model.Fault, entry snapshot.AccessEntry) bool {
	if !model.Whole(p.Pass, "the access policies of "+f.Subject, entry.Policies) || len(entry.Policies.Items) > 0 {
		return false
	}
	named := len(entry.Groups) > 0 || model.CustomUsername(entry.Username, entry.PrincipalARN)
	f.Title = "the access entry of " + f.Subject + " grants nothing"
	f.Fix.Advice = "Associate an access policy with the entry, or bind one of its groups to a role. Delete the entry if nobody needs it."
	switch bindings, read := p.BindingsOf(entry.Username, entry.Groups); {
	case len(bindings) > 0 || !read && named:
		return false
	case !read:
		f.Explain("%s can sign in, and do nothing. Its entry has no access policy and no group. A role binding may still name its user, which --kubernetes shows.", f.Subject)
	case len(entry.Groups) > 0:
		f.Explain("%s can sign in, and do nothing. Its entry has no access policy, and no role binding names %s.", f.Subject, prose.OneLine(fmt.Sprint(prose.Agree(len(entry.Groups), "its group ", "its groups "), prose.Or(entry.Groups...))))
	default:
		f.Explain("%s can sign in, and do nothing. Its entry has no access policy and no group, and no role binding names its user.", f.Subject)
	}
	return true
}

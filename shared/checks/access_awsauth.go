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

const mapRolesKey = "mapRoles"

var _ = register(Check{
	ID:      "access.aws-auth",
	Summary: "aws-auth does not parse, or has an item that cannot work",
	Symptom: "`You must be logged in to the server (Unauthorized)` or nodes that turn `NotReady`, right after an edit that Kubernetes accepted.",
	Cause: "Kubernetes does not validate the YAML inside aws-auth, and one error empties a whole key. An ARN is matched as text, so a role path or an instance profile never matches. " +
		"Of two items for a role the last wins; two that agree are only a risk. Nodes need the right user name, and Windows and Fargate need more groups. " +
		"An item that an access entry hides is not checked, nor is anything in API mode. Edits never reach CloudTrail, so only the sweep finds them.",
	Remedy:    "Replace the item with the one that the finding prints, or move to access entries.",
	CLI:       "aws eks update-cluster-config --name CLUSTER --access-config authenticationMode=API_AND_CONFIG_MAP",
	Terraform: within("aws_eks_cluster", "access_config {", `  authentication_mode = "API_AND_CONFIG_MAP"`, "}"),
	Unseen:    "Who edited it, which only the control plane's audit log shows",
	RestsOn:   []events.Kind{events.KindAWSAuth, events.KindAccessEntry},
	run: func(p *pass) {
		auth := p.Access.AWSAuth
		if p.Cluster.AuthMode == snapshot.AuthAPI || model.Read(p.Pass, "aws-auth", auth) != snapshot.Present {
			return
		}
		for _, broken := range auth.Value.Errors {
			p.Report(p.unparsedKey(broken))
		}
		var checked []snapshot.Mapping
		for arn, sets := range p.ByRole(p.NodeSets()).All {
			items := itemsFor(auth.Value, arn, sets)
			checked = append(checked, items...)
			if len(items) > 0 && p.reliesOnAWSAuth(arn) {
				p.checkNodeItems(arn, sets, items)
			}
		}
		for _, mapping := range auth.Value.Roles {
			if !slices.ContainsFunc(checked, func(seen snapshot.Mapping) bool { return seen.ARN == mapping.ARN }) {
				p.checkOtherItem(mapping)
			}
		}
	},
})

func (p *pass) unparsedKey(broken snapshot.SyntaxError) model.Fault {
	f := model.Fault{
		Subject: broken.Key, Impact: finding.Broken, Severity: finding.High, Title: broken.Key + " in aws-auth does not parse",
		Detail:    []string{fmt.Sprintf("Anyone who has access only through %s is locked out. The error is: %s", broken.Key, prose.OneLine(broken.Message))},
		Resources: []string{ref.Cluster(p.Cluster.Name)},
		Fix:       model.Fix{Advice: "Fix the YAML of that key, with kubectl -n kube-system edit configmap aws-auth."},
	}
	if broken.Key != mapRolesKey {
		return f
	}
	f.Hurts = lists.Filter(p.Nodes, func(set *model.NodeSet) bool {
		return set.Certain() && set.Role.State == snapshot.Present && p.EntryFor(set.Role.Value).State == snapshot.Absent
	})
	if len(f.Hurts) > 0 {
		f.Severity = finding.Critical
		f.Lead(fmt.Sprintf("Nodes in %s cannot sign in to the API server.", model.Named(f.Hurts)))
	}
	return f
}

func (p *pass) reliesOnAWSAuth(arn string) bool {
	entry := p.EntryFor(arn)
	if entry.State == snapshot.Unknown {
		p.Unknown(model.WhyIncomplete("access entries", p.Access.Entries))
	}
	return entry.State == snapshot.Absent
}

// itemsFor finds the items that are evidently meant for a node role, whether or not they work.
func itemsFor(auth snapshot.AWSAuth, roleARN string, sets []*model.NodeSet) []snapshot.Mapping {
	return lists.Filter(auth.Roles, func(mapping snapshot.Mapping) bool {
		name := ref.Name(mapping.ARN)
		return model.SamePrincipal(mapping.ARN, roleARN) || model.IsProfile(mapping.ARN) && (name == ref.Name(roleARN) ||
			slices.ContainsFunc(sets, func(set *model.NodeSet) bool { return set.UsesProfile(name) }))
	})
}

func (p *pass) checkNodeItems(arn string, sets []*model.NodeSet, items []snapshot.Mapping) {
	name, identity := ref.Name(arn), identityOf(sets)
	f := model.Fault{
		Subject: name, Impact: model.ImpactOn(sets), Title: "aws-auth maps node role " + name + " wrongly", Hurts: sets, Resources: []string{ref.Role(name)},
		RestsOn: []string{ref.AccessEntry(p.Cluster.Name, arn)},
		Fix:     model.Fix{Advice: "Make this the role's only item in mapRoles " + model.EditAWSAuth, Snippet: model.AWSAuthItem(identity.mapping(arn))},
	}
	effect := fmt.Sprintf("The API server refuses nodes in %s.", model.Named(sets))
	matching := lists.Filter(items, func(mapping snapshot.Mapping) bool { return model.NeverMatches(mapping) == "" })
	if len(matching) == 0 {
		f.Detail = []string{effect, model.NeverMatches(items[0])}
		p.Report(f)
		return
	}
	winner := matching[len(matching)-1]
	wrong := identity.faultsOf(winner)
	if len(matching) > 1 {
		twice := fmt.Sprintf("aws-auth maps role %s %d times, and only the last item counts.", name, len(matching))
		switch differ := slices.ContainsFunc(matching, func(mapping snapshot.Mapping) bool { return len(identity.faultsOf(mapping)) > 0 }); {
		case len(wrong) > 0:
		case differ:
			f.Impact, effect = finding.BreaksNext, fmt.Sprintf("Nodes in %s work only until a tool rewrites or reorders aws-auth.", model.Named(sets))
		default:
			f.Impact, f.Severity, effect = finding.Risk, finding.Low, "The items agree, so nothing fails until one of them is edited."
		}
		wrong = slices.Insert(wrong, 0, twice)
	}
	if len(wrong) > 0 {
		f.Detail = slices.Insert(wrong, 0, effect)
		p.Report(f)
	}
}

func (n nodeIdentity) faultsOf(mapping snapshot.Mapping) []string {
	var faults []string
	if mapping.Username != n.username {
		faults = append(faults, fmt.Sprintf("The item's user name is %q, where it must be %s.", mapping.Username, n.username))
	}
	if lacking := lists.Filter(n.groups, func(group string) bool { return !slices.Contains(mapping.Groups, group) }); len(lacking) > 0 {
		faults = append(faults, fmt.Sprintf("The item lacks the %s %s.", prose.Agree(len(lacking), "group", "groups"), prose.And(lacking...)))
	}
	return faults
}

// checkOtherItem is for people's roles, and for nodes that are not running.
func (p *pass) checkOtherItem(mapping snapshot.Mapping) {
	why := model.NeverMatches(mapping)
	right := mapping
	right.ARN = model.WithoutPath(strings.Replace(mapping.ARN, ":instance-profile/", ":role/", 1))
	if why == "" || !p.reliesOnAWSAuth(right.ARN) || slices.ContainsFunc(p.Access.AWSAuth.Value.Roles, func(twin snapshot.Mapping) bool {
		return strings.EqualFold(twin.ARN, right.ARN)
	}) {
		return
	}
	switch role := p.Role(mapping.ARN); {
	case model.IsProfile(mapping.ARN):
	case role.State == snapshot.Absent:
		return // a leftover
	case role.State == snapshot.Unknown && p.Failed("iam:GetRole"):
		p.Unknown("whether the item for "+ref.Name(mapping.ARN)+" is for a deleted role is unknown", role.Why())
		return
	}
	name := ref.Name(mapping.ARN)
	f := model.Fault{
		Subject: name, Impact: finding.Broken, Severity: finding.High, Title: "the item for " + name + " in aws-auth never matches",
		Detail: []string{"Whoever uses " + name + " is locked out.", why}, Resources: []string{ref.Role(name)},
		Fix: model.Fix{Advice: "Replace the item in mapRoles " + model.EditAWSAuth, Snippet: model.AWSAuthItem(right)},
	}
	if slices.Contains(mapping.Groups, "system:nodes") {
		f.Impact, f.Severity, f.Detail[0] = finding.Risk, finding.Medium, "No node that runs now uses "+name+", but one that did could not join."
	}
	p.Report(f)
}

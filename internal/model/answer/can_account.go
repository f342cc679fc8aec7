package answer

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/eksaudit/eksaudit/internal/model"
	"github.com/eksaudit/eksaudit/internal/model/component"
	"github.com/eksaudit/eksaudit/internal/model/edit"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/internal/model/prose"
	"github.com/eksaudit/eksaudit/internal/model/ref"
	"github.com/eksaudit/eksaudit/internal/model/spelling"
	"github.com/eksaudit/eksaudit/shared/iampolicy"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

// asServiceAccount finds the role that its pods get, asks whether they can take it, and then asks the role.
func (c call) asServiceAccount(t *tally, account model.ServiceAccount) {
	own := lists.Filter(c.Identities(), func(i model.Identity) bool { return i.Account == account && !i.Replaced })
	from := func(sources ...model.CredentialSource) []model.Identity {
		return lists.Filter(own, func(i model.Identity) bool { return slices.Contains(sources, i.Source) })
	}
	assigned, trusted := from(model.FromAssociation, model.FromAddon, model.FromAnnotation), from(model.FromTrust, model.FromRefusal)
	if len(from(model.FromOwnKeys)) > 0 {
		t.unknown("pods of " + account.String() + " bring credentials of their own, which are not read")
	}
	switch incomplete := c.WhyIdentitiesIncomplete(); {
	case len(assigned) > 0 && assigned[0].Source == model.FromAssociation:
		c.byAssociation(t, assigned[0])
	case len(incomplete) > 0:
		t.unknown(incomplete...)
	case len(assigned) > 0:
		c.byToken(t, account, assigned[0].RoleARN, "names")
	case len(t.unknowns) > 0:
	case len(trusted) > 0 && !c.PodsRead():
		t.leaveOut("Whether the service account's annotation names that role (--kubernetes)")
		roles := lists.Distinct(trusted, func(i model.Identity) string { return i.RoleARN })
		t.addOneOf(lists.Map(roles, func(arn string) *tally {
			var one tally
			c.byToken(&one, account, arn, "is named by the trust policy of")
			return &one
		}), "it depends on which of "+prose.Some(lists.Map(roles, ref.Name)...)+" the service account's annotation names, which --kubernetes reads")
	default:
		c.withoutRole(t, account)
	}
}

func (c call) byAssociation(t *tally, identity model.Identity) {
	link, p := identity.Association, c.pass()
	resource := ref.PodIdentity(c.Cluster.Name, link.ID)
	t.allow(Credentials, resource, fmt.Sprintf("Pod Identity gives %s role %s.", identity.Account, ref.Name(identity.RoleARN)))
	if c.Role(link.RoleARN).State != snapshot.Absent {
		p.CheckTrust([]model.RoleUse{c.PodIdentityUse(link)})
	}
	t.unknown(p.Unknowns...)
	for _, f := range p.Faults {
		f.Detail = f.Detail[1:] // the first sentence is the effect
		t.block(Credentials, ref.Role(link.RoleARN), f)
	}
	switch {
	case !c.LacksAgent() || slices.ContainsFunc(c.Kubernetes.Value.Workloads.Items, model.IsAgent):
	case c.PodsRead():
		f := because("The Pod Identity agent does not run in the cluster.", "Install the agent:")
		f.Fix.Edits = []edit.Edit{edit.CreateAddon{Name: component.Agent}}
		t.block(Credentials, ref.Addon(c.Cluster.Name, component.Agent), f)
	default:
		t.leaveOut("Whether the Pod Identity agent runs, since it is not installed as an add-on (--kubernetes)")
	}
	if link.TargetRoleARN != "" {
		t.leaveOut("Whether role " + ref.Name(link.RoleARN) + " may assume its target role")
	}
	c.asRole(t, identity.RoleARN, c.SessionTags(link))
	for i := range t.obstacles {
		t.obstacles[i].RestsOn = append(t.obstacles[i].RestsOn, resource)
	}
}

// byToken is for a role that is taken through the cluster's OIDC provider.
func (c call) byToken(t *tally, account model.ServiceAccount, arn, tie string) {
	t.allow(Credentials, ref.Role(arn), fmt.Sprintf("Service account %s %s role %s.", account, tie, ref.Name(arn)))
	c.asRole(t, arn, nil)
	role, provider, audience := c.Role(arn), c.IAM.OIDCProvider, c.AudienceOf(account)
	if role.State != snapshot.Present {
		return
	}
	switch decision := c.TrustsAccount(role.Value, account); decision.Verdict {
	case iampolicy.Denied:
		var f model.Fault
		if model.BlameTrust(&f, role.Value, decision, account.Subject(), c.TrustInAccount(account)); decision.Cause != iampolicy.ExplicitDeny {
			f.Detail = append(f.Detail, c.TrustMistake(role.Value.Trust, []string{account.Subject()}))
		}
		t.block(Credentials, ref.Role(arn), f)
	case iampolicy.Unknown:
		t.unknown("role " + ref.Name(arn) + ": " + decision.Reason)
	case iampolicy.Allowed:
	}
	switch {
	case provider.State == snapshot.Unknown:
		t.unknown("the OIDC provider is unknown: " + provider.Why())
	case !slices.Contains(provider.Value.Audiences, audience):
		_, cause, fix := c.ProviderTrouble(audience)
		t.block(Credentials, ref.OIDCProvider(c.Cluster.OIDCIssuer), model.Fault{Detail: []string{cause}, Fix: fix})
	}
}

// withoutRole never says yes: the name may be mistyped, and pods may be kept from their node's role.
func (c call) withoutRole(t *tally, account model.ServiceAccount) {
	var roles []string
	if !c.PodsRead() {
		t.leaveOut("A role in another account that the service account's annotation may name (--kubernetes)")
		for _, role := range c.TrustingRoles() {
			if c.TrustsAccount(role, account).Verdict != iampolicy.Denied {
				roles = append(roles, role.ARN)
			}
		}
	}
	for _, set := range c.Nodes {
		if set.Certain() && set.RunsDaemons() && set.Role.State == snapshot.Present {
			roles = append(roles, set.Role.Value)
		}
	}
	roles = lists.Filter(lists.Unique(roles), func(arn string) bool {
		var one tally
		c.asRole(&one, arn, nil)
		return one.verdict() != No
	})
	named := lists.Filter(c.Identities(), func(i model.Identity) bool { return i.RoleARN != "" && i.Account != account && !i.Account.IsPattern() })
	suggestion := spelling.SuggestID(account.String(), lists.Map(named, func(i model.Identity) string { return i.Account.String() }))
	if t.unknown(c.UnknownNodes...); len(roles) > 0 {
		t.unknown(fmt.Sprintf("nothing shows that %s has a role of its own, and role %s, which its pods may get from their node or by a wildcard, may allow the call%s",
			account, prose.Or(lists.First(lists.Map(roles, ref.Name), prose.MostNamed)...), suggestion))
	}
	if len(t.unknowns) > 0 {
		return
	}
	lacks := "no role trusts it"
	if c.PodsRead() {
		lacks = "no annotation"
	}
	f := because(fmt.Sprintf("Service account %s has no role: it has no Pod Identity association, and %s%s", account, lacks, cmp.Or(suggestion, ".")),
		"Give the service account a role that allows the call, by a Pod Identity association or by its annotation eks.amazonaws.com/role-arn.")
	f.Explain("The nodes' own role does not allow the call either.")
	// What tied it to a role is in no snapshot now.
	f.RestsOn = append(c.Changes.Vanished(ref.PodIdentity(c.Cluster.Name, ""), "DeletePodIdentityAssociation"),
		lists.Map(c.TrustingRoles(), func(role snapshot.Role) string { return ref.Role(role.ARN) })...)
	t.block(Credentials, "", f)
}

package diff

import (
	"fmt"
	"slices"

	"github.com/eksaudit/eksaudit/events"
	"github.com/eksaudit/eksaudit/internal/model"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/internal/model/prose"
	"github.com/eksaudit/eksaudit/internal/model/ref"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

// serviceAccounts adds those that have a role in both snapshots, and tells of the others. It returns the roles of all.
func (c *comparison) serviceAccounts(holders *lists.Groups[roleSwap, string]) (roles []string) {
	whyOld, whyNew := whyMoreIdentities(c.old), whyMoreIdentities(c.new)
	c.mayBeMore("roles of service accounts", whyOld, whyNew)
	byAccount := func(a *model.Audit) *lists.Groups[string, model.Identity] {
		return lists.GroupBy(lists.Filter(a.Identities(), func(i model.Identity) bool { return i.RoleARN != "" && i.Source != model.FromRefusal }), holderOf)
	}
	before, after := byAccount(c.old), byAccount(c.new)
	roleOf := func(i model.Identity) string { return i.RoleARN }
	for _, name := range lists.Sorted(slices.Concat(before.Keys, after.Keys)) {
		both := slices.Concat(before.Items[name], after.Items[name])
		was, is := lists.Distinct(before.Items[name], roleOf), lists.Distinct(after.Items[name], roleOf)
		lost, gained := without(was, is), without(is, was)
		roles = append(append(roles, was...), is...)
		for _, arn := range without(was, lost) {
			holders.Add(roleSwap{arn, arn}, name)
		}
		if len(lost) > 0 && len(whyNew) > 0 || len(gained) > 0 && len(whyOld) > 0 {
			c.unknown("whether %s has lost or gained a role", name)
			continue
		}
		if len(lost) == 1 && len(gained) == 1 {
			holders.Add(roleSwap{lost[0], gained[0]}, name)
			c.addRole(Changed, fmt.Sprintf("%s has role %s in place of %s", name, ref.Name(gained[0]), ref.Name(lost[0])), both)
			continue
		}
		for _, arn := range slices.Concat(lost, gained) {
			effect, verb := Gained, " now has role "
			if slices.Contains(lost, arn) {
				effect, verb = Lost, " no longer has role "
			}
			tied := lists.Filter(both, func(i model.Identity) bool { return i.RoleARN == arn })
			// compareTrust tells of a role that nothing but its trust policy ties to the service account, while it exists.
			if tied[0].Source != model.FromTrust || roleIn(c.old, arn).State != snapshot.Present || roleIn(c.new, arn).State != snapshot.Present {
				c.addRole(effect, name+verb+ref.Name(arn), tied)
			}
		}
	}
	return roles
}

func whyMoreIdentities(a *model.Audit) []string {
	why := a.WhyIdentitiesIncomplete()
	if roles := a.IAM.Federated; !roles.Complete && roles.Reason == "" && a.Cluster.OIDCIssuer != "" {
		why = append(why, "the roles that trust the cluster were not read")
	}
	return why
}

func holderOf(identity model.Identity) string {
	if identity.Account.Name == "" {
		return identity.String()
	}
	return "service account " + identity.Account.String()
}

func (c *comparison) addRole(effect Effect, summary string, identities []model.Identity) {
	var ids []string
	for _, identity := range identities {
		ids = append(ids, ref.Role(identity.RoleARN))
		if identity.Association.ID != "" {
			ids = append(ids, ref.PodIdentity(c.Cluster, identity.Association.ID))
		} else if identity.Addon != "" {
			ids = append(ids, ref.Addon(c.Cluster, identity.Addon))
		}
	}
	c.add(Difference{Effect: effect, Kind: OfRight, Summary: prose.Capital(summary), Resources: ids},
		c.touching(ids, events.KindPodIdentity, events.KindAddon, events.KindPrincipal, events.KindTrust))
}

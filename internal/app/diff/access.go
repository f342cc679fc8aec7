package diff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/eksaudit/eksaudit/events"
	"github.com/eksaudit/eksaudit/internal/model"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/internal/model/prose"
	"github.com/eksaudit/eksaudit/internal/model/ref"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

const (
	signIn        = "sign-in"
	administrator = "administrator access"
)

// grants is what one principal gets in the cluster.
type grants struct {
	held []string
	// unknown says why it may get more; unmapped is set where that is only because aws-auth was not read.
	unknown  string
	unmapped bool
}

// access compares who can sign in, and with what.
func (c *comparison) access() {
	if !bothWhole(c, "access entries", c.old.Access.Entries, c.new.Access.Entries) {
		return
	}
	for _, arns := range lists.GroupBy(lists.Sorted(append(principalsIn(c.old), principalsIn(c.new)...)), func(arn string) string {
		return strings.ToLower(model.WithoutPath(arn))
	}).All {
		arn := arns[0]
		was, is := grantsOf(c.old, arn), grantsOf(c.new, arn)
		lost, gained := without(was.held, is.held), without(is.held, was.held)
		switch {
		case was.unknown != "" || is.unknown != "":
			c.unknown("the access of %s: %s", arn, prose.And(was.unknown, is.unknown))
			continue
		case slices.Contains(was.held, administrator) && slices.Contains(is.held, administrator):
			continue
		case slices.Contains(is.held, administrator): // it takes in whatever it replaces
			lost = nil
		case slices.Contains(was.held, administrator) && slices.Contains(is.held, signIn):
			gained = nil
		}
		c.addAccess(Lost, arn, lost, is.unmapped)
		c.addAccess(Gained, arn, gained, was.unmapped)
	}
}

// addAccess tells only of the entry where aws-auth, which was not read, may give the same access.
func (c *comparison) addAccess(effect Effect, arn string, held []string, unmapped bool) {
	if len(held) == 0 {
		return
	}
	ids := []string{ref.AccessEntry(c.Cluster, arn), model.PrincipalRef(arn)}
	d := Difference{Effect: effect, Kind: OfAccess, Resources: append(ids, arn), Summary: fmt.Sprintf("%s %s %s", arn, effect, prose.And(held...))}
	if unmapped {
		verb := map[Effect]string{Lost: "removed", Gained: "added"}[effect]
		d.Effect, d.Summary = Changed, fmt.Sprintf("The access entry of %s was %s, with %s", arn, verb, prose.And(held...))
		c.unknown("whether aws-auth admits %s without an access entry; --aws-auth reads it", arn)
	}
	c.add(d, c.touching(ids, events.KindAccessEntry, events.KindPrincipal))
}

func principalsIn(a *model.Audit) []string {
	auth := a.Access.AWSAuth.Value
	return slices.Concat(
		lists.Map(a.Access.Entries.Items, func(entry snapshot.AccessEntry) string { return entry.PrincipalARN }),
		lists.Map(slices.Concat(auth.Roles, auth.Users), func(mapping snapshot.Mapping) string { return mapping.ARN }))
}

// grantsOf takes the access entry, which hides any item of aws-auth, or else the last such item.
func grantsOf(a *model.Audit, arn string) (g grants) {
	entry, created := a.EntryFor(arn), a.CreatedAt(arn)
	mappings := lists.Filter(slices.Concat(a.Access.AWSAuth.Value.Roles, a.Access.AWSAuth.Value.Users), func(mapping snapshot.Mapping) bool {
		return model.SamePrincipal(mapping.ARN, arn) && !model.HasRolePath(mapping.ARN)
	})
	switch e := entry.Value; {
	case created.State == snapshot.Absent, entry.State == snapshot.Present && model.RecreatedSince(created.Value, e.CreatedAt):
	case entry.State == snapshot.Present && e.Type != model.StandardEntry:
		g.held = []string{signIn, "access as a node"}
	case entry.State == snapshot.Present:
		g = grantsOfUser(a, e.Username, e.Groups)
		g.unknown = prose.And(g.unknown, model.WhyIncomplete("access policies", e.Policies))
		g.held = append(g.held, lists.Map(e.Policies.Items, spellPolicy)...)
	case a.Cluster.AuthMode == snapshot.AuthAPI:
	case len(mappings) > 0:
		last := mappings[len(mappings)-1]
		g = grantsOfUser(a, last.Username, last.Groups)
	default:
		g.unmapped = a.Access.AWSAuth.State == snapshot.Unknown
	}
	g.held = lists.Unique(g.held)
	return g
}

func grantsOfUser(a *model.Audit, username string, groups []string) grants {
	held := []string{signIn}
	for _, group := range lists.Sorted(groups) {
		switch group {
		case model.MastersGroup:
			held = append(held, administrator)
		case "system:nodes", "system:bootstrappers":
			held = append(held, "access as a node")
		default:
			held = append(held, "group "+group)
		}
	}
	asked := &model.Pass{Audit: a}
	bindings, _ := asked.BindingsOf(username, groups)
	for _, binding := range bindings {
		switch {
		case binding.Administrator:
			held = append(held, administrator)
		case slices.Contains(binding.Groups, "system:authenticated"): // that comes with sign-in
		case binding.Namespace == "":
			held = append(held, "cluster role "+binding.Role)
		default:
			held = append(held, "role "+binding.Role+" in namespace "+binding.Namespace)
		}
	}
	return grants{held: held, unknown: prose.And(asked.Unknowns...)}
}

func spellPolicy(policy snapshot.AccessPolicy) string {
	switch {
	case !policy.ClusterWide:
		return policy.Name + " in some namespaces"
	case policy.Name == model.ClusterAdminPolicy:
		return administrator
	}
	return policy.Name
}

package diff

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/eksaudit/eksaudit/events"
	"github.com/eksaudit/eksaudit/internal/model"
	"github.com/eksaudit/eksaudit/internal/model/answer"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/internal/model/prose"
	"github.com/eksaudit/eksaudit/internal/model/ref"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

const (
	signIn        = "sign-in"
	asNode        = "access as a node"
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
	before, after := peopleOf(c.old), peopleOf(c.new)
	// An older snapshot does not name a policy's namespaces.
	namespaces := namesNamespaces(c.old) && namesNamespaces(c.new)
	for _, key := range lists.Sorted(slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after)))) {
		arn := cmp.Or(after[key].Principal, before[key].Principal)
		was, is := grantsOf(c.old, before[key], namespaces), grantsOf(c.new, after[key], namespaces)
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

// peopleOf is by principal, whose path and case do not count.
func peopleOf(a *model.Audit) map[string]answer.Person {
	people := map[string]answer.Person{}
	for _, person := range answer.Everyone(a).People {
		people[strings.ToLower(model.WithoutPath(person.Principal))] = person
	}
	return people
}

func namesNamespaces(a *model.Audit) bool {
	return lists.Every(a.Access.Entries.Items, func(entry snapshot.AccessEntry) bool {
		return lists.Every(entry.Policies.Items, func(policy snapshot.AccessPolicy) bool { return policy.ClusterWide || policy.Namespaces != "" })
	})
}

// grantsOf spells a person's rights one by one, and alike whether an entry or aws-auth gives them.
func grantsOf(a *model.Audit, person answer.Person, namespaces bool) grants {
	switch {
	case person.Via == "":
		return grants{unmapped: a.Cluster.AuthMode != snapshot.AuthAPI && a.Access.AWSAuth.State == snapshot.Unknown}
	case person.SignsIn == answer.No:
		return grants{}
	case person.SignsIn == answer.Unknown:
		return grants{unknown: "whether it can sign in is not known"}
	case person.Via == answer.AccessEntry && person.Type != model.StandardEntry:
		return grants{held: []string{signIn, asNode}}
	}
	asked, held := &model.Pass{Audit: a}, []string{signIn}
	if person.Administrator == answer.Yes {
		held = append(held, administrator)
	}
	for _, group := range lists.Sorted(person.Groups) {
		if group == "system:nodes" || group == "system:bootstrappers" {
			held = append(held, asNode)
		} else if group != model.MastersGroup {
			held = append(held, "group "+group)
		}
	}
	if policies := a.EntryFor(person.Principal).Value.Policies; person.Via == answer.AccessEntry && model.Whole(asked, "access policies", policies) {
		held = append(held, lists.FlatMap(policies.Items, func(policy snapshot.AccessPolicy) []string { return spellPolicy(policy, namespaces) })...)
	}
	bindings, _ := asked.BindingsOf(person.Username, person.Groups)
	for _, binding := range bindings {
		switch {
		case binding.Administrator, slices.Contains(binding.Groups, "system:authenticated"): // that comes with sign-in
		case binding.Namespace == "":
			held = append(held, "cluster role "+binding.Role)
		default:
			held = append(held, "role "+binding.Role+" in namespace "+binding.Namespace)
		}
	}
	return grants{held: lists.Unique(held), unknown: prose.And(asked.Unknowns...)}
}

func spellPolicy(policy snapshot.AccessPolicy, namespaces bool) []string {
	switch {
	case policy.ClusterWide && policy.Name == model.ClusterAdminPolicy:
		return nil
	case policy.ClusterWide:
		return []string{policy.Name}
	case !namespaces:
		return []string{policy.Name + " in some namespaces"}
	}
	return lists.Map(strings.Split(policy.Namespaces, ","), func(namespace string) string { return policy.Name + " in namespace " + namespace })
}

package diff

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/eksaudit/eksaudit/events"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/internal/model/prose"
	"github.com/eksaudit/eksaudit/internal/model/ref"
	"github.com/eksaudit/eksaudit/shared/iampolicy"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

// compareTrust passes over a role that only one snapshot has, of which its holders tell.
func (c *comparison) compareTrust(arn string) {
	was, is := roleIn(c.old, arn), roleIn(c.new, arn)
	if was.State != snapshot.Present || is.State != snapshot.Present || was.Value.Trust == is.Value.Trust {
		return
	}
	probes := probesOf(clausesOf(false, snapshot.Policy{Document: was.Value.Trust}), clausesOf(false, snapshot.Policy{Document: is.Value.Trust}))
	ids := []string{ref.Role(arn)}
	for t, alike := range sortProbes(probes, c.trusts(was.Value), c.trusts(is.Value)).All {
		for who, some := range lists.GroupBy(alike, decided.caller).All {
			actions := lists.Sorted(lists.Map(some, func(p decided) string { return p.action }))
			if t.unknown != "" {
				c.unknown("whether the trust of role %s in %s has changed: %s", ref.Name(arn), who, t.unknown)
				continue
			}
			verb := map[Effect]string{Lost: "no longer", Gained: "now"}[t.effect]
			summary := fmt.Sprintf("Role %s %s trusts %s for %s", ref.Name(arn), verb, who, prose.And(actions...))
			c.add(Difference{Effect: t.effect, Kind: OfTrust, Summary: summary, Resources: ids, Actions: actions}, c.touching(ids, events.KindTrust, events.KindPrincipal))
		}
	}
}

func (c *comparison) trusts(role snapshot.Role) func(probe) iampolicy.Decision {
	evaluator := iampolicy.NewRole(snapshot.Role{ARN: role.ARN, Trust: role.Trust})
	return func(p probe) iampolicy.Decision {
		context := iampolicy.Context{Values: p.meets.context()}
		if p.who.Service != "" {
			context.Values["aws:SourceAccount"] = []string{c.new.Cluster.Account}
		}
		return evaluator.Trusts(p.who, iampolicy.Request{Action: oneOf.Replace(p.action), Resource: role.ARN, Context: context})
	}
}

// caller names a service account where a condition does, and else the principal.
func (p decided) caller() string {
	who := cmp.Or(p.who.Service, p.who.ARN, p.who.Federated)
	for key, values := range p.meets.listed() {
		if account, found := strings.CutPrefix(values[0], "system:serviceaccount:"); found && strings.HasSuffix(key, ":sub") {
			who = "service account " + strings.Replace(account, ":", "/", 1)
		}
	}
	return who
}

package plan

import (
	"context"
	"slices"
	"strings"

	"github.com/eksaudit/eksaudit/internal/app/plan/account"
	"github.com/eksaudit/eksaudit/internal/app/plan/terraform"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/shared/finding"
)

// These bound the audits that blame costs for one cluster. Changes that are then still in question are blamed untried.
const (
	mostTrials      = 64
	mostTrialsOfNew = 16
)

// blamer finds who is to blame by leaving changes out of the plan, and auditing again.
type blamer struct {
	*comparison
	findings []finding.Finding
	trials   int
	// tried are the audits so far, by the addresses that each left out.
	tried map[string]*audit
	// owners are the changed resources by the id of the thing that each is.
	owners map[string][]*terraform.Resource
}

// blame gives each finding its addresses, the likeliest first.
func (c *comparison) blame(ctx context.Context, findings []finding.Finding, clusterAddress string) []finding.Finding {
	if len(findings) == 0 {
		return nil
	}
	b := &blamer{comparison: c, findings: findings, tried: map[string]*audit{}}
	modelled := lists.Filter(c.region.changed, func(resource *terraform.Resource) bool { return changes(resource) && account.Models(resource) })
	if c.before.snapshot == nil {
		modelled = lists.Filter(modelled, func(resource *terraform.Resource) bool { return slices.Contains(c.bearing, resource) })
	}
	isCreated := func(resource *terraform.Resource) bool { return resource.Action == terraform.Create }
	altered := lists.Filter(modelled, func(resource *terraform.Resource) bool {
		return !isCreated(resource) && (!isCluster(resource) || resource.Action != terraform.Replace)
	})
	for i, f := range findings {
		findings[i].Addresses = lists.Map(b.among(ctx, altered, f), addressOf)
	}

	b.trials = mostTrials - mostTrialsOfNew
	for _, resource := range lists.Filter(modelled, isCreated) {
		// A new cluster does not stand without its own resources, so leaving one out proves nothing.
		if (c.before.snapshot != nil || account.IsPart(resource)) && !account.OnlyAllows(resource) {
			named := mentions(resource)
			b.tryWithout(ctx, resource, b.indexes(func(f finding.Finding) bool {
				fault, _ := c.after.fault(f)
				return lists.Overlap(named, slices.Concat(f.Resources, fault.RestsOn)) || len(f.Addresses) == 0 && c.before.snapshot != nil
			}))
		}
	}
	b.owners = map[string][]*terraform.Resource{}
	for _, resource := range lists.Filter(modelled, func(resource *terraform.Resource) bool { return !account.IsPart(resource) }) {
		for _, id := range ownIDs(resource) {
			b.owners[id] = append(b.owners[id], resource)
		}
	}
	for i, f := range findings {
		if len(f.Addresses) == 0 {
			findings[i].Addresses = b.named(f, modelled, clusterAddress)
		} else if c.before.snapshot != nil {
			// What others refer to cannot be left out alone, as a new node group's template cannot.
			findings[i].Addresses = lists.Unique(append(f.Addresses, lists.Map(lists.Filter(b.about(f), isCreated), addressOf)...))
		}
	}
	return findings
}

func (b *blamer) indexes(wanted func(finding.Finding) bool) (at []int) {
	for i, f := range b.findings {
		if wanted(f) {
			at = append(at, i)
		}
	}
	return at
}

func (b *blamer) accuse(resources []*terraform.Resource, findings []int) {
	for _, i := range findings {
		b.findings[i].Addresses = append(b.findings[i].Addresses, lists.Map(resources, addressOf)...)
	}
}

// without audits the cluster as if the plan left some resources alone.
func (b *blamer) without(ctx context.Context, left []*terraform.Resource) *audit {
	key := strings.Join(lists.Sorted(lists.Map(left, addressOf)), "\n")
	if done := b.tried[key]; done != nil {
		return done
	}
	b.trials++
	rest := lists.Filter(b.region.changed, func(resource *terraform.Resource) bool { return changes(resource) && !slices.Contains(left, resource) })
	b.tried[key] = b.readPlanned(ctx, b.collector(account.After(ctx, b.region.Scope, b.region.before, rest))).check(b.Settings)
	return b.tried[key]
}

// ended reports whether a finding is gone in a trial, and has not merely become unknown or another one.
func (c *comparison) ended(trial *audit, f finding.Finding) bool {
	_, remains := trial.fault(f)
	return trial.snapshot != nil && !remains && !trial.knowsLess(f.Check, c.after) && !c.opensAnother(trial)
}

func reworded(trial *audit, f finding.Finding) bool {
	same, shown := trial.shows(f)
	return !shown || same.Title != f.Title || same.Detail != f.Detail || same.Fix != f.Fix
}

// among finds the cause of a finding among the updates and deletions: each change without which it would be
// gone, else the fewest that end it together. If it does not end, as one that only worsens does not, each that rewords it.
func (b *blamer) among(ctx context.Context, suspects []*terraform.Resource, f finding.Finding) []*terraform.Resource {
	ends := func(left []*terraform.Resource) bool { return b.ended(b.without(ctx, left), f) }
	rewords := func(left []*terraform.Resource) bool { return reworded(b.without(ctx, left), f) }
	switch {
	case len(suspects) == 0:
		return nil
	case !ends(suspects):
		return b.each(suspects, rewords)
	}
	// Leaving out what others refer to, as a node group does to its template's new version, makes the finding unknown.
	endsOrIsNamed := func(left []*terraform.Resource) bool {
		_, remains := b.without(ctx, left).fault(f)
		return ends(left) || !remains && lists.Overlap(lists.FlatMap(left, ownIDs), f.Resources)
	}
	if alone := b.each(suspects, endsOrIsNamed); len(alone) > 0 {
		return alone
	}
	return b.fewest(nil, suspects, ends)
}

// each halves the suspects until it has those of which a test holds.
func (b *blamer) each(suspects []*terraform.Resource, holds func([]*terraform.Resource) bool) []*terraform.Resource {
	switch half := len(suspects) / 2; {
	case b.trials >= mostTrials:
		return b.untried(suspects)
	case !holds(suspects):
		return nil
	case half == 0:
		return suspects
	default:
		return slices.Concat(b.each(suspects[:half], holds), b.each(suspects[half:], holds))
	}
}

// fewest gives the suspects that are needed beside those given for a test to hold. It holds of all together.
func (b *blamer) fewest(given, suspects []*terraform.Resource, holds func([]*terraform.Resource) bool) []*terraform.Resource {
	switch half := len(suspects) / 2; {
	case b.trials >= mostTrials:
		return b.untried(suspects)
	case len(given) > 0 && holds(given):
		return nil
	case half == 0:
		return suspects
	default:
		second := b.fewest(slices.Concat(given, suspects[:half]), suspects[half:], holds)
		return slices.Concat(b.fewest(slices.Concat(given, second), suspects[:half], holds), second)
	}
}

func (b *blamer) untried(suspects []*terraform.Resource) []*terraform.Resource {
	return lists.Filter(suspects, func(resource *terraform.Resource) bool { return slices.Contains(b.bearing, resource) })
}

// tryWithout blames a new resource if a finding ends without it, and no worse takes its place.
func (b *blamer) tryWithout(ctx context.Context, suspect *terraform.Resource, findings []int) {
	if len(findings) == 0 || b.trials >= mostTrials {
		return
	}
	trial := b.without(ctx, []*terraform.Resource{suspect})
	b.accuse([]*terraform.Resource{suspect}, lists.Filter(findings, func(i int) bool { return b.ended(trial, b.findings[i]) }))
}

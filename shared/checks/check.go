// Package checks finds what is wrong with a cluster. Each check is one value that holds its id,
// its documentation and a pure function of a snapshot and the recent changes.
package checks

import (
	"cmp"
	"slices"
	"strings"

	"github.com/eksaudit/eksaudit/events"
	"github.com/eksaudit/eksaudit/internal/model"
	"github.com/eksaudit/eksaudit/internal/model/component"
	"github.com/eksaudit/eksaudit/internal/model/lists"
)

// Check is one kind of fault.
type Check struct {
	// ID is area.name, and never changes.
	ID string
	// Summary is the fault in one line.
	Summary string
	// Symptom is what a user would see, with the error's own words where there are any.
	Symptom string
	Cause   string
	// Remedy is the fix in prose; CLI and Terraform show it with example ids.
	Remedy    string
	CLI       string
	Terraform string
	// Unseen is what the check cannot see that could change its verdict.
	Unseen string
	// RestsOn are the kinds of change that can cause or cure the fault. Package culprit says which of those are blamed.
	RestsOn []events.Kind

	// requires are what the check asks of a role, for its page.
	requires []component.Requirement
	run      func(*pass)
	// reports is the layer of a flow that the check is about, if any, for the diagram.
	reports model.Layer
	// triesTemplates marks a check that also runs on templates that are not yet in use.
	triesTemplates bool
}

// Area is the part of the id before the dot.
func (c Check) Area() string {
	area, _, _ := strings.Cut(c.ID, ".")
	return area
}

// Permission is an action that a check asks for, and the reason.
type Permission struct {
	Action, Reason string
	// Decides is false for one that is only listed beside others, since nothing is known to fail without it.
	Decides bool
}

// Permissions lists the actions that the check asks for, if it is about any.
func (c Check) Permissions() []Permission {
	needs := lists.FlatMap(c.requires, func(job component.Requirement) []component.Need { return job.Needs })
	return lists.Distinct(needs, func(needed component.Need) Permission {
		return Permission{needed.Action, needed.Why, !needed.DocumentedOnly}
	})
}

// areas are in the order in which checks are listed.
var areas = []string{"network", "iam", "template", "loadbalancer", "access", "identity", "storage", expectArea, "calls", "capacity", "health", postureArea, "coverage"}

// catalogue is by area and id, and ends with the checks that run others again.
var catalogue []*Check

func register(check Check) *Check {
	catalogue = append(catalogue, &check)
	return &check
}

// init runs after every check has registered.
func init() {
	place := func(c *Check) int {
		if c.ID == scpID || c.ID == wouldBreakID {
			return len(areas)
		}
		return slices.Index(areas, c.Area())
	}
	slices.SortFunc(catalogue, func(a, b *Check) int { return cmp.Or(place(a)-place(b), strings.Compare(a.ID, b.ID)) })
}

// All lists the checks.
func All() []Check { return lists.Map(catalogue, func(check *Check) Check { return *check }) }

// pass is one check's run. What only that check asks of the model is a method here, beside its rule.
type pass struct {
	*model.Pass
	check *Check
	// earlier are the faults of the checks that ran before it.
	earlier map[faultKey]model.Fault
	// answers are those to the cluster's expectations, in order. Several checks share them.
	answers func() []answered
}

// runOn runs the check's rule, on all node sets or on those that the pass is narrowed to.
func (c *Check) runOn(question *model.Pass, earlier map[faultKey]model.Fault) *pass {
	return (&pass{Pass: question, check: c, earlier: earlier}).run()
}

func (p *pass) run() *pass {
	p.check.run(p)
	p.Unknowns = lists.Unique(p.Unknowns)
	return p
}

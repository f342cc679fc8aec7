package answer

import (
	"slices"
	"strings"

	"github.com/eksaudit/eksaudit/internal/model"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/internal/model/prose"
	"github.com/eksaudit/eksaudit/shared/finding"
	"github.com/eksaudit/eksaudit/shared/reach"
)

// tally gathers what the layers say. All must allow, so one obstacle makes a no whatever is unknown.
type tally struct {
	allowed                []Decider
	unknowns, notEvaluated []string
	obstacles              []obstacle
	// rules and blocks become obstacles last, so that each group and ACL gets one explanation and one fix.
	rules  model.MissingRules
	blocks []reach.ACLBlock
	hurts  []*model.NodeSet
}

// obstacle is one reason for a no.
type obstacle struct {
	layer    Layer
	resource string
	model.Fault
}

func (t *tally) allow(layer Layer, resource, text string) {
	t.allowed = append(t.allowed, Decider{layer, resource, true, text})
}

func (t *tally) block(layer Layer, resource string, f model.Fault) {
	f.Resources = append(f.Resources, resource)
	t.obstacles = append(t.obstacles, obstacle{layer, resource, f})
}

// because is a fault of one sentence, with advice.
func because(cause, advice string) model.Fault {
	return model.Fault{Detail: []string{cause}, Fix: model.Fix{Advice: advice}}
}

func (t *tally) unknown(reasons ...string) {
	t.unknowns = append(t.unknowns, lists.Unique(reasons)...)
}

func (t *tally) leaveOut(what string) { t.notEvaluated = append(t.notEvaluated, what) }

func (t *tally) problems() int { return len(t.obstacles) + len(t.rules) + len(t.blocks) }

func (t *tally) verdict() Verdict {
	switch {
	case t.problems() > 0:
		return No
	case len(t.unknowns) > 0:
		return Unknown
	}
	return Yes
}

func (t *tally) add(other *tally) {
	t.allowed, t.unknowns, t.notEvaluated = append(t.allowed, other.allowed...), append(t.unknowns, other.unknowns...), append(t.notEvaluated, other.notEvaluated...)
	t.obstacles, t.rules, t.blocks = append(t.obstacles, other.obstacles...), append(t.rules, other.rules...), append(t.blocks, other.blocks...)
	t.hurts = append(t.hurts, other.hurts...)
}

// addOneOf takes cases of which one holds, and it is not known which. Only what they all say is certain.
func (t *tally) addOneOf(cases []*tally, whyUnknown string) {
	switch verdicts := lists.Distinct(cases, (*tally).verdict); {
	case slices.Equal(verdicts, []Verdict{No}):
		t.add(slices.MinFunc(cases, func(a, b *tally) int { return a.problems() - b.problems() }))
	case slices.Contains(verdicts, No):
		t.unknown(whyUnknown)
	default:
		for _, each := range cases {
			t.add(each)
		}
	}
}

// answer takes the statements for a yes and for a no.
func (q asker) answer(t *tally, claim, denial string) Answer {
	a := Answer{Verdict: t.verdict(), Summary: claim, Unknowns: lists.Unique(t.unknowns), NotEvaluated: lists.Unique(t.notEvaluated)}
	obstacles := slices.Concat(q.ruleObstacles(t.rules), q.aclObstacles(t.blocks), t.obstacles)
	for _, o := range obstacles {
		a.Deciders = append(a.Deciders, Decider{o.layer, o.resource, false, strings.Join(o.Detail, " ")})
	}
	a.Deciders = lists.Unique(append(a.Deciders, t.allowed...))
	switch a.Verdict {
	case Unknown:
		a.Summary = "it is not known whether " + claim
	case No:
		a.Summary, a.Fault = denial, merge(obstacles)
		a.Fault.Title, a.Fault.Hurts, a.Fault.Impact = denial, lists.Unique(t.hurts), finding.Broken
		if len(t.hurts) > 0 {
			a.Fault.Impact = model.ImpactOn(t.hurts)
		}
	case Yes:
	}
	return a
}

// merge makes one fault of all obstacles. Advice that leads to commands comes last.
func merge(obstacles []obstacle) (f model.Fault) {
	var alone, leading, snippets []string
	for _, o := range obstacles {
		f.Detail, f.Resources, f.RestsOn = append(f.Detail, o.Detail...), append(f.Resources, o.Resources...), append(f.RestsOn, o.RestsOn...)
		f.Evidence.Add(o.Evidence)
		f.Fix.Edits, snippets = append(f.Fix.Edits, o.Fix.Edits...), append(snippets, o.Fix.Snippet)
		if advice, leads := strings.CutSuffix(o.Fix.Advice, ":"); leads {
			leading = append(leading, advice)
		} else {
			alone = append(alone, advice)
		}
	}
	if len(leading) > 0 {
		alone = append(alone, strings.Join(lists.Unique(leading), ". ")+":")
	}
	f.Detail, f.Fix.Advice, f.Fix.Snippet = lists.Unique(f.Detail), strings.Join(lists.Unique(alone), " "), prose.Lines(lists.Unique(snippets)...)
	return f
}

package diff

import (
	"cmp"
	"maps"
	"strings"

	"github.com/eksaudit/eksaudit/internal/model"
	"github.com/eksaudit/eksaudit/internal/model/component"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/shared/iampolicy"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

func asker(a *model.Audit, role snapshot.Fact[snapshot.Role]) func(probe) iampolicy.Decision {
	evaluator := iampolicy.NewRole(role.Value)
	return func(p probe) iampolicy.Decision {
		if role.State == snapshot.Absent {
			return iampolicy.Decision{Verdict: iampolicy.Denied, Cause: iampolicy.NotAllowed}
		}
		request := a.Request(role.Value, component.Need{Action: oneOf.Replace(p.action)})
		for key, values := range p.meets.context() {
			// A request can meet any condition but those on who makes it.
			if !strings.HasPrefix(strings.ToLower(key), "aws:principal") {
				maps.DeleteFunc(request.Context.Values, func(known string, _ []string) bool { return strings.EqualFold(known, key) })
				request.Context.Values[key] = values
			} else if _, known := request.Context.Values[key]; !known {
				request.Context.Values[key] = values
			}
		}
		if p.resource != "*" {
			request.Resource = oneOf.Replace(p.resource)
		}
		return evaluator.Can(request)
	}
}

// decided is a probe, with the decisions of the side that allows it and of the side that does not.
type decided struct {
	probe
	grant, denial iampolicy.Decision
}

func sortProbes(probes []probe, askOld, askNew func(probe) iampolicy.Decision) *lists.Groups[turn, decided] {
	var turns, unknowns lists.Groups[turn, decided]
	turned := map[probe]bool{}
	bare := func(p probe) probe { return probe{action: p.action, resource: p.resource, who: p.who} }
	for _, p := range probes {
		switch was, is := askOld(p), askNew(p); {
		case was.Verdict == iampolicy.Unknown || is.Verdict == iampolicy.Unknown:
			unknowns.Add(turn{unknown: cmp.Or(is.Reason, was.Reason)}, decided{probe: p})
		case was.Verdict == is.Verdict:
		case is.Verdict == iampolicy.Denied:
			turns.Add(turn{effect: Lost}, decided{p, was, is})
			turned[bare(p)] = true
		default:
			turns.Add(turn{effect: Gained}, decided{p, is, was})
			turned[bare(p)] = true
		}
	}
	// A request that is seen to turn under some condition needs no word on the others.
	for t, alike := range unknowns.All {
		if open := lists.Filter(alike, func(p decided) bool { return !turned[bare(p.probe)] }); len(open) > 0 {
			turns.Add(t, open...)
		}
	}
	return &turns
}

package main

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/eksaudit/eksaudit/internal/model/ref"
	"github.com/eksaudit/eksaudit/shared/iampolicy"
)

type generator struct{ *rand.Rand }

func pick[T any](g generator, items ...T) T { return items[g.IntN(len(items))] }

func (g generator) oneIn(n int) bool { return g.IntN(n) == 0 }

// several gives one or two values.
func (g generator) several(draw func() string) []string {
	if g.oneIn(3) {
		return slices.Compact([]string{draw(), draw()})
	}
	return []string{draw()}
}

// scene is the request that policies are written around, so that they often apply to it.
type scene struct {
	kind    kind
	who     iampolicy.Principal
	call    call
	others  []call
	keys    []key
	context map[string][]string
}

func (g generator) scene() scene {
	s := scene{kind: pick(g, identityKind, identityKind, trustKind, keyKind), who: pick(g, callers...)}
	switch s.kind {
	case identityKind:
		s.who, s.call, s.others = iampolicy.Principal{ARN: nodeSession}, pick(g, identityCalls...), identityCalls
	case keyKind:
		s.call, s.others = pick(g, keyCalls...), keyCalls
	case trustKind:
		s.call, s.others = pick(g, trustCalls...), trustCalls
	}
	switch {
	case s.call.action == webIdentity.action:
		s.who = iampolicy.Principal{Federated: provider}
	case s.kind != identityKind && g.oneIn(3):
		s.who = iampolicy.Principal{Service: pick(g, services...)}
	}
	s.keys = slices.Concat(globalKeys, s.call.keys)
	s.context = g.context(s.keys)
	return s
}

func (g generator) trial() trial {
	s := g.scene()
	t := trial{kind: s.kind, who: s.who, question: s.question()}
	request := &t.simulation.Request
	request.Principal, request.Action = cmp.Or(s.who.ARN, s.who.Service, s.who.Federated), s.call.action
	request.Resource.ARN, request.Resource.AccountID = s.call.resource, account
	request.Context = s.context
	t.simulation.Identity = []namedPolicy{}
	if s.kind == identityKind {
		for i := range pick(g, 1, 1, 2) {
			t.simulation.Identity = append(t.simulation.Identity, namedPolicy{fmt.Sprint("policy-", i), g.document(s)})
		}
		if g.oneIn(3) {
			t.simulation.Boundaries = []namedPolicy{{"boundary", g.document(s)}}
		}
	} else {
		t.simulation.ResourcePolicy = new(g.document(s))
		// A principal of another account needs its own policies' leave whatever this one says.
		if s.who.ARN != "" && (ref.Account(s.who.ARN) != account || g.oneIn(2)) {
			t.simulation.Identity = []namedPolicy{{"everything", allowEverything}}
		}
	}
	t.told, t.partial = g.tell(s)
	return t
}

func (g generator) context(keys []key) map[string][]string {
	context := map[string][]string{}
	for _, k := range keys {
		switch draw := func() string { return pick(g, k.values...) }; {
		case g.oneIn(4):
		case k.multivalued:
			context[k.name] = g.several(draw)
		default:
			context[k.name] = []string{draw()}
		}
	}
	return context
}

// tell words a request for iampolicy. Like the checks, it sometimes knows only part of it.
func (g generator) tell(s scene) (told iampolicy.Request, partial bool) {
	told = iampolicy.Request{Action: s.call.action, Resource: strings.TrimSuffix(s.call.resource, "*")}
	told.Context.Values = map[string][]string{}
	partial = g.oneIn(4)
	for _, k := range s.keys {
		switch given, present := s.context[k.name]; {
		case partial && g.oneIn(4):
			if present && g.oneIn(2) {
				told.Context.Present = append(told.Context.Present, k.name)
			}
		case !present:
			told.Context.Absent = append(told.Context.Absent, k.name)
		default:
			told.Context.Values[k.name] = given
		}
	}
	if slash := strings.LastIndexByte(told.Resource, '/'); partial && slash > 0 && g.oneIn(2) {
		told.Resource = told.Resource[:slash+1] + "*"
	}
	return told, partial
}

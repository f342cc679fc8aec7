package diff

import (
	"slices"

	"github.com/eksaudit/eksaudit/internal/model/bearing"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/internal/model/prose"
	"github.com/eksaudit/eksaudit/shared/reach"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

const lastPort = 65535

// spans cuts the TCP and UDP ports of the changed rules wherever any rule starts or ends. Every port of a
// span fares alike, so the model is asked about one.
func spans(changed, all []snapshot.Traffic) (cut []snapshot.Traffic) {
	for _, protocol := range []snapshot.Protocol{snapshot.TCP, snapshot.UDP} {
		starts := []int{1, lastPort + 1}
		for _, traffic := range all {
			if traffic.Protocol == protocol {
				starts = append(starts, min(max(traffic.From, 1), lastPort), min(max(traffic.To, 0), lastPort)+1)
			}
		}
		slices.Sort(starts)
		starts = slices.Compact(starts)
		for i, from := range starts[:len(starts)-1] {
			span := snapshot.Traffic{Protocol: protocol, From: from, To: starts[i+1] - 1}
			if slices.ContainsFunc(changed, func(traffic snapshot.Traffic) bool { return holds(traffic, span) }) {
				cut = append(cut, span)
			}
		}
	}
	return cut
}

func holds(outer, inner snapshot.Traffic) bool {
	return outer.Protocol == snapshot.AnyProtocol || outer.Protocol == inner.Protocol && outer.From <= inner.From && inner.To <= outer.To
}

func portOf(span snapshot.Traffic) reach.Port {
	return reach.Port{Protocol: span.Protocol, Number: span.From}
}

// extend adds a span to those before it, as part of the last if the two touch.
func extend(before []snapshot.Traffic, span snapshot.Traffic) []snapshot.Traffic {
	if last := len(before) - 1; last >= 0 && before[last].Protocol == span.Protocol && before[last].To+1 == span.From {
		before[last].To = span.To
		return before
	}
	return append(before, span)
}

func spell(traffic []snapshot.Traffic) string {
	return prose.Some(lists.Map(traffic, bearing.Traffic)...)
}

// turn is how a flow differs. Its zero value is no difference.
type turn struct {
	effect Effect
	// subnets is set where it turned only for these.
	subnets string
	// unknown says why it cannot be told.
	unknown string
}

// reply is the model's, for one layer or several.
type reply struct {
	verdict reach.Verdict
	reason  string
}

func turnOf(was, is reply) turn {
	switch {
	case was.verdict == reach.Unknown:
		return turn{unknown: was.reason}
	case is.verdict == reach.Unknown:
		return turn{unknown: is.reason}
	case was.verdict == is.verdict:
		return turn{}
	case is.verdict == reach.Blocked:
		return turn{effect: Lost}
	}
	return turn{effect: Gained}
}

// turnsOver asks about each span, and joins those that turn the same way.
func turnsOver(spans []snapshot.Traffic, ask func(reach.Port) turn) *lists.Groups[turn, snapshot.Traffic] {
	var turns lists.Groups[turn, snapshot.Traffic]
	for _, span := range spans {
		if t := ask(portOf(span)); t != (turn{}) {
			turns.Add(t)
			turns.Items[t] = extend(turns.Items[t], span)
		}
	}
	return &turns
}

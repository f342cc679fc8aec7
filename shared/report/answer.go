package report

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/eksaudit/eksaudit/events"
	"github.com/eksaudit/eksaudit/internal/model/answer"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/shared/config"
	"github.com/eksaudit/eksaudit/shared/finding"
)

// Answer is the answer to a question. It serves this module's own commands, and its fields may change.
type Answer struct {
	answer.Answer
	Cluster  finding.Cluster
	Question config.Expectation
	// AsOf is when the cluster was read. FromFile is set if that was not just now.
	AsOf     time.Time
	FromFile bool
	// Finding has the names of ids and, for a no, the changes and the fix.
	Finding finding.Finding
	// Untraced and UntracedBecause are as in a Scan.
	Untraced        bool
	UntracedBecause string
}

// mostSentences keeps the fix in view where a hundred node groups each have a rule. The JSON has them all.
const mostSentences = 12

// Text writes the answer first, then what decided it.
func (a Answer) Text(w io.Writer, on Terminal) error {
	p := page{ink: ink(on.Color), untraced: Scan{Untraced: a.Untraced, UntracedBecause: a.UntracedBecause}.untracedNote()}
	code := map[answer.Verdict]string{answer.Yes: greenCode, answer.No: redCode, answer.Unknown: yellowCode}[a.Verdict]
	unmentioned := maps.Clone(a.Finding.Names)
	withTags := func(text string) string { return takeNames(text, unmentioned) }
	verdict := p.paint(code, strings.ToUpper(string(a.Verdict))) + ": "
	if a.Question.String() == "" && a.Verdict == answer.Yes {
		verdict = "" // a list answers nothing with yes
	}
	p.block(verdict + p.bold(oneLine(withTags(a.Summary))) + ".")
	sentences := func(label string, texts []string) {
		if more := len(texts) - mostSentences; more > 1 {
			texts = append(slices.Clone(texts[:mostSentences]), fmt.Sprintf("and %d more, which --output json lists", more))
		}
		p.row(label, lists.FlatMap(texts, func(text string) []string { return p.cell(withTags(oneLine(text))) })...)
	}
	for _, person := range a.People {
		p.person(person)
	}
	if a.Verdict == answer.No {
		v := viewOf(a.Finding, p.untraced, p.today)
		sentences("Blocked by", a.Fault.Detail)
		p.row("Change", v.Calls...)
		p.row("Fix", slices.Concat(p.cell(v.Advice), v.ToCopy, p.cell(v.Verified))...)
	} else {
		sentences("Allowed by", lists.Distinct(a.Deciders, func(decider answer.Decider) string { return decider.Text }))
	}
	sentences("Unknown", a.Unknowns)
	sentences("Not checked", lists.Map(a.NotEvaluated, func(what string) string { return what + "." }))
	p.row("Cluster", clusterLabel(a.Cluster)+onlyIf(a.FromFile, ", as it was at "+dated(a.AsOf)))
	return p.writeTo(w)
}

func (p *page) person(person answer.Person) {
	p.lines(p.bold(plain(person.Principal)))
	p.row("  Signs in", p.cell(joined(": ", string(person.SignsIn), oneLine(person.Problem)))...)
	p.row("  By", map[answer.Layer]string{answer.AccessEntry: "its access entry" + inParentheses(plain(person.Type)), answer.AWSAuth: "aws-auth"}[person.Via])
	p.row("  As", p.cell(oneLine(joined(", in ", person.Username, onlyIf(len(person.Groups) > 0, plural(len(person.Groups), "group")+" "+strings.Join(person.Groups, ", ")))))...)
	p.row("  With", lists.Map(person.Rights, oneLine)...)
	p.row("  Admin", string(person.Administrator))
	p.lines("")
}

type answerJSON struct {
	SchemaVersion int                `json:"schemaVersion"`
	Cluster       finding.Cluster    `json:"cluster"`
	AsOf          time.Time          `json:"asOf"`
	Question      config.Expectation `json:"question"`
	Answer        answer.Verdict     `json:"answer"`
	Summary       string             `json:"summary"`
	DecidedBy     []answer.Decider   `json:"decidedBy"`
	Unknown       []string           `json:"unknown"`
	NotEvaluated  []string           `json:"notEvaluated"`
	Principals    []answer.Person    `json:"principals,omitzero"`
	Changes       []events.Change    `json:"changes"`
	// Untraced says why Changes may lack the culprit.
	Untraced    string            `json:"untraced,omitempty"`
	Fix         string            `json:"fix,omitempty"`
	Commands    []string          `json:"commands,omitempty"`
	FixVerified bool              `json:"fixVerified"`
	Names       map[string]string `json:"names,omitempty"`
}

// JSON writes the answer for programs.
func (a Answer) JSON(w io.Writer) error {
	f := findingWithLists(a.Finding)
	document := answerJSON{
		SchemaVersion: schemaVersion, Cluster: a.Cluster, AsOf: a.AsOf, Question: a.Question, Answer: a.Verdict, Summary: a.Summary,
		DecidedBy: orEmpty(a.Deciders), Unknown: orEmpty(a.Unknowns), NotEvaluated: orEmpty(a.NotEvaluated), Changes: orEmpty(f.Changes),
		Untraced: onlyIf(a.Untraced && a.Verdict == answer.No, cmp.Or(a.UntracedBecause, "no events were read")),
		Fix:      f.Fix, Commands: f.Commands, FixVerified: f.FixVerified, Names: f.Names,
	}
	if a.Question.Reach == nil && a.Question.Can == nil {
		document.Principals = orEmpty(a.People)
	}
	return writeDocument(w, document)
}

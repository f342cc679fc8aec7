package diff

import (
	"fmt"
	"io"
	"strings"

	"github.com/eksaudit/eksaudit/internal/app/changes"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/internal/model/printable"
	"github.com/eksaudit/eksaudit/internal/model/prose"
)

// mostChanges keeps a difference on one screen. The JSON has all.
const mostChanges = 3

var headings = map[Effect]string{Lost: "LOST", Changed: "CHANGED", Gained: "GAINED"}

// Text writes the report for people.
func Text(w io.Writer, r Report) error {
	var page printable.Page
	page.Line(0, fmt.Sprintf("%s (%s), from %s to %s", r.Cluster, r.Region, changes.Moment(r.OldTakenAt), changes.Moment(r.NewTakenAt)))
	var tally []string
	for effect, alike := range lists.GroupBy(r.Differences, func(d Difference) Effect { return d.Effect }).All {
		tally = append(tally, fmt.Sprint(len(alike), " ", effect))
		page.Heading(headings[effect])
		for _, d := range alike {
			d.write(&page)
		}
	}
	if r.Incomplete {
		page.Heading("UNKNOWN")
	}
	for _, reason := range r.Unknown {
		page.Item(prose.Capital(strings.TrimSuffix(reason, ".")) + ".")
	}
	page.Line(0, "")
	if len(r.NotCompared) > 0 {
		page.Paragraph(0, "Not compared, since neither snapshot shows it: "+strings.Join(r.NotCompared, "; ")+".")
	}
	if r.Untraced != "" && len(r.Differences) > 0 {
		page.Paragraph(0, "Who changed it may be missing: "+r.Untraced+".")
	}
	page.Line(0, r.summary(tally))
	return page.Print(w)
}

func (r Report) summary(tally []string) string {
	found := "No difference found"
	if len(tally) > 0 {
		found = strings.Join(tally, ", ")
	}
	if r.Incomplete {
		return found + ", but the comparison is INCOMPLETE."
	}
	return found + "."
}

func (d Difference) write(page *printable.Page) {
	page.Item(changes.WithNames(d.Summary, d.Names) + ".")
	for _, change := range lists.First(d.Changes, mostChanges) {
		page.Line(6, changes.Moment(change.Time)+"  "+change.Call())
	}
	if more := len(d.Changes) - mostChanges; more > 0 {
		page.Line(6, fmt.Sprint("and ", more, prose.Agree(more, " more change", " more changes")))
	}
}

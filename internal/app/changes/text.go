package changes

import (
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"

	"github.com/eksaudit/eksaudit/internal/model/printable"
	"github.com/eksaudit/eksaudit/internal/model/prose"
)

// Text writes the report for people.
func Text(w io.Writer, report Report) error {
	var page printable.Page
	for i, c := range report.Clusters {
		if i > 0 {
			page.Line(0, "")
		}
		span := " in the events given"
		if !report.Since.IsZero() {
			span = " since " + Moment(report.Since)
		}
		page.Line(0, fmt.Sprintf("%s (%s): %s%s", c.Name, c.Region, c.tally(), span))
		for _, entry := range c.Changes {
			entry.write(&page)
		}
		if len(c.FailedCalls) > 0 {
			page.Heading("Failed calls, which changed nothing:")
		}
		for _, entry := range c.FailedCalls {
			entry.write(&page)
		}
		if c.Incomplete {
			page.Heading("INCOMPLETE:")
		}
		for _, reason := range c.Unknown {
			page.Paragraph(2, prose.Capital(reason)+".")
		}
	}
	return page.Print(w)
}

func (c Cluster) tally() string {
	made, failed := len(c.Changes), len(c.FailedCalls)
	tally := fmt.Sprint(made, prose.Agree(made, " change", " changes"))
	if failed > 0 {
		tally += fmt.Sprint(" and ", failed, prose.Agree(failed, " failed call", " failed calls"))
	}
	if c.Incomplete {
		return "INCOMPLETE, with " + tally
	}
	return tally
}

func (e Entry) write(page *printable.Page) {
	page.Line(0, "")
	page.Line(2, Moment(e.Time)+"  "+e.Call())
	page.Paragraph(4, prose.Capital(WithNames(e.Summary, e.Names))+".")
	if e.Error != nil {
		page.Paragraph(4, strings.TrimSuffix(e.Error.Code+": "+e.Error.Message, ": "))
	}
	if e.Unsure != "" {
		page.Paragraph(4, "It may not bear on the cluster: "+e.Unsure+".")
	}
	if len(e.Findings) > 0 {
		page.Paragraph(4, "eksaudit scan names it for "+prose.And(e.Findings...)+".")
	}
}

// Call names the API, the caller and the event.
func (e Entry) Call() string {
	return strings.TrimSuffix(fmt.Sprintf("%s:%s by %s (event %s)", e.Service, e.API, e.Actor, e.EventID), " (event )")
}

// Moment is a time as every report spells it.
func Moment(t time.Time) string { return t.UTC().Format(time.DateTime) + " UTC" }

var word = regexp.MustCompile(`[\w-]+`)

// WithNames puts each id's name after it.
func WithNames(text string, names map[string]string) string {
	return word.ReplaceAllStringFunc(text, func(id string) string {
		if name := names[id]; name != "" {
			return id + " (" + name + ")"
		}
		return id
	})
}

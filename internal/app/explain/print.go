package explain

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/internal/model/printable"
	"github.com/eksaudit/eksaudit/internal/model/prose"
	"github.com/eksaudit/eksaudit/shared/finding"
	"github.com/eksaudit/eksaudit/shared/report"
)

// Text lists the checks and what to run next.
func Text(w io.Writer, e Explanation) error {
	var page printable.Page
	switch {
	case len(e.Checks) == 0 && e.asks:
		page.Paragraph(0, "No check is known to give this error, but its text gives the first command below.")
	case len(e.Checks) == 0:
		page.Paragraph(0, "No check is known to give this error. A scan may still find its cause.")
	default:
		page.Line(0, "The faults that give this error, the most likely first:")
	}
	matched := ""
	for i, c := range e.Checks {
		if c.Matched != matched {
			matched = c.Matched
			page.Line(0, "")
			page.Paragraph(2, fmt.Sprintf("For \"%s\":", matched))
		}
		page.Line(2, fmt.Sprintf("%2d. %s: %s", i+1, c.ID, c.Summary))
	}
	writeNext(&page, e.Next)
	if len(e.Checks) > 0 {
		page.Heading("Add --cluster NAME to run these checks. eksaudit explain ID prints a check's page.")
	}
	return page.Print(w)
}

func writeNext(page *printable.Page, commands []string) {
	if len(commands) > 0 {
		page.Heading("Run next:")
	}
	for _, command := range commands {
		page.Line(2, command)
	}
}

type document struct {
	SchemaVersion int `json:"schemaVersion"`
	Explanation
	Verdicts []Verdict `json:"verdicts,omitempty"`
	// Account and Clusters are those of a scan's JSON.
	Account  string          `json:"account,omitempty"`
	Clusters json.RawMessage `json:"clusters,omitempty"`
}

// JSON writes the same for programs.
func JSON(w io.Writer, e Explanation) error {
	return printable.WriteJSON(w, document{SchemaVersion: 1, Explanation: e})
}

// JSON writes a scan's document, with the explanation added.
func (r Result) JSON(w io.Writer) error {
	var scanned bytes.Buffer
	if err := r.Scan.JSON(&scanned); err != nil {
		return err
	}
	all := document{Explanation: r.Explanation, Verdicts: r.Verdicts}
	if err := json.Unmarshal(scanned.Bytes(), &all); err != nil {
		return err
	}
	return printable.WriteJSON(w, all)
}

// briefly keeps a scan from listing its checks three times, since the verdicts name them.
func briefly(scan report.Scan) report.Scan {
	scan.Checks = []string{"this error's faults"}
	scan.Results = lists.Map(scan.Results, func(result finding.Result) finding.Result {
		result.NotChecked = lists.Filter(result.NotChecked, func(left finding.NotChecked) bool { return left.Area != "check" })
		return result
	})
	return scan
}

// statusLabels are in the order of the report.
var statusLabels = []struct {
	Status
	label string
}{
	{Found, "Found"},
	{Folded, "Found, and told in another check's finding above"},
	{Suppressed, "Found, but suppressed"},
	{Unknown, "Unknown, for the reasons above"},
	{NeedsRead, "Not ruled out without"},
	{RuledOut, "Ruled out"},
}

// Text writes the scan, and then what became of each check.
func (r Result) Text(w io.Writer, color bool) error {
	if err := briefly(r.Scan).Text(w, report.Terminal{Verbose: true, Color: color}); err != nil {
		return err
	}
	var page printable.Page
	for _, verdict := range r.Verdicts {
		page.Heading(fmt.Sprintf("The faults that give this error, in %s (%s):", verdict.Cluster, verdict.Region))
		for _, row := range statusLabels {
			alike := lists.Filter(verdict.Outcomes, func(o Outcome) bool { return o.Status == row.Status })
			for reason, outcomes := range lists.GroupBy(alike, func(o Outcome) string { return o.Reason }).All {
				ids := lists.Map(outcomes, func(o Outcome) string { return o.Check })
				page.Item(strings.TrimSpace(row.label+" "+reason) + ": " + strings.Join(ids, ", "))
			}
		}
		if len(verdict.Other) > 0 {
			page.Item("Not known to give it, but also failing: " + prose.And(verdict.Other...) + ". eksaudit scan shows more.")
		}
	}
	writeNext(&page, r.Next)
	return page.Print(w)
}

package report

import (
	"cmp"
	"io"
	"time"

	"github.com/eksaudit/eksaudit/internal/model/deployment"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/internal/model/suppression"
	"github.com/eksaudit/eksaudit/shared/finding"
)

// Suppressions are some of a deployment's.
type Suppressions struct {
	Account string              `json:"account"`
	Home    string              `json:"home"`
	At      time.Time           `json:"time"`
	Items   []ListedSuppression `json:"suppressions"`
	// Gaps say why a suppression or a finding may be missing from the list.
	Gaps []string `json:"gaps"`
}

// ListedSuppression has no ID if it is from the configuration file.
type ListedSuppression struct {
	suppression.Stored
	IsActive bool `json:"active"`
	// Silenced are the open findings that it silences. Resumed are those that ending it has just opened again.
	Silenced []MatchedFinding `json:"silences"`
	Resumed  []MatchedFinding `json:"opensAgain,omitempty"`
}

// MatchedFinding is an open finding that a suppression matches.
type MatchedFinding struct {
	Cluster string `json:"cluster"`
	Region  string `json:"region"`
	ID      string `json:"id"`
	Check   string `json:"check"`
	Title   string `json:"title"`
}

// SuppressionsJSON writes them for programs.
func SuppressionsJSON(w io.Writer, all Suppressions) error {
	all.Gaps, all.Items = orEmpty(all.Gaps), orEmpty(lists.Map(all.Items, func(s ListedSuppression) ListedSuppression {
		s.Silenced = orEmpty(s.Silenced)
		return s
	}))
	return writeDocument(w, struct {
		SchemaVersion int `json:"schemaVersion"`
		Suppressions
	}{schemaVersion, all})
}

// SuppressionsText writes them for people.
func SuppressionsText(w io.Writer, all Suppressions) error {
	p := page{today: all.At}
	for i, s := range all.Items {
		if i > 0 {
			p.lines("")
		}
		p.listedSuppression(s)
	}
	if len(all.Items) == 0 {
		p.lines("No suppression is " + onlyIf(len(all.Gaps) > 0, "known to be ") + "active" + inAccount(all.Account) + ".")
	}
	for _, gap := range all.Gaps {
		p.lines("")
		p.row("UNKNOWN", p.cell(oneLine(gap))...)
	}
	return p.writeTo(w)
}

func (p *page) listedSuppression(s ListedSuppression) {
	p.lines(plain(cmp.Or(s.ID, deployment.ConfigFile)+" "+s.Suppression.String()) + onlyIf(!s.IsActive, ": ENDED"))
	p.indent = "  "
	p.row("Reason", p.cell(oneLine(s.Reason))...)
	p.row("Until", "the end of "+plain(s.Until)+" UTC")
	if s.ID != "" {
		p.row("Added", p.doneBy(s.AddedBy, s.AddedAt))
	}
	if !s.EndedAt.IsZero() {
		p.row("Ended", p.doneBy(s.EndedBy, s.EndedAt))
	}
	if s.IsActive && len(s.Silenced) == 0 {
		p.row("Silences", "no finding that is open now")
	}
	p.row("Silences", matchedLines(s.Silenced)...)
	p.row("Opens again", matchedLines(s.Resumed)...)
	p.indent = ""
}

func (p *page) doneBy(caller string, at time.Time) string {
	return "at " + moment(at, p.today) + " by " + oneLine(caller)
}

func matchedLines(matched []MatchedFinding) []string {
	lines := lists.Map(lists.First(matched, maxNamesShown), func(m MatchedFinding) string {
		return clusterLabel(finding.Cluster{Name: m.Cluster, Region: m.Region}) + ": " + oneLine(m.Title)
	})
	if more := len(matched) - len(lines); more > 0 {
		lines = append(lines, "and "+count(more, "more finding"))
	}
	return lines
}

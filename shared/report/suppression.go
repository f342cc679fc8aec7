package report

import (
	"fmt"
	"slices"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/shared/config"
	"github.com/eksaudit/eksaudit/shared/finding"
)

// suggestedSilence is long enough for a planned fix, and short enough not to be forgotten.
const suggestedSilence = 30 * 24 * time.Hour

// suppressRow gives the command that would silence a finding. It is refused until it has a reason.
func (p *page) suppressRow(cluster finding.Cluster, f finding.Finding) {
	item := func(narrowing ...string) string {
		words := slices.Concat([]string{"eksaudit", "suppress", "add", "--check", f.Check, "--cluster", cluster.Name}, narrowing)
		return plain(shellescape.QuoteCommand(append(words, "--until", p.today.UTC().Add(suggestedSilence).Format(time.DateOnly))) + ` --reason "..."`)
	}
	switch {
	case !f.Blindness():
		p.row("Suppress", item())
	case len(f.Resources) == 1: // Failed reads are accepted one by one, and many are not worth offering.
		p.row("Suppress", item("--resource", f.Resources[0]))
	}
}

func (p *page) suppressedFinding(f finding.Finding) {
	p.row("SUPPRESSED", p.cell(impactLabel(f.Impact)+": "+f.Title)...)
	p.row("Until", p.cell(until(f.Suppression))...)
	p.row("Check", checkLine(f))
}

// until gives a suppression's last day and its reason.
func until(s *finding.Suppression) string {
	return s.EndsAt.Add(-time.Second).Format(time.DateOnly) + ": " + oneLine(s.Reason)
}

func (s Scan) idleLines() []string {
	return lists.Map(s.Idle, func(idle config.Suppression) string {
		return plain(fmt.Sprintf("The suppression %s %s.", idle, whyIdle(idle, s.At)))
	})
}

func whyIdle(s config.Suppression, now time.Time) string {
	if s.Ended(now) {
		return "ended on " + s.Until
	}
	return "matches nothing here"
}

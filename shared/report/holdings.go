package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/shared/config"
	"github.com/eksaudit/eksaudit/shared/finding"
)

// Holdings are what a deployment holds open or suppressed, and how far that can be trusted.
type Holdings struct {
	// Account is left out if it is not known.
	Account     string    `json:"account,omitempty"`
	Home        string    `json:"home"`
	At          time.Time `json:"time"`
	LastSweepAt time.Time `json:"lastSweepAt,omitzero"`
	// Gaps say why a cluster or a finding may be missing from the list.
	Gaps     []string          `json:"gaps"`
	Clusters []HeldCluster     `json:"clusters"`
	Idle     []IdleSuppression `json:"idleSuppressions"`
}

// Coverage says whether a cluster's stored findings are the whole and present truth.
type Coverage string

// The kinds of Coverage.
const (
	Current Coverage = "current"
	// NotJudged is a cluster that is being created or deleted.
	NotJudged Coverage = "not-judged"
	// Incomplete is a cluster at whose last audit a read failed.
	Incomplete Coverage = "incomplete"
	// Stale is a cluster whose next audit is overdue.
	Stale        Coverage = "stale"
	NeverAudited Coverage = "never-audited"
	// Unreadable is a cluster whose record could not be read.
	Unreadable Coverage = "unreadable"
)

// Blind reports whether a fault may have gone unseen.
func (c Coverage) Blind() bool { return c != Current && c != NotJudged }

// HeldCluster is one cluster's share of the Holdings.
type HeldCluster struct {
	Name            string        `json:"name"`
	ARN             string        `json:"arn,omitempty"`
	Region          string        `json:"region"`
	Coverage        Coverage      `json:"coverage"`
	LastAuditAt     time.Time     `json:"lastAuditAt,omitzero"`
	LastFullAuditAt time.Time     `json:"lastFullAuditAt,omitzero"`
	Open            []HeldFinding `json:"findings"`
	Suppressed      []HeldFinding `json:"suppressed"`
	// Closed are the findings that have just closed. Only an audit on request has them.
	Closed []finding.Closed `json:"closed,omitempty"`
}

// HeldFinding is a finding that has not closed.
type HeldFinding struct {
	finding.Finding
	OpenedAt time.Time `json:"openedAt"`
	// SuppressionID and SuppressedBy are set where a stored suppression silences it.
	SuppressionID string `json:"suppressionId,omitempty"`
	SuppressedBy  string `json:"suppressedBy,omitempty"`
}

// IdleSuppression silences nothing: it has ended, or else it matches no finding.
type IdleSuppression struct {
	config.Suppression
	Ended bool `json:"ended"`
	// ID is set for a stored suppression.
	ID string `json:"id,omitempty"`
}

// Why says so in a sentence.
func (s IdleSuppression) Why() string {
	if s.Ended {
		return fmt.Sprintf("The suppression %s ended on %s.", s.Suppression, s.Until)
	}
	return fmt.Sprintf("The suppression %s matches no finding.", joined(" ", s.ID, s.Suppression.String()))
}

// HoldingsJSON writes the holdings for programs, worst first.
func HoldingsJSON(w io.Writer, holdings Holdings) error {
	holdings.Gaps, holdings.Idle, holdings.Clusters = orEmpty(holdings.Gaps), orEmpty(holdings.Idle), worstFirst(holdings.Clusters)
	return writeDocument(w, struct {
		SchemaVersion int `json:"schemaVersion"`
		Holdings
	}{schemaVersion, holdings})
}

// HoldingsText writes the holdings for people: the worst cluster first, and a summary last.
func HoldingsText(w io.Writer, holdings Holdings) error {
	p := page{today: holdings.At}
	for _, cluster := range worstFirst(holdings.Clusters) {
		p.heldCluster(cluster)
	}
	for _, idle := range holdings.Idle {
		p.row("IDLE", p.cell(oneLine(idle.Why()))...)
	}
	for _, gap := range holdings.Gaps {
		p.row("UNKNOWN", p.cell(oneLine(gap))...)
	}
	if len(holdings.Idle)+len(holdings.Gaps) > 0 {
		p.lines("")
	}
	p.paragraph(holdingsSummary(holdings))
	return p.writeTo(w)
}

// worstFirst gives a sorted copy in which no list is nil.
func worstFirst(clusters []HeldCluster) []HeldCluster {
	sorted := func(held []HeldFinding) []HeldFinding {
		held = orEmpty(slices.Clone(held))
		for i := range held {
			held[i].Finding = findingWithLists(held[i].Finding)
		}
		slices.SortFunc(held, func(a, b HeldFinding) int { return finding.Compare(a.Finding, b.Finding) })
		return held
	}
	clusters = orEmpty(slices.Clone(clusters))
	for i := range clusters {
		clusters[i].Open, clusters[i].Suppressed = sorted(clusters[i].Open), sorted(clusters[i].Suppressed)
	}
	slices.SortFunc(clusters, func(a, b HeldCluster) int {
		return cmp.Or(cmp.Compare(Scan{}.standingOf(a.result()), Scan{}.standingOf(b.result())), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Region, b.Region))
	})
	return clusters
}

func (c HeldCluster) result() finding.Result {
	return finding.Result{
		Cluster: finding.Cluster{Name: c.Name, Region: c.Region}, Incomplete: c.Coverage.Blind(), Held: c.Coverage == NotJudged,
		Findings: lists.Map(c.Open, func(held HeldFinding) finding.Finding { return held.Finding }),
	}
}

var coverageWarnings = map[Coverage]string{
	NotJudged:    "NOT AUDITED, since it is being created or deleted",
	Incomplete:   "INCOMPLETE, since a read failed",
	Stale:        "STALE, since its audit is overdue",
	NeverAudited: "NEVER AUDITED",
	Unreadable:   "UNKNOWN, since its record cannot be read",
}

func (p *page) heldCluster(cluster HeldCluster) {
	result := cluster.result()
	var open tally
	open.add(result.Findings...)
	counts := cmp.Or(open.String(), onlyIf(cluster.Coverage == Current, "nothing open"))
	counts = joined(", ", counts, ifAny(len(cluster.Suppressed), "suppressed"), ifAny(len(cluster.Closed), "just closed"))
	p.lines(clusterLabel(result.Cluster) + ": " + joined("; ", counts, coverageWarnings[cluster.Coverage]))
	p.indent = "  "
	if !cluster.LastFullAuditAt.IsZero() {
		p.lines("Last audited in full at " + p.since(cluster.LastFullAuditAt) + ".")
	} else if cluster.Coverage == Incomplete || cluster.Coverage == Stale {
		p.lines("It has never been audited in full.")
	}
	for _, held := range cluster.Open {
		p.lines("")
		p.openFinding(held.Finding, finding.Opened)
		p.row("Open since", p.since(held.OpenedAt))
	}
	for _, held := range cluster.Suppressed {
		p.lines("")
		p.suppressedFinding(held.Finding)
		if held.SuppressionID != "" {
			p.row("By", oneLine(held.SuppressedBy+" (suppression "+held.SuppressionID+")"))
		}
		p.row("Open since", p.since(held.OpenedAt))
	}
	for _, closed := range cluster.Closed {
		p.lines("")
		p.closedFinding(finding.Update{
			Finding:    finding.Finding{ID: closed.ID, Check: closed.Check, Title: closed.Title, Impact: closed.Impact, Severity: closed.Severity},
			Transition: finding.Resolved, OpenedAt: closed.OpenedAt, Resolution: closed.Resolution, ResolvedBy: closed.ResolvedBy,
		})
		p.row("Closed", p.since(closed.ClosedAt))
	}
	p.indent = ""
	p.lines("")
}

func (p *page) since(at time.Time) string { return moment(at, p.today) + ", " + Ago(at, p.today) }

// Ago gives "3 minutes ago", in the largest unit that leaves a count of at least two.
func Ago(at, now time.Time) string {
	const day = 24 * time.Hour
	switch age := now.Sub(at); {
	case age < time.Minute:
		return "under a minute ago"
	case age < 2*time.Hour:
		return count(int(age/time.Minute), "minute") + " ago"
	case age < 2*day:
		return count(int(age/time.Hour), "hour") + " ago"
	default:
		return count(int(age/day), "day") + " ago"
	}
}

func holdingsSummary(holdings Holdings) string {
	var open tally
	var outdated, suppressed int
	for _, cluster := range holdings.Clusters {
		open.add(cluster.result().Findings...)
		suppressed += len(cluster.Suppressed)
		if cluster.Coverage.Blind() {
			outdated++
		}
	}
	clusters := count(len(holdings.Clusters), "cluster") + inAccount(holdings.Account) + inParentheses(ifAny(outdated, "NOT UP TO DATE"))
	summary := joined("; ", clusters, "open: "+cmp.Or(open.String(), "none"), ifAny(suppressed, "suppressed"))
	if outdated+len(holdings.Gaps) > 0 {
		return summary + ".\nThis list may be incomplete. To see why: eksaudit doctor --region " + plain(holdings.Home)
	}
	return summary + "."
}

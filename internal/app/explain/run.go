package explain

import (
	"slices"

	"github.com/eksaudit/eksaudit/internal/app/scan"
	"github.com/eksaudit/eksaudit/internal/model"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/internal/model/prose"
	"github.com/eksaudit/eksaudit/shared/checks"
	"github.com/eksaudit/eksaudit/shared/config"
	"github.com/eksaudit/eksaudit/shared/finding"
	"github.com/eksaudit/eksaudit/shared/report"
)

// Status is what running a check showed.
type Status string

// The statuses.
const (
	Found Status = "found"
	// Folded is a fault that holds, and that another check's finding tells of.
	Folded     Status = "folded"
	Suppressed Status = "suppressed"
	Unknown    Status = "unknown"
	// NeedsRead found nothing, without a read that could change that.
	NeedsRead Status = "needs-read"
	RuledOut  Status = "ruled-out"
)

// Outcome is one check's on one cluster.
type Outcome struct {
	Check  string `json:"check"`
	Status Status `json:"status"`
	// Reason says, for NeedsRead, what was not read and how to read it.
	Reason string `json:"reason,omitempty"`
}

// Verdict is what the checks make of one cluster.
type Verdict struct {
	Cluster  string    `json:"cluster"`
	Region   string    `json:"region"`
	Outcomes []Outcome `json:"outcomes"`
	// Other are the checks that are not known to give the error, but found something broken.
	Other []string `json:"otherFailing"`
}

// Result is an explanation whose checks were run.
type Result struct {
	Explanation
	Verdicts []Verdict
	Scan     report.Scan
}

// Run runs the explanation's checks, and those whose findings tell of their faults.
func (e Explanation) Run(inventory *scan.Inventory, settings config.Config, profile string) Result {
	options := scan.Options{Checks: e.IDs(), Profile: profile}
	wholes := lists.Map(inventory.Clusters, func(cluster scan.Cluster) (w whole) {
		if cluster.Err == nil {
			w.Result, w.faults = checks.RunWithFaults(checks.Input{Snapshot: cluster.Snapshot, Changes: inventory.Changes, Config: settings})
		}
		return w
	})
	for _, w := range wholes {
		options.Checks = lists.Unique(append(options.Checks, lists.FlatMap(e.IDs(), w.tellersOf)...))
	}
	result := Result{Explanation: e, Scan: inventory.Audit(options)}
	for i, narrowed := range result.Scan.Results {
		other := lists.Filter(wholes[i].Findings, func(f finding.Finding) bool {
			shown := slices.ContainsFunc(narrowed.Findings, func(shown finding.Finding) bool { return shown.ID == f.ID })
			return f.Impact.Alerts() && !f.Blindness() && !shown && settings.Silencing(narrowed.Cluster, f, result.Scan.At) == nil
		})
		result.Verdicts = append(result.Verdicts, Verdict{
			Cluster: narrowed.Cluster.Name, Region: narrowed.Cluster.Region, Other: append([]string{}, checksOf(other)...),
			Outcomes: lists.Map(e.IDs(), func(id string) Outcome { return outcomeOf(id, narrowed, wholes[i]) }),
		})
	}
	return result
}

// whole is a run of every check.
type whole struct {
	finding.Result
	faults map[string]model.Fault
}

func (w whole) foldedOf(check string) []model.Fault {
	ids := lists.Filter(w.Folded, func(id string) bool { return id == w.Cluster.FindingID(check, w.faults[id].Subject) })
	return lists.Map(ids, func(id string) model.Fault { return w.faults[id] })
}

// tellersOf names the checks whose findings may tell of a check's folded faults: those about the same resources, or else all.
func (w whole) tellersOf(check string) []string {
	faults := lists.Filter(w.Findings, func(f finding.Finding) bool { return f.Severity != finding.Low && !f.Blindness() })
	return lists.FlatMap(w.foldedOf(check), func(folded model.Fault) []string {
		if same := lists.Filter(faults, func(f finding.Finding) bool { return lists.Overlap(f.Resources, folded.Resources) }); len(same) > 0 {
			return checksOf(same)
		}
		return checksOf(faults)
	})
}

func checksOf(findings []finding.Finding) []string {
	return lists.Distinct(findings, func(f finding.Finding) string { return f.Check })
}

func outcomeOf(id string, result finding.Result, w whole) Outcome {
	check, _ := Find(id)
	var unread []string
	for _, left := range result.NotChecked {
		// An area of checks is listed where an optional read was denied; the other two, for a snapshot of an older release.
		if slices.Contains(append(readsOf(check), check.Area(), "controllers", "snapshot"), left.Area) {
			unread = append(unread, left.Reason)
		}
	}
	outcome := Outcome{Check: id, Status: RuledOut}
	switch {
	case slices.Contains(checksOf(result.Findings), id):
		outcome.Status = Found
	case slices.Contains(checksOf(result.Suppressed), id):
		outcome.Status = Suppressed
	case len(w.foldedOf(id)) > 0:
		outcome.Status = Folded
	case result.Held, slices.ContainsFunc(result.Unknown, func(u finding.Unknown) bool { return u.Check == id || u.Check == wholeCluster }):
		outcome.Status = Unknown
	case len(unread) > 0:
		outcome.Status, outcome.Reason = NeedsRead, prose.And(unread...)
	}
	return outcome
}

// wholeCluster is the check under which a cluster that is not audited at all is unknown.
const wholeCluster = "coverage.read-failed"

package checks

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/eksaudit/eksaudit/events"
	"github.com/eksaudit/eksaudit/internal/model"
	"github.com/eksaudit/eksaudit/internal/model/edit"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/internal/model/prose"
	"github.com/eksaudit/eksaudit/shared/config"
	"github.com/eksaudit/eksaudit/shared/finding"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

func findingOf(f model.Fault, cluster finding.Cluster, check *Check) finding.Finding {
	// Instances that only carry the cluster's tag may be a bastion, so nothing is certain of them.
	if len(f.Hurts) > 0 && len(f.Affects) == 0 && !slices.ContainsFunc(f.Hurts, (*model.NodeSet).Certain) && f.Impact.Alerts() {
		f.Impact, f.Severity = finding.Risk, finding.Low
		f.Detail = append(f.Detail, "These instances carry the cluster's tag, but nothing else shows that they are nodes.")
	}
	commands := edit.Commands(edit.Cluster{Name: cluster.Name, Region: cluster.Region, Partition: cluster.Partition, ARN: cluster.ARN}, f.Fix.Edits)
	resources, affects := f.Resources, f.Affects
	for _, set := range f.Hurts {
		resources = append(resources, set.Resources...)
		affects = append(affects, set.String())
	}
	return finding.Finding{
		ID:              cluster.FindingID(check.ID, f.Subject),
		Check:           check.ID,
		Subject:         f.Subject,
		Impact:          f.Impact,
		Severity:        cmp.Or(f.Severity, model.UsualSeverity[f.Impact]),
		Title:           f.Title,
		Detail:          prose.Lines(f.Detail...),
		Fix:             prose.Lines(f.Fix.Advice, prose.Lines(commands...), f.Fix.Snippet),
		Commands:        commands,
		Unseen:          check.Unseen,
		Resources:       append([]string{}, lists.Unique(resources)...),
		Affects:         lists.Unique(affects),
		Changes:         []events.Change{},
		FailedCall:      f.FailedCall,
		ExpiresAt:       f.ExpiresAt,
		ExpiresSilently: f.ExpiresSilently,
	}
}

// Input is what the checks read. Their "now" is when the snapshot was taken.
type Input struct {
	Snapshot *snapshot.Snapshot
	// Changes may be in any order, and may hold repeats and those of other clusters.
	Changes []events.Change
	Config  config.Config
	// Only narrows the result to these checks and areas; none means all.
	Only []string
}

func (in Input) wants(checkID string) bool {
	area, _, _ := strings.Cut(checkID, ".")
	return len(in.Only) == 0 || checkID == readFailed.ID || slices.Contains(in.Only, checkID) || slices.Contains(in.Only, area)
}

// switchedOff is true of the posture notes under posture: false, unless the run asks for one by name.
func (in Input) switchedOff(check *Check) bool {
	return check.Area() == postureArea && !in.Config.Posture && (len(in.Only) == 0 || !in.wants(check.ID))
}

type faultKey struct{ check, subject string }

// outcome is what the checks find, before blame and prose.
type outcome struct {
	passes []*pass
	faults map[faultKey]model.Fault
	// unknowns are by check.
	unknowns map[string][]string
}

// outcomeOf runs each check that is switched on.
func outcomeOf(in Input) outcome {
	a := model.NewAudit(in.Snapshot, in.Changes, in.Config)
	o := outcome{faults: map[faultKey]model.Fault{}, unknowns: map[string][]string{}}
	answers := sync.OnceValue(func() []answered { return answerAll(a) })
	for _, check := range slices.DeleteFunc(slices.Clone(catalogue), in.switchedOff) {
		p := (&pass{Pass: &model.Pass{Audit: a}, check: check, earlier: o.faults, answers: answers}).run()
		o.passes, o.unknowns[check.ID] = append(o.passes, p), p.Unknowns
		for _, f := range p.Faults {
			o.faults[faultKey{check.ID, f.Subject}] = f
		}
	}
	return o
}

// Run runs every check. It verifies no fix: RunAndVerify does.
func Run(in Input) finding.Result {
	result, _ := run(in)
	return result
}

// ClusterOf is the cluster as its findings name it.
func ClusterOf(s *snapshot.Snapshot) finding.Cluster {
	c := s.Cluster
	return finding.Cluster{Name: c.Name, ARN: c.ARN, Partition: c.Partition, Account: c.Account, Region: c.Region, CreatedAt: c.CreatedAt, Tags: c.Tags}
}

func run(in Input) (finding.Result, outcome) {
	cluster := in.Snapshot.Cluster
	result := finding.Result{
		Cluster:    ClusterOf(in.Snapshot),
		Incomplete: len(in.Snapshot.Failures) > 0,
		Held:       !cluster.Judged(),
		NotChecked: notChecked(in),
	}
	switch {
	case result.Held:
		return result, outcome{}
	case cluster.Foreign:
		result.Unknown = []finding.Unknown{{Check: readFailed.ID, Reason: "a cluster on an Outpost, or a connected one, is not audited"}}
		return result, outcome{}
	}

	ran, names := outcomeOf(in), model.NamesOf(in.Snapshot.Network)
	foldedIn := map[string]bool{} // by area
	for _, p := range ran.passes {
		check := p.check
		for _, f := range p.Faults {
			if f.Folded {
				foldedIn[check.Area()] = foldedIn[check.Area()] || in.wants(check.ID)
				result.Folded = append(result.Folded, result.Cluster.FindingID(check.ID, f.Subject))
				continue
			}
			found := findingOf(f, result.Cluster, check)
			p.blame(&found, f)
			found.Names = names.In(found.Title, found.Detail, found.Fix, strings.Join(found.Resources, " "))
			result.Findings = append(result.Findings, found)
		}
		for _, reason := range p.Unknowns {
			if in.wants(check.ID) {
				result.Unknown = append(result.Unknown, finding.Unknown{Check: check.ID, Reason: reason, ByDesign: !p.mayLackData(check)})
			}
		}
	}
	// A wanted fault may be told by another check of its area, and must not pass for that.
	result.Findings = lists.Filter(result.Findings, func(f finding.Finding) bool { return in.wants(f.Check) || foldedIn[f.Area()] })
	slices.SortFunc(result.Findings, finding.Compare)
	return result, ran
}

// Unreadable is the result for a cluster that could not even be described.
func Unreadable(cluster finding.Cluster, reason string) finding.Result {
	failure := snapshot.ReadFailure{Call: "eks:DescribeCluster", Reason: reason}
	result := finding.Result{
		Cluster:    cluster,
		Findings:   []finding.Finding{findingOf(readFailureFault([]snapshot.ReadFailure{failure}), cluster, readFailed)},
		Incomplete: true,
	}
	for _, check := range catalogue {
		result.Unknown = append(result.Unknown, finding.Unknown{Check: check.ID, Reason: "the cluster could not be read: " + reason})
	}
	return result
}

// Package exit holds the rules that turn a command's result into its exit code.
package exit

import (
	"errors"
	"fmt"
	"slices"

	"github.com/eksaudit/eksaudit/internal/model/answer"
	"github.com/eksaudit/eksaudit/shared/finding"
	"github.com/eksaudit/eksaudit/shared/report"
)

// Code is an error that only sets the exit code, for a command that has printed its result.
type Code int

// The exit codes other than 0.
const (
	Alert      Code = 1
	BadInput   Code = 2
	Incomplete Code = 3
)

func (c Code) Error() string { return fmt.Sprintf("exit code %d", int(c)) }

// ErrTimeout ends a command that had nothing to report when its time ran out.
var ErrTimeout = errors.New("--timeout ran out")

// ForFailure gives the code of a command that has no result.
func ForFailure(err error) Code {
	if errors.Is(err, ErrTimeout) {
		return Incomplete
	}
	return BadInput
}

// ForResult is the rule of every command: an alert outranks an incomplete result.
func ForResult(alert, incomplete bool) error {
	switch {
	case alert:
		return Alert
	case incomplete:
		return Incomplete
	}
	return nil
}

// Thresholds are the values of --fail-on: an impact, a severity, or never. The first is the default.
var Thresholds = []string{
	string(finding.BreaksNext), string(finding.Broken), string(finding.Risk),
	string(finding.Critical), string(finding.High), string(finding.Medium), string(finding.Low), "never",
}

// Reaches reports whether any finding is at or above one of the Thresholds. A failed read never is,
// because it has an exit code of its own.
func Reaches(findings []finding.Finding, threshold string) bool {
	impact, severity := finding.Impact(threshold).Rank(), finding.Severity(threshold).Rank()
	return slices.ContainsFunc(findings, func(f finding.Finding) bool {
		return !f.Blindness() && (impact >= 0 && f.Impact.Rank() >= impact || severity >= 0 && f.Severity.Rank() >= severity)
	})
}

// ForScan alerts on a finding that reaches the threshold.
func ForScan(audit report.Scan, threshold string) error {
	alert := slices.ContainsFunc(audit.Results, func(r finding.Result) bool { return Reaches(r.Findings, threshold) })
	incomplete := slices.ContainsFunc(audit.Results, func(r finding.Result) bool { return r.Incomplete })
	return ForResult(alert, incomplete || len(audit.Unlisted)+len(audit.UnlistedAccounts) > 0)
}

// ForPlan alerts on a finding that the plan introduces or worsens, and that reaches the threshold.
func ForPlan(plan report.Plan, threshold string) error {
	alert := slices.ContainsFunc(plan.Clusters, func(c report.PlannedCluster) bool { return Reaches(c.Findings, threshold) })
	incomplete := slices.ContainsFunc(plan.Clusters, func(c report.PlannedCluster) bool { return c.Incomplete || len(c.UnknownUntilApply) > 0 })
	return ForResult(alert, incomplete || len(plan.Unlisted)+len(plan.Warnings) > 0)
}

// ForFindings alerts on an open finding that is broken, or breaks next.
func ForFindings(stored report.Holdings) error {
	alert := slices.ContainsFunc(stored.Clusters, func(c report.HeldCluster) bool {
		return slices.ContainsFunc(c.Open, func(f report.HeldFinding) bool { return f.Impact.Alerts() })
	})
	incomplete := slices.ContainsFunc(stored.Clusters, func(c report.HeldCluster) bool { return c.Coverage.Blind() })
	return ForResult(alert, incomplete || len(stored.Gaps) > 0)
}

// ForDoctor alerts on a fault. Warnings do not count.
func ForDoctor(diagnosis report.Diagnosis) error {
	return ForResult(diagnosis.Count(report.Faulty) > 0, diagnosis.Count(report.Undetermined) > 0)
}

// ForAnswer is 0 for yes, 1 for no and 3 for unknown.
func ForAnswer(reply report.Answer) error {
	return ForResult(reply.Verdict == answer.No, reply.Verdict != answer.Yes)
}

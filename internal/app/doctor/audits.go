package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/eksaudit/eksaudit/internal/model/deployment"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/shared/engine"
	"github.com/eksaudit/eksaudit/shared/finding"
	"github.com/eksaudit/eksaudit/shared/report"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

const (
	coverageCheck = "coverage.read-failed"
	tooLong       = "The deployed configuration is too long for the table to keep its suppressions and its clusters' settings."
)

func (v *visit) checkSweep(_ context.Context, held inventory) []report.Checkup {
	p, beat := part{"sweep", ""}, held.beat
	const lost, fix = " Without it, eksaudit finds no new cluster and no change whose event was lost.", "Fix any fault in the rules, then read the sweep's log."
	switch {
	case held.beatErr != nil:
		return p.unread("The time of the last sweep", held.beatErr)
	case beat.At.IsZero() && v.now.Sub(v.stack.deployedAt) < auditGrace:
		return p.unknown("No sweep has run yet, since the stack was only just deployed. Try again in a few minutes.")
	case beat.At.IsZero():
		return p.fault("No sweep has ever finished."+lost, fix, v.logs(deployment.Sweep))
	case v.now.Sub(beat.At) > missedSweeps*beat.Sweep():
		return p.fault(fmt.Sprintf("The last sweep was %s, but one is due every %.0f min.%s", report.Ago(beat.At, v.now), beat.Sweep().Minutes(), lost),
			fix, v.logs(deployment.Sweep))
	case len(beat.Failures) > 0:
		return p.fault("Part of the last sweep failed: "+strings.Join(beat.Failures, "; "), "Fix that error. The log shows whether it happens again.", v.logs(deployment.Sweep))
	}
	return p.ok("ran " + report.Ago(beat.At, v.now))
}

func (v *visit) checkClusters(_ context.Context, held inventory) (checkups []report.Checkup) {
	if held.recordsErr != nil {
		return part{"audit", ""}.unread("The table", held.recordsErr)
	}
	for _, listed := range held.unlisted {
		checkups = append(checkups, part{"audit", listed.region}.unknown(listed.gap())...)
	}
	for _, c := range held.clusters {
		checkups = append(append(checkups, v.checkAudit(c)...), v.checkDelivery(c.stored.Status)...)
	}
	for _, record := range lists.Filter(held.records, deleted) {
		checkups = append(checkups, v.checkDelivery(record.Status)...)
	}
	if checkups == nil {
		return part{"audit", ""}.ok("there is no cluster in " + strings.Join(v.layout().Audited, ", "))
	}
	return checkups
}

func (v *visit) checkAudit(c cluster) []report.Checkup {
	const fix = "Fix any fault in the sweep, the mapping or the dead letters, then read the audit's log."
	p, last := part{"audit", c.key()}, " It has never been audited in full."
	if !c.LastFullAuditAt.IsZero() {
		last = " It was last audited in full " + report.Ago(c.LastFullAuditAt, v.now) + "."
	}
	switch c.Coverage {
	case report.NeverAudited:
		return p.fault("EKS lists the cluster, but eksaudit has never audited it.",
			"If the cluster or the deployment is only minutes old, wait. "+fix, v.logs(deployment.Audit))
	case report.Unreadable:
		return p.unread("Its record", c.stored.Err)
	case report.Stale:
		return p.fault("Its audit was due "+report.Ago(c.stored.Status.LookDue, v.now)+", and has not happened."+last, fix, v.logs(deployment.Audit))
	case report.Incomplete:
		unread, open := c.failedReads()
		if slices.Equal(unread.Affects, []string{snapshot.AWSAuthCall}) {
			return p.fault("Its last audit could read everything but aws-auth."+last, "See the aws-auth check.")
		}
		if open {
			return p.fault("Its last audit was incomplete."+last+" "+unread.Detail, unread.Fix)
		}
		return p.fault("A read failed at its last audit."+last, "The next audit clears this, or opens a finding that names the read.",
			shellescape.QuoteCommand([]string{"eksaudit", "findings", "--cluster", c.Name, "--region", v.home}))
	case report.NotJudged:
		return p.ok("being created or deleted; seen " + report.Ago(c.LastAuditAt, v.now))
	default:
		return p.ok("audited in full " + report.Ago(c.LastFullAuditAt, v.now))
	}
}

// failedReads is the finding that names the failed reads, suppressed or not.
func (c cluster) failedReads() (finding.Finding, bool) {
	for _, entry := range c.stored.Ledger.Entries {
		if entry.Open() && entry.Finding.Check == coverageCheck {
			return entry.Finding, true
		}
	}
	return finding.Finding{}, false
}

func (v *visit) checkDelivery(status engine.Status) []report.Checkup {
	if status.FailingSince.IsZero() {
		return nil
	}
	return part{"delivery", status.Cluster.String()}.fault(
		"A topic or Security Hub CSPM began to refuse its findings "+report.Ago(status.FailingSince, v.now)+". eksaudit keeps them, and each sweep tries again.",
		"The log names the destination and the error.", v.logs(deployment.Audit)+` --filter-pattern '"could not deliver"'`)
}

// checkConfiguredClusters warns of settings that apply to nothing. Their cluster may be yet to come.
func (v *visit) checkConfiguredClusters(_ context.Context, held inventory) (checkups []report.Checkup) {
	if held.recordsErr != nil || len(held.unlisted) > 0 {
		return nil // The audit check says that the clusters are not known.
	}
	for _, name := range held.beat.ConfiguredClusters {
		if !slices.ContainsFunc(held.clusters, func(c cluster) bool { return c.Name == name }) {
			checkups = append(checkups, part{"config", "clusters." + name}.is(report.Warning,
				fmt.Sprintf("No cluster in %s is named %q, so its settings apply to nothing.", strings.Join(v.layout().Audited, ", "), name),
				"Correct the name in the configuration file or remove it, and deploy again.", v.redeploy())...)
		}
	}
	return checkups
}

package scan

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/eksaudit/eksaudit/internal/model/awscli"
	"github.com/eksaudit/eksaudit/shared/checks"
	"github.com/eksaudit/eksaudit/shared/config"
	"github.com/eksaudit/eksaudit/shared/finding"
	"github.com/eksaudit/eksaudit/shared/report"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

// Options shape the report of an Inventory.
type Options struct {
	// Checks narrow it to these checks and areas; none means all.
	Checks []string
	// Profile is the AWS profile that the commands of fixes are to use.
	Profile string
	// ProfilePerAccount names the cluster's account in place of Profile, where a role was assumed. A pasted
	// command then fails for want of that profile, rather than change a namesake in the wrong account.
	ProfilePerAccount bool
	Diagrams          bool
}

// covers reports whether any check of an area runs.
func (o Options) covers(area string) bool {
	return len(o.Checks) == 0 || slices.ContainsFunc(o.Checks, func(id string) bool { return id == area || strings.HasPrefix(id, area+".") })
}

// Audit runs the checks on the clusters, and sets apart the findings that are suppressed now.
func (in *Inventory) Audit(options Options) report.Scan {
	scan := report.Scan{
		At: time.Now(), Account: in.account, OnlyRegion: in.onlyRegion, Checks: options.Checks, Unlisted: in.unlisted,
		Accounts: in.accounts, UnlistedAccounts: in.unlistedAccounts, ProfilePerAccount: options.ProfilePerAccount,
	}
	for _, cluster := range in.Clusters {
		scan.Results = append(scan.Results, in.check(cluster, options))
	}
	if in.fromFile {
		scan.SnapshotAt = slices.MinFunc(in.Snapshots(), func(a, b *snapshot.Snapshot) int { return a.TakenAt.Compare(b.TakenAt) }).TakenAt
	}
	scan.Untraced, scan.UntracedBecause = in.Untraced()
	scan.Idle = slices.DeleteFunc(in.request.Settings.Idle(scan.Results, scan.At), func(s config.Suppression) bool {
		return !s.Ended(scan.At) && (len(options.Checks) > 0 || !in.wouldMatch(s))
	})
	for i := range scan.Results {
		suppress(&scan.Results[i], in.request.Settings, scan.At)
	}
	return scan
}

// Untraced reports whether changes may be missing, and why if that is not for want of asking.
func (in *Inventory) Untraced() (untraced bool, because string) {
	switch {
	case in.historyPartial:
		return true, "CloudTrail's event history could not be read in full"
	case in.sawEvents():
		return false, ""
	case in.fromFile:
		return true, "the snapshot holds no events"
	}
	return true, ""
}

func (in *Inventory) sawEvents() bool {
	return len(in.Changes) > 0 || in.request.EventFiles || in.historyRead
}

// readOnRequest are the parts that a flag adds, by their area, which is also the flag's name.
var readOnRequest = map[string]string{"aws-auth": "the aws-auth ConfigMap", "kubernetes": "pods, webhooks and RBAC", "scps": "service control policies"}

func (in *Inventory) check(cluster Cluster, options Options) finding.Result {
	if cluster.Err != nil {
		return checks.Unreadable(finding.Cluster{Name: cluster.Name, Region: cluster.Region, Partition: in.partition, Account: cluster.account}, cluster.Err.Error())
	}
	changes, profile := cmp.Or(in.members[cluster.account], in).Changes, options.Profile
	if options.ProfilePerAccount {
		profile = cluster.Snapshot.Cluster.Account
	}
	input := checks.Input{Snapshot: cluster.Snapshot, Changes: changes, Config: in.request.Settings, Only: options.Checks}
	result := checks.RunAndVerify(input)
	for i, f := range result.Findings {
		result.Findings[i] = awscli.FixWithProfile(f, profile)
	}
	for i, left := range result.NotChecked {
		if part, onRequest := readOnRequest[left.Area]; onRequest && in.fromFile { // the usual advice names a flag that a scan of a file refuses
			result.NotChecked[i].Reason = part + " (take the snapshot with --" + left.Area + ")"
		}
	}
	// A diagram shows flows as open, which a run without the network's checks has not earned.
	if options.Diagrams && options.covers("network") {
		result.Layout = checks.Layout(input)
	}
	if !result.Held && !in.sawEvents() && options.covers("calls") {
		flag := "--since 24h"
		if in.fromFile {
			flag = "--events FILE"
		}
		result.NotChecked = append(result.NotChecked, finding.NotChecked{Area: "calls", Reason: "calls that AWS refused (add " + flag + ")", Brief: "refused calls (" + flag + ")"})
	}
	return result
}

// wouldMatch reports whether the scan covered all that a suppression could match. If not, it cannot
// tell that the suppression matches nothing.
func (in *Inventory) wouldMatch(s config.Suppression) bool {
	if len(in.unlistedAccounts) > 0 {
		return false
	}
	return len(in.request.Clusters) == 0 && !in.fromFile || slices.ContainsFunc(in.Clusters, func(c Cluster) bool { return c.Name == s.Cluster })
}

func suppress(result *finding.Result, settings config.Config, now time.Time) {
	all := result.Findings
	result.Findings = nil
	for _, found := range all {
		if found.Suppression = settings.Silencing(result.Cluster, found, now); found.Suppression != nil {
			result.Suppressed = append(result.Suppressed, found)
		} else {
			result.Findings = append(result.Findings, found)
		}
	}
}

// Package scan audits clusters once: it reads them from an account, an organization or a snapshot file, and runs the checks.
package scan

import (
	"fmt"
	"io"
	"slices"

	"github.com/eksaudit/eksaudit/events"
	"github.com/eksaudit/eksaudit/internal/app/exit"
	"github.com/eksaudit/eksaudit/internal/app/snapfile"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/shared/config"
	"github.com/eksaudit/eksaudit/shared/report"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

// Request is what a scan is given, wherever its clusters come from.
type Request struct {
	Settings config.Config
	Clusters Selectors
	// Changes are from event files. EventFiles is set if there were any files, even with no change.
	Changes    []events.Change
	EventFiles bool
	// ForAnyQuestion is the collector's option of that name.
	ForAnyQuestion bool
}

// Inventory is what a scan has read.
type Inventory struct {
	Clusters []Cluster
	Changes  []events.Change
	// Warnings are for standard error.
	Warnings []string
	// OutOfTime is set if the deadline ended a read.
	OutOfTime bool

	request  Request
	account  string
	unlisted []report.Unlisted
	// onlyRegion is the one region whose clusters were listed, if there are others that were not.
	onlyRegion string
	fromFile   bool
	// historyPartial is set if part of CloudTrail's event history could not be read.
	historyRead, historyPartial bool

	// The rest are set for an organization. members has, by id, each account's own inventory.
	partition        string
	members          map[string]*Inventory
	accounts         []report.Account
	unlistedAccounts []report.UnlistedAccount
}

// Cluster is a cluster's snapshot, or why there is none.
type Cluster struct {
	Region, Name string
	Snapshot     *snapshot.Snapshot
	Err          error
	// account is set in an organization.
	account string
}

// Snapshots returns those of the clusters that could be read.
func (in *Inventory) Snapshots() []*snapshot.Snapshot {
	read := lists.Filter(in.Clusters, func(c Cluster) bool { return c.Err == nil })
	return lists.Map(read, func(c Cluster) *snapshot.Snapshot { return c.Snapshot })
}

// Save writes the clusters that could be read to a snapshot file, or to stdout for "-". If a read
// failed, it warns and returns exit.Incomplete.
func (in *Inventory) Save(path string, stdout io.Writer, warn func(string)) error {
	for _, cluster := range in.Clusters {
		if cluster.Err != nil {
			warn("the snapshot leaves out " + cluster.Name + ": " + cluster.Err.Error())
		}
	}
	snapshots := in.Snapshots()
	if len(snapshots) > 0 {
		if err := snapfile.Save(path, stdout, snapfile.File{Snapshots: snapshots, Changes: in.Changes}); err != nil {
			return err
		}
	}
	partial := slices.ContainsFunc(snapshots, func(s *snapshot.Snapshot) bool { return len(s.Failures) > 0 })
	if partial {
		warn("the snapshot is saved but incomplete, because a read failed; scan --snapshot says which")
	}
	return exit.ForResult(false, partial || len(snapshots) < len(in.Clusters))
}

// Load takes the clusters, and the changes that were saved with them, from a snapshot file.
func Load(path string, request Request) (*Inventory, error) {
	file, err := snapfile.Load(path)
	if err != nil {
		return nil, err
	}
	for _, wanted := range request.Clusters {
		at := slices.IndexFunc(file.Snapshots, func(s *snapshot.Snapshot) bool { return wanted.Matches(s.Cluster.Region, s.Cluster.Name) })
		if at < 0 {
			return nil, fmt.Errorf("%s holds no cluster named %s", path, wanted)
		}
		if account := file.Snapshots[at].Cluster.Account; wanted.Account != "" && wanted.Account != account {
			return nil, fmt.Errorf("%s holds cluster %s of account %q, not of account %s", path, wanted.Name, account, wanted.Account)
		}
	}
	in := &Inventory{request: request, Changes: slices.Concat(request.Changes, file.Changes), fromFile: true}
	for _, saved := range file.Snapshots {
		if request.Clusters.Include(saved.Cluster.Region, saved.Cluster.Name) {
			in.Clusters = append(in.Clusters, Cluster{Region: saved.Cluster.Region, Name: saved.Cluster.Name, Snapshot: saved})
		}
	}
	return in, nil
}

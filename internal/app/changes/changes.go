// Package changes lists the changes that bear on clusters, in time order.
package changes

import (
	"slices"
	"time"

	"github.com/eksaudit/eksaudit/events"
	"github.com/eksaudit/eksaudit/internal/app/scan"
	"github.com/eksaudit/eksaudit/internal/aws/history"
	"github.com/eksaudit/eksaudit/internal/model"
	"github.com/eksaudit/eksaudit/internal/model/bearing"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/internal/model/prose"
	"github.com/eksaudit/eksaudit/shared/checks"
	"github.com/eksaudit/eksaudit/shared/config"
	"github.com/eksaudit/eksaudit/shared/finding"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

// Report is the answer of eksaudit changes.
type Report struct {
	SchemaVersion int `json:"schemaVersion"`
	// Since is zero where the changes came only from files, which do not say what time they cover.
	Since    time.Time `json:"since,omitzero"`
	Clusters []Cluster `json:"clusters"`
}

// Cluster is one cluster's history.
type Cluster struct {
	Name        string  `json:"name"`
	Region      string  `json:"region"`
	Changes     []Entry `json:"changes"`
	FailedCalls []Entry `json:"failedCalls"`
	// Unknown says why the lists may lack something.
	Unknown    []string `json:"unknown"`
	Incomplete bool     `json:"incomplete"`
}

// Entry is a change, and what it did.
type Entry struct {
	events.Change
	Summary string `json:"summary"`
	// Names gives the Name tag, or else a security group's name, of the ids in Summary.
	Names map[string]string `json:"names,omitempty"`
	// Unsure says why the record does not show whether the change bears on the cluster.
	Unsure string `json:"unsure,omitempty"`
	// Findings are the checks whose findings name it as a possible cause.
	Findings []string `json:"findings,omitempty"`
}

// Incomplete reports whether any list may lack something.
func (r Report) Incomplete() bool {
	return slices.ContainsFunc(r.Clusters, func(c Cluster) bool { return c.Incomplete })
}

// List leaves out what is older than since. searched is false where nothing shows that any events were read.
func List(inventory *scan.Inventory, settings config.Config, since time.Time, searched bool) Report {
	recent := lists.Filter(inventory.Changes, func(change events.Change) bool { return !change.Time.Before(since) })
	return Report{SchemaVersion: 1, Since: since, Clusters: lists.Map(inventory.Clusters, func(read scan.Cluster) Cluster {
		c := Cluster{Name: read.Name, Region: read.Region, Changes: []Entry{}, FailedCalls: []Entry{}, Unknown: []string{}}
		if read.Err != nil {
			c.Unknown = append(c.Unknown, "the cluster could not be read: "+read.Err.Error())
		} else {
			c.fill(checks.Input{Snapshot: read.Snapshot, Changes: recent, Config: settings})
		}
		if !searched && len(inventory.Changes) == 0 {
			c.Unknown = append(c.Unknown, "the snapshot holds no events, and does not say whether any were read; add --events FILE, or take it with --since")
		}
		c.Incomplete = len(c.Unknown) > 0
		return c
	})}
}

func (c *Cluster) fill(in checks.Input) {
	findings, names := checks.Run(in).Findings, NamesOf(in.Snapshot)
	blamedBy := map[string][]string{}
	for _, f := range lists.Filter(findings, func(f finding.Finding) bool { return f.Severity != finding.Low }) {
		for _, change := range f.Changes {
			blamedBy[change.EventID] = lists.Unique(append(blamedBy[change.EventID], f.Check))
		}
	}
	for _, change := range bearing.On(model.NewAudit(in.Snapshot, in.Changes, in.Config), findings) {
		entry := EntryOf(change.Change, names)
		entry.Unsure, entry.Findings = change.Unsure, blamedBy[change.EventID]
		if change.Failed() {
			c.FailedCalls = append(c.FailedCalls, entry)
		} else {
			c.Changes = append(c.Changes, entry)
		}
	}
	var unread []string
	for _, failure := range in.Snapshot.Failures {
		if OfHistory(failure) {
			c.Unknown = append(c.Unknown, "CloudTrail's event history could not be read in full: "+failure.Reason)
		} else {
			unread = append(unread, failure.Call)
		}
	}
	if len(unread) > 0 {
		c.Unknown = append(c.Unknown, "changes to the parts of the cluster that could not be read may be missing: "+prose.Some(unread...)+" failed")
	}
}

// OfHistory reports whether a failed read is one of CloudTrail's event history.
func OfHistory(failure snapshot.ReadFailure) bool {
	return slices.Contains(history.Actions(), failure.Call)
}

// EntryOf puts a change in words.
func EntryOf(change events.Change, names model.Names) Entry {
	summary := bearing.Describe(change)
	change.Details, change.Resources = nil, append([]string{}, change.Resources...) // the details serve blame, and are no part of the output
	return Entry{Change: change, Summary: summary, Names: names.In(summary)}
}

// NamesOf adds the names of the security groups that have no Name tag.
func NamesOf(s *snapshot.Snapshot) model.Names {
	names := model.NamesOf(s.Network)
	for _, group := range s.Network.Groups.Items {
		if names[group.ID] == "" {
			names[group.ID] = group.Name
		}
	}
	return names
}

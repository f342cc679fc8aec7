// Package diff compares two snapshots of a cluster by what passes and what is allowed, and not by their text.
package diff

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/eksaudit/eksaudit/events"
	"github.com/eksaudit/eksaudit/internal/app/changes"
	"github.com/eksaudit/eksaudit/internal/model"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/internal/model/prose"
	"github.com/eksaudit/eksaudit/shared/config"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

// Input is two snapshots of one cluster, and any changes that may lie between them.
type Input struct {
	Old, New *snapshot.Snapshot
	Changes  []events.Change
	// EventFiles is set if there were any, even with no change. Since is how much event history was read with New.
	EventFiles bool
	Since      time.Duration
	Config     config.Config
}

// Report is the answer of eksaudit diff.
type Report struct {
	SchemaVersion int       `json:"schemaVersion"`
	Cluster       string    `json:"cluster"`
	Region        string    `json:"region"`
	OldTakenAt    time.Time `json:"oldTakenAt"`
	NewTakenAt    time.Time `json:"newTakenAt"`
	// Differences have the losses first.
	Differences []Difference `json:"differences"`
	// Unknown may hide a difference. Incomplete is set if there is any.
	Unknown    []string `json:"unknown"`
	Incomplete bool     `json:"incomplete"`
	// NotCompared is what neither snapshot shows, though no read failed.
	NotCompared []string `json:"notCompared"`
	// Untraced says why a difference may name no change.
	Untraced string `json:"untraced,omitempty"`
}

// Effect is which way a difference goes.
type Effect string

// The effects. A finding that opens is a loss, and one that closes a gain.
const (
	Lost    Effect = "lost"
	Changed Effect = "changed"
	Gained  Effect = "gained"
)

var effects = []Effect{Lost, Changed, Gained}

// Kind is what a difference is in.
type Kind string

// The kinds.
const (
	OfFinding Kind = "finding"
	OfFlow    Kind = "flow"
	OfRight   Kind = "right"
	OfTrust   Kind = "trust"
	OfAccess  Kind = "access"
	OfNodes   Kind = "nodes"
	OfAddon   Kind = "add-on"
	OfCluster Kind = "cluster"
)

// Difference is one thing that holds in only one of the snapshots.
type Difference struct {
	Effect  Effect `json:"effect"`
	Kind    Kind   `json:"kind"`
	Summary string `json:"summary"`
	// Resources are the ids that it is about. Unlike Summary, they are never cut short.
	Resources []string `json:"resources"`
	// Check is set for a finding, Traffic for a flow between groups or subnets, and Actions for rights and trust.
	Check   string             `json:"check,omitempty"`
	Traffic []snapshot.Traffic `json:"traffic,omitempty"`
	Actions []string           `json:"actions,omitempty"`
	Names   map[string]string  `json:"names,omitempty"`
	// Changes can have made it, the likeliest first.
	Changes []changes.Entry `json:"changes"`
}

// comparison is one Compare under way.
type comparison struct {
	Report
	old, new *model.Audit
	settings config.Config
	names    model.Names
	// between are the successful changes from one snapshot to the other, oldest first.
	between []events.Change
	pairs   []pair
	// told are the ports of each node set whose needed flow has a line already.
	told map[portOfSet]bool
}

// Compare fails for snapshots of different clusters.
func Compare(in Input) (Report, error) {
	was, is := in.Old.Cluster, in.New.Cluster
	if was.Name != is.Name || was.Region != is.Region || was.Account != is.Account {
		return Report{}, fmt.Errorf("the snapshots are of different clusters, %q and %q; diff compares one cluster at two times", was.ARN, is.ARN)
	}
	c := &comparison{settings: in.Config, told: map[portOfSet]bool{}, names: changes.NamesOf(in.Old), Report: Report{
		SchemaVersion: 1, Cluster: is.Name, Region: is.Region, OldTakenAt: in.Old.TakenAt, NewTakenAt: in.New.TakenAt, Differences: []Difference{},
	}}
	maps.Copy(c.names, changes.NamesOf(in.New))
	before, after := c.comparable(*in.Old, *in.New)
	earlier := lists.Filter(in.Changes, func(change events.Change) bool { return !change.Time.After(before.TakenAt) })
	c.old, c.new = model.NewAudit(before, earlier, in.Config), model.NewAudit(after, in.Changes, in.Config)
	c.findBetween(in)
	c.pairs = pairsOf(c.old, c.new)
	for _, part := range []func(){
		c.findings, c.neededFlows, c.groupFlows, c.outsideRules, c.subnetFlows, c.routes, c.rights, c.access, c.nodeSets, c.addons, c.cluster,
	} {
		part()
	}
	slices.SortStableFunc(c.Differences, func(a, b Difference) int {
		return cmp.Compare(slices.Index(effects, a.Effect), slices.Index(effects, b.Effect))
	})
	c.Unknown, c.NotCompared = append([]string{}, lists.Unique(c.Unknown)...), append([]string{}, lists.Unique(c.NotCompared)...)
	c.Incomplete = len(c.Unknown) > 0
	return c.Report, nil
}

func (c *comparison) add(d Difference, causes []events.Change) {
	d.Resources, d.Names = append([]string{}, lists.Unique(d.Resources)...), c.names.In(d.Summary)
	d.Changes = lists.Map(c.inFull(causes), func(change events.Change) changes.Entry { return changes.EntryOf(change, c.names) })
	c.Differences = append(c.Differences, d)
}

func (c *comparison) unknown(format string, args ...any) {
	c.Unknown = append(c.Unknown, fmt.Sprintf(format, args...))
}

// mayBeMore says why the snapshots may lack some things. What both lack alike was not compared; a failed read is unknown already.
func (c *comparison) mayBeMore(what string, whyOld, whyNew []string) {
	for _, why := range inOnlyOne(whyOld, whyNew) {
		c.unknown("there may be more %s: %s", what, why)
	}
	for _, why := range without(whyOld, inOnlyOne(whyOld, whyNew)) {
		c.NotCompared = append(c.NotCompared, "any more "+what+" ("+why+")")
	}
}

// bothWhole reports whether a list is complete in both snapshots, and says so if it is not.
func bothWhole[T any](c *comparison, what string, was, is snapshot.List[T]) bool {
	if why := cmp.Or(model.WhyIncomplete(what, was), model.WhyIncomplete(what, is)); why != "" {
		c.unknown("%s", why)
	}
	return was.Complete && is.Complete
}

// comparable says what each snapshot failed to read. It drops from both an opt-in read that only one has,
// which would otherwise show as a loss or a gain.
func (c *comparison) comparable(before, after snapshot.Snapshot) (_, _ *snapshot.Snapshot) {
	for i, s := range []*snapshot.Snapshot{&before, &after} {
		s.Failures = slices.DeleteFunc(slices.Clone(s.Failures), changes.OfHistory)
		for reason, alike := range lists.GroupBy(s.Failures, func(f snapshot.ReadFailure) string { return f.Reason }).All {
			calls := lists.Map(alike, func(f snapshot.ReadFailure) string { return f.Call })
			c.unknown("the %s snapshot lacks %s: %s", []string{"old", "new"}[i], prose.Some(calls...), reason)
		}
	}
	bothOrNeither(c, "pods, webhooks and RBAC (--kubernetes)", &before.Kubernetes, &after.Kubernetes)
	bothOrNeither(c, "service control policies (--scps)", &before.Organization, &after.Organization)
	if before.Cluster.AuthMode != snapshot.AuthAPI && after.Cluster.AuthMode != snapshot.AuthAPI {
		bothOrNeither(c, "aws-auth (--aws-auth)", &before.Access.AWSAuth, &after.Access.AWSAuth)
	}
	return &before, &after
}

func bothOrNeither[T any](c *comparison, what string, was, is *snapshot.Fact[T]) {
	switch {
	case was.State == snapshot.Unknown && is.State == snapshot.Unknown:
		c.NotCompared = append(c.NotCompared, what)
	case was.State == snapshot.Unknown:
		c.unknown("only the new snapshot has %s", what)
		*is = *was
	case is.State == snapshot.Unknown:
		c.unknown("only the old snapshot has %s", what)
		*was = *is
	}
}

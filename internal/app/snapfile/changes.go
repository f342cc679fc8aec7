package snapfile

import (
	"reflect"
	"slices"

	"github.com/eksaudit/eksaudit/events"
	"github.com/eksaudit/eksaudit/internal/model"
	"github.com/eksaudit/eksaudit/internal/model/bearing"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/internal/model/ref"
	"github.com/eksaudit/eksaudit/shared/checks"
	"github.com/eksaudit/eksaudit/shared/config"
	"github.com/eksaudit/eksaudit/shared/finding"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

// distance is how far a change is from one cluster.
type distance int

const (
	related distance = iota
	// unclaimed is a refusal or a new load balancer that names no cluster. It may be this
	// cluster's where some of its roles could not be read.
	unclaimed
	unrelated
)

// worthSaving leaves out the rest of the account's history, which a bug report should not spread.
func worthSaving(changes []events.Change, snapshots []*snapshot.Snapshot) []events.Change {
	if len(changes) == 0 {
		return nil
	}
	tests := lists.Map(snapshots, func(s *snapshot.Snapshot) func(events.Change) bool { return bearsOn(s, changes) })
	return lists.Filter(changes, func(change events.Change) bool {
		return slices.ContainsFunc(tests, func(bears func(events.Change) bool) bool { return bears(change) })
	})
}

// bearsOn passes the nearest changes that give the same audit as all of them.
func bearsOn(s *snapshot.Snapshot, changes []events.Change) func(events.Change) bool {
	audit := func(changes []events.Change) finding.Result {
		return checks.Run(checks.Input{Snapshot: s, Changes: changes, Config: config.Default()})
	}
	whole := audit(changes)
	ties := tiesOf(s, whole)
	// No check may name the rule that another group lost, but questions about the snapshot do.
	for _, change := range bearing.On(model.NewAudit(s, changes, config.Default()), nil) {
		ties.blamed[change.EventID] = true
	}
	for limit := related; ; limit++ {
		within := func(change events.Change) bool { return ties.inPlace(change) && ties.distance(change) <= limit }
		if limit == unrelated || reflect.DeepEqual(audit(lists.Filter(changes, within)), whole) {
			return within
		}
	}
}

// ties are what links a change to one cluster.
type ties struct {
	cluster                  snapshot.Cluster
	resources, roles, blamed map[string]bool
}

func tiesOf(s *snapshot.Snapshot, result finding.Result) ties {
	t := ties{s.Cluster, map[string]bool{}, map[string]bool{}, map[string]bool{}}
	for _, id := range s.Footprint() {
		t.resources[id] = true
	}
	for _, group := range s.Network.Groups.Items {
		t.resources[ref.GroupName(group.Name)] = true
	}
	for _, arn := range bearing.OwnRoles(s) {
		t.roles[ref.Name(arn)] = arn != ""
	}
	for _, f := range result.Findings {
		for _, change := range slices.Concat(f.Changes, f.Unlikely) {
			t.blamed[change.EventID] = true
		}
		for _, id := range f.RuledOut {
			t.blamed[id] = true
		}
	}
	return t
}

func (t ties) inPlace(change events.Change) bool {
	return (change.Account == "" || change.Account == t.cluster.Account) &&
		(change.Region == "" || change.Region == t.cluster.Region || change.Global())
}

func (t ties) distance(change events.Change) distance {
	provider := change.Caller.OIDCProvider
	switch {
	case t.blamed[change.EventID], slices.Contains(change.Clusters, t.cluster.Name):
		return related
	case change.Service == "eks" && len(change.Clusters) > 0: // another cluster's, though it may share a subnet
		return unrelated
	case slices.ContainsFunc(change.Resources, func(id string) bool { return t.resources[id] }),
		t.roles[ref.Name(change.Caller.ARN)],
		provider != "" && ref.OIDCProvider(provider) == ref.OIDCProvider(t.cluster.OIDCIssuer):
		return related
	case len(change.Clusters) == 0 && (change.Failed() || change.API == "CreateLoadBalancer"):
		return unclaimed
	}
	return unrelated
}

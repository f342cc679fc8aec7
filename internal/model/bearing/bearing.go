// Package bearing says which changes bear on a cluster, whether or not a check blames them, and what each did.
package bearing

import (
	"slices"
	"strings"

	"github.com/eksaudit/eksaudit/events"
	"github.com/eksaudit/eksaudit/internal/model"
	"github.com/eksaudit/eksaudit/internal/model/culprit"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/internal/model/ref"
	"github.com/eksaudit/eksaudit/shared/finding"
)

// Change is a change that bears on the cluster, or may.
type Change struct {
	events.Change
	// Unsure says why the record does not show whether it does; "" where it does.
	Unsure string
}

// On lists, oldest first, the audit's changes that bear on its cluster. Those that the findings name always do.
func On(a *model.Audit, findings []finding.Finding) []Change {
	s := scopeOf(a, findings)
	var kept []Change
	for _, change := range a.Changes {
		if bears, unsure := s.bears(change); bears {
			kept = append(kept, Change{change, unsure})
		}
	}
	return kept
}

// scope is what ties a change to one cluster.
type scope struct {
	*model.Audit
	footprint, callers, blamed map[string]bool
	// vpcOf places what was made during the history, which may be gone from the snapshot by now.
	vpcOf map[string]string
	network
}

func scopeOf(a *model.Audit, findings []finding.Finding) scope {
	s := scope{a, map[string]bool{}, map[string]bool{}, map[string]bool{}, map[string]string{}, networkOf(a)}
	for _, id := range a.Footprint() {
		s.footprint[id] = true
	}
	for _, group := range a.Network.Groups.Items {
		s.footprint[ref.GroupName(group.Name)] = true
	}
	roles := append(lists.Map(a.Identities(), func(i model.Identity) string { return i.RoleARN }), OwnRoles(a.Snapshot)...)
	for _, arn := range lists.Unique(roles) {
		s.callers[ref.Name(arn)] = true
	}
	for _, f := range findings {
		for _, change := range f.Changes {
			s.blamed[change.EventID] = true
		}
		if f.FailedCall != nil {
			s.blamed[f.FailedCall.EventID] = true
		}
	}
	delete(s.blamed, "")
	for _, change := range a.Changes {
		if vpcs := withPrefix(change.Resources, "vpc-"); len(vpcs) == 1 && strings.HasPrefix(change.API, "Create") && change.Service == "ec2" {
			made := change.Resources[0]
			s.vpcOf[made], s.footprint[made] = vpcs[0], s.footprint[made] || vpcs[0] == a.Cluster.VPCID
		}
	}
	return s
}

func (s scope) bears(change events.Change) (_ bool, unsure string) {
	switch {
	case change.Kind == events.KindSecurityGroup && !change.Failed():
		if bears, unsure := s.groupChangeBears(change); bears || !s.blamed[change.EventID] {
			return bears, unsure
		}
		return true, ""
	case s.blamed[change.EventID], s.Names(change):
		return true, ""
	case change.Service == "eks" && len(change.Clusters) > 0: // another cluster's, though it may share a subnet
		return false, ""
	case s.calledByCluster(change) && (change.Failed() || change.Kind == events.KindLoadBalancer):
		return true, ""
	case change.Kind == events.KindSecurityGroup:
		return s.groupChangeBears(change)
	case slices.ContainsFunc(actedOn(change), func(id string) bool { return s.footprint[id] }):
		return true, ""
	case change.API == "DeleteVpcEndpoints" && !change.Failed() && slices.ContainsFunc(change.Resources, func(id string) bool { return s.vpcOf[id] == "" }):
		return true, "the record does not say which VPC the endpoint was in"
	}
	return false, ""
}

func (s scope) calledByCluster(change events.Change) bool {
	provider := change.Caller.OIDCProvider
	if provider != "" { // clusters may share a role, but never a provider
		return ref.OIDCProvider(provider) == ref.OIDCProvider(s.Cluster.OIDCIssuer)
	}
	return s.callers[ref.Name(change.Caller.ARN)]
}

// actedOn leaves out the place of what is only put in the cluster's VPC, such as another team's load balancer.
func actedOn(change events.Change) []string {
	if change.Kind != events.KindLoadBalancer && change.Kind != events.KindFileSystem {
		return culprit.Altered(change)
	}
	return lists.Filter(change.Resources, func(id string) bool { return !strings.HasPrefix(id, "subnet-") && !strings.HasPrefix(id, "vpc-") })
}

func withPrefix(ids []string, prefix string) []string {
	return lists.Filter(ids, func(id string) bool { return strings.HasPrefix(id, prefix) })
}

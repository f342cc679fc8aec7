package collect

import (
	"fmt"
	"slices"

	"github.com/eksaudit/eksaudit/shared/snapshot"
)

// fill reads everything but the cluster itself.
func (r *reading) fill(s *snapshot.Snapshot) {
	r.kubernetes, r.roleList = start(r, r.kubernetesObjects), start(r, r.listRoles)
	r.wantClusterRoles()
	organization := start(r, r.organization)
	support, insights := start(r, r.support), start(r, r.insights)
	nodeGroups, addons, podIdentities := start(r, r.nodeGroups), start(r, r.addons), start(r, r.podIdentities)
	updatesTooLong := start(r, func() (tooLong bool) {
		s.Updates, tooLong = r.updates(nodeGroups(), addons())
		return tooLong
	})
	entries, awsAuth, provider := start(r, r.accessEntries), start(r, r.awsAuth), start(r, r.oidcProvider)
	subnets, groups := start(r, r.subnets), start(r, r.securityGroups)
	compute := start(r, func() snapshot.Compute { return r.compute(nodeGroups, subnets, groups) })
	network := start(r, func() snapshot.Network { return r.network(subnets, groups, compute) })
	federated := start(r, func() snapshot.List[snapshot.Role] { return r.federatedRoles(provider) })
	dependencies := start(r, func() snapshot.Dependencies {
		return r.dependencies(compute, func() bool { return r.hasEFSDriver(addons(), podIdentities(), federated()) })
	})
	named := start(r, func() snapshot.Fact[snapshot.Kubernetes] {
		r.wantRefusedRoles(podIdentities())
		r.wantWorkloadRoles(r.kubernetes().Value, podIdentities())
		r.wantAskedRoles(r.kubernetes().Value, podIdentities(), federated())
		return r.kubernetes()
	})

	// These are all the parts that name principals, so IAM's last reads wait for no other.
	s.Addons, s.PodIdentities, s.Compute = addons(), podIdentities(), compute()
	s.Access.Entries, s.Access.AWSAuth, s.Kubernetes = entries(), awsAuth(), named()
	trusting := federated()
	s.IAM = r.principals.results()
	s.IAM.OIDCProvider = provider()
	s.IAM.Federated, s.IAM.Detached = trusting, r.detachedPolicies(s.IAM.Roles)

	s.Support, s.Insights, s.Network, s.Dependencies = support(), insights(), network(), dependencies()
	s.Organization = organization()
	if updatesTooLong() {
		s.Skipped = append(s.Skipped, snapshot.ReadFailure{Call: "eks:ListUpdates", Reason: fmt.Sprintf("a history has more than %d updates", listedPerSubject)})
	}
	if r.tasks.Wait(); r.tooManyTargetGroups.Load() {
		s.Skipped = append(s.Skipped, snapshot.ReadFailure{Call: targetHealthCall, Reason: tooManyTargetGroups})
	}
	for _, failure := range sortedBy(r.failures, func(f snapshot.ReadFailure) string { return f.Call }) {
		if failure.Denied && slices.Contains(optionalReads, failure.Call) {
			s.Skipped = append(s.Skipped, failure)
		} else {
			s.Failures = append(s.Failures, failure)
		}
	}
}

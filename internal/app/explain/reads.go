package explain

import (
	"slices"

	"github.com/eksaudit/eksaudit/events"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/shared/checks"
)

// refusedCalls is the area of the checks that go by events alone.
const refusedCalls = "calls"

// seeMoreInKubernetes rest on AWS, but Kubernetes shows them more of the roles, volumes and pods to check.
var seeMoreInKubernetes = []string{
	"access.no-admin", "capacity.auto-mode-off", "capacity.no-node-for-coredns", "iam.addon", "iam.cni", "iam.linked-role",
	"iam.pull-through-cache", "iam.role-gone", "identity.metadata-hops", "identity.no-agent", "identity.service-account-trust",
	"loadbalancer.targets", "storage.file-system-policy", "storage.mount-target", "storage.nfs-port",
}

// readsOf names the opt-in reads without which a check cannot rule its fault out, as a result's NotChecked does.
func readsOf(check checks.Check) []string {
	if check.Area() == refusedCalls {
		return []string{refusedCalls}
	}
	kinds := slices.Clone(check.RestsOn)
	if slices.Contains(seeMoreInKubernetes, check.ID) {
		kinds = append(kinds, events.KindKubernetes)
	}
	byKind := map[events.Kind]string{events.KindKubernetes: "kubernetes", events.KindAWSAuth: "aws-auth", events.KindSCP: "scps"}
	return lists.Distinct(kinds, func(kind events.Kind) string { return byKind[kind] })
}

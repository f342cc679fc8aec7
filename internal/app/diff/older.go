package diff

import (
	"slices"
	"strings"

	"github.com/eksaudit/eksaudit/internal/model"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

// olderLacks is what the first release's snapshots do not have.
const olderLacks = "an older eksaudit took one snapshot, which lacks labels, taints, instance types and controllers' roles"

// isOlder knows the first release's snapshots by the DHCP options, which it did not try to read.
func isOlder(a *model.Audit) bool {
	return a.Network.DHCPOptions.State == snapshot.Unknown && a.Network.DHCPOptions.Reason == ""
}

func (c *comparison) ofDifferentReleases() bool { return isOlder(c.old) != isOlder(c.new) }

// alikeInOlder start the ids of the checks that need nothing that an older snapshot lacks.
var alikeInOlder = []string{
	"access.", "calls.", "health.issue", "iam.cluster-", "iam.node-", "iam.role-trust", "loadbalancer.subnet-discovery", "loadbalancer.tagged-groups",
	"network.allow-list", "network.api-to-kubelet", "network.node-to-api", "network.resource-gone", "network.vpc-dns", "network.way-out", "posture.",
}

func judgedAlikeInOlder(check string) bool {
	return slices.ContainsFunc(alikeInOlder, func(start string) bool { return strings.HasPrefix(check, start) })
}

package culprit

import (
	"iter"
	"maps"
	"strings"

	"github.com/eksaudit/eksaudit/events"
	"github.com/eksaudit/eksaudit/internal/model/component"
)

// causes gives each effect that can cause a fault, and the most that it can count for.
type causes map[effect]likelihood

func (c causes) and(more ...causes) causes {
	all := maps.Clone(c)
	for _, other := range more {
		maps.Copy(all, other)
	}
	return all
}

func each(level likelihood, all ...effect) causes {
	levels := causes{}
	for _, one := range all {
		levels[one] = level
	}
	return levels
}

var (
	templateEffects = []effect{templateVersionMade, templateDefaultSet, templateAdopted, nodesAdded}
	// badTemplate is for a fault in the template itself; newTemplate for one that a template only leads to.
	badTemplate = each(introduced, templateEffects...).and(causes{templateVersionDeleted: indirect})
	newTemplate = each(indirect, templateEffects...).and(causes{templateVersionDeleted: indirect})
	newSubnets  = each(indirect, nodesAdded, nodesMoved)

	closedRule = causes{ruleRemoved: match, ruleModified: possible, prefixRemoved: match, groupsSet: possible}.and(newTemplate)
	closedPath = closedRule.and(causes{clusterGroupsSet: possible, clusterSubnetsSet: indirect, clusterCreated: indirect, nodesMoved: indirect})
	// podsMoved are the changes that let a pod run where it could not.
	podsMoved = causes{taintsRemoved: indirect, labelsSet: indirect, addonCreated: indirect, addonConfigured: indirect}
	// podsStranded are the changes that leave a pod with nowhere to run.
	podsStranded = each(possible, taintsAdded, labelsSet, nodesScaled, nodesDeleted, addonConfigured).and(each(indirect, addonCreated, addonUpgraded))

	rerouted  = causes{routeSet: introduced, tableAssociated: introduced}
	lostRight = each(match, policyAttached, policyDetached, inlinePolicyPut, boundarySet, policyVersionSet).
			and(causes{inlinePolicyDeleted: possible}, each(indirect, principalCreated, principalDeleted))
	newNodeRole  = causes{profileFilled: possible}.and(newTemplate)
	newAddonRole = each(indirect, addonCreated, addonUpgraded).and(each(possible, addonRoleSet, podIdentitySet, podIdentityDeleted))
	lostTrust    = causes{trustEdited: match, principalCreated: introduced}
	retagged     = each(match, tagAdded, tagRemoved)
	moreNodes    = each(indirect, nodesAdded, nodesMoved, nodesScaled, addonConfigured, loadBalancerCreated)
	newCluster   = causes{clusterCreated: indirect}
)

const noNodeForDNS = "capacity.no-node-for-coredns"

// causesOf is by check id. A check with several kinds of fault has a key for each: the id, a space,
// and the start of the subject.
var causesOf = map[string]causes{
	"network.node-to-api":            closedPath,
	"network.api-to-kubelet":         closedPath,
	"network.api-to-node-443":        closedPath,
	"network.webhook":                closedPath.and(podsMoved, each(indirect, addonUpgraded, podIdentitySet)),
	"network.dns":                    closedRule.and(podsMoved, newSubnets),
	"network.way-out":                rerouted.and(newSubnets, causes{routeDeleted: match, gatewayRemoved: match, endpointDeleted: possible, subnetCreated: indirect}),
	"network.way-out public-address": rerouted.and(newSubnets, newTemplate, causes{publicAddressesOff: match}),
	"network.way-out sg-":            closedRule,
	"network.dead-route":             {routeSet: introduced, tableAssociated: indirect, gatewayRemoved: match, endpointDeleted: match},
	"network.allow-list":             rerouted.and(newCluster, newSubnets, causes{allowListSet: match, privateEndpointOff: match, natAddressChanged: introduced}),
	"network.endpoint-missing": newSubnets.and(causes{
		endpointDeleted: possible, endpointWithdrawn: match, routeDeleted: match, tableAssociated: introduced, privateEndpointOff: possible,
	}),
	"network.endpoint-refuses":       closedRule.and(causes{endpointGroupsSet: match, endpointCreated: indirect, endpointExtended: indirect}),
	"network.endpoint-refuses vpce-": {endpointPolicySet: match, endpointCreated: introduced, endpointExtended: indirect, nodesAdded: indirect},
	"network.acl":                    newSubnets.and(causes{aclRuleAdded: match, aclRuleRemoved: possible, aclAssociated: introduced, clusterSubnetsSet: indirect}),
	"network.resource-gone":          each(match, subnetDeleted, groupDeleted),
	"network.vpc-dns":                {vpcDNSOff: match},
	"network.dhcp-options":           {dhcpOptionsSet: match},
	"network.webhook-service":        {},
	"network.eni-config":             newSubnets.and(each(match, subnetDeleted, groupDeleted), causes{addonConfigured: indirect}),
	"network.no-cni":                 {addonDeleted: match},
	"network.unused-node-group":      {tagAdded: match, groupCreated: indirect},

	"iam.node-join":              lostRight.and(newNodeRole),
	"iam.node-image-pull":        lostRight.and(newNodeRole),
	"iam.node-pod-identity":      lostRight.and(newNodeRole),
	"iam.cluster-role":           lostRight.and(newCluster, causes{nodesAdded: indirect}),
	"iam.cluster-load-balancing": lostRight.and(newCluster),
	"iam.auto-mode":              lostRight.and(newCluster, causes{autoModeSet: indirect}),
	"iam.cni":                    lostRight.and(newNodeRole, newAddonRole),
	"iam.addon":                  lostRight.and(newNodeRole, newAddonRole),
	"iam.pull-through-cache":     lostRight.and(newNodeRole, causes{registryPolicySet: possible, cacheRuleSet: indirect}),
	"iam.scp":                    {},
	"iam.linked-role":            lostRight.and(causes{principalDeleted: match, principalCreated: never}),
	"iam.role-trust":             lostTrust.and(newNodeRole, causes{autoModeSet: indirect}),
	"iam.role-gone":              each(match, principalDeleted, profileEmptied).and(each(indirect, addonRoleSet, addonCreated, podIdentitySet)),

	"iam.role-gone instance-profile/": newTemplate.and(causes{profileEmptied: match}),

	"template.bootstrap":        badTemplate,
	"template.user-data-format": badTemplate,
	"template.forbidden-field":  badTemplate,
	"template.architecture":     badTemplate,
	"template.node-label":       badTemplate,
	"template.type-not-offered": badTemplate.and(causes{nodesMoved: introduced}),
	"template.version-skew":     badTemplate.and(each(introduced, clusterUpgraded, nodesUpgraded)),
	"template.volume-key":       newTemplate.and(causes{keyDisabled: match, keyPolicyNarrowed: match, keySwapped: introduced, linkedRoleSet: possible}),
	"template.resource-gone":    newTemplate.and(each(match, templateDeleted, templateVersionDeleted, imageRemoved, keyPairDeleted, groupDeleted)),
	"template.node-class":       retagged.and(each(possible, subnetDeleted, groupDeleted)),
	"template.would-break":      each(possible, ruleRemoved, ruleModified, groupDeleted, imageRemoved, keyPairDeleted, keyDisabled).and(causes{templateVersionMade: introduced}),

	"loadbalancer.subnet-discovery": retagged,
	"loadbalancer.no-role-tags":     {tagRemoved: match},
	"loadbalancer.tag-deleted":      {tagRemoved: match},
	"loadbalancer.tagged-groups":    retagged.and(newTemplate, causes{groupsSet: possible}),
	"loadbalancer.targets":          closedRule.and(causes{loadBalancerGroupsSet: possible, healthCheckSet: possible, listenerSet: indirect, loadBalancerCreated: indirect}),
	"loadbalancer.target-zone":      newSubnets.and(causes{loadBalancerSubnetsSet: possible, loadBalancerCreated: indirect}),
	"loadbalancer.request":          each(match, subnetDeleted, groupDeleted),
	"loadbalancer.private-subnet":   rerouted.and(causes{tagAdded: match, routeDeleted: match, subnetCreated: indirect, loadBalancerCreated: indirect}),

	"access.no-admin": newCluster.and(causes{
		adminPolicyRemoved: match, principalDeleted: match, principalCreated: possible, entryDeleted: possible, entryGroupsSet: possible, awsAuthDropped: possible,
	}),
	"access.node-role": causes{
		entryDeleted: match, entryCreated: introduced, principalDeleted: possible, principalCreated: possible, awsAuthDropped: match,
	}.and(newNodeRole),
	"access.aws-auth":      {entryDeleted: possible},
	"access.useless-entry": each(possible, principalCreated, principalDeleted, entryCreated, entryGroupsSet, adminPolicyRemoved),

	"identity.oidc-provider":         {providerRemoved: match, providerCreated: introduced, addonCreated: indirect, addonRoleSet: indirect},
	"identity.service-account-trust": lostTrust.and(causes{addonCreated: indirect, addonRoleSet: possible}),
	"identity.pod-identity-trust":    lostTrust.and(causes{podIdentitySet: indirect}),
	"identity.addon-version":         each(introduced, addonCreated, addonUpgraded, addonRoleSet, podIdentitySet),
	"identity.metadata-hops":         badTemplate.and(each(introduced, addonCreated, addonRoleSet, podIdentityDeleted)),
	"identity.pods-need-restart":     each(introduced, podIdentitySet, addonRoleSet),
	"identity.no-agent":              {addonDeleted: match, podIdentitySet: indirect, nodesAdded: indirect},

	"storage.mount-target":        newSubnets.and(causes{mountTargetDeleted: possible}),
	"storage.nfs-port":            closedRule.and(causes{mountTargetGroupsSet: possible, mountTargetCreated: indirect}),
	"storage.file-system-policy":  {fileSystemPolicySet: match},
	"storage.volume-key":          lostRight.and(newAddonRole, causes{keyDisabled: match, keyPolicyNarrowed: match, keySwapped: introduced}),
	"template.karpenter-key":      lostRight.and(causes{keyDisabled: match, keyPolicyNarrowed: match, keySwapped: introduced}),
	"template.karpenter-image":    {clusterUpgraded: introduced},
	"template.karpenter-cluster":  {},
	"loadbalancer.group-conflict": {},
	"loadbalancer.wrong-vpc":      {},
	"storage.claim-waits":         {addonDeleted: match, autoModeSet: possible},

	"calls.read-denied":           lostRight,
	"calls.node-group-rejected":   lostRight.and(each(possible, trustEdited, principalDeleted, templateVersionMade, templateVersionDeleted, templateDeleted, subnetDeleted)),
	"calls.load-balancer-failed":  {subnetDeleted: match},
	"calls.access-entry-conflict": {entryCreated: match},
	"calls.write-denied":          lostRight,

	"capacity.subnet-exhausted":    moreNodes,
	"capacity.subnet-low":          moreNodes,
	"capacity.autoscaler-tags":     each(indirect, nodesAdded, nodesDeleted),
	"capacity.karpenter-queue":     {},
	"capacity.budget-blocks-drain": {},
	"capacity.auto-mode-off":       {autoModeSet: match},

	noNodeForDNS: podsStranded.and(newTemplate, causes{taintsAdded: introduced, addonUpgraded: never}),

	"health.issue":        each(possible, nodesAdded, nodesUpgraded, nodesScaled, templateAdopted, templateDeleted, groupDeleted, subnetDeleted),
	"health.issue add-on": each(possible, addonCreated, addonUpgraded, addonConfigured, addonRoleSet),
	"health.issue add-on InsufficientNumberOfReplicas": podsStranded,
	"health.issue cluster":                             each(possible, clusterCreated, clusterUpgraded, clusterGroupsSet, clusterSubnetsSet, groupDeleted, subnetDeleted),
	"health.update-failed":                             {updateStarted: match},
	"health.secrets-key":                               {keyDisabled: match},

	"posture.open-endpoint":       newCluster.and(causes{publicEndpointOpened: match}),
	"posture.logs-off":            newCluster.and(causes{logsOff: match}),
	"posture.deletion-protection": newCluster.and(causes{deletionProtectionOff: match}),
	"posture.secrets-key":         newCluster,
	"posture.version-support":     newCluster,
	"posture.upgrade-insights":    {},
	"posture.imdsv1":              badTemplate,
	"posture.open-ssh":            newTemplate.and(causes{ruleAdded: match, groupsSet: possible}),

	"expect.reach": closedPath.and(rerouted, causes{
		routeDeleted: match, gatewayRemoved: match, endpointDeleted: possible, aclRuleAdded: match, aclRuleRemoved: possible, aclAssociated: introduced,
		publicAddressesOff: match, allowListSet: possible, privateEndpointOff: possible, natAddressChanged: possible,
	}),
	"expect.can": lostRight.and(newNodeRole, lostTrust, causes{
		principalDeleted: match, podIdentitySet: possible, podIdentityDeleted: possible, addonRoleSet: possible, addonDeleted: match,
		providerRemoved: match, keyPolicyNarrowed: match,
	}),
	"expect.access": {
		entryDeleted: match, adminPolicyRemoved: match, entryGroupsSet: possible, entryCreated: indirect, principalDeleted: match, principalCreated: possible, awsAuthDropped: possible,
	},
	"expect.not-found":  each(match, groupDeleted, nodesDeleted, principalDeleted),
	"expect.unanswered": {},

	"coverage.read-failed": {},
}

// addonsOf names the add-ons whose settings bear on a check, though its findings do not list them.
var addonsOf = map[string][]string{
	"network.dns":               {component.CoreDNS},
	"network.webhook":           {component.MetricsServer},
	"capacity.subnet-exhausted": {component.CNI},
	"capacity.subnet-low":       {component.CNI},
}

// causes returns nil for a check that has no entry.
func (f Fault) causes() causes {
	if f.FailedCall != nil && f.FailedCall.Failed() && f.FailedCall.Error.Class == events.Denied && f.FailedCall.Kind != events.KindRefusedToken {
		return lostRight.and(each(never, principalCreated, principalDeleted))
	}
	best := f.Check
	for key := range causesOf {
		if len(key) > len(best) && strings.HasPrefix(f.Check+" "+f.Subject, key) {
			best = key
		}
	}
	return causesOf[best]
}

// Checks yields those whose causes are listed. For any other check, every change of the fault's
// Kinds that can do harm is a suspect.
func Checks() iter.Seq[string] {
	return func(yield func(string) bool) {
		for key := range causesOf {
			if id, _, _ := strings.Cut(key, " "); !yield(id) {
				return
			}
		}
	}
}

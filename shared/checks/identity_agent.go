package checks

import (
	"fmt"
	"slices"

	"github.com/eksaudit/eksaudit/events"
	"github.com/eksaudit/eksaudit/internal/model"
	"github.com/eksaudit/eksaudit/internal/model/component"
	"github.com/eksaudit/eksaudit/internal/model/edit"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/internal/model/prose"
	"github.com/eksaudit/eksaudit/internal/model/ref"
	"github.com/eksaudit/eksaudit/shared/finding"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

var _ = register(Check{
	ID:      "identity.no-agent",
	Summary: "Pod Identity associations exist, but its agent does not",
	Symptom: "Pods log `dial tcp 169.254.170.23:80: i/o timeout` when they ask for credentials.",
	Cause: "Outside Auto Mode, an association works only on nodes that run the agent, and so never on Fargate. " +
		"The agent may be installed with Helm, so without `--kubernetes` a missing add-on is a risk.",
	Remedy:    "Install the add-on. On Fargate, use a role for the service account (IRSA) instead.",
	CLI:       "aws eks create-addon --cluster-name CLUSTER --addon-name eks-pod-identity-agent",
	Terraform: within("aws_eks_addon", `addon_name = "eks-pod-identity-agent"`),
	Unseen:    "Without `--kubernetes`, an agent that was installed with Helm",
	RestsOn:   []events.Kind{events.KindAddon, events.KindPodIdentity, events.KindFargateProfile},
	run: func(p *pass) {
		uses := p.podIdentityRoles()
		if len(uses) == 0 {
			return
		}
		associated := lists.Filter(p.Identities(), func(i model.Identity) bool { return i.Source == model.FromAssociation })
		for _, identity := range associated {
			p.checkOffFargate(identity)
		}
		if p.Cluster.AutoMode.Compute && !slices.ContainsFunc(p.NodeSets(), (*model.NodeSet).RunsDaemons) {
			return
		}
		p.Unknown(model.WhyIncomplete("add-ons", p.Addons))
		if p.Addon(component.Agent).State != snapshot.Absent || slices.ContainsFunc(p.Kubernetes.Value.Workloads.Items, model.IsAgent) {
			return
		}
		users := prose.Some(lists.Map(uses, func(use model.RoleUse) string { return use.User })...)
		f := model.Fault{
			Subject:   "agent",
			Impact:    finding.Risk,
			Title:     "Pod Identity is used without its agent",
			Detail:    []string{fmt.Sprintf("%s can get no credentials unless the agent runs, and the add-on %s is not installed.", prose.Capital(users), component.Agent)},
			Resources: []string{ref.Addon(p.Cluster.Name, component.Agent)},
			RestsOn:   lists.Map(uses, func(use model.RoleUse) string { return use.Resource }),
			Fix:       model.Fix{Advice: "Install it:", Edits: []edit.Edit{edit.CreateAddon{Name: component.Agent}}},
		}
		if p.PodsRead() && slices.ContainsFunc(associated, p.runsBesideDaemons) {
			f.Impact = finding.Broken
			f.Explain("No DaemonSet runs it either.")
		}
		p.Report(f)
	},
})

func (p *pass) runsBesideDaemons(identity model.Identity) bool {
	return slices.ContainsFunc(identity.Workloads, func(w snapshot.Workload) bool {
		return slices.ContainsFunc(p.Locate(w).Running, (*model.NodeSet).RunsDaemons)
	})
}

func (p *pass) checkOffFargate(identity model.Identity) {
	sets := lists.FlatMap(identity.Workloads, func(w snapshot.Workload) []*model.NodeSet { return p.Locate(w).Sets() })
	if !p.PodsRead() {
		// Fargate takes every pod of a namespace that a profile selects without labels.
		sets = lists.Filter(p.NodeSets(), func(set *model.NodeSet) bool {
			return model.Pod{Namespace: identity.Account.Namespace}.RunsOn(set.AsScheduled()) == model.Yes
		})
	}
	profiles := lists.Unique(lists.Filter(sets, func(set *model.NodeSet) bool { return set.Kind == model.FargateProfile }))
	// An add-on's own pods may be a DaemonSet, which stays on nodes.
	if len(profiles) == 0 || !p.PodsRead() && (identity.InUse == model.Yes && identity.Addon == "" || identity.Component.Daemon) {
		return
	}
	f := model.Fault{
		Subject: identity.Account.String(), Impact: finding.BreaksNext, Title: identity.String() + " uses Pod Identity on Fargate", Affects: []string{identity.String()},
		Resources: []string{ref.PodIdentity(p.Cluster.Name, identity.Association.ID)},
		Fix:       model.Fix{Advice: "Annotate the service account with a role that trusts the cluster's OIDC provider, and delete the association. Or run the pods on nodes."},
	}
	f.Explain("Its pods get no credentials on %s, where the agent cannot run.", model.Named(profiles))
	if len(identity.Workloads) == 0 && identity.Component.Name == "" {
		f.Impact = finding.Risk
		f.Explain("This does no harm if no pod uses the service account, or only a DaemonSet's.")
	}
	p.Report(f)
}

package checks

import (
	"github.com/eksaudit/eksaudit/events"
	"github.com/eksaudit/eksaudit/internal/model"
	"github.com/eksaudit/eksaudit/internal/model/edit"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/internal/model/prose"
	"github.com/eksaudit/eksaudit/internal/model/ref"
	"github.com/eksaudit/eksaudit/shared/finding"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

var _ = register(Check{
	ID:      "identity.pods-need-restart",
	Summary: "Pods started before their service account got its role",
	Symptom: "A pod's calls are denied under the node's role or an old one, or fail with `no EC2 IMDS role found`, although the annotation or the association is right.",
	Cause: "EKS puts the credentials into a pod only as it is created, so a later annotation or Pod Identity association does not reach it. " +
		"It needs `--kubernetes`. It is a risk, since the pods may not call AWS, or their old role may still do.",
	Remedy:    "Restart the pods.",
	CLI:       "kubectl --namespace NAMESPACE rollout restart deployment/NAME",
	Terraform: within("helm_release", "depends_on = [aws_eks_pod_identity_association.this]"),
	Unseen:    "Whether the pods call AWS",
	RestsOn:   []events.Kind{events.KindKubernetes, events.KindPodIdentity, events.KindAddon},
	run: func(p *pass) {
		if !p.ReadsObjects() {
			return
		}
		if why := p.WhyIdentitiesIncomplete(); len(why) > 0 {
			p.Unknowns = append(p.Unknowns, why...)
			return
		}
		for _, identity := range p.Identities() {
			if !identity.ByOIDC() && identity.Source != model.FromAssociation {
				continue
			}
			if stale, wanted := identity.StaleWorkloads(); len(stale) > 0 {
				p.Report(p.stalePods(identity, stale, wanted))
			}
		}
	},
})

func (p *pass) stalePods(identity model.Identity, stale []snapshot.Workload, restart edit.Restart) model.Fault {
	names, role := lists.Map(stale, snapshot.Workload.String), prose.OneLine(ref.Name(identity.RoleARN))
	f := model.Fault{
		Subject: identity.Account.String() + " " + identity.Component.Name, Impact: finding.Risk, Affects: names, Resources: []string{ref.Role(role)},
		Title: "pods of " + prose.Some(names...) + " need a restart to get role " + role,
		Fix:   model.Fix{Advice: "Restart them:"},
	}
	if restart.PodIdentity {
		f.RestsOn = []string{ref.PodIdentity(p.Cluster.Name, identity.Association.ID)}
	}
	had := "no role of their own"
	if pods := stale[0].Pods[0]; pods.PodIdentity {
		had = "the credentials of an association that is gone"
	} else if pods.RoleARN != "" {
		had = "role " + prose.OneLine(ref.Name(pods.RoleARN))
	}
	f.Explain("Service account %s has role %s now, but these pods started with %s.", identity.Account, role, had)
	for _, w := range stale {
		restart.Workload, restart.Kind = w.ObjectName, w.Kind
		f.Fix.Edits = append(f.Fix.Edits, restart)
	}
	return f
}

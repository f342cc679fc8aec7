package checks

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/eksaudit/eksaudit/events"
	"github.com/eksaudit/eksaudit/internal/model"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/internal/model/prose"
	"github.com/eksaudit/eksaudit/internal/model/ref"
	"github.com/eksaudit/eksaudit/shared/finding"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

// settlingTime is how long after its first node a cluster's add-ons may still lack replicas.
const settlingTime = 10 * time.Minute

const missingReplicas = "InsufficientNumberOfReplicas"

var _ = register(Check{
	ID:      "health.issue",
	Summary: "EKS reports a health issue",
	Symptom: "The cluster, a node group, a Fargate profile or an add-on is `DEGRADED` or has failed, which shows only on its page in the console.",
	Cause: "EKS announces no health issue by an event, and can take hours to raise or clear one, so another finding often names the cause sooner. " +
		"An add-on's missing replicas count only once a node has run for 10 minutes.",
	Remedy:    "Fix what the code and the message name.",
	CLI:       "aws eks describe-nodegroup --cluster-name CLUSTER --nodegroup-name NAME --query nodegroup.health",
	Terraform: "# A node group in CREATE_FAILED cannot recover:\n# terraform apply -replace=aws_eks_node_group.this",
	Unseen:    "What EKS has not noticed yet",
	RestsOn:   []events.Kind{events.KindHealth, events.KindNodeGroup, events.KindAddon, events.KindFargateProfile, events.KindCluster},
	run: func(p *pass) {
		type cause struct{ kind, code string }
		var issues lists.Groups[cause, partIssue]
		for _, part := range p.parts() {
			for _, issue := range part.problems() {
				issues.Add(cause{part.kind, issue.Code}, partIssue{part, issue})
			}
		}
		for key, all := range issues.All {
			f := model.Fault{Subject: key.kind + " " + key.code, Impact: finding.Broken, Severity: finding.High}
			// Held, and not dropped, so that replacing every node does not resolve it.
			f.Folded = key.code == missingReplicas && !p.hasSettledNode()
			for _, each := range all {
				f.Affects, f.Resources = append(f.Affects, each.String()), slices.Concat(f.Resources, []string{each.id}, each.Resources)
				f.Explain("%s: %s", prose.Capital(each.String()), prose.OneLine(cmp.Or(each.Message, "EKS gives no message.")))
			}
			f.Detail = lists.First(lists.Unique(f.Detail), prose.MostNamed)
			f.Title = fmt.Sprintf("EKS reports %s for %s", key.code, prose.Some(f.Affects...))
			f.Fix.Advice = "Fix what the message names. If this cluster has another finding, start with that: it may be the cause."
			if strings.HasSuffix(string(all[0].status), "CREATE_FAILED") {
				f.Fix.Advice += " Then recreate it, since what failed to be created does not recover."
			}
			p.Report(f)
		}
	},
})

// part is something that EKS reports the health of.
type part struct {
	kind, name, id string
	status         snapshot.Status
	issues         []snapshot.HealthIssue
}

func (p part) String() string { return p.kind + " " + p.name }

type partIssue struct {
	part
	snapshot.HealthIssue
}

func (p *pass) parts() []part {
	name := p.Cluster.Name
	p.Unknown(model.WhyIncomplete("managed node groups", p.Compute.NodeGroups))
	p.Unknown(model.WhyIncomplete("Fargate profiles", p.Compute.FargateProfiles))
	p.Unknown(model.WhyIncomplete("add-ons", p.Addons))
	parts := []part{{"cluster", name, ref.Cluster(name), p.Cluster.Status, p.Cluster.Issues}}
	for _, group := range p.Compute.NodeGroups.Items {
		parts = append(parts, part{string(model.ManagedGroup), group.Name, ref.NodeGroup(name, group.Name), group.Status, group.Issues})
	}
	for _, profile := range p.Compute.FargateProfiles.Items {
		parts = append(parts, part{string(model.FargateProfile), profile.Name, ref.FargateProfile(name, profile.Name), profile.Status, profile.Issues})
	}
	for _, addon := range p.Addons.Items {
		parts = append(parts, part{"add-on", addon.Name, ref.Addon(name, addon.Name), addon.Status, addon.Issues})
	}
	return lists.Filter(parts, func(each part) bool { return each.status != snapshot.Deleting })
}

// problems stands the status in for an issue where EKS says that something failed, but not why.
func (p part) problems() []snapshot.HealthIssue {
	if len(p.issues) == 0 && strings.HasSuffix(string(p.status), "FAILED") {
		return []snapshot.HealthIssue{{Code: string(p.status)}}
	}
	return p.issues
}

func (p *pass) hasSettledNode() bool {
	return slices.ContainsFunc(p.NodeSets(), func(set *model.NodeSet) bool {
		if set.Kind == model.FargateProfile {
			return p.ServesDNS(set) && !set.Creating
		}
		return set.Certain() && slices.ContainsFunc(set.Instances, func(instance snapshot.Instance) bool {
			return p.TakenAt.Sub(instance.LaunchedAt) >= settlingTime
		})
	})
}

const failedUpdateLife = 7 * 24 * time.Hour

var _ = register(Check{
	ID:      "health.update-failed",
	Summary: "An update of the cluster, a node group or an add-on failed",
	Symptom: "The status goes back to `ACTIVE`, but the old version stays in place.",
	Cause: "EKS logs an update when it starts and says nothing when it ends, so the auditor lists each thing's updates and follows those that it saw start. " +
		"The finding closes when a later update of the same thing and type starts. After 24 hours, or an update of another type, a low note replaces it, which lasts for the rest of the week.",
	Remedy:    "Fix what the error names, then update again. `PodEvictionFailure` means that a disruption budget allows no eviction.",
	CLI:       "aws eks describe-update --name CLUSTER --nodegroup-name NAME --update-id ID",
	Terraform: within("aws_eks_node_group", "force_update_version = true # evicts pods whatever their budget"),
	Unseen:    "In a history of more than 20 updates, those whose start CloudTrail did not deliver",
	RestsOn:   []events.Kind{events.KindHealth, events.KindNodeGroup, events.KindAddon, events.KindCluster},
	run: func(p *pass) {
		p.Unknown(model.WhyIncomplete("updates", p.Updates))
		if p.Failed("eks:ListUpdates") {
			p.Unknown("past updates could not be listed")
		}
		parts := p.parts()
		for id, all := range lists.GroupBy(p.Updates.Items, p.updated).All {
			last, found := lastUnrepeatedFailure(all)
			at := slices.IndexFunc(parts, func(each part) bool { return each.id == id })
			if at < 0 || !found || p.TakenAt.Sub(last.CreatedAt) >= failedUpdateLife || !p.Updates.Complete {
				continue
			}
			f := model.Fault{
				Subject: id, Impact: finding.Broken, Severity: finding.High, Title: "an update of " + parts[at].String() + " failed",
				Detail:    []string{fmt.Sprintf("Update %s (%s) did not take effect.", last.ID, last.Type)},
				Resources: []string{id}, ExpiresAt: last.CreatedAt.Add(model.FailedCallLife),
				Fix: model.Fix{Advice: "Fix what the error names, then update again."},
			}
			followed := slices.ContainsFunc(all, func(other snapshot.Update) bool { return other.CreatedAt.After(last.CreatedAt) })
			if followed || !p.TakenAt.Before(f.ExpiresAt) {
				f.Subject, f.Title = id+" earlier", "an update of "+parts[at].String()+" failed, on "+last.CreatedAt.UTC().Format(time.DateOnly)
				f.Impact, f.Severity, f.ExpiresAt, f.ExpiresSilently = finding.Risk, finding.Low, last.CreatedAt.Add(failedUpdateLife), true
			}
			for _, problem := range last.Errors {
				f.Detail, f.Resources = append(f.Detail, problem.Code+": "+prose.OneLine(problem.Message)), append(f.Resources, problem.Resources...)
			}
			p.Report(f)
		}
	},
})

// lastUnrepeatedFailure is the latest failed update that none of its type has followed. Scaling a
// node group is an update too, and does not give it the version that it failed to take.
func lastUnrepeatedFailure(updates []snapshot.Update) (_ snapshot.Update, found bool) {
	failures := lists.Filter(updates, func(update snapshot.Update) bool {
		return update.Status == snapshot.UpdateFailed && !slices.ContainsFunc(updates, func(other snapshot.Update) bool {
			return other.Type == update.Type && other.CreatedAt.After(update.CreatedAt)
		})
	})
	if len(failures) == 0 {
		return snapshot.Update{}, false
	}
	return slices.MaxFunc(failures, func(x, y snapshot.Update) int { return x.CreatedAt.Compare(y.CreatedAt) }), true
}

func (p *pass) updated(update snapshot.Update) string {
	switch {
	case update.NodeGroup != "":
		return ref.NodeGroup(p.Cluster.Name, update.NodeGroup)
	case update.Addon != "":
		return ref.Addon(p.Cluster.Name, update.Addon)
	}
	return ref.Cluster(p.Cluster.Name)
}

var _ = register(Check{
	ID:        "health.secrets-key",
	Summary:   "The key that encrypts the cluster's data is unusable",
	Symptom:   "Nothing, until the API server next restarts and cannot read its own data. EKS reports `KmsKeyDisabled` up to three hours later.",
	Cause:     "The API server keeps its data key in memory. If the customer key is deleted, nobody can recover the cluster.",
	Remedy:    "Cancel any deletion, and enable the key.",
	CLI:       "aws kms cancel-key-deletion --key-id KEY-ARN\naws kms enable-key --key-id KEY-ARN",
	Terraform: within("aws_kms_key", "lifecycle {", "  prevent_destroy = true", "}"),
	Unseen:    "A revoked grant, and keys in other accounts",
	RestsOn:   []events.Kind{events.KindKey},
	run: func(p *pass) {
		arn := p.Cluster.SecretsKeyARN
		if arn == "" {
			return
		}
		f := model.Fault{
			Subject: "key", Impact: finding.BreaksNext, Severity: finding.Critical, Title: "the key that encrypts the cluster's data is unusable",
			Detail: []string{"The API server will not start after its next restart."}, Resources: []string{ref.Key(arn)},
		}
		if key := p.Compute.Keys[arn]; model.Read(p.Pass, "key "+arn, key) != snapshot.Unknown && model.BlameKeyState(&f, arn, key) {
			p.Report(f)
		}
	},
})

package checks

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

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
	ID:      "capacity.autoscaler-tags",
	Summary: "Cluster Autoscaler finds no Auto Scaling group",
	Symptom: "Pods stay `Pending` with `pod didn't trigger scale-up`, and the autoscaler logs `No expansion options`.",
	Cause: "The autoscaler finds its groups by tags. EKS puts the usual two on a managed node group's, but a self-managed group needs them from its owner. " +
		"It is a risk from AWS alone, since a flag may name the groups or other tags, and an alert where `--kubernetes` shows the flags.",
	Remedy:    "Tag the groups, or correct `--node-group-auto-discovery`.",
	CLI:       "aws autoscaling create-or-update-tags --tags ResourceId=GROUP,ResourceType=auto-scaling-group,Key=k8s.io/cluster-autoscaler/enabled,Value=true,PropagateAtLaunch=false",
	Terraform: within("aws_autoscaling_group", "tag {", `  key                 = "k8s.io/cluster-autoscaler/enabled"`, `  value               = "true"`, "  propagate_at_launch = false", "}"),
	Unseen:    "Discovery tags outside `k8s.io/cluster-autoscaler/`, and changes to the tags of a managed node group's Auto Scaling group",
	RestsOn:   []events.Kind{events.KindScalingGroup, events.KindNodeGroup, events.KindKubernetes},
	run: func(p *pass) {
		running := p.RunningOf(component.Autoscaler)
		if len(running) == 0 || !model.Whole(p.Pass, "managed node groups", p.Compute.NodeGroups) || !model.Whole(p.Pass, "Auto Scaling groups", p.Compute.ScalingGroups) {
			return
		}
		wanted, certain := p.discoveryTags(running[0])
		finds := func(tags snapshot.Tags) bool {
			return lists.Every(slices.Collect(maps.Keys(wanted)), func(key string) bool { return tags.Has(key) && (wanted[key] == "" || wanted[key] == tags[key]) })
		}
		groups, managed := p.Compute.ScalingGroups.Items, len(p.Compute.NodeGroups.Items) > 0
		if managed && finds(p.usualDiscoveryTags()) || !managed && len(groups) == 0 || slices.ContainsFunc(groups, func(group snapshot.ScalingGroup) bool {
			return model.Read(p.Pass, "the tags of "+group.Name, group.DiscoveryTags) != snapshot.Present || finds(group.DiscoveryTags.Value)
		}) {
			return
		}
		p.Report(p.undiscovered(wanted, certain && !managed))
	},
})

func (p *pass) usualDiscoveryTags() snapshot.Tags {
	return snapshot.Tags{component.AutoscalerEnabledTag: "true", component.AutoscalerTagPrefix + p.Cluster.Name: "owned"}
}

// discoveryTags are those that the autoscaler asks of a group; "" stands for any value. With none, it finds every group.
func (p *pass) discoveryTags(autoscaler model.Identity) (wanted snapshot.Tags, certain bool) {
	flag := autoscaler.Setting(component.GroupDiscovery)
	if flag.State == snapshot.Unknown {
		return snapshot.Tags{component.AutoscalerEnabledTag: "", component.AutoscalerTagPrefix + p.Cluster.Name: ""}, false
	}
	pairs, byTags := strings.CutPrefix(flag.Value, "asg:tag=")
	if !byTags || strings.Contains(pairs, " asg:") || autoscaler.Setting(component.NamedGroups).State != snapshot.Absent {
		return nil, true
	}
	wanted = snapshot.Tags{}
	for pair := range strings.SplitSeq(pairs, ",") {
		if key, value, _ := strings.Cut(pair, "="); strings.HasPrefix(key, component.AutoscalerTagPrefix) {
			wanted[key] = value
		}
	}
	return wanted, true
}

func (p *pass) undiscovered(wanted snapshot.Tags, certain bool) model.Fault {
	keys := slices.Sorted(maps.Keys(wanted))
	f := model.Fault{Subject: "discovery", Impact: finding.BreaksNext, Title: "Cluster Autoscaler finds no Auto Scaling group", Fix: model.Fix{Advice: "Correct its " + component.GroupDiscovery + "."}}
	f.Explain("Pods that need a new node will stay Pending. No group of the cluster has %s %s.", prose.Agree(len(keys), "the tag", "both of"), prose.OneLine(prose.And(keys...)))
	for _, group := range p.Compute.ScalingGroups.Items {
		f.Affects, f.Resources = append(f.Affects, "Auto Scaling group "+group.Name), append(f.Resources, ref.ScalingGroup(group.Name))
		f.Fix.Advice = "Tag the groups that it should scale, in the code that owns them:"
		for _, key := range keys {
			f.Fix.Edits = append(f.Fix.Edits, edit.TagScalingGroup{Name: group.Name, Key: key, Value: cmp.Or(wanted[key], p.usualDiscoveryTags()[key], "owned")})
		}
	}
	if !certain {
		f.Impact = finding.Risk
		f.Explain("This does no harm if its flags name the groups, or it finds them by tags that were not read.")
	}
	return f
}

var _ = register(Check{
	ID:        "capacity.karpenter-queue",
	Summary:   "Karpenter's interruption queue does not exist",
	Symptom:   "Karpenter is in `CrashLoopBackOff` with `AWS.SimpleQueueService.NonExistentQueue: The specified queue does not exist`.",
	Cause:     "Karpenter looks its queue up by name as it starts. The name is often set to the cluster's, while terraform-aws-eks calls the queue `Karpenter-CLUSTER`. It needs `--kubernetes`.",
	Remedy:    "Set `settings.interruptionQueue` to the queue's name, or create the queue.",
	CLI:       "aws sqs list-queues",
	Terraform: within("helm_release", `set = [{ name = "settings.interruptionQueue", value = module.karpenter.queue_name }]`),
	Unseen:    "Whether EventBridge sends the queue its events",
	RestsOn:   []events.Kind{events.KindKubernetes},
	run: func(p *pass) {
		if !p.ReadsObjects() || !model.Whole(p.Pass, "workloads", p.Kubernetes.Value.Workloads) {
			return
		}
		for _, name := range lists.Distinct(p.WorkloadsOf(component.Karpenter), model.QueueOf) {
			if model.Read(p.Pass, "queue "+name, p.Dependencies.Queues[name]) == snapshot.Absent {
				p.Report(model.Fault{
					Subject: name, Impact: finding.BreaksNext, Title: "Karpenter's interruption queue " + name + " does not exist", Affects: []string{component.Karpenter},
					Detail: []string{fmt.Sprintf("Its next pod will fail as it starts, and no node will be launched. %s has no queue %s.", p.Cluster.Region, name)},
					Fix:    model.Fix{Advice: "Set settings.interruptionQueue in its chart's values to a queue that exists, or create this one."},
				})
			}
		}
	},
})

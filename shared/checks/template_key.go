package checks

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/eksaudit/eksaudit/events"
	"github.com/eksaudit/eksaudit/internal/model"
	"github.com/eksaudit/eksaudit/internal/model/component"
	"github.com/eksaudit/eksaudit/internal/model/edit"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/internal/model/prose"
	"github.com/eksaudit/eksaudit/internal/model/ref"
	"github.com/eksaudit/eksaudit/shared/iampolicy"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

var _ = register(Check{
	ID:      "template.volume-key",
	Summary: "The key for nodes' volumes is unusable, or does not allow Auto Scaling",
	Symptom: "Instances start and are terminated at once, with `Client.InvalidKMSKey.InvalidState` or `Client.InternalError: Client error on launch`.",
	Cause: "Auto Scaling launches as its own role, which has no KMS permissions, so a customer key must name that role in its policy or give it a grant. " +
		"Allowing the account is not enough. The key is the template's, or else the region's default for EBS.",
	Remedy: "Enable the key, or give Auto Scaling's role a grant.",
	CLI: "aws kms create-grant --key-id KEY-ARN \\\n" +
		"  --grantee-principal arn:aws:iam::ACCOUNT:role/aws-service-role/autoscaling.amazonaws.com/AWSServiceRoleForAutoScaling \\\n" +
		"  --operations CreateGrant GenerateDataKeyWithoutPlaintext Decrypt ReEncryptFrom ReEncryptTo Encrypt DescribeKey",
	Terraform: within("aws_kms_grant", "grantee_principal = local.auto_scaling_role_arn",
		`operations        = ["CreateGrant", "GenerateDataKeyWithoutPlaintext", "Decrypt", "ReEncryptFrom", "ReEncryptTo", "Encrypt", "DescribeKey"]`),
	Unseen:         "Keys in other accounts, the key of an encrypted image, and Karpenter's volumes",
	RestsOn:        append(slices.Clip(templateKinds), events.KindKey),
	requires:       []component.Requirement{{Needs: component.EncryptingVolumes}},
	triesTemplates: true,
	run: func(p *pass) {
		type use struct{ key, launcher string }
		autoScaling := ref.IAM(p.Cluster.Partition, p.Cluster.Account, "role/aws-service-role/autoscaling.amazonaws.com/"+snapshot.LinkedRoleAutoScaling)
		var users lists.Groups[use, *model.NodeSet]
		for _, set := range lists.Filter(p.NodeSets(), (*model.NodeSet).Launches) {
			for _, key := range p.keysOf(set) {
				users.Add(use{key, cmp.Or(set.LinkedRole, autoScaling)}, set)
			}
		}
		for used, sets := range users.All {
			key := p.Compute.Keys[used.key]
			f := model.Fault{Subject: ref.Key(cmp.Or(key.Value.ID, used.key)), Impact: model.ImpactOnLaunch(sets), Hurts: sets}
			f.Resources, f.RestsOn = []string{f.Subject}, []string{ref.Key(used.key)}
			f.Detail = []string{launchEffect(sets, "will be terminated as it starts")}
			if used.key == p.Compute.VolumeDefaults.Value.KeyID {
				f.Detail, f.RestsOn = append(f.Detail, "Its volumes use the region's default key for EBS."), append(f.RestsOn, ref.VolumeDefaults)
			}
			switch {
			case model.Read(p.Pass, "key "+used.key, key) == snapshot.Unknown:
			case p.blameKeyState(&f, used.key, key):
				f.Title = "new nodes cannot launch: their volume key is unusable"
				p.ReportOnce(f)
			case !key.Value.AWSManaged && p.blameKeyPolicy(&f, key.Value, used.launcher):
				f.Title = "new nodes cannot launch: their volume key does not allow Auto Scaling"
				p.ReportOnce(f)
			}
		}
	},
})

// keysOf lists the customer keys that a set's next node is encrypted with, as they are named.
func (p *pass) keysOf(set *model.NodeSet) []string {
	volumes := []snapshot.Volume{{}} // the image's own root volume
	if use := set.Template; use != nil {
		if use.Version.State != snapshot.Present {
			p.Unknown(set.String(), "its launch template is gone or unknown")
			return nil
		}
		if len(use.Version.Value.Volumes) > 0 {
			volumes = use.Version.Value.Volumes
		}
	}
	var keys []string
	for _, volume := range volumes {
		switch defaults := p.Compute.VolumeDefaults; {
		case volume.KeyID != "":
			keys = append(keys, volume.KeyID)
		case defaults.State != snapshot.Present:
			p.Unknown("the region's defaults for EBS encryption", defaults.Why())
		case volume.Encrypted || defaults.Value.Encrypted:
			keys = append(keys, defaults.Value.KeyID)
		}
	}
	// AWS makes its own key on first use.
	return lists.Filter(lists.Unique(keys), func(key string) bool { return ref.Key(key) != "alias/aws/ebs" })
}

// blameKeyState reports whether the key cannot be used at all, and if so says why.
func (p *pass) blameKeyState(f *model.Fault, named string, key snapshot.Fact[snapshot.Key]) bool {
	enable := edit.EnableKey{ARN: key.Value.ARN}
	switch id := key.Value.ID; {
	case key.State == snapshot.Absent:
		f.Detail, f.Fix.Advice = append(f.Detail, "Key "+named+" does not exist."), "Use a key that exists. A deleted key cannot be brought back."
	case key.Value.State == "Enabled" || key.Value.State == "Updating":
		return false
	case key.Value.State == "Disabled":
		f.Detail, f.Fix = append(f.Detail, "Key "+id+" is disabled."), model.Fix{Advice: "Enable it:", Edits: []edit.Edit{enable}}
	case key.Value.State == "PendingDeletion":
		f.Detail = append(f.Detail, "Key "+id+" is pending deletion, which cannot be undone once it happens.")
		f.Fix = model.Fix{Advice: "Cancel the deletion, and enable it:", Edits: []edit.Edit{edit.CancelKeyDeletion{ARN: key.Value.ARN}, enable}}
	default:
		f.Detail, f.Fix.Advice = append(f.Detail, "Key "+id+" is in the state "+key.Value.State+"."), "Restore its key material or its key store."
	}
	return true
}

// blameKeyPolicy reports whether neither the key's policy nor a grant admits the role that launches.
func (p *pass) blameKeyPolicy(f *model.Fault, key snapshot.Key, launcher string) bool {
	if key.Policy.State != snapshot.Present {
		p.Unknown("the policy of key "+key.ID, key.Policy.Why())
		return false
	}
	policy := iampolicy.NewResourcePolicy(snapshot.Policy{Name: "of key " + key.ID, Document: key.Policy.Value})
	var missing model.MissingActions
	for _, needed := range component.EncryptingVolumes {
		needed.Resource, needed.Context = key.ARN, throughEC2
		decision := policy.Admits(iampolicy.Principal{ARN: launcher}, p.Request(snapshot.Role{ARN: launcher}, needed))
		granted := key.Grants.Find(func(grant snapshot.Grant) bool { return model.GrantAllows(grant, launcher, needed.Action) })
		switch {
		case decision.Cause == iampolicy.ExplicitDeny:
			missing.Refusals = append(missing.Refusals, model.Refusal{Need: needed, Decision: decision})
		case decision.Verdict == iampolicy.Allowed && !decision.ViaAccount, granted.State == snapshot.Present:
		case decision.Verdict == iampolicy.Unknown:
			p.Unknown(decision.Reason)
		case granted.State == snapshot.Unknown:
			p.Unknown(model.WhyIncomplete("the grants of key "+key.ID, key.Grants))
		default:
			missing.Refusals = append(missing.Refusals, model.Refusal{Need: needed})
		}
	}
	if !missing.Fails() {
		return false
	}
	name := ref.Name(launcher)
	if denied := lists.Filter(missing.Refusals, func(r model.Refusal) bool { return r.Cause == iampolicy.ExplicitDeny }); len(denied) > 0 {
		f.Explain("Statement %s in the policy of key %s denies %s %s.", denied[0].Statement, key.ID, name, prose.And(model.ActionsOf(denied)...))
		f.Fix.Advice = fmt.Sprintf("Exempt %s from statement %s.", name, denied[0].Statement)
		return true
	}
	f.Explain("Neither the policy nor a grant of key %s allows %s %s. That role has no KMS permissions of its own, so allowing the account does not help it.",
		key.ID, name, prose.Or(model.ActionsOf(missing.Refusals)...))
	// A grantee can pass on only the operations of its own grant, so that must hold them all.
	operations := lists.Map(component.EncryptingVolumes, func(needed component.Need) string { return model.KeyOperation(needed.Action) })
	f.Fix = model.Fix{Advice: "Give the role a grant, or name it in the key's policy:", Edits: []edit.Edit{
		edit.CreateGrant{KeyARN: key.ARN, Grant: snapshot.Grant{Grantee: launcher, Operations: operations}},
	}}
	return true
}

// throughEC2 is the context of the calls that EBS makes to KMS for its caller.
var throughEC2 = map[string][]string{"kms:ViaService": {"ec2.{region}.amazonaws.com"}, "kms:CallerAccount": {"{account}"}, "kms:GrantIsForAWSResource": {"true"}}

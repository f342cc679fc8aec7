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
	"github.com/eksaudit/eksaudit/shared/finding"
	"github.com/eksaudit/eksaudit/shared/iampolicy"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

var _ = register(Check{
	ID:      "storage.volume-key",
	Summary: "The EBS CSI driver may not use the key that encrypts new volumes",
	Symptom: "A claim stays `Pending` with `InvalidVolume.NotFound`, since EC2 deletes the volume right after it accepts the call.",
	Cause: "The driver's managed policy has no KMS action. Where the account's default key or a StorageClass's `kmsKeyId` is a customer key, " +
		"the key's policy or a grant must name the driver's role, or the key's policy must allow the account and the role's own policy the key.",
	Remedy:    "Allow the driver's role that one key.",
	CLI:       "aws iam put-role-policy --role-name DRIVER-ROLE --policy-name ebs-key --policy-document file://policy.json",
	Terraform: within("aws_kms_grant", "grantee_principal = aws_iam_role.ebs.arn", `operations        = ["CreateGrant", "Decrypt", "GenerateDataKeyWithoutPlaintext"]`),
	Unseen:    "Auto Mode's volumes and, without `--kubernetes`, the keys that StorageClasses name",
	RestsOn:   []events.Kind{events.KindKey, events.KindPermissions, events.KindAddon, events.KindPodIdentity, events.KindKubernetes},
	requires:  []component.Requirement{{Needs: component.UsingVolumeKey}},
	run: func(p *pass) {
		drivers := lists.Filter(p.RunningOf(component.EBSDriver), func(i model.Identity) bool { return i.RoleARN != "" })
		if len(drivers) == 0 || !p.Addons.Complete || !p.PodIdentities.Complete {
			return
		}
		for _, named := range p.keysOfClaims() {
			f, key, ours := p.customerKeyFault(named, drivers[0].String(), "New volume claims will stay Pending.")
			if !ours {
				continue
			}
			if model.BlameKeyState(&f, named, key) {
				_, toldOfNodes := p.earlier[faultKey{"template.volume-key", f.Subject}]
				f.Title, f.Folded = "the key of new volumes is unusable", toldOfNodes
				p.Report(f)
			} else if role, readable := p.ReadRole(drivers[0].RoleARN); readable && p.blameKeyRights(&f, key.Value, role) {
				f.Title = "the EBS CSI driver may not use key " + key.Value.ID
				p.Report(f)
			}
		}
	},
})

// keysOfClaims lists the keys that the driver's new volumes are encrypted with, as they are named.
func (p *pass) keysOfClaims() []string {
	ofDriver := lists.Filter(p.Kubernetes.Value.StorageClasses.Items, func(class snapshot.StorageClass) bool {
		return slices.Contains(component.Named(component.EBSDriver).Provisioners, class.Provisioner)
	})
	// Each cluster is born with the class gp2, which says nothing of its use where there are others.
	if own := lists.Filter(ofDriver, func(class snapshot.StorageClass) bool {
		return class.Provisioner == component.EBSProvisioner || class.Default
	}); len(own) > 0 {
		ofDriver = own
	} else if len(ofDriver) == 0 {
		ofDriver = []snapshot.StorageClass{{}}
	}
	return lists.Distinct(ofDriver, func(class snapshot.StorageClass) string { return p.keyOfVolume(class.KeyID, class.Encrypted) })
}

// keyOfVolume is the key that a volume names, or else the region's default if the volume is to be encrypted.
func (p *pass) keyOfVolume(named string, encrypted bool) string {
	defaults := p.Compute.VolumeDefaults
	if named == "" && model.Read(p.Pass, "the region's defaults for EBS encryption", defaults) == snapshot.Present && (encrypted || defaults.Value.Encrypted) {
		return defaults.Value.KeyID
	}
	return named
}

// customerKeyFault starts a fault about a key. It is false for a key that AWS manages, or that is unknown.
func (p *pass) customerKeyFault(named, affects, effect string) (model.Fault, snapshot.Fact[snapshot.Key], bool) {
	key := p.Compute.Keys[named]
	return model.Fault{
		Subject: ref.Key(named), Impact: finding.BreaksNext, Affects: []string{affects}, Detail: []string{effect},
		Resources: []string{ref.Key(named), ref.Key(cmp.Or(key.Value.ID, named))}, RestsOn: []string{ref.VolumeDefaults},
	}, key, model.Read(p.Pass, "key "+named, key) != snapshot.Unknown && !key.Value.AWSManaged
}

// blameKeyRights reports whether a role may not use a key. Unlike other resources, a key must admit the role or its account.
func (p *pass) blameKeyRights(f *model.Fault, key snapshot.Key, role snapshot.Role) bool {
	if model.Read(p.Pass, "the policy of key "+key.ID, key.Policy) != snapshot.Present || !model.Whole(p.Pass, "the grants of key "+key.ID, key.Grants) {
		return false
	}
	var byKey []model.Refusal
	var byRole component.Requirement
	for _, needed := range component.UsingVolumeKey {
		needed.Resource, needed.Context = key.ARN, throughEC2
		granted := slices.ContainsFunc(key.Grants.Items, func(grant snapshot.Grant) bool { return model.GrantAllows(grant, role.ARN, needed.Action) })
		switch decision := p.Admits(snapshot.Policy{Name: "of key " + key.ID, Document: key.Policy.Value}, role, needed); {
		case decision.Cause == iampolicy.ExplicitDeny || decision.Verdict == iampolicy.Denied && !granted:
			byKey = append(byKey, model.Refusal{Need: needed, Decision: decision})
		case granted:
		case decision.Verdict == iampolicy.Unknown:
			p.Unknown(decision.Reason)
		case decision.ViaAccount:
			byRole.Needs = append(byRole.Needs, needed)
		}
	}
	name := ref.Name(role.ARN)
	f.Resources = append(f.Resources, ref.Role(name))
	if denied := lists.Filter(byKey, func(r model.Refusal) bool { return r.Cause == iampolicy.ExplicitDeny }); len(denied) > 0 {
		f.Explain("Statement %s in the policy of key %s denies role %s %s.", denied[0].Statement, key.ID, name, prose.And(model.ActionsOf(denied)...))
		f.Fix.Advice = fmt.Sprintf("Exempt %s from statement %s.", name, denied[0].Statement)
		return true
	}
	if len(byKey) > 0 {
		f.Explain("Neither the policy nor a grant of key %s allows role %s, or its account, %s.", key.ID, name, prose.Or(model.ActionsOf(byKey)...))
		operations := lists.Map(component.UsingVolumeKey, func(needed component.Need) string { return model.KeyOperation(needed.Action) })
		f.Fix = model.Fix{Advice: "Give the role a grant, or name it in the key's policy:", Edits: []edit.Edit{edit.CreateGrant{KeyARN: key.ARN, Grant: snapshot.Grant{Grantee: role.ARN, Operations: operations}}}}
		return true
	}
	missing := p.MissingFrom(role.ARN, byRole)
	if missing.Fails() {
		lacks := p.PermissionFault(missing)
		f.Explain("Key %s leaves its use to the account's IAM policies.", key.ID)
		f.Detail, f.Fix, f.Evidence, f.RestsOn = append(f.Detail, lacks.Detail...), lacks.Fix, lacks.Evidence, append(f.RestsOn, lacks.RestsOn...)
	}
	return missing.Fails()
}

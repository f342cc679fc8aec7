package checks

import (
	"fmt"
	"slices"

	"github.com/eksaudit/eksaudit/events"
	"github.com/eksaudit/eksaudit/internal/model"
	"github.com/eksaudit/eksaudit/internal/model/edit"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/internal/model/prose"
	"github.com/eksaudit/eksaudit/internal/model/ref"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

// nodeIdentity is who the nodes of one kind must be to Kubernetes.
type nodeIdentity struct {
	entryType string
	// username and groups are for aws-auth, which Auto Mode cannot use. A node fails without these groups.
	username string
	groups   []string
}

var (
	linuxNode   = nodeIdentity{"EC2_LINUX", "system:node:{{EC2PrivateDNSName}}", []string{"system:nodes"}}
	windowsNode = nodeIdentity{"EC2_WINDOWS", linuxNode.username, []string{"system:nodes", "eks:kube-proxy-windows"}}
	fargateNode = nodeIdentity{"FARGATE_LINUX", "system:node:{{SessionName}}", []string{"system:nodes", "system:node-proxier"}}
	autoNode    = nodeIdentity{entryType: "EC2"}
)

// identityOf is for sets that share a role. Linux nodes can share that of Windows ones.
func identityOf(sets []*model.NodeSet) nodeIdentity {
	switch {
	case slices.ContainsFunc(sets, func(set *model.NodeSet) bool { return set.Windows }):
		return windowsNode
	case sets[0].Kind == model.FargateProfile:
		return fargateNode
	case sets[0].Kind == model.AutoModePool:
		return autoNode
	}
	return linuxNode
}

func (n nodeIdentity) accepts(entryType string) bool {
	return entryType == n.entryType || n.entryType == linuxNode.entryType && entryType == windowsNode.entryType
}

func (n nodeIdentity) mapping(roleARN string) snapshot.Mapping {
	return snapshot.Mapping{ARN: model.WithoutPath(roleARN), Username: n.username, Groups: append([]string{"system:bootstrappers"}, n.groups...)}
}

var _ = register(Check{
	ID:      "access.node-role",
	Summary: "The cluster does not know a role that its nodes use",
	Symptom: "The kubelet logs `Unauthorized` or `Unable to register node with API server`, and nodes turn `NotReady`.",
	Cause: "A node role needs an access entry of its type, or an item in aws-auth. An entry of any type hides aws-auth, so a STANDARD one locks the nodes out. " +
		"An entry is also tied to the role's hidden id, so it stops working when the role is recreated. " +
		"Where aws-auth is the only way in and is gone or empty, one finding lists every role.",
	Remedy:         "Create an entry of the right type. An entry's type cannot change, so delete a wrong one first.",
	CLI:            "aws eks create-access-entry --cluster-name CLUSTER --principal-arn NODE-ROLE-ARN --type EC2_LINUX",
	Terraform:      within("aws_eks_access_entry", "principal_arn = aws_iam_role.node.arn", `type          = "EC2_LINUX"`),
	Unseen:         "Roles of Karpenter and custom Auto Mode pools that have no node at present, hybrid nodes, and nodes that are named by their instance id",
	RestsOn:        []events.Kind{events.KindAccessEntry, events.KindPrincipal, events.KindAWSAuth, events.KindCluster, events.KindNodeGroup, events.KindScalingGroup},
	triesTemplates: true,
	run: func(p *pass) {
		for arn, sets := range p.ByRole(p.NodeSets()).All {
			if p.Role(arn).State != snapshot.Absent {
				p.checkMapping(arn, sets)
			}
		}
		if lost := p.lostRoleItems(); lost != "" && p.Cluster.AuthMode == snapshot.AuthConfigMap {
			p.foldIntoLostAWSAuth(lost)
		}
	},
})

func (p *pass) checkMapping(arn string, sets []*model.NodeSet) {
	name, identity := ref.Name(arn), identityOf(sets)
	f := model.Fault{
		Subject: name, Impact: model.ImpactOn(sets), Title: "the cluster does not accept nodes of role " + name,
		Resources: []string{ref.Role(name)}, RestsOn: []string{ref.AccessEntry(p.Cluster.Name, arn)},
		Detail: []string{fmt.Sprintf("Nodes in %s cannot sign in to the API server.", model.Named(sets))},
	}
	f.ForNodes(sets)
	create := []edit.Edit{edit.CreateEntry{PrincipalARN: arn, Type: identity.entryType}}
	if identity.entryType == autoNode.entryType {
		create = append(create, edit.AssociatePolicy{PrincipalARN: arn, Policy: "AmazonEKSAutoNodePolicy"})
	}

	switch entry := p.EntryFor(arn); entry.State {
	case snapshot.Unknown:
		p.Unknown(model.WhyIncomplete("access entries", p.Access.Entries))
		return
	case snapshot.Present:
		role, readable := p.ReadRole(arn)
		switch {
		case !identity.accepts(entry.Value.Type):
			f.Explain("The access entry of role %s has the type %s, where they need %s.", name, entry.Value.Type, identity.entryType)
			if p.Cluster.AuthMode != snapshot.AuthAPI {
				f.Detail = append(f.Detail, "An entry hides any item for the role in aws-auth.")
			}
		case readable && model.RecreatedSince(role.CreatedAt, entry.Value.CreatedAt):
			f.Explain("Role %s was recreated after its access entry, which still points at the old one.", name)
		default:
			return
		}
		f.Fix = model.Fix{Advice: "Recreate the entry, as " + identity.entryType + ":", Edits: append([]edit.Edit{edit.DeleteEntry{PrincipalARN: entry.Value.PrincipalARN}}, create...)}
	case snapshot.Absent:
		// EKS maps the role itself, some way into creating a node group or a profile.
		if lists.Every(sets, func(set *model.NodeSet) bool { return set.Creating }) {
			p.Unknown("EKS has not yet mapped role " + name)
			return
		}
		f.Explain("Role %s has no access entry.", name)
		f.RestsOn = append(f.RestsOn, ref.Cluster(p.Cluster.Name)) // a move to API mode drops aws-auth
		f.Fix = model.Fix{Advice: "Give it an entry of the type " + identity.entryType + ":", Edits: create}
		if p.Cluster.AuthMode != snapshot.AuthAPI && identity.username != "" && !p.missingFromAWSAuth(&f, arn, sets) {
			return
		}
	}
	p.Report(f)
}

// missingFromAWSAuth reports whether a role that has no entry is not in aws-auth either. A wrong
// item, or a key that does not parse, is access.aws-auth's to tell.
func (p *pass) missingFromAWSAuth(f *model.Fault, arn string, sets []*model.NodeSet) bool {
	auth := p.Access.AWSAuth
	if model.Read(p.Pass, "role "+ref.Name(arn)+" has no access entry, and aws-auth is unknown", auth) == snapshot.Unknown ||
		len(itemsFor(auth.Value, arn, sets)) > 0 {
		return false
	}
	f.Folded = slices.ContainsFunc(auth.Value.Errors, func(broken snapshot.SyntaxError) bool { return broken.Key == mapRolesKey })
	f.Detail[1] = fmt.Sprintf("Role %s has no access entry, and no item in aws-auth.", ref.Name(arn))
	f.Detail = append(f.Detail, p.lostRoleItems())
	if p.Cluster.AuthMode == snapshot.AuthConfigMap {
		f.Detail[1] = fmt.Sprintf("Role %s has no item in aws-auth.", ref.Name(arn))
		f.Fix = model.Fix{Advice: "Add this to mapRoles " + model.EditAWSAuth, Snippet: model.AWSAuthItem(identityOf(sets).mapping(arn))}
	}
	return true
}

// lostRoleItems says that aws-auth is gone or maps no role at all; "" where it is not so.
func (p *pass) lostRoleItems() string {
	switch auth := p.Access.AWSAuth; {
	case auth.State == snapshot.Absent:
		return "The aws-auth ConfigMap does not exist."
	case auth.State == snapshot.Present && len(auth.Value.Roles) == 0 && len(auth.Value.Errors) == 0:
		return "The aws-auth ConfigMap maps no role at all."
	}
	return ""
}

// foldIntoLostAWSAuth makes one finding of the roles that the loss of aws-auth has shut out.
func (p *pass) foldIntoLostAWSAuth(lost string) {
	f := model.Fault{Subject: "aws-auth", Title: "aws-auth is gone or empty, so the cluster accepts no nodes", Resources: []string{ref.Cluster(p.Cluster.Name)}}
	var items []string
	for i := range p.Faults {
		if role := &p.Faults[i]; slices.ContainsFunc(role.Hurts, (*model.NodeSet).Certain) && !role.Hurts[0].Proposed {
			f.Hurts, f.Resources, items = append(f.Hurts, role.Hurts...), append(f.Resources, role.Resources...), append(items, role.Fix.Snippet)
			role.Folded = true
		}
	}
	if len(items) == 0 {
		return
	}
	f.Impact = model.ImpactOn(f.Hurts)
	f.Detail = []string{fmt.Sprintf("Nodes in %s cannot sign in to the API server, nor can any other role but the cluster's creator.", model.Named(f.Hurts)), lost}
	f.Fix = model.Fix{
		Advice: "Sign in as the cluster's creator and restore aws-auth in kube-system from the code that owns it. " +
			"If the creator is gone, switch the authentication mode to API_AND_CONFIG_MAP and add access entries, which needs only IAM permissions. The nodes need this in mapRoles:",
		Snippet: prose.Lines(items...),
	}
	p.Report(f)
}

package model

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/eksaudit/eksaudit/events"
	"github.com/eksaudit/eksaudit/internal/model/component"
	"github.com/eksaudit/eksaudit/internal/model/culprit"
	"github.com/eksaudit/eksaudit/internal/model/edit"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/internal/model/prose"
	"github.com/eksaudit/eksaudit/internal/model/ref"
	"github.com/eksaudit/eksaudit/shared/iampolicy"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

// PermissionKinds are the changes that decide which role does a job and what it is allowed.
var PermissionKinds = []events.Kind{
	events.KindPermissions, events.KindPrincipal, events.KindNodeGroup, events.KindScalingGroup,
	events.KindFargateProfile, events.KindAddon, events.KindPodIdentity,
}

// UnseenPolicies is what a check of a role leaves to another.
const UnseenPolicies = "Service control policies (`iam.scp` checks them, with `--scps`)"

// Refusal is a need that a role is certainly denied.
type Refusal struct {
	component.Need
	iampolicy.Decision
	// grantedBy is the managed policy that would grant it.
	grantedBy string
}

// MissingActions is what a role is denied of its requirements.
type MissingActions struct {
	role     snapshot.Role
	Refusals []Refusal
}

// MissingFrom asks for every need of the requirements, and records those that it cannot decide. A role that
// is gone lacks nothing; another check tells of it.
func (p *Pass) MissingFrom(roleARN string, required ...component.Requirement) MissingActions {
	role, readable := p.ReadRole(roleARN)
	if !readable {
		return MissingActions{}
	}
	missing := MissingActions{role: role}
	for _, job := range required {
		for _, needed := range job.Needs {
			decision := p.Can(role, needed)
			if decision.Verdict == iampolicy.Denied {
				missing.Refusals = append(missing.Refusals, Refusal{needed, decision, job.Policy})
			} else if decision.Verdict == iampolicy.Unknown && !needed.DocumentedOnly {
				p.Unknown("role "+missing.Name(), decision.Reason)
			}
		}
	}
	return missing
}

// ReadRole finds a role, or records why it cannot be checked.
func (p *Pass) ReadRole(arn string) (_ snapshot.Role, readable bool) {
	role := p.Role(arn)
	if Read(p, "role "+ref.Name(arn), role) == snapshot.Absent {
		p.Unknown("role "+ref.Name(arn), "it does not exist")
	}
	return role.Value, role.State == snapshot.Present
}

// Fails reports whether something is known to fail for lack of what is refused.
func (s MissingActions) Fails() bool {
	return slices.ContainsFunc(s.Refusals, func(r Refusal) bool { return !r.DocumentedOnly })
}

// Name is the role's.
func (s MissingActions) Name() string { return ref.Name(s.role.ARN) }

// ActionsOf keeps the order.
func ActionsOf(refusals []Refusal) []string {
	return lists.Map(refusals, func(r Refusal) string { return r.Action })
}

// obstacle is one thing that stands between a role and some actions.
type obstacle struct {
	cause             iampolicy.Cause
	policy, statement string
}

// PermissionFault starts a fault that blames whatever decides: a deny or a boundary before a
// missing policy, since attaching one would not help.
func (a *Audit) PermissionFault(missing MissingActions, hurts ...*NodeSet) Fault {
	name := missing.Name()
	f := Fault{Subject: name, Resources: []string{ref.Role(name)}, RestsOn: a.OwnPolicies(missing.role)}
	f.ForNodes(hurts)
	var obstacles lists.Groups[obstacle, Refusal]
	for _, r := range missing.Refusals {
		f.Evidence.Denials = append(f.Evidence.Denials, culprit.Denial{Action: r.Action, Decision: r.Decision, GrantedBy: r.grantedBy})
		obstacles.Add(obstacle{r.Cause, r.Policy.Name, r.Statement}, r)
		if r.Cause == iampolicy.NotAllowed && a.BeyondBoundary(missing.role, r.Need) {
			r.Policy = missing.role.Boundary.Value
			obstacles.Add(obstacle{cause: iampolicy.OutsideBoundary, policy: r.Policy.Name}, r)
		}
	}
	var advice []string
	for what, refusals := range obstacles.All {
		actions := lists.Unique(ActionsOf(refusals))
		these := prose.Agree(len(actions), "that action", "those actions")
		if what.cause != iampolicy.NotAllowed {
			f.Resources = append(f.Resources, refusals[0].Policy.ARN)
		}
		switch what.cause {
		case iampolicy.ExplicitDeny:
			statement := fmt.Sprintf("statement %s of %s", what.statement, PolicyTitle(refusals[0].Decision))
			f.Explain("%s denies %s to role %s, even if another policy allows %s.", prose.Capital(statement), prose.And(actions...), name, prose.Agree(len(actions), "it", "them"))
			advice = append(advice, fmt.Sprintf("Exempt %s from %s.", these, statement))
		case iampolicy.OutsideBoundary:
			f.Explain("The permissions boundary %s of role %s does not allow %s, even if the role's policies do.", what.policy, name, prose.Or(actions...))
			advice = append(advice, fmt.Sprintf("The permissions boundary %s blocks %s. Its owner, usually the account's IAM administrator, must change it.", what.policy, these))
		default:
			f.Explain("No policy of role %s allows %s.", name, prose.Or(actions...))
			f.Fix = a.grant(name, refusals)
		}
	}
	f.Fix.Advice = strings.Join(lists.Unique(append(advice, f.Fix.Advice)), " ")
	return f
}

// BeyondBoundary reports whether the role's boundary would refuse a need even if a policy granted it.
func (a *Audit) BeyondBoundary(role snapshot.Role, needed component.Need) bool {
	if role.Boundary.State != snapshot.Present {
		return false
	}
	boundary := iampolicy.NewRole(snapshot.Role{Policies: snapshot.All(role.Boundary.Value), Boundary: snapshot.Gone[snapshot.Policy]()})
	return boundary.Can(a.Request(role, needed)).Verdict == iampolicy.Denied
}

// PolicyTitle names the deciding policy so that the reader knows where to look for it.
func PolicyTitle(decision iampolicy.Decision) string {
	switch {
	case decision.InBoundary:
		return "the permissions boundary " + decision.Policy.Name
	case decision.Policy.ARN == "":
		return "inline policy " + decision.Policy.Name
	}
	return "policy " + decision.Policy.Name
}

// OwnPolicies are the ARNs of the role's policies whose documents the account can change.
func (a *Audit) OwnPolicies(role snapshot.Role) []string {
	arns := lists.Map(append(slices.Clip(role.Policies.Items), role.Boundary.Value), func(policy snapshot.Policy) string { return policy.ARN })
	return lists.Filter(arns, func(arn string) bool { return ref.Account(arn) == a.Cluster.Account })
}

// grant attaches the managed policies for what is refused, and writes an inline one for the rest.
func (a *Audit) grant(roleName string, refusals []Refusal) Fix {
	var granted Fix
	var policies []string
	for _, policy := range lists.Distinct(refusals, func(r Refusal) string { return r.grantedBy }) {
		policies = append(policies, ref.Name(policy))
		actions := ActionsOf(lists.Filter(refusals, func(r Refusal) bool { return r.grantedBy == policy }))
		granted.Edits = append(granted.Edits, edit.AttachPolicy{Role: roleName, Policy: policy, Actions: actions})
	}
	if rest := lists.Filter(refusals, func(r Refusal) bool { return r.grantedBy == "" }); len(rest) > 0 {
		policies = append(policies, "an inline policy")
		granted.Edits = append(granted.Edits, edit.PutPolicy{Role: roleName, Name: a.freePolicyName(roleName, rest[0].Action), Document: a.allowing(rest)})
	}
	granted.Advice = "Attach " + prose.And(policies...) + " to role " + roleName + ", in the code that owns it:"
	return granted
}

// freePolicyName is one that the role does not have, since writing an inline policy replaces its namesake.
func (a *Audit) freePolicyName(roleName, action string) string {
	base := "eks-" + strings.ReplaceAll(action, ":", "-")
	name, held := base, a.IAM.Roles[roleName].Value.Policies.Items
	for n := 2; slices.ContainsFunc(held, func(policy snapshot.Policy) bool { return policy.ARN == "" && strings.EqualFold(policy.Name, name) }); n++ {
		name = fmt.Sprint(base, "-", n)
	}
	return name
}

func (a *Audit) allowing(refusals []Refusal) string {
	var statements []PolicyStatement
	for resource, alike := range lists.GroupBy(refusals, func(r Refusal) string { return a.fill.Replace(r.Resource) }).All {
		statements = append(statements, PolicyStatement{Effect: "Allow", Action: ActionsOf(alike), Resource: cmp.Or(resource, "*")})
	}
	return withStatements("", statements...)
}

// ByRole gathers node sets by their role's ARN, and records those whose role is unknown.
func (p *Pass) ByRole(sets []*NodeSet) *lists.Groups[string, *NodeSet] {
	var roles lists.Groups[string, *NodeSet]
	for _, set := range sets {
		if Read(p, "the role of "+set.String(), set.Role) == snapshot.Present {
			roles.Add(set.Role.Value, set)
		}
	}
	return &roles
}

// ForNodes ties a role's fault to the node sets that use the role.
func (f *Fault) ForNodes(sets []*NodeSet) {
	f.Hurts = sets
	profiles := lists.Distinct(sets, func(set *NodeSet) string { return set.Profile })
	f.RestsOn = append(f.RestsOn, lists.Map(profiles, ref.InstanceProfile)...)
}

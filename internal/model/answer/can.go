package answer

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/eksaudit/eksaudit/internal/model"
	"github.com/eksaudit/eksaudit/internal/model/component"
	"github.com/eksaudit/eksaudit/internal/model/edit"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/internal/model/prose"
	"github.com/eksaudit/eksaudit/internal/model/question"
	"github.com/eksaudit/eksaudit/internal/model/ref"
	"github.com/eksaudit/eksaudit/internal/model/spelling"
	"github.com/eksaudit/eksaudit/shared/config"
	"github.com/eksaudit/eksaudit/shared/iampolicy"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

// call is a question about one action.
type call struct {
	asker
	need component.Need
	// vague is set where the question names no resource, so that no narrow grant can be written.
	vague bool
	// alsoTrusted are further actions that a fix to a trust policy must allow, since each such fix replaces the policy.
	alsoTrusted []string
}

func (q asker) can(asked config.Call) (Answer, error) {
	asked.Resource = question.AsIAMSeesIt(asked.Action, asked.Resource)
	c := call{asker: q, need: q.needOf(asked), vague: asked.Resource == "" && question.TakesResource(asked.Action)}
	if question.IsKey(asked.Resource) && q.Compute.Keys[asked.Resource].State == snapshot.Absent {
		return Answer{}, notFound(ref.Key(asked.Resource), "KMS has no key %s", asked.Resource)
	}
	var t tally
	caller, _ := question.ParseCaller(asked.As)
	who, denied := "role "+ref.Name(caller.RoleARN), ""
	switch {
	case caller.ServiceAccount != "":
		account := model.ServiceAccount{Namespace: caller.Namespace, Name: caller.ServiceAccount}
		who = "service account " + account.String()
		c.asServiceAccount(&t, account)
	case caller.RoleARN == "":
		sets, err := q.nodeSets(&t, caller.Nodes.Name)
		if err != nil {
			return Answer{}, err
		}
		who = nameOfNodes(caller.Nodes.Name, sets)
		if c.asNodes(&t, sets); len(t.hurts) > 0 && len(t.hurts) < len(sets) {
			denied = model.Named(t.hurts)
		}
	case q.Role(caller.RoleARN).State == snapshot.Absent:
		name := ref.Name(caller.RoleARN)
		others := lists.Filter(slices.Sorted(maps.Keys(q.IAM.Roles)), func(other string) bool { return q.IAM.Roles[other].State == snapshot.Present })
		return Answer{}, notFound(ref.Role(name), "IAM has no role %s%s", name, spelling.Suggest(name, others))
	default:
		c.asRole(&t, caller.RoleARN, nil)
	}
	t.leaveOut("VPC endpoint policies and resource control policies")
	what := asked.Action
	if asked.Resource != "" {
		what += " on " + asked.Resource
	}
	return q.answer(&t, who+" may call "+what, cmp.Or(denied, who)+" may not call "+what), nil
}

// needOf leaves the resource open where none is given, so that a policy for only some gives unknown.
func (q asker) needOf(asked config.Call) component.Need {
	service, verb, _ := strings.Cut(asked.Action, ":")
	need := component.Need{Action: strings.ToLower(service) + ":" + verb, Resource: cmp.Or(asked.Resource, "*"), Context: map[string][]string{}}
	if !question.TakesResource(asked.Action) {
		need.Resource = ""
	}
	for _, pair := range asked.Context {
		key, value, _ := strings.Cut(pair, "=")
		need.Context[strings.ToLower(key)] = append(need.Context[strings.ToLower(key)], lists.Unique([]string{value})...)
	}
	// The ARN tells these, unless the question does.
	parts := append(strings.SplitN(asked.Resource, ":", 6), make([]string, 5)...)
	for key, value := range map[string]string{"aws:requestedregion": parts[3], "aws:resourceaccount": parts[4]} {
		if _, given := need.Context[key]; !given && !slices.Contains([]string{"", "aws"}, value) && !strings.Contains(value, "*") {
			need.Context[key] = []string{value}
		}
	}
	return need
}

// asNodes leaves out Fargate, whose role is not its pods', unless nothing else is asked about.
func (c call) asNodes(t *tally, sets []*model.NodeSet) {
	if machines := lists.Filter(sets, func(set *model.NodeSet) bool { return set.Kind != model.FargateProfile }); len(machines) > 0 {
		sets = machines
	}
	p := c.pass()
	for arn, sets := range p.ByRole(sets).All {
		var one tally
		one.allow(Credentials, ref.Role(arn), fmt.Sprintf("Role %s is that of %s.", ref.Name(arn), model.Named(sets)))
		if c.asRole(&one, arn, nil); one.verdict() == No {
			one.hurts = sets
		}
		t.add(&one)
	}
	if roleless := lists.Filter(sets, func(set *model.NodeSet) bool { return set.Role.State == snapshot.Absent }); len(roleless) > 0 {
		t.block(Credentials, "", because(prose.Capital(model.Named(roleless))+" has no role.", "Give it an instance profile."))
	}
	t.unknown(p.Unknowns...)
}

// asRole judges the call of a session of the role, which has these tags.
func (c call) asRole(t *tally, arn string, sessionTags snapshot.Tags) {
	role, name := c.Role(arn), ref.Name(arn)
	switch {
	case role.State == snapshot.Absent:
		t.block(Principal, ref.Role(name), because("Role "+name+" does not exist.", "Create the role again, or name one that exists."))
		return
	case strings.EqualFold(c.need.Action, "sts:GetCallerIdentity"):
		t.allow(IdentityPolicy, ref.Role(name), "That call needs no permission, and no policy can deny it.")
		return
	case role.State == snapshot.Unknown || !role.Value.Policies.Complete && role.Value.Policies.Reason == "":
		t.unknown("the policies of role " + name + " are unknown: " + cmp.Or(role.Reason, askLive))
		return
	}
	c.need.Context = maps.Clone(c.need.Context)
	for key, value := range sessionTags {
		c.need.Context["aws:principaltag/"+key] = []string{value}
	}
	own := c.Can(role.Value, c.need)
	if c.byResource(t, role.Value, own) {
		c.byIdentity(t, role.Value, own)
	}
	c.bySCPs(t, role.Value)
}

func (c call) byIdentity(t *tally, role snapshot.Role, own iampolicy.Decision) {
	name := ref.Name(role.ARN)
	switch own.Verdict {
	case iampolicy.Allowed:
		t.allow(IdentityPolicy, cmp.Or(own.Policy.ARN, ref.Role(name)), fmt.Sprintf("Statement %s of %s of role %s allows it.", own.Statement, model.PolicyTitle(own), name))
		if boundary := role.Boundary; boundary.State == snapshot.Present {
			t.allow(IdentityPolicy, boundary.Value.ARN, "The permissions boundary "+boundary.Value.Name+" allows it too.")
		}
	case iampolicy.Unknown:
		t.unknown("role " + name + ": " + own.Reason)
	case iampolicy.Denied:
		f := c.PermissionFault(model.Missing(role, model.Refusal{Need: c.need, Decision: own}))
		switch {
		case len(f.Fix.Edits) == 0:
		case strings.Contains(role.ARN, ":role/aws-reserved/"):
			f.Fix = model.Fix{Advice: "Allow the action in the role's permission set, in IAM Identity Center. IAM lets nobody edit the role itself."}
		case strings.Contains(role.ARN, ":role/aws-service-role/"):
			f.Fix = model.Fix{Advice: "Use another role. Only AWS can change what a service-linked role may do."}
		case c.vague:
			f.Fix = model.Fix{Advice: fmt.Sprintf("Allow role %s the action. Name the resource to get a command that grants no more than that.", name)}
		}
		t.block(IdentityPolicy, ref.Role(name), f)
	}
}

func (c call) bySCPs(t *tally, role snapshot.Role) {
	if c.Organization.State == snapshot.Unknown && c.Organization.Reason == "" {
		t.leaveOut("Service control policies (--scps)")
		return
	}
	p, control := c.UnderSCPs()
	if model.Read(p, "the organization", c.Organization) == snapshot.Present {
		p.NoteUnreadSCPs()
		p.Can(role, c.need)
	}
	t.unknown(append(p.Unknowns, control.Undecided...)...)
	const ask = "More permissions in this account will not help. Ask an administrator of the organization to "
	for _, blocked := range control.Blocked {
		level := model.LevelTitle(blocked.Level)
		f := because("No service control policy of "+level+" allows it.", ask+"allow it there.")
		if blocked.Cause == iampolicy.ExplicitDeny {
			f = because(fmt.Sprintf("Statement %s of service control policy %s, on %s, denies it.", blocked.Statement, blocked.Policy.Name, level), ask+"exempt the role. In the management account:")
			f.Fix.Edits = []edit.Edit{model.ExemptFromSCP(blocked.Policy, blocked.Statement, []string{role.ARN})}
		}
		t.block(SCP, cmp.Or(blocked.Policy.ARN, blocked.Level), f)
	}
}

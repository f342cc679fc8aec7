package checks

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/eksaudit/eksaudit/events"
	"github.com/eksaudit/eksaudit/internal/model"
	"github.com/eksaudit/eksaudit/internal/model/edit"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/internal/model/prose"
	"github.com/eksaudit/eksaudit/internal/model/ref"
	"github.com/eksaudit/eksaudit/shared/finding"
	"github.com/eksaudit/eksaudit/shared/iampolicy"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

const scpID = "iam.scp"

var _ = register(Check{
	ID:      scpID,
	Summary: "A service control policy blocks an action that the cluster needs",
	Symptom: "A call fails `with an explicit deny in a service control policy`, or `because no service control policy allows` it, although the role's own policies allow it.",
	Cause: "An account may do only what the policies at every level allow, from the organization's root down, and what none of them denies. " +
		"With `--scps`, each action that another check asks of a role is also asked of those policies. " +
		"They do not bind service-linked roles or the management account.",
	Remedy:    "Have an administrator of the organization exempt the role from the statement, or allow the action at the level that the finding names.",
	CLI:       "aws organizations update-policy --policy-id p-ID --content file://policy.json",
	Terraform: "# In the statement that denies it:\ncondition {\n  test     = \"ArnNotLike\"\n  variable = \"aws:PrincipalArn\"\n  values   = [aws_iam_role.node.arn]\n}",
	Unseen:    "Resource control policies, and the tags that a controller is configured to add to what it creates",
	RestsOn:   []events.Kind{events.KindSCP},
	run: func(p *pass) {
		if organization := p.Organization; organization.State != snapshot.Present {
			if organization.Reason != "" {
				p.Unknown("the organization", organization.Reason)
			}
			return
		}
		p.NoteUnreadSCPs()
		for by, harms := range p.harmsOfSCPs().All {
			p.Report(p.scpFault(by, harms))
		}
	},
})

// scpRule is the statement that denies, or else the level that does not allow.
type scpRule struct{ level, policyARN, statement string }

// scpHarm is a blocked action, and the fault that another check finds for lack of it.
type scpHarm struct {
	model.Blocked
	fault model.Fault
}

// harmsOfSCPs runs the checks of roles' rights again, under the service control policies.
func (p *pass) harmsOfSCPs() *lists.Groups[scpRule, scpHarm] {
	var harms lists.Groups[scpRule, scpHarm]
	if len(p.Organization.Value.Levels.Items) == 0 {
		return &harms
	}
	bound, control := p.UnderSCPs()
	for _, check := range catalogue {
		if !slices.Contains(check.RestsOn, events.KindPermissions) || slices.Contains([]string{"calls", "coverage", expectArea}, check.Area()) {
			continue
		}
		control.Blocked = nil
		again := check.runOn(&model.Pass{Audit: bound.Audit}, p.earlier)
		if len(p.Failures) > 0 {
			p.Unknowns = append(p.Unknowns, again.Unknowns...)
		}
		for _, f := range again.Faults {
			for _, blocked := range control.Blocked {
				if !f.Folded && !blocked.DocumentedOnly && slices.Contains(f.Resources, ref.Role(blocked.RoleARN)) {
					harms.Add(scpRule{blocked.Level, blocked.Policy.ARN, blocked.Statement}, scpHarm{blocked, f})
				}
			}
		}
	}
	p.Unknowns = append(p.Unknowns, control.Undecided...)
	return &harms
}

func (p *pass) scpFault(by scpRule, harms []scpHarm) model.Fault {
	worst := slices.MaxFunc(harms, func(a, b scpHarm) int {
		return cmp.Or(a.fault.Impact.Rank()-b.fault.Impact.Rank(), severityOf(a.fault).Rank()-severityOf(b.fault).Rank())
	})
	f := model.Fault{Subject: strings.TrimSpace(by.level + " " + ref.Name(by.policyARN) + " " + by.statement), Impact: worst.fault.Impact, Severity: worst.fault.Severity}
	roles := lists.GroupBy(harms, func(h scpHarm) string { return h.RoleARN })
	for role, own := range roles.All {
		actions := lists.Distinct(own, func(h scpHarm) string { return h.Action })
		f.Explain("Role %s cannot call %s, so %s.", ref.Name(role), prose.Or(actions...), prose.Some(lists.Distinct(own, func(h scpHarm) string { return h.fault.Title })...))
		f.Resources = append(f.Resources, ref.Role(role))
	}
	for _, harm := range harms {
		f.Hurts, f.Affects = append(f.Hurts, harm.fault.Hurts...), append(f.Affects, harm.fault.Affects...)
	}
	f.Hurts = lists.Unique(f.Hurts)
	who := prose.Agree(len(roles.Keys), "role ", "roles ") + prose.Some(lists.Map(roles.Keys, ref.Name)...)
	const noGrantHelps = "More permissions in this account will not help. Ask an administrator of the organization to "

	if policy := worst.Policy; worst.Cause == iampolicy.ExplicitDeny {
		f.Title = fmt.Sprintf("service control policy %s denies %s to %s", policy.Name, worst.Action, who)
		f.Explain("Statement %s of service control policy %s (%s) denies it. The policy is attached to %s.", by.statement, policy.Name, ref.Name(policy.ARN), model.LevelTitle(by.level))
		f.Resources = append(f.Resources, policy.ARN)
		f.Fix = model.Fix{
			Advice: fmt.Sprintf("%sexempt %s from statement %s, with ArnNotLike on aws:PrincipalArn. In the management account:", noGrantHelps, who, by.statement),
			Edits:  []edit.Edit{model.ExemptFromSCP(policy, by.statement, roles.Keys)},
		}
		return f
	}
	level := p.Organization.Value.Levels.Find(func(level snapshot.OrganizationLevel) bool { return level.ID == by.level }).Value
	attached := lists.Map(level.Policies.Items, func(policy snapshot.Policy) string { return policy.Name })
	f.Title = fmt.Sprintf("no service control policy of %s allows %s to %s", model.LevelTitle(by.level), worst.Action, who)
	f.Explain("Every level from the root down must allow an action, and %s has only %s.", model.LevelTitle(by.level), prose.And(attached...))
	f.Resources = append(f.Resources, by.level)
	actions := lists.Distinct(harms, func(h scpHarm) string { return h.Action })
	f.Fix.Advice = fmt.Sprintf("%sallow %s there.", noGrantHelps, prose.And(actions...))
	if len(attached) > 0 {
		f.Fix.Advice += " In the management account, this adds that to policy " + attached[0] + ":"
		f.Fix.Edits = []edit.Edit{model.AllowInSCP(level.Policies.Items[0], actions)}
	}
	return f
}

func severityOf(f model.Fault) finding.Severity {
	return cmp.Or(f.Severity, model.UsualSeverity[f.Impact])
}

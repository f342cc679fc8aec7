package model

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/eksaudit/eksaudit/events"
	"github.com/eksaudit/eksaudit/internal/model/accessdenied"
	"github.com/eksaudit/eksaudit/internal/model/component"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/internal/model/prose"
	"github.com/eksaudit/eksaudit/internal/model/ref"
	"github.com/eksaudit/eksaudit/shared/iampolicy"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

const organizationAdmin = "an administrator of the organization, in its management account or a delegated one"

// policyOwners say who can change each kind of policy.
var policyOwners = map[accessdenied.PolicyKind]string{
	accessdenied.IdentityPolicy:        "whoever manages the caller's policies",
	accessdenied.PermissionsBoundary:   "the boundary's owner, usually the account's IAM administrator",
	accessdenied.ServiceControlPolicy:  organizationAdmin,
	accessdenied.ResourceControlPolicy: organizationAdmin,
	accessdenied.SessionPolicy:         "whoever starts the session: for a pod, the owner of its Pod Identity association or of the code that assumes the role",
	accessdenied.EndpointPolicy:        "the owner of the VPC endpoint, usually the network team",
	accessdenied.ResourcePolicy:        "the owner of the resource",
}

// blocker is what denied a call, as far as AWS's message and the caller's policies show.
type blocker struct {
	accessdenied.Denial
	// policy names it for the reader; "" where only its kind is known.
	policy string
	// allowedNow is set where AWS gave no reason and the caller's own policies allow the call.
	allowedNow bool
}

// CallerCan checks a denied call by the policies that the caller's role has now.
func (a *Audit) CallerCan(call events.Change) iampolicy.Decision {
	role := a.Role(call.Caller.ARN)
	if role.State != snapshot.Present || isUser(call.Caller.ARN) {
		return iampolicy.Decision{}
	}
	return a.Can(role.Value, component.Need{Action: DeniedAction(call), Resource: cmp.Or(accessdenied.Resource(call.Error.Message), "*")})
}

func (a *Audit) blockerOf(call events.Change) blocker {
	said, now := accessdenied.Parse(call.Error.Message), a.CallerCan(call)
	b := blocker{Denial: said, allowedNow: said.By == "" && now.Verdict == iampolicy.Allowed}
	if said.PolicyARN != "" {
		b.policy = fmt.Sprintf("the %s %s", said.By, said.PolicyARN)
	}
	seenIn := accessdenied.IdentityPolicy
	if now.InBoundary {
		seenIn = accessdenied.PermissionsBoundary
	}
	if blocked := now.Cause == iampolicy.ExplicitDeny || now.Cause == iampolicy.OutsideBoundary; blocked && cmp.Or(said.By, seenIn) == seenIn {
		b.By, b.Explicit, b.policy = seenIn, now.Cause == iampolicy.ExplicitDeny, PolicyTitle(now)
	}
	return b
}

// lacksAllow reports whether an Allow in the caller's own policies is what is missing, as far as can be told.
func (b blocker) lacksAllow() bool {
	return !b.Explicit && !b.allowedNow && cmp.Or(b.By, accessdenied.IdentityPolicy) == accessdenied.IdentityPolicy
}

func (b blocker) advice(caller string, actions []string) string {
	const others = "a service control policy, a session policy, a VPC endpoint policy or the resource's own policy"
	switch listed := prose.And(actions...); {
	case b.lacksAllow() && b.By == "":
		return fmt.Sprintf("Allow %s for %s. If a policy allows that already, look for a deny, a permissions boundary or a service control policy.", listed, caller)
	case b.lacksAllow():
		return fmt.Sprintf("Allow %s in a policy of %s.", listed, caller)
	case b.allowedNow:
		return fmt.Sprintf("The policies of %s allow %s now. Unless they changed after the call, %s denied it; start with the administrator of the organization.", caller, listed, others)
	case b.By == "":
		return fmt.Sprintf("A Deny statement blocks %s for %s, so more permissions will not help. If it is not in the caller's policies or boundary, it is in %s.", listed, caller, others)
	default:
		policy, verb, change := cmp.Or(b.policy, prose.Article(string(b.By))), "does not allow", "allow the call"
		if b.Explicit {
			verb, change = "denies", "exempt the call"
		}
		return fmt.Sprintf("%s %s %s, so more permissions for %s will not help. The policy must %s. Ask %s.", prose.Capital(policy), verb, listed, caller, change, policyOwners[b.By])
	}
}

// BlameDenial says which actions one caller is denied, by which kind of policy, and who can change that.
func (a *Audit) BlameDenial(f *Fault, calls ...events.Change) {
	callerARN := calls[0].Caller.ARN
	caller := cmp.Or(ref.Name(callerARN), calls[0].Actor)
	f.Explain("The caller, %s, is not allowed %s.", caller, prose.Or(lists.Map(calls, DeniedAction)...))
	var blockers lists.Groups[blocker, string]
	for _, call := range calls {
		b := a.blockerOf(call)
		blockers.Add(b, DeniedAction(call))
		if now := a.CallerCan(call); b.lacksAllow() && now.Verdict == iampolicy.Unknown && now.Statement != "" && !now.InBoundary {
			f.Explain("Statement %s of %s covers %s, but only for some resources or under a condition. Compare those with the call.",
				now.Statement, PolicyTitle(now), DeniedAction(call))
		}
	}
	// What an Allow cannot overcome comes first.
	var blocked, unallowed []string
	for b, actions := range blockers.All {
		if b.lacksAllow() {
			unallowed = append(unallowed, b.advice(caller, actions))
		} else {
			blocked = append(blocked, b.advice(caller, actions))
		}
	}
	f.Fix.Advice = strings.Join(append(blocked, unallowed...), " ")
	if callerARN == "" {
		return
	}
	f.Resources = append(slices.Clip(f.Resources), PrincipalRef(callerARN))
	if slices.ContainsFunc(blockers.Keys, func(b blocker) bool { return !b.BeyondCaller() }) {
		f.RestsOn = append(f.RestsOn, a.OwnPolicies(a.Role(callerARN).Value)...)
	}
}

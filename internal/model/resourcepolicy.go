package model

import (
	"slices"
	"strings"

	"github.com/eksaudit/eksaudit/internal/model/component"
	"github.com/eksaudit/eksaudit/shared/iampolicy"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

// CanWith decides a need by a role's policies and a resource's policy in the same account: either may allow
// it, and a deny in either wins.
func (a *Audit) CanWith(role snapshot.Role, policy snapshot.Policy, needed component.Need) iampolicy.Decision {
	own, admitted := a.Can(role, needed), a.Admits(policy, role, needed)
	switch {
	case admitted.Cause == iampolicy.ExplicitDeny:
		return admitted
	case own.Cause == iampolicy.ExplicitDeny || own.Verdict == iampolicy.Allowed:
		return own
	case admitted.Verdict == iampolicy.Unknown || admitted.Verdict == iampolicy.Allowed && !admitted.ViaAccount:
		return admitted
	}
	return own
}

// Admits asks a resource's policy alone.
func (a *Audit) Admits(policy snapshot.Policy, role snapshot.Role, needed component.Need) iampolicy.Decision {
	return iampolicy.NewResourcePolicy(policy).Admits(iampolicy.Principal{ARN: role.ARN}, a.Request(role, needed))
}

// Missing makes refusals that a check has worked out itself into what PermissionFault takes.
func Missing(role snapshot.Role, refusals ...Refusal) MissingActions {
	return MissingActions{role, refusals}
}

// GrantAllows reports whether a grant lets a role take an action, whatever the request.
func GrantAllows(grant snapshot.Grant, roleARN, action string) bool {
	return SamePrincipal(grant.Grantee, roleARN) && !grant.Constrained && slices.Contains(grant.Operations, KeyOperation(action))
}

// KeyOperation is an action as a grant names it.
func KeyOperation(action string) string { return strings.TrimPrefix(action, "kms:") }

package culprit

import (
	"cmp"
	"slices"
	"strings"

	"github.com/eksaudit/eksaudit/events"
	"github.com/eksaudit/eksaudit/internal/model/accessdenied"
	"github.com/eksaudit/eksaudit/internal/model/ref"
	"github.com/eksaudit/eksaudit/shared/iampolicy"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

// beyondTheRole is a cause that no change to the role or its policies has a part in.
const beyondTheRole iampolicy.Cause = -1

// denialOf reads a refused call. Its cause is zero where the message gives none.
func denialOf(call events.Change) []Denial {
	if !call.Failed() || call.Error.Class != events.Denied {
		return nil
	}
	denial := Denial{Action: cmp.Or(call.Error.MissingAction, callOf(call))}
	switch reason := accessdenied.Parse(call.Error.Message); {
	case reason.BeyondCaller():
		denial.Decision.Cause = beyondTheRole
	case reason.By == accessdenied.PermissionsBoundary:
		denial.Decision.Cause = iampolicy.OutsideBoundary
	case reason.Explicit:
		denial.Decision.Cause = iampolicy.ExplicitDeny
	case reason.By == accessdenied.IdentityPolicy:
		denial.Decision.Cause = iampolicy.NotAllowed
	}
	return []Denial{denial}
}

func (d Denial) mayBe(causes ...iampolicy.Cause) bool {
	return d.Decision.Cause == 0 || slices.Contains(causes, d.Decision.Cause)
}

var allowAll = snapshot.Policy{Name: "all", Document: `{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Action":"*","Resource":"*"}]}`}

// ask judges an action on any resource by these policies alone.
func ask(action string, policies ...snapshot.Policy) iampolicy.Verdict {
	role := iampolicy.NewRole(snapshot.Role{Policies: snapshot.All(policies...), Boundary: snapshot.Gone[snapshot.Policy]()})
	return role.Can(iampolicy.Request{Action: action, Resource: "*"}).Verdict
}

// denies says whether a policy of the role holds a Deny that is behind the fault.
func (j *judge) denies(policy snapshot.Policy) likelihood {
	return likeliestOr(when(strings.Contains(policy.Document, `"Deny"`), possible), j.Denials, func(denial Denial) likelihood {
		decider := denial.Decision.Policy
		switch {
		case !denial.mayBe(iampolicy.ExplicitDeny):
			return never
		case decider.Name == policy.Name && decider.ARN == policy.ARN:
			return match
		}
		return map[iampolicy.Verdict]likelihood{iampolicy.Denied: match, iampolicy.Unknown: indirect}[ask(denial.Action, allowAll, policy)]
	})
}

// rewritten says whether a policy may have granted a missing action before its document was replaced.
// That is likelier where it still speaks of the action's service.
func (j *judge) rewritten(policy snapshot.Policy) likelihood {
	return likeliestOr(indirect, j.Denials, func(denial Denial) likelihood {
		service, _, _ := strings.Cut(denial.Action, ":")
		if strings.Contains(strings.ToLower(policy.Document), `"`+service+":") {
			return when(denial.mayBe(iampolicy.NotAllowed), possible)
		}
		return when(denial.mayBe(iampolicy.NotAllowed), indirect)
	})
}

// mayHaveGranted is for the loss of a policy whose document is unknown.
func (j *judge) mayHaveGranted(events.Change) likelihood {
	return j.byAPI(iampolicy.NotAllowed)
}

// byAPI makes a change a suspect if a denial may have one of the causes that its API can bring about.
func (j *judge) byAPI(causes ...iampolicy.Cause) likelihood {
	return likeliestOr(possible, j.Denials, func(denial Denial) likelihood { return when(denial.mayBe(causes...), possible) })
}

// roleOf is the role that a change was made to, as it is now.
func (j *judge) roleOf(change events.Change) snapshot.Role {
	return j.IAM.Roles[ref.Name(Altered(change)[0])].Value
}

// policyARN is the managed policy that a change names, or "".
func policyARN(change events.Change) string {
	return cmp.Or(withPrefix(change.Resources, "arn:")...)
}

func (j *judge) attached(change events.Change) snapshot.Fact[snapshot.Policy] {
	arn := policyARN(change)
	if arn == "" {
		return snapshot.Unread[snapshot.Policy]("the record names no policy")
	}
	return j.roleOf(change).Policies.Find(func(policy snapshot.Policy) bool { return policy.ARN == arn })
}

func (j *judge) policyAttached(change events.Change) likelihood {
	switch policy, arn := j.attached(change), policyARN(change); {
	case policy.State == snapshot.Present:
		return j.denies(policy.Value)
	case policy.State == snapshot.Absent:
		return never
	case ref.Account(arn) == "aws" && !strings.Contains(arn, "Deny") && !strings.Contains(arn, "Quarantine"):
		return min(indirect, j.byAPI(iampolicy.ExplicitDeny)) // few of AWS's other policies deny anything
	}
	return j.byAPI(iampolicy.ExplicitDeny)
}

// managed finds a managed policy's document anywhere in the snapshot.
func (j *judge) managed(arn string) (_ snapshot.Policy, found bool) {
	for _, role := range j.IAM.Roles {
		for _, policy := range append(slices.Clip(role.Value.Policies.Items), role.Value.Boundary.Value) {
			if arn != "" && policy.ARN == arn {
				return policy, true
			}
		}
	}
	policy, found := j.IAM.Detached[arn]
	return policy, found
}

func (j *judge) policyDetached(change events.Change) likelihood {
	if j.attached(change).State == snapshot.Present {
		return never
	}
	arn := policyARN(change)
	policy, known := j.managed(arn)
	return likeliestOr(possible, j.Denials, func(denial Denial) likelihood {
		switch {
		case !denial.mayBe(iampolicy.NotAllowed):
			return never
		case known:
			return when(ask(denial.Action, policy) != iampolicy.Denied, match)
		case denial.GrantedBy != "" && ref.Name(arn) == ref.Name(denial.GrantedBy):
			return match
		}
		return possible
	})
}

func (j *judge) inlinePolicyPut(change events.Change) likelihood {
	if change.Details != nil {
		policy := j.roleOf(change).Policies.Find(func(policy snapshot.Policy) bool {
			return policy.ARN == "" && policy.Name == change.Details.InlinePolicy
		})
		switch policy.State {
		case snapshot.Present:
			return max(j.denies(policy.Value), j.rewritten(policy.Value))
		case snapshot.Absent:
			return j.rewritten(snapshot.Policy{})
		}
	}
	return j.byAPI(iampolicy.ExplicitDeny, iampolicy.NotAllowed)
}

// bounds says whether a boundary keeps out a missing action.
func (j *judge) bounds(boundary snapshot.Policy) likelihood {
	return likeliestOr(possible, j.Denials, func(denial Denial) likelihood {
		switch verdict := ask(denial.Action, boundary); {
		case denial.Decision.Cause == beyondTheRole:
			return never
		case denial.Decision.InBoundary, verdict == iampolicy.Denied:
			return match
		default:
			return when(verdict == iampolicy.Unknown, indirect)
		}
	})
}

func (j *judge) boundarySet(change events.Change) likelihood {
	boundary := j.roleOf(change).Boundary
	if boundary.State == snapshot.Unknown {
		return j.byAPI(iampolicy.OutsideBoundary, iampolicy.ExplicitDeny)
	}
	inForce := boundary.State == snapshot.Present && (policyARN(change) == "" || policyARN(change) == boundary.Value.ARN)
	return when(inForce, j.bounds(boundary.Value))
}

func (j *judge) policyVersionSet(change events.Change) likelihood {
	arn := policyARN(change)
	for _, id := range withPrefix(j.Resources, "role/") {
		if boundary := j.IAM.Roles[ref.Name(id)].Value.Boundary; boundary.State == snapshot.Present && boundary.Value.ARN == arn {
			return j.bounds(boundary.Value)
		}
	}
	policy, known := j.managed(arn)
	if !known {
		return j.byAPI(iampolicy.NotAllowed, iampolicy.ExplicitDeny, iampolicy.OutsideBoundary)
	}
	return max(j.denies(policy), j.rewritten(policy))
}

func (j *judge) adminPolicyRemoved(change events.Change) likelihood {
	arns, given := setting(change, "policyarn")
	switch {
	case !given:
		return possible
	case j.Check == "expect.access" && !j.NeedsAdmin:
		return match // any policy was the last
	}
	return when(slices.ContainsFunc(arns, func(arn string) bool { return strings.HasSuffix(arn, adminPolicy) }), match)
}

// entryDeleted clears the deletion of a node role's entry from the loss of the administrator.
func (j *judge) entryDeleted(change events.Change) likelihood {
	ofNodes := j.Compute.NodeGroups.Find(func(group snapshot.NodeGroup) bool { return group.RoleARN == change.Subject })
	return when(j.Check != "access.no-admin" || ofNodes.State != snapshot.Present, match)
}

package answer

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/eksaudit/eksaudit/internal/model"
	"github.com/eksaudit/eksaudit/internal/model/question"
	"github.com/eksaudit/eksaudit/internal/model/ref"
	"github.com/eksaudit/eksaudit/shared/iampolicy"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

const callerAccount = "kms:calleraccount"

// byResource asks the resource's own policy where that must allow the call: a key's, a role's trust policy, or any in
// another account. It reports whether the role's policies still have a say.
func (c call) byResource(t *tally, role snapshot.Role, own iampolicy.Decision) bool {
	resource := c.need.Resource
	switch owner := ref.Account(resource); {
	case len(owner) == len(c.Cluster.Account) && owner != c.Cluster.Account:
		t.unknown("the resource is in account " + owner + ", so its own policy must allow the call too, and that cannot be read")
	case question.IsKey(resource):
		return c.byKey(t, role, own)
	case question.AsksTrust(c.need.Action, resource):
		return c.byTrust(t, role, own)
	case own.Verdict == iampolicy.Allowed:
		t.leaveOut("The resource's own policy, such as a bucket's, which can deny the call, and must allow it if another account owns the resource")
	case own.Cause == iampolicy.NotAllowed:
		t.leaveOut("The resource's own policy, such as a bucket's, which can allow the call by naming the role")
	}
	return true
}

func (c call) byKey(t *tally, role snapshot.Role, own iampolicy.Decision) bool {
	read := c.Compute.Keys[c.need.Resource]
	key := read.Value
	if key.Policy.State != snapshot.Present {
		t.unknown("the key's policy must allow the call too, and is unknown: " + cmp.Or(read.Reason, key.Policy.Reason, "it was not read"))
		return own.Cause == iampolicy.ExplicitDeny // it may allow the role by itself
	}
	c.need.Context = maps.Clone(c.need.Context)
	if _, given := c.need.Context[callerAccount]; !given {
		c.need.Context[callerAccount] = []string{c.Cluster.Account}
	}
	decision := c.Admits(snapshot.Policy{Name: "of key " + key.ID, Document: key.Policy.Value}, role, c.need)
	granted := slices.ContainsFunc(key.Grants.Items, func(grant snapshot.Grant) bool { return model.GrantAllows(grant, role.ARN, c.need.Action) })
	switch {
	case decision.Cause == iampolicy.ExplicitDeny:
	case granted:
		t.allow(ResourcePolicy, ref.Key(key.ID), "A grant of key "+key.ID+" allows it.")
		return c.stillHasASay(role, own)
	case !key.Grants.Complete && (decision.Verdict == iampolicy.Denied || own.Cause == iampolicy.NotAllowed):
		t.unknown(model.WhyIncomplete("the grants of key "+key.ID, key.Grants))
		return false
	}
	if key.State != "Enabled" {
		t.leaveOut("The key's state, " + key.State + ", in which it encrypts and decrypts nothing")
	}
	return c.byRequiredPolicy(t, role, own, decision, ref.Key(key.ID), "the policy of key "+key.ID)
}

func (c call) byTrust(t *tally, role snapshot.Role, own iampolicy.Decision) bool {
	target, name := c.Role(c.need.Resource), ref.Name(c.need.Resource)
	switch target.State {
	case snapshot.Unknown:
		t.unknown("the trust policy of role " + name + " must allow the call too, and is unknown: " + cmp.Or(target.Reason, askLive))
		return own.Cause == iampolicy.ExplicitDeny
	case snapshot.Absent:
		t.block(ResourcePolicy, ref.Role(name), because("Role "+name+" does not exist.", "Create the role again, or name one that exists."))
		return false
	case snapshot.Present:
	}
	decision := iampolicy.NewRole(snapshot.Role{Trust: target.Value.Trust}).Trusts(iampolicy.Principal{ARN: role.ARN}, c.Request(role, c.need))
	if decision.Verdict == iampolicy.Denied {
		var f model.Fault
		model.BlameTrust(&f, target.Value, decision, "role "+ref.Name(role.ARN),
			model.PolicyStatement{Effect: "Allow", Principal: map[string]string{"AWS": role.ARN}, Action: []string{c.need.Action}})
		t.block(ResourcePolicy, ref.Role(name), f)
		return c.stillHasASay(role, own)
	}
	return c.byRequiredPolicy(t, role, own, decision, ref.Role(name), "the trust policy of role "+name)
}

// byRequiredPolicy takes the decision of a policy that either admits the role itself, or leaves it to the role's own.
func (c call) byRequiredPolicy(t *tally, role snapshot.Role, own, decision iampolicy.Decision, resource, title string) bool {
	name := ref.Name(role.ARN)
	switch {
	case decision.Cause == iampolicy.ExplicitDeny:
		t.block(ResourcePolicy, resource, because(fmt.Sprintf("Statement %s of %s denies it.", decision.Statement, title), fmt.Sprintf("Exempt role %s from statement %s.", name, decision.Statement)))
	case decision.Verdict == iampolicy.Denied:
		t.block(ResourcePolicy, resource, because(fmt.Sprintf("No statement of %s allows it to role %s or to its account.", title, name), "Name the role in "+title+"."))
	case decision.Verdict == iampolicy.Unknown:
		t.unknown(decision.Reason)
	case decision.ViaAccount:
		t.allow(ResourcePolicy, resource, fmt.Sprintf("Statement %s of %s leaves it to the account's own policies.", decision.Statement, title))
		return true
	default:
		t.allow(ResourcePolicy, resource, fmt.Sprintf("Statement %s of %s allows it.", decision.Statement, title))
	}
	return c.stillHasASay(role, own)
}

// stillHasASay is for a role that needs no Allow of its own. A Deny and its boundary bind it all the same.
func (c call) stillHasASay(role snapshot.Role, own iampolicy.Decision) bool {
	return own.Cause != iampolicy.NotAllowed || c.BeyondBoundary(role, c.need)
}

package main

import (
	"github.com/eksaudit/eksaudit/shared/config"
	"github.com/eksaudit/eksaudit/shared/iampolicy"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

// outcome is an answer in iam-simulate's words.
type outcome string

const (
	allowed          outcome = "Allowed"
	explicitlyDenied outcome = "ExplicitlyDenied"
	implicitlyDenied outcome = "ImplicitlyDenied"
	unknown          outcome = "Unknown"
)

// kind is the policies that a trial varies.
type kind string

const (
	identityKind kind = "identity"
	trustKind    kind = "trust"
	keyKind      kind = "key"
)

// trial is one request and its policies.
type trial struct {
	kind       kind
	simulation simulation
	who        iampolicy.Principal
	// told is what iampolicy learns of the request. Where partial is set it is less than the oracle
	// does, and a definite answer must hold all the same.
	told    iampolicy.Request
	partial bool
	// question is the request for eksaudit can, if that can be asked it.
	question *config.Call
}

func (t trial) evaluate() outcome {
	var decision iampolicy.Decision
	switch t.kind {
	case identityKind:
		decision = iampolicy.NewRole(t.role()).Can(t.told)
	case trustKind:
		decision = iampolicy.NewRole(snapshot.Role{Trust: asJSON(*t.simulation.ResourcePolicy)}).Trusts(t.who, t.told)
	case keyKind:
		decision = iampolicy.NewResourcePolicy(snapshot.Policy{Document: asJSON(*t.simulation.ResourcePolicy)}).Admits(t.who, t.told)
	}
	// Beside a trust or key policy, the principal's own policies allow either everything or nothing.
	leftToNoPolicy := decision.ViaAccount && len(t.simulation.Identity) == 0
	switch {
	case decision.Verdict == iampolicy.Unknown:
		return unknown
	case decision.Cause == iampolicy.ExplicitDeny:
		return explicitlyDenied
	case decision.Verdict == iampolicy.Denied || leftToNoPolicy:
		return implicitlyDenied
	}
	return allowed
}

func (t trial) role() snapshot.Role {
	role := snapshot.Role{Policies: snapshot.All[snapshot.Policy](), Boundary: snapshot.Gone[snapshot.Policy]()}
	for _, named := range t.simulation.Identity {
		role.Policies.Items = append(role.Policies.Items, snapshot.Policy{Name: named.Name, Document: asJSON(named.Policy)})
	}
	for _, named := range t.simulation.Boundaries {
		role.Boundary = snapshot.Known(snapshot.Policy{Name: named.Name, Document: asJSON(named.Policy)})
	}
	return role
}

// agrees wants the same kind of denial too, unless a deny may depend on what iampolicy was not told.
func (t trial) agrees(ours, theirs outcome) bool {
	return ours == unknown || ours == theirs || t.partial && ours == implicitlyDenied && theirs == explicitlyDenied
}

// Package culprit says which changes can have caused a fault, and how likely each is.
package culprit

import (
	"net/netip"

	"github.com/eksaudit/eksaudit/events"
	"github.com/eksaudit/eksaudit/shared/iampolicy"
	"github.com/eksaudit/eksaudit/shared/reach"
)

// Fault is what a check found wrong, as far as that decides who can have caused it.
type Fault struct {
	Check, Subject string
	// Resources are the ids of all that it rests on.
	Resources []string
	// Kinds are the changes that it rests on. They decide for a check that has no entry in causesOf.
	Kinds []events.Kind
	// NodeSets is how many node groups and the like it hurts.
	NodeSets int
	// Templates are the launch template versions that those use.
	Templates []TemplateUse
	// FailedCall is set where a refusal is the fault.
	FailedCall *events.Change
	Evidence
}

// TemplateUse is one version of a launch template.
type TemplateUse struct {
	ID, Name string
	// Number is 0 where it is unknown.
	Number int64
	// Version is how the nodes ask for it: a number, "$Latest", "$Default", or "" for the default.
	Version string
}

// Evidence is what only the check that found a fault knows of it. Where a part is empty, a change
// of that kind is judged by its API alone.
type Evidence struct {
	// Flows are the security group rules that are missing.
	Flows []Flow
	// ACLBlocks are the traffic that network ACLs stop.
	ACLBlocks []reach.ACLBlock
	// Destinations are the addresses that routes do not lead to, where that is not the internet.
	Destinations []netip.Prefix
	// Denials are the actions that a role lacks.
	Denials []Denial
	// TagKeys are those of the tags that are missing.
	TagKeys []string
}

// Flow is traffic as the security groups at one end of it see it.
type Flow struct {
	Direction reach.Direction
	Port      reach.Port
	// GroupIDs are the groups that a rule for it may be on.
	GroupIDs []string
	// Peer is the other end. The zero value is the internet.
	Peer reach.End
}

// Denial is an action that a role may not take.
type Denial struct {
	Action   string
	Decision iampolicy.Decision
	// GrantedBy is the AWS managed policy that usually grants it, by name; "" if there is none.
	GrantedBy string
}

// Add takes in the evidence of another fault that the same finding tells of.
func (e *Evidence) Add(other Evidence) {
	e.Flows = append(e.Flows, other.Flows...)
	e.Destinations = append(e.Destinations, other.Destinations...)
	e.ACLBlocks = append(e.ACLBlocks, other.ACLBlocks...)
	e.Denials = append(e.Denials, other.Denials...)
	e.TagKeys = append(e.TagKeys, other.TagKeys...)
}

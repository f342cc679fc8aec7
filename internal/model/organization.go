package model

import (
	"regexp"
	"slices"
	"strings"

	"github.com/eksaudit/eksaudit/internal/model/component"
	"github.com/eksaudit/eksaudit/internal/model/deployment"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/internal/model/ref"
	"github.com/eksaudit/eksaudit/shared/iampolicy"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

// Blocked is a need of a role that the service control policies refuse.
type Blocked struct {
	RoleARN string
	component.Need
	// Level is the id of the root, unit or account whose policies decide.
	Level string
	iampolicy.Decision
}

// ServiceControl binds an audit's roles by the service control policies, and keeps what those refuse.
type ServiceControl struct {
	levels  []*iampolicy.Role
	Blocked []Blocked
	// Undecided say why the policies that were read may refuse more.
	Undecided []string
}

// UnderSCPs is a pass in which a role may do only what the service control policies allow too. In any
// other they play no part, so that one policy gives one finding, and an unknown one hides no other verdict.
func (a *Audit) UnderSCPs() (*Pass, *ServiceControl) {
	bound := *a
	bound.serviceControl = &ServiceControl{levels: lists.Map(a.Organization.Value.Levels.Items, func(level snapshot.OrganizationLevel) *iampolicy.Role {
		return iampolicy.NewRole(snapshot.Role{Policies: level.Policies, Boundary: snapshot.Gone[snapshot.Policy]()})
	})}
	return &Pass{Audit: &bound}, bound.serviceControl
}

// underSCPs narrows what a role's own policies decide, where the audit is bound.
func (a *Audit) underSCPs(role snapshot.Role, needed component.Need, own iampolicy.Decision) iampolicy.Decision {
	control := a.serviceControl
	if control == nil || strings.Contains(role.ARN, ":role/aws-service-role/") {
		return own
	}
	level, decision := control.decide(a.organizationRequest(role, needed))
	if decision.Verdict == iampolicy.Denied && needed.OrResource != "" {
		needed.Resource, needed.OrResource = needed.OrResource, ""
		return a.underSCPs(role, needed, own)
	}
	if decision.Verdict == iampolicy.Denied && needed.Or != nil {
		if other := a.Can(role, *needed.Or); other.Verdict != iampolicy.Denied {
			return other
		}
	}
	switch {
	case decision.Verdict == iampolicy.Denied:
		control.Blocked = append(control.Blocked, Blocked{role.ARN, needed, a.Organization.Value.Levels.Items[level].ID, decision})
		return decision
	case decision.Verdict == iampolicy.Unknown && decision.Policy.Name != "" && !needed.DocumentedOnly:
		control.Undecided = append(control.Undecided, "service control "+decision.Reason)
	}
	return own
}

// decide wants an Allow at every level, and a Deny at none. A Deny comes first, since no Allow overcomes it.
func (c *ServiceControl) decide(request iampolicy.Request) (level int, _ iampolicy.Decision) {
	decisions := lists.Map(c.levels, func(policies *iampolicy.Role) iampolicy.Decision { return policies.Can(request) })
	for _, decides := range []func(iampolicy.Decision) bool{
		func(d iampolicy.Decision) bool { return d.Cause == iampolicy.ExplicitDeny },
		func(d iampolicy.Decision) bool { return d.Verdict == iampolicy.Denied },
		func(d iampolicy.Decision) bool { return d.Verdict == iampolicy.Unknown },
	} {
		if level = slices.IndexFunc(decisions, decides); level >= 0 {
			return level, decisions[level]
		}
	}
	return 0, iampolicy.Decision{Verdict: iampolicy.Allowed}
}

// organizationOfAWS stands for that of AWS's own registries, of which it is known only that it is another one.
const organizationOfAWS = "o-amazon"

// organizationRequest adds the keys by which service control policies usually exempt a call.
func (a *Audit) organizationRequest(role snapshot.Role, needed component.Need) iampolicy.Request {
	request := a.Request(role, needed)
	values, organization := request.Context.Values, a.Organization.Value.ID
	values["aws:PrincipalOrgID"] = []string{organization}
	if _, given := values["aws:ViaAWSService"]; !given && values["kms:ViaService"] == nil && !passedOn[needed.Action] {
		values["aws:ViaAWSService"] = []string{"false"}
	}
	switch owner := ref.Account(request.Resource); owner {
	case a.Cluster.Account:
		values["aws:ResourceAccount"], values["aws:ResourceOrgID"] = []string{owner}, []string{organization}
	case component.AddonRegistry:
		values["aws:ResourceAccount"], values["aws:ResourceOrgID"] = []string{owner}, []string{organizationOfAWS}
	}
	if _, regional := values["aws:RequestedRegion"]; !regional && !passedOn[needed.Action] {
		values["aws:RequestedRegion"] = []string{deployment.IAMRegion(a.Cluster.Region)}
	}
	// Only a caller who may tag the session can add to the role's own tags, and those of Pod Identity are known.
	if values["aws:PrincipalTag/eks-cluster-arn"] != nil || !mayTagSessions.MatchString(role.Trust) {
		request.Context.Absent = append(request.Context.Absent, "aws:PrincipalTag/")
	}
	return request
}

var mayTagSessions = regexp.MustCompile(`(?i)"sts:(tag|[^"]*\*)|"Action"\s*:\s*\[?\s*"\*"|"NotAction"`)

// passedOn are the actions that another service checks or calls for the role, in a region that AWS does not document.
var passedOn = map[string]bool{"iam:PassRole": true, "iam:CreateServiceLinkedRole": true}

// LevelTitle names a level of the organization in a sentence.
func LevelTitle(id string) string {
	switch {
	case strings.HasPrefix(id, "r-"):
		return "the organization's root"
	case strings.HasPrefix(id, "ou-"):
		return "organizational unit " + id
	}
	return "account " + id
}

// NoteUnreadSCPs records which of the organization's levels and policies are not known.
func (p *Pass) NoteUnreadSCPs() {
	levels := p.Organization.Value.Levels
	p.Unknown(WhyIncomplete("the organization's levels", levels))
	for _, level := range levels.Items {
		p.Unknown(WhyIncomplete("the service control policies of "+LevelTitle(level.ID), level.Policies))
	}
}

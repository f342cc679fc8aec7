package model

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/eksaudit/eksaudit/internal/model/component"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/shared/iampolicy"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

// placeholders fills in a need for this cluster.
func (a *Audit) placeholders() *strings.Replacer {
	cluster := a.Cluster
	// Without EKS's own add-ons, the images may come from a mirror in any account.
	registry := "*"
	if len(a.Addons.Items) > 0 && slices.Contains(component.AddonRegistryRegions, cluster.Region) {
		registry = component.AddonRegistry
	}
	domain := "amazonaws.com"
	if cluster.Partition == "aws-cn" {
		domain += ".cn"
	}
	return strings.NewReplacer("{partition}", cluster.Partition, "{domain}", domain, "{region}", cluster.Region,
		"{account}", cluster.Account, "{cluster}", cluster.Name, "{registry}", registry)
}

// Request is a need as the role would ask it. Any condition key that is not set here is unknown.
func (a *Audit) Request(role snapshot.Role, needed component.Need) iampolicy.Request {
	values := map[string][]string{
		"aws:RequestedRegion":       {a.Cluster.Region},
		"aws:PrincipalArn":          {role.ARN},
		"aws:PrincipalAccount":      {a.Cluster.Account},
		"aws:PrincipalType":         {"AssumedRole"},
		"aws:PrincipalIsAWSService": {"false"},
		"aws:SecureTransport":       {"true"},
		"aws:CurrentTime":           {a.TakenAt.UTC().Format(time.RFC3339)},
		"aws:EpochTime":             {strconv.FormatInt(a.TakenAt.Unix(), 10)},
	}
	if strings.HasPrefix(needed.Action, "iam:") || strings.HasPrefix(needed.Action, "route53:") {
		delete(values, "aws:RequestedRegion")
	}
	// Session tags may add to the role's own, so other aws:PrincipalTag keys stay unknown.
	for key, value := range role.Tags {
		values["aws:PrincipalTag/"+key] = []string{value}
	}
	var present []string
	for key, listed := range needed.Context {
		maps.DeleteFunc(values, func(set string, _ []string) bool { return strings.EqualFold(set, key) })
		if slices.Contains(listed, component.AnyValue) {
			present = append(present, a.fill.Replace(key))
		} else {
			values[a.fill.Replace(key)] = lists.Map(listed, a.fill.Replace)
		}
	}

	return iampolicy.Request{Action: needed.Action, Resource: a.fill.Replace(needed.Resource), Context: iampolicy.Context{Values: values, Present: present}}
}

// Can checks a need by the role's policies and its boundary.
func (a *Audit) Can(role snapshot.Role, needed component.Need) iampolicy.Decision {
	decision := a.evaluator(role).Can(a.Request(role, needed))
	if decision.Verdict == iampolicy.Denied && needed.OrResource != "" {
		needed.Resource, needed.OrResource = needed.OrResource, ""
		return a.Can(role, needed)
	}
	if decision.Verdict == iampolicy.Denied && needed.Or != nil {
		if other := a.Can(role, *needed.Or); other.Verdict != iampolicy.Denied {
			return other
		}
	}
	return a.underSCPs(role, needed, decision)
}

// evaluator parses a role's policies once for all checks.
func (a *Audit) evaluator(role snapshot.Role) *iampolicy.Role {
	if a.roles[role.ARN] == nil {
		a.roles[role.ARN] = iampolicy.NewRole(role)
	}
	return a.roles[role.ARN]
}

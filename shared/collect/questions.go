package collect

import (
	"slices"

	"github.com/eksaudit/eksaudit/internal/model"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/internal/model/question"
	"github.com/eksaudit/eksaudit/internal/model/trust"
	"github.com/eksaudit/eksaudit/shared/config"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

// mostWorkloadRoles is as many as have their policies read for no question in particular, in some 40 s.
const mostWorkloadRoles = 100

// expected are the cluster's expectations. Their terms were checked when they were loaded.
func (r *reading) expected() []config.Expectation { return r.settings.Clusters[r.cluster.Name].Expect }

// askedEnds are the ids and addresses whose interfaces a question needs.
func (r *reading) askedEnds() []string {
	var names []string
	for _, e := range r.expected() {
		for _, text := range []string{val(e.Reach).From, val(e.Reach).To} {
			if end, _ := question.ParseEnd(text); end.HasInterfaces() {
				names = append(names, end.Name)
			}
		}
	}
	return set(names)
}

func (r *reading) askedKeys() []string {
	return lists.Filter(each(r.expected(), func(e config.Expectation) string { return val(e.Can).Resource }), question.IsKey)
}

// wantAskedRoles has the principals read that a question names, or that its service account may get.
func (r *reading) wantAskedRoles(objects snapshot.Kubernetes, associations snapshot.List[snapshot.PodIdentity], trusting snapshot.List[snapshot.Role]) {
	rolesOf := func(wanted func(model.ServiceAccount) bool, admits func(snapshot.Role) bool) (arns []string) {
		for _, link := range associations.Items {
			if wanted(model.ServiceAccount{Namespace: link.Namespace, Name: link.ServiceAccount}) {
				arns = append(arns, link.RoleARN, link.TargetRoleARN)
			}
		}
		for _, account := range objects.ServiceAccounts.Items {
			if wanted(model.ServiceAccount(account.ObjectName)) {
				arns = append(arns, account.RoleARN)
			}
		}
		return lists.Unique(append(arns, each(lists.Filter(trusting.Items, admits), func(role snapshot.Role) string { return role.ARN })...))
	}
	var arns []string
	if r.forAnyQuestion {
		arns = lists.First(rolesOf(func(model.ServiceAccount) bool { return true }, func(snapshot.Role) bool { return true }), mostWorkloadRoles)
	}
	for _, e := range r.expected() {
		principal, _ := question.ParsePrincipal(val(e.Access).Principal)
		r.wantPrincipal(principal.ARN)
		if question.AsksTrust(val(e.Can).Action, val(e.Can).Resource) {
			r.wantPrincipal(e.Can.Resource)
		}
		caller, _ := question.ParseCaller(val(e.Can).As)
		arns = append(arns, caller.RoleARN)
		if asked := (model.ServiceAccount{Namespace: caller.Namespace, Name: caller.ServiceAccount}); asked.Name != "" {
			arns = append(arns, lists.First(rolesOf(func(account model.ServiceAccount) bool { return account == asked }, func(role snapshot.Role) bool {
				return r.admits(role, asked) || slices.Contains(trust.Parse(role.Trust, r.cluster.OIDCIssuer).Accounts(), trust.Account(asked))
			}), mostWorkloadRoles)...)
		}
	}
	for _, arn := range arns {
		r.wantPermissions(arn)
	}
}

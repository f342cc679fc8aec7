package model

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/eksaudit/eksaudit/events"
	"github.com/eksaudit/eksaudit/internal/model/component"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/internal/model/ref"
	"github.com/eksaudit/eksaudit/internal/model/trust"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

// CredentialSource is how a service account's pods get their AWS credentials.
type CredentialSource int

// The sources.
const (
	// FromAssociation is Pod Identity, which wins over an annotation.
	FromAssociation CredentialSource = iota + 1
	// FromAddon is the role that an EKS add-on names.
	FromAddon
	// FromAnnotation is the role that the service account names.
	FromAnnotation
	// FromTrust is a role that only its trust policy ties to the service account.
	FromTrust
	// FromRefusal is a role that STS refused the service account, where its annotation was not read.
	FromRefusal
	// FromOwnKeys is whatever the pod's spec gives it, which is not read.
	FromOwnKeys
	// FromNode is no role of its own, so the node's where the pod can reach that. Without Workloads, an
	// annotation may still give it one; see AnnotatedRole.
	FromNode
)

// Identity is a service account, the role that its pods get, and what runs under it.
type Identity struct {
	// Account is zero where it is not known. One from a trust policy may hold wildcards.
	Account ServiceAccount
	Source  CredentialSource
	// RoleARN is the role that the pods end up in, so an association's target role; "" for none.
	// The role may be gone or in another account, and an annotation may misspell it.
	RoleARN     string
	Association snapshot.PodIdentity
	// Addon is the name of the EKS add-on that it belongs to, if any.
	Addon string
	// Component has no name where it serves no known one. Version is the image's or else the add-on's, as "v1.2.3".
	Component component.Component
	Version   string
	// Workloads are those that have or want pods, where Kubernetes was read.
	Workloads []snapshot.Workload
	// InUse is Yes where a pod, an add-on, an event or IAM shows it, No for a leftover, and else Maybe.
	InUse Answer
	// SharedRole is set for FromTrust where the role admits others too, whose use IAM may be showing.
	SharedRole bool
	// Replaced is set for FromTrust where the service account is seen to have another role, or none.
	Replaced bool
	// Refusal is the latest call in which STS refused it this role, if any.
	Refusal *events.Change
}

// ByOIDC reports whether the role is taken through the cluster's OIDC provider.
func (i Identity) ByOIDC() bool {
	return i.Source == FromAddon || i.Source == FromAnnotation || i.Source == FromTrust || i.Source == FromRefusal
}

// Running reports whether it is surely in use in this cluster.
func (i Identity) Running() bool { return i.InUse == Yes && !i.SharedRole }

// String names it in a sentence.
func (i Identity) String() string {
	switch {
	case i.Addon != "":
		return "add-on " + i.Addon
	case i.Account.Name != "":
		return "service account " + i.Account.String()
	}
	return "the pods that use role " + ref.Name(i.RoleARN)
}

// Identities are all that the snapshot shows. A service account has several where its workloads serve
// different components, or where several roles trust it.
func (a *Audit) Identities() []Identity { return a.identities() }

// IdentitiesOf are those of a component that are no leftovers.
func (a *Audit) IdentitiesOf(componentName string) []Identity {
	return lists.Filter(a.Identities(), func(i Identity) bool { return i.Component.Name == componentName && i.InUse != No })
}

// RunningOf are the identities of a component that are surely in use. It records why there may be more.
func (p *Pass) RunningOf(componentName string) []Identity {
	p.DoubtUseOf(p.IdentitiesOf(componentName))
	return lists.Filter(p.IdentitiesOf(componentName), Identity.Running)
}

// DoubtUseOf records the reads that failed, and would show whether these identities, or others, are in use.
func (p *Pass) DoubtUseOf(identities []Identity) {
	p.Unknowns = append(p.Unknowns, p.WhyIdentitiesIncomplete()...)
	for _, i := range identities {
		if i.InUse == Maybe && i.RoleARN != "" && p.Failed("iam:GetRole") {
			Read(p, "role "+ref.Name(i.RoleARN), p.Role(i.RoleARN))
		}
	}
}

// IdentitiesWith are those whose pods take a role or pass through it.
func (a *Audit) IdentitiesWith(roleARN string) []Identity {
	return lists.Filter(a.Identities(), func(i Identity) bool {
		return roleARN != "" && (SamePrincipal(i.RoleARN, roleARN) || SamePrincipal(i.Association.RoleARN, roleARN))
	})
}

// WhyIdentitiesIncomplete says why there may be more identities; nothing where that is by design.
func (a *Audit) WhyIdentitiesIncomplete() []string {
	why := []string{WhyIncomplete("add-ons", a.Addons), WhyIncomplete("Pod Identity associations", a.PodIdentities)}
	if a.IAM.Federated.Reason != "" {
		why = append(why, WhyIncomplete("the roles that trust the cluster", a.IAM.Federated))
	}
	if objects := a.Kubernetes.Value; a.Kubernetes.State == snapshot.Present {
		why = append(why, WhyIncomplete("service accounts", objects.ServiceAccounts), WhyIncomplete("workloads", objects.Workloads))
	}
	return lists.Unique(why)
}

// PodsRead reports whether every service account and workload was read.
func (a *Audit) PodsRead() bool {
	return a.Kubernetes.Value.ServiceAccounts.Complete && a.Kubernetes.Value.Workloads.Complete
}

// LeftoverAfter is how long a role must be idle to count as a leftover. A role that nobody can assume
// is idle too, so this is also how long IAM's record keeps such a fault an alert.
const LeftoverAfter = 14 * 24 * time.Hour

// RoleInUse says whether IAM or an event shows a recent use of a role since the cluster was made.
func (a *Audit) RoleInUse(roleARN string) Answer {
	recent := func(at time.Time) bool { return a.TakenAt.Sub(at) < LeftoverAfter && !at.Before(a.Cluster.CreatedAt) }
	lastUsed := a.Role(roleARN).Value.LastUsed
	switch {
	case lastUsed.State == snapshot.Present && recent(lastUsed.Value),
		slices.ContainsFunc(a.Changes, func(change events.Change) bool { return recent(change.Time) && a.showsUse(change, roleARN) }):
		return Yes
	case lastUsed.State == snapshot.Unknown:
		return Maybe
	}
	return No
}

func (a *Audit) showsUse(change events.Change, roleARN string) bool {
	provider := change.Caller.OIDCProvider
	if provider != "" && ref.OIDCProvider(provider) != ref.OIDCProvider(a.Cluster.OIDCIssuer) {
		return false
	}
	return madeByAny(change, roleARN) && !a.madeByPodElsewhere(change)
}

// TrustingRoles are the roles whose trust policy names the cluster's issuer.
func (a *Audit) TrustingRoles() []snapshot.Role {
	roles := map[string]snapshot.Role{}
	for _, listed := range a.IAM.Federated.Items {
		roles[ref.Name(listed.ARN)] = listed
	}
	for name, role := range a.IAM.Roles {
		if role.State == snapshot.Present && trust.NamesIssuer(role.Value.Trust, a.Cluster.OIDCIssuer) {
			roles[name] = role.Value
		} else if role.State != snapshot.Unknown {
			delete(roles, name)
		}
	}
	return slices.SortedFunc(maps.Values(roles), func(x, y snapshot.Role) int { return strings.Compare(x.ARN, y.ARN) })
}

func (a *Audit) findIdentities() []Identity {
	var found []Identity
	assigned := a.assignedRoles()
	running := a.runningWorkloads()
	for _, account := range lists.Unique(slices.Concat(assigned.Keys, running.Keys)) {
		identity := Identity{Account: account, Source: FromNode}
		if candidates := assigned.Items[account]; len(candidates) > 0 {
			identity = candidates[0]
		}
		found = append(found, a.withWorkloads(identity, running.Items[account])...)
	}
	found = append(found, assigned.Items[ServiceAccount{}]...)
	found = a.withRefusals(found)
	return append(found, a.trustedOnly(found)...)
}

// withRefusals adds the service accounts that only their refused tokens show.
func (a *Audit) withRefusals(known []Identity) []Identity {
	for _, call := range slices.Backward(a.Changes) {
		if call.Kind != events.KindRefusedToken || call.Subject == "" || !a.IsRecent(call) || !a.madeByCluster(call) || call.Caller.OIDCProvider == "" {
			continue
		}
		namespace, name, _ := strings.Cut(call.Caller.ServiceAccount, "/")
		account := ServiceAccount{namespace, name}
		asks := slices.IndexFunc(known, func(i Identity) bool {
			return i.Account == account && i.ByOIDC() && SamePrincipal(i.RoleARN, call.Subject)
		})
		hasAnother := slices.ContainsFunc(known, func(i Identity) bool {
			return i.Account == account && (i.Source == FromAssociation || i.Source == FromAddon)
		})
		switch {
		case asks >= 0:
			known[asks].InUse, known[asks].Refusal = Yes, cmp.Or(known[asks].Refusal, &call)
		case !hasAnother && !a.PodsRead():
			row, _ := component.OfAccount(name)
			known = append(known, Identity{Account: account, Source: FromRefusal, RoleARN: call.Subject, Component: row, InUse: Yes, Refusal: &call})
		}
	}
	return known
}

// assignedRoles gives each service account's sources, the one that wins first. Add-ons whose service
// account is not known are under the zero one.
func (a *Audit) assignedRoles() (assigned lists.Groups[ServiceAccount, Identity]) {
	addons := lists.Filter(a.Addons.Items, func(addon snapshot.Addon) bool {
		return addon.Status != snapshot.Deleting && !component.Named(addon.Name).IgnoresRole
	})
	add := func(identity Identity) {
		for _, addon := range addons {
			if addon.Name == identity.Addon || slices.Contains(accountsOf(addon), identity.Account) {
				identity.Addon, identity.Component, identity.Version, identity.InUse = addon.Name, component.Named(addon.Name), component.Version(addon.Version), Yes
				if identity.Source == FromAnnotation && identity.RoleARN == addon.RoleARN {
					identity.Source = FromAddon
				}
			}
		}
		assigned.Add(identity.Account, identity)
	}
	for _, association := range a.PodIdentities.Items {
		add(Identity{
			Account: ServiceAccount{association.Namespace, association.ServiceAccount}, Source: FromAssociation,
			RoleARN: cmp.Or(association.TargetRoleARN, association.RoleARN), Association: association,
		})
	}
	for _, account := range a.Kubernetes.Value.ServiceAccounts.Items {
		if account.RoleARN != "" {
			add(Identity{Account: ServiceAccount(account.ObjectName), Source: FromAnnotation, RoleARN: account.RoleARN})
		}
	}
	for _, addon := range addons {
		if account := AccountOf(addon); addon.RoleARN != "" {
			add(Identity{Account: account, Source: FromAddon, RoleARN: addon.RoleARN, Addon: addon.Name})
		} else if account.Name != "" {
			add(Identity{Account: account, Source: FromNode, Addon: addon.Name})
		}
	}
	return assigned
}

func (a *Audit) runningWorkloads() *lists.Groups[ServiceAccount, snapshot.Workload] {
	running := lists.Filter(a.Kubernetes.Value.Workloads.Items, func(w snapshot.Workload) bool { return w.Desired > 0 || len(w.Pods) > 0 })
	return lists.GroupBy(running, func(w snapshot.Workload) ServiceAccount { return ServiceAccount{w.Namespace, w.ServiceAccount} })
}

// withWorkloads says what runs under a service account, and so which components it serves.
func (a *Audit) withWorkloads(identity Identity, workloads []snapshot.Workload) []Identity {
	if identity.Component.Name == "" {
		identity.Component, _ = component.OfAccount(identity.Account.Name)
	}
	if len(workloads) == 0 {
		if identity.Addon == "" {
			identity.InUse = a.inUseWithoutPods(cmp.Or(identity.Association.RoleARN, identity.RoleARN))
		}
		return []Identity{identity}
	}
	type use struct {
		component string
		ownKeys   bool
	}
	alike := lists.GroupBy(workloads, func(w snapshot.Workload) use {
		row, _, _ := component.OfWorkload(w)
		return use{row.Name, w.OwnCredentials}
	})
	return lists.Map(alike.Values(), func(workloads []snapshot.Workload) Identity {
		running := identity
		running.Workloads, running.InUse = workloads, Yes
		if row, version, known := component.OfWorkload(workloads[0]); known {
			running.Component, running.Version = row, cmp.Or(version, identity.Version)
		}
		if workloads[0].OwnCredentials {
			running.Source, running.RoleARN, running.Association = FromOwnKeys, "", snapshot.PodIdentity{}
		}
		return running
	})
}

// inUseWithoutPods is at most Maybe where the pods were read: a job may use the role now and then, or a
// controller may ask for the service account's token, as External Secrets does.
func (a *Audit) inUseWithoutPods(roleARN string) Answer {
	used := a.RoleInUse(roleARN)
	switch {
	case !a.PodsRead():
		return used
	case used == Yes:
		return Maybe
	}
	return No
}

// trustedOnly finds the service accounts that a role trusts, and that nothing else ties to it.
func (a *Audit) trustedOnly(known []Identity) (found []Identity) {
	byAccount := lists.GroupBy(known, func(i Identity) ServiceAccount { return i.Account }).Items
	byRole := lists.GroupBy(lists.Filter(known, Identity.ByOIDC), func(i Identity) string { return WithoutPath(i.RoleARN) }).Items
	for _, role := range a.TrustingRoles() {
		policy, users := trust.Parse(role.Trust, a.Cluster.OIDCIssuer), byRole[WithoutPath(role.ARN)]
		accounts := policy.Accounts()
		for _, trusted := range accounts {
			account := ServiceAccount(trusted)
			if slices.ContainsFunc(users, func(user Identity) bool {
				return user.Account == account || account.IsPattern() || user.Account.Name == ""
			}) {
				continue
			}
			identity := Identity{
				Account: account, Source: FromTrust, RoleARN: role.ARN,
				InUse: a.inUseWithoutPods(role.ARN), SharedRole: policy.Shared || len(accounts) > 1,
			}
			identity.Component, _ = component.OfAccount(account.Name)
			switch other := byAccount[account]; {
			case account.Name != "" && len(other) > 0 && (other[0].RoleARN != "" || a.PodsRead() && other[0].Source == FromNode):
				identity.InUse, identity.Replaced = No, true
			case len(users) > 0:
				identity.InUse = min(identity.InUse, Maybe) // those explain what IAM shows
			}
			found = append(found, identity)
		}
	}
	return found
}

// IsPattern reports whether it stands for many service accounts. The zero one stands for any.
func (s ServiceAccount) IsPattern() bool {
	return s.Name == "" || strings.ContainsAny(s.Namespace+s.Name, "*?")
}

package model

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/eksaudit/eksaudit/internal/model/edit"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/internal/model/prose"
	"github.com/eksaudit/eksaudit/internal/model/ref"
	"github.com/eksaudit/eksaudit/shared/iampolicy"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

// issuerKeys finds the condition keys of any OIDC issuer in a trust policy.
var issuerKeys = regexp.MustCompile(`"([^"\s]+\.[^"\s]+:(?:sub|aud))"\s*:`)

// oneOfPattern turns a trust policy's pattern into a name that it stands for.
var oneOfPattern = strings.NewReplacer("*", "x", "?", "x")

// trustsToken takes the zero account for one whose name is not known, and "" for any audience.
func trustsToken(cluster snapshot.Cluster, role snapshot.Role, account ServiceAccount, audience string) iampolicy.Decision {
	issuer := cluster.OIDCIssuer
	if issuer == "" {
		return iampolicy.Decision{Reason: "the cluster has no OIDC issuer"}
	}
	context := iampolicy.Context{Values: map[string][]string{}, Present: []string{issuer + ":sub", issuer + ":aud"}}
	if audience != "" {
		context.Values[issuer+":aud"] = []string{audience}
	}
	if account.Name != "" {
		context.Values[issuer+":sub"] = []string{oneOfPattern.Replace(account.Subject())}
	}
	for _, key := range issuerKeys.FindAllStringSubmatch(role.Trust, -1) {
		context.Absent = append(context.Absent, key[1])
	}
	provider := ref.IAM(cluster.Partition, cluster.Account, ref.OIDCProvider(issuer))
	return iampolicy.NewRole(snapshot.Role{ARN: role.ARN, Trust: role.Trust}).Trusts(
		iampolicy.Principal{Federated: provider}, iampolicy.Request{Action: webIdentity, Resource: role.ARN, Context: context})
}

// PlainlyTrusts reports whether a role admits a service account's usual token. The collector asks, to decide what more to read.
func PlainlyTrusts(cluster snapshot.Cluster, role snapshot.Role, account ServiceAccount) bool {
	return trustsToken(cluster, role, account, STSAudience).Verdict != iampolicy.Denied
}

// TrustsAccount asks whether a service account can assume a role through the cluster's provider. Where its
// annotations were not read, its token may have any audience that the provider lists.
func (a *Audit) TrustsAccount(role snapshot.Role, account ServiceAccount) iampolicy.Decision {
	decision := trustsToken(a.Cluster, role, account, a.AudienceOf(account))
	if decision.Verdict == iampolicy.Denied && a.accountObject(account).Name == "" {
		if a.ProviderUnreadable() && trustsToken(a.Cluster, role, account, "").Verdict != iampolicy.Denied {
			return iampolicy.Decision{Reason: "it admits " + account.String() + " only with another audience, and the provider's were not read: " + a.IAM.OIDCProvider.Reason}
		}
		for _, audience := range a.IAM.OIDCProvider.Value.Audiences {
			if trustsToken(a.Cluster, role, account, audience).Verdict != iampolicy.Denied {
				return iampolicy.Decision{Reason: "it admits " + account.String() + " only with the audience " + audience + ", which an annotation may set"}
			}
		}
	}
	return decision
}

// ProviderUnreadable reports whether the cluster's OIDC provider was asked for in vain.
func (a *Audit) ProviderUnreadable() bool { return a.Failed("iam:GetOpenIDConnectProvider") }

// AudienceOf is the audience of a service account's token.
func (a *Audit) AudienceOf(account ServiceAccount) string {
	return cmp.Or(a.accountObject(account).Audience, STSAudience)
}

// accountObject is zero for one that was not read.
func (a *Audit) accountObject(account ServiceAccount) snapshot.ServiceAccount {
	all := a.Kubernetes.Value.ServiceAccounts.Items
	if at := slices.IndexFunc(all, func(object snapshot.ServiceAccount) bool { return ServiceAccount(object.ObjectName) == account }); at >= 0 {
		return all[at]
	}
	return snapshot.ServiceAccount{}
}

// TrustInAccount is the statement that lets a service account, or those of a pattern, assume a role through the cluster's provider.
func (a *Audit) TrustInAccount(account ServiceAccount) PolicyStatement {
	issuer := a.Cluster.OIDCIssuer
	conditions := map[string]map[string]string{"StringEquals": {issuer + ":aud": a.AudienceOf(account)}}
	if account.IsPattern() {
		conditions["StringLike"] = map[string]string{issuer + ":sub": account.Subject()}
	} else {
		conditions["StringEquals"][issuer+":sub"] = account.Subject()
	}
	return PolicyStatement{Effect: "Allow", Principal: map[string]string{"Federated": a.Provider().ARN}, Action: []string{webIdentity}, Condition: conditions}
}

// TrustMistake points at the usual slips in a trust policy that refuses these subjects.
func (a *Audit) TrustMistake(trust string, subjects []string) string {
	trusted := subjectsInTrust.FindAllString(trust, -1)
	switch {
	case !strings.Contains(trust, a.Provider().ARN):
		return "The policy does not name the provider of this cluster's issuer, " + a.Cluster.OIDCIssuer + "."
	case strings.Contains(strings.Join(trusted, ""), "*") && !strings.Contains(trust, "StringLike"):
		return "It names " + prose.Some(trusted...) + ", but a wildcard works only under StringLike."
	case len(trusted) == 0 || lists.Overlap(subjects, trusted):
		return "Its conditions must have the service account under " + a.Cluster.OIDCIssuer + ":sub, and the audience " + a.AudienceOf(ServiceAccount{}) + " under :aud."
	}
	return "It names " + prose.Some(trusted...) + " instead."
}

var subjectsInTrust = regexp.MustCompile(`system:serviceaccount:[^"\s]*`)

// ProviderTrouble is for a provider that was read, and does not take tokens of this audience.
func (a *Audit) ProviderTrouble(audience string) (title, cause string, fix Fix) {
	issuer, provider := a.Cluster.OIDCIssuer, a.IAM.OIDCProvider
	if provider.State == snapshot.Absent {
		return "the cluster's OIDC provider does not exist", "IAM has no provider for the issuer " + issuer + ".",
			Fix{Advice: "Create the provider:", Edits: []edit.Edit{a.Provider()}}
	}
	return "the cluster's OIDC provider has the wrong audience", fmt.Sprintf("The provider for %s does not list the audience %s.", issuer, prose.OneLine(audience)),
		Fix{Advice: "Add it:", Edits: []edit.Edit{edit.AddAudience{ProviderARN: provider.Value.ARN, Audience: audience}}}
}

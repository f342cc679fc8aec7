package model

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/eksaudit/eksaudit/internal/model/edit"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/internal/model/ref"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

// Reserved reports whether a group or user name is one of Kubernetes's or EKS's own.
func Reserved(name string) bool {
	return strings.HasPrefix(name, "system:") || strings.HasPrefix(name, "eks:")
}

// CustomUsername reports whether somebody chose the user name. EKS's default is the user's ARN, or that of the role's session.
func CustomUsername(username, principalARN string) bool {
	session := ":assumed-role/" + ref.Name(principalARN) + "/{{SessionName}}"
	return username != "" && username != principalARN && !strings.HasSuffix(username, session) && !Reserved(username)
}

// IsProfile reports whether an ARN is an instance profile's.
func IsProfile(arn string) bool { return strings.Contains(arn, ":instance-profile/") }

// NeverMatches says why an item's ARN cannot match any caller; "" if it can.
func NeverMatches(mapping snapshot.Mapping) string {
	switch {
	case IsProfile(mapping.ARN):
		return fmt.Sprintf("aws-auth names the instance profile %s, where it must name the role.", mapping.ARN)
	case HasRolePath(mapping.ARN):
		return fmt.Sprintf("aws-auth names %s with its path, which never matches.", mapping.ARN)
	}
	return ""
}

// StaleEntry completes the fault of an entry that is older than its principal.
func (a *Audit) StaleEntry(f Fault, entry snapshot.AccessEntry) Fault {
	f.Title = "the access entry of " + f.Subject + " no longer works"
	f.Explain("Nobody can sign in as %s. It was made again after its entry, which still points at the old one.", f.Subject)
	f.Fix.Advice = "Delete the entry and make it again, with its groups and policies, in the code that owns it."
	// The edits take no groups, user name or namespaces.
	if len(entry.Groups) == 0 && !CustomUsername(entry.Username, entry.PrincipalARN) && len(entry.Policies.Items) > 0 &&
		lists.Every(entry.Policies.Items, func(held snapshot.AccessPolicy) bool { return held.ClusterWide }) {
		current := a.CurrentARN(entry.PrincipalARN)
		f.Fix = Fix{Advice: "Make the entry again:", Edits: []edit.Edit{edit.DeleteEntry{PrincipalARN: entry.PrincipalARN}, edit.CreateEntry{PrincipalARN: current}}}
		for _, held := range entry.Policies.Items {
			f.Fix.Edits = append(f.Fix.Edits, edit.AssociatePolicy{PrincipalARN: current, Policy: held.Name})
		}
	}
	return f
}

// AWSAuthItem writes a mapping as YAML. A JSON string is a YAML one too, whatever it holds.
func AWSAuthItem(mapping snapshot.Mapping) string {
	scalar := func(text string) string {
		if plainScalar.MatchString(text) {
			return text
		}
		return CompactJSON(text)
	}
	return fmt.Sprintf("- rolearn: %s\n  username: %s\n  groups: [%s]", scalar(mapping.ARN), scalar(mapping.Username),
		strings.Join(lists.Map(mapping.Groups, CompactJSON), ", "))
}

var plainScalar = regexp.MustCompile(`^[a-zA-Z][\w:/.@+={}-]*[\w}]$`)

// EditAWSAuth ends advice about an item of aws-auth.
const EditAWSAuth = "(kubectl -n kube-system edit configmap aws-auth):"

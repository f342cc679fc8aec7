package answer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/eksaudit/eksaudit/internal/model"
	"github.com/eksaudit/eksaudit/internal/model/edit"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/internal/model/prose"
	"github.com/eksaudit/eksaudit/internal/model/question"
	"github.com/eksaudit/eksaudit/internal/model/ref"
	"github.com/eksaudit/eksaudit/shared/config"
	"github.com/eksaudit/eksaudit/shared/finding"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

const viewPolicy = "AmazonEKSViewPolicy"

// signIn is a question about one principal.
type signIn struct {
	asker
	question.Principal
	name string
	// policy is the access policy that a fix would give.
	policy string
}

func (q asker) signInOf(principal question.Principal) signIn {
	return signIn{asker: q, Principal: principal, name: ref.Name(principal.ARN), policy: viewPolicy}
}

func (q asker) access(asked config.SignIn) Answer {
	principal, _ := question.ParsePrincipal(asked.Principal)
	s := q.signInOf(principal)
	if asked.Admin {
		s.policy = model.ClusterAdminPolicy
	}
	var t tally
	person := s.find(&t)
	useless := false
	claim, denial := s.name+" can sign in to the cluster", s.name+" cannot sign in to the cluster"
	switch {
	case asked.Admin && t.verdict() == Yes:
		s.needAdmin(&t, person)
		fallthrough
	case asked.Admin:
		claim, denial = s.name+" is an administrator of the cluster", s.name+" is not an administrator of the cluster"
	case t.verdict() == Yes && person.Administrator == Yes:
		claim += ", as an administrator"
	case t.verdict() == Yes && len(person.Rights) == 0 && person.Administrator == No && person.Via == AccessEntry && person.Type == model.StandardEntry:
		claim += ", but can do nothing there"
		useless = true
	case t.verdict() == Yes && len(person.Rights) == 0 && person.policiesUnread:
		claim += " and has rights there"
		t.unknown(person.whyUnknown)
	}
	if person.Via != "" && !q.Kubernetes.Value.Bindings.Complete {
		t.leaveOut(bindingsLeftOut)
	}
	t.leaveOut("The network path to the API server (eksaudit reach --to control-plane)")
	a := q.answer(&t, claim, denial)
	if person.Via != "" {
		a.People = []Person{person}
	}
	if a.Useless = useless; useless {
		a.Fault = s.narrowEntry(person, "Its entry has no access policy, and no role binding is known to name it.")
		a.Fault.Title, a.Fault.Impact, a.Fault.Resources = claim, finding.Broken, []string{ref.AccessEntry(q.Cluster.Name, s.ARN)}
	}
	return a
}

// find follows EKS: an access entry goes before aws-auth, even one that no longer works.
func (s signIn) find(t *tally) (person Person) {
	entry, created := s.EntryFor(s.ARN), s.CreatedAt(s.ARN)
	switch {
	case entry.State == snapshot.Present:
		person = s.byEntry(t, entry.Value)
	case created.State == snapshot.Absent && s.Access.AWSAuth.State != snapshot.Present:
	case entry.State == snapshot.Unknown:
		t.unknown(model.WhyIncomplete("access entries", s.Access.Entries))
	default:
		person = s.byAWSAuth(t)
	}
	switch {
	case created.State == snapshot.Absent:
		t.obstacles, t.unknowns = nil, nil
		t.block(Principal, model.PrincipalRef(s.ARN), because(s.name+" does not exist in IAM.", "Check the name. If it was deleted, create it again, and then its access entry."))
	case created.State == snapshot.Present || person.Via == "":
	case ref.Account(s.ARN) == s.Cluster.Account && created.Reason != "":
		t.unknown("whether " + s.name + " still exists is unknown: " + created.Reason)
	default:
		t.leaveOut("Whether " + s.name + " was deleted or made again since it got its access: " + created.Why())
	}
	person.SignsIn = t.verdict()
	if person.SignsIn == No {
		person.Problem, person.Administrator = strings.Join(t.obstacles[0].Detail, " "), No
	}
	return person
}

func (s signIn) byEntry(t *tally, entry snapshot.AccessEntry) Person {
	resource := ref.AccessEntry(s.Cluster.Name, s.ARN)
	if created := s.CreatedAt(s.ARN); created.State == snapshot.Present && model.RecreatedSince(created.Value, entry.CreatedAt) {
		t.block(AccessEntry, resource, s.StaleEntry(model.Fault{Subject: s.name, Resources: []string{model.PrincipalRef(s.ARN)}}, entry))
	} else {
		t.allow(AccessEntry, resource, fmt.Sprintf("%s has an access entry of type %s.", s.name, entry.Type))
	}
	return s.personOf(Person{Principal: entry.PrincipalARN, Via: AccessEntry, Type: entry.Type, Username: entry.Username, Groups: entry.Groups}, entry.Policies)
}

// mappings are the items of aws-auth that are meant for the principal. The last that matches counts.
func (s signIn) mappings() []snapshot.Mapping {
	auth := s.Access.AWSAuth.Value
	return lists.Filter(slices.Concat(auth.Roles, auth.Users), func(mapping snapshot.Mapping) bool { return model.SamePrincipal(mapping.ARN, s.ARN) })
}

func (s signIn) byAWSAuth(t *tally) Person {
	auth, mode := s.Access.AWSAuth, s.Cluster.AuthMode
	if mode != snapshot.AuthAPI && auth.State == snapshot.Unknown {
		t.unknown(s.name + " has no access entry, and aws-auth may name it: " + cmp.Or(auth.Reason, "add --aws-auth"))
		return Person{}
	}
	// A user's item has its path, and may stand under either key.
	working := lists.Filter(s.mappings(), func(mapping snapshot.Mapping) bool { return model.NeverMatches(mapping) == "" })
	switch cluster := ref.Cluster(s.Cluster.Name); {
	case mode == snapshot.AuthAPI:
	case len(working) > 0:
		last := working[len(working)-1]
		t.allow(AWSAuth, cluster, "aws-auth has an item for "+last.ARN+".")
		return s.personOf(Person{Principal: last.ARN, Via: AWSAuth, Username: last.Username, Groups: last.Groups}, snapshot.All[snapshot.AccessPolicy]())
	case slices.Contains(auth.Value.Accounts, ref.Account(s.ARN)):
		t.allow(AWSAuth, cluster, "aws-auth maps all of account "+ref.Account(s.ARN)+".")
		return s.personOf(Person{Principal: s.ARN, Via: AWSAuth, Username: model.WithoutPath(s.ARN)}, snapshot.All[snapshot.AccessPolicy]())
	}
	layer, f := s.notAdmitted()
	if mode == snapshot.AuthConfigMap && ref.Account(s.ARN) == s.Cluster.Account {
		t.unknown(strings.Join(f.Detail, " ") + " So it gets in only if it created the cluster, which AWS does not show in CONFIG_MAP mode")
	} else {
		t.block(layer, ref.AccessEntry(s.Cluster.Name, s.ARN), f)
	}
	if near := s.mappings(); len(near) > 0 && mode != snapshot.AuthAPI {
		return Person{Principal: near[0].ARN, Via: AWSAuth, Username: near[0].Username, Groups: near[0].Groups, Administrator: Unknown}
	}
	return Person{}
}

// notAdmitted says what the principal lacks, and gives it an entry or an item.
func (s signIn) notAdmitted() (Layer, model.Fault) {
	var f model.Fault
	mode, near := s.Cluster.AuthMode, s.mappings()
	if mode != snapshot.AuthConfigMap {
		f.Explain("%s has no access entry.", s.name)
	}
	switch {
	case mode == snapshot.AuthAPI:
		f.Explain("The cluster is in API mode, where aws-auth does not count.")
	case len(near) == 0 && len(s.Access.AWSAuth.Value.Errors) > 0:
		for _, broken := range s.Access.AWSAuth.Value.Errors {
			f.Explain("In aws-auth, %s does not parse, so nobody in it counts: %s", broken.Key, prose.OneLine(broken.Message))
		}
		// An entry would hide its item, and the groups in that, even after the repair.
		f.Fix.Advice = "Fix the YAML, with kubectl -n kube-system edit configmap aws-auth, and ask again."
		return AWSAuth, f
	case len(near) > 0:
		right := near[0]
		right.ARN = model.WithoutPath(right.ARN)
		f.Detail = append(f.Detail, model.NeverMatches(near[0]))
		f.Fix = model.Fix{Advice: "Replace the item in mapRoles " + model.EditAWSAuth, Snippet: model.AWSAuthItem(right)}
		return AWSAuth, f
	default:
		f.Explain("aws-auth has no item for %s.", s.name)
	}
	if mode == snapshot.AuthConfigMap {
		f.Fix.Advice = "Add an item for it to aws-auth, or move to access entries."
		return AWSAuth, f
	}
	arn := s.CurrentARN(s.ARN)
	if s.Session != "" && s.Role(arn).State != snapshot.Present {
		f.Fix.Advice = "If it should get in, give it an entry. That takes the role's own ARN, whose path a session's leaves out, so ask again with that."
		return AccessEntry, f
	}
	f.Fix = model.Fix{
		Advice: "If it should get in, give it an entry and an access policy, here " + s.policy + ". That needs only IAM permissions:",
		Edits:  []edit.Edit{edit.CreateEntry{PrincipalARN: arn}, edit.AssociatePolicy{PrincipalARN: arn, Policy: s.policy}},
	}
	return AccessEntry, f
}

// narrowEntry is the fault of an entry that grants too little.
func (s signIn) narrowEntry(person Person, cause string) model.Fault {
	f := because(cause, "Give its entry an access policy, here "+s.policy+", in the code that owns it:")
	f.Fix.Edits = []edit.Edit{edit.AssociatePolicy{PrincipalARN: person.Principal, Policy: s.policy}}
	if hidden := s.mappings(); person.Via == AccessEntry && len(hidden) > 0 && len(hidden[0].Groups) > 0 && s.Cluster.AuthMode != snapshot.AuthAPI {
		f.Explain("Its item in aws-auth puts it in %s, but an access entry hides that.", prose.OneLine(prose.Some(hidden[0].Groups...)))
	}
	return f
}

func (s signIn) needAdmin(t *tally, person Person) {
	resource := ref.AccessEntry(s.Cluster.Name, s.ARN)
	f := s.narrowEntry(person, fmt.Sprintf("%s has neither %s over the whole cluster, nor a group or a role binding that makes it an administrator.", s.name, model.ClusterAdminPolicy))
	f.Evidence.NeedsAdmin = true
	switch {
	case person.Administrator == Yes:
	case person.Administrator == Unknown:
		t.unknown(person.whyUnknown)
	case person.Via == AWSAuth && s.Cluster.AuthMode == snapshot.AuthConfigMap && ref.Account(s.ARN) == s.Cluster.Account:
		t.unknown(s.name + " is an administrator only if it created the cluster, which AWS does not show in CONFIG_MAP mode")
	case person.Via == AWSAuth:
		f.Fix = model.Fix{Advice: "Add the group " + model.MastersGroup + " to its item in aws-auth."}
		t.block(AWSAuth, resource, f)
	case person.Type != model.StandardEntry:
		f.Fix = model.Fix{Advice: "Its entry is one for nodes, which takes no access policy. Use another role."}
		t.block(AccessEntry, resource, f)
	default:
		t.block(AccessEntry, resource, f)
	}
}

package answer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/eksaudit/eksaudit/internal/model"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/internal/model/prose"
	"github.com/eksaudit/eksaudit/internal/model/question"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

const bindingsLeftOut = "What role bindings give to groups and user names (--kubernetes)"

// Person is a principal that an access entry or aws-auth names. It may also be a node role.
type Person struct {
	Principal string `json:"principal"`
	// Via is access-entry or aws-auth, and Type the entry's.
	Via      Layer    `json:"via"`
	Type     string   `json:"type,omitempty"`
	Username string   `json:"username,omitempty"`
	Groups   []string `json:"groups,omitempty"`
	// Rights are its access policies and role bindings, each with its scope.
	Rights        []string `json:"rights,omitempty"`
	SignsIn       Verdict  `json:"signsIn"`
	Administrator Verdict  `json:"administrator"`
	// Problem says why it cannot sign in.
	Problem string `json:"problem,omitempty"`

	// whyUnknown is about Administrator.
	whyUnknown     string
	policiesUnread bool
}

// personOf adds what the person may do.
func (s signIn) personOf(person Person, policies snapshot.List[snapshot.AccessPolicy]) Person {
	p := s.pass()
	bindings, read := p.BindingsOf(person.Username, person.Groups)
	admin := slices.Contains(person.Groups, model.MastersGroup)
	if admin {
		person.Rights = []string{"everything, by group " + model.MastersGroup}
	}
	if slices.Contains(person.Groups, "system:nodes") {
		person.Rights = append(person.Rights, "what a node needs")
	}
	for _, policy := range policies.Items {
		admin = admin || policy.ClusterWide && policy.Name == model.ClusterAdminPolicy
		person.Rights = append(person.Rights, policy.Name+scope(policy.ClusterWide, policy.Namespaces))
	}
	for _, binding := range bindings {
		admin = admin || binding.Administrator
		person.Rights = append(person.Rights, "role "+binding.Role+scope(binding.Namespace == "", binding.Namespace)+", by binding "+binding.Name)
	}
	mayBeBound := !lists.Every(person.Groups, model.Reserved) || model.CustomUsername(person.Username, person.Principal)
	switch person.Administrator = Unknown; {
	case admin:
		person.Administrator = Yes
	case person.Type == model.StandardEntry && !policies.Complete:
		person.whyUnknown, person.policiesUnread = model.WhyIncomplete("the access policies of "+s.name, policies), true
	case !read && mayBeBound:
		person.whyUnknown = "a role binding may make " + s.name + " an administrator: " + cmp.Or(cmp.Or(lists.Unique(p.Unknowns)...), "add --kubernetes")
	default:
		person.Administrator = No
	}
	if s.Session != "" {
		person.Username = strings.NewReplacer("{{SessionName}}", strings.ReplaceAll(s.Session, "@", "-"), "{{SessionNameRaw}}", s.Session).Replace(person.Username)
	}
	return person
}

func scope(clusterWide bool, namespaces string) string {
	names := strings.Split(namespaces, ",")
	switch {
	case clusterWide:
		return " in the whole cluster"
	case namespaces == "":
		return " in some namespaces"
	}
	return prose.Agree(len(names), " in namespace ", " in namespaces ") + prose.And(names...)
}

// Everyone lists whom the access entries and aws-auth name, the administrators first. It is a yes if the list is whole.
func Everyone(a *model.Audit) Answer {
	q, auth := asker{a}, a.Access.AWSAuth
	var t tally
	t.unknown(model.WhyIncomplete("access entries", a.Access.Entries))
	switch mode := a.Cluster.AuthMode; {
	case mode == snapshot.AuthAPI || auth.State != snapshot.Unknown:
	case a.Failed(snapshot.AWSAuthCall) || mode == snapshot.AuthConfigMap:
		t.unknown("aws-auth is unknown: " + auth.Why())
	default:
		t.leaveOut("Whoever is only in aws-auth (--aws-auth)")
	}
	for _, broken := range auth.Value.Errors {
		t.leaveOut("The items of " + broken.Key + " in aws-auth, which does not parse and so lets nobody in")
	}
	if len(auth.Value.Accounts) > 0 {
		t.leaveOut("The principals of " + prose.And(auth.Value.Accounts...) + ", whom aws-auth maps as whole accounts")
	}
	if a.Cluster.AuthMode == snapshot.AuthConfigMap {
		t.leaveOut("The cluster's creator, an administrator who is listed nowhere in CONFIG_MAP mode")
	}
	if !a.Kubernetes.Value.Bindings.Complete {
		t.leaveOut(bindingsLeftOut)
	}
	t.leaveOut("Users of an OIDC identity provider")

	arns := append(lists.Map(a.Access.Entries.Items, func(entry snapshot.AccessEntry) string { return entry.PrincipalARN }),
		lists.Map(slices.Concat(auth.Value.Roles, auth.Value.Users), func(mapping snapshot.Mapping) string { return mapping.ARN })...)
	var people []Person
	for _, alike := range lists.GroupBy(lists.Unique(arns), func(arn string) string { return strings.ToLower(model.WithoutPath(arn)) }).All {
		if person := q.signInOf(question.Principal{ARN: alike[0]}).find(&tally{}); person.Via != "" {
			people = append(people, person)
		}
	}
	rank := map[Verdict]int{Yes: 0, Unknown: 1, No: 2}
	slices.SortStableFunc(people, func(x, y Person) int { return rank[x.Administrator] - rank[y.Administrator] })
	in := len(lists.Filter(people, func(person Person) bool { return person.SignsIn == Yes }))
	answer := q.answer(&t, "this is everyone who can sign in to the cluster", "")
	if answer.People = people; answer.Verdict == Yes {
		answer.Summary = fmt.Sprint(in, prose.Agree(in, " principal", " principals"), " can sign in to the cluster")
	}
	return answer
}

package diff

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	grammar "github.com/micahhausler/aws-iam-policy/policy"

	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/shared/iampolicy"
	"github.com/eksaudit/eksaudit/shared/snapshot"
)

// clause is one action of a statement, with one of its resources or principals. Clauses only choose the requests
// to put to the evaluator, which alone decides them.
type clause struct {
	action, resource string
	who              iampolicy.Principal
	// limits is set for a Deny and in a boundary, which narrow what other clauses allow.
	limits bool
	// rest is all else that the statement says, so that clauses are equal only if they mean the same.
	rest  string
	meets conditionKeys
}

// clausesOf gives a policy that does not parse one clause, on which the evaluator says why.
func clausesOf(boundary bool, policies ...snapshot.Policy) (clauses []clause) {
	for _, policy := range policies {
		var document grammar.Policy
		if json.Unmarshal([]byte(policy.Document), &document) != nil || document.Statements == nil {
			clauses = append(clauses, clause{action: "*", resource: "*", rest: policy.Document})
			continue
		}
		for _, s := range document.Statements.Values() {
			rest, contexts := conditionsOf(s)
			like := clause{limits: boundary || s.Effect != grammar.EffectAllow, rest: fmt.Sprint(
				boundary, s.Effect, lists.Sorted(values(s.NotAction)), lists.Sorted(values(s.NotResource)), principalsOf(s.NotPrincipal), rest)}
			for _, like.action = range orAny(s.Action, s.NotAction) {
				for _, like.resource = range orAny(s.Resource, s.NotResource) {
					for _, like.who = range principalsOf(cmp.Or(s.Principal, s.NotPrincipal)) {
						for _, like.meets = range contexts {
							clauses = append(clauses, like)
						}
					}
				}
			}
		}
	}
	return clauses
}

func values(list *grammar.StringOrSlice) []string {
	if list == nil {
		return nil
	}
	return list.Values()
}

// orAny gives, for a NotAction or a NotResource, both what it leaves out and everything else.
func orAny(listed, excepted *grammar.StringOrSlice) []string {
	if listed == nil {
		return append([]string{"*"}, values(excepted)...)
	}
	return listed.Values()
}

func principalsOf(element *grammar.Principal) (all []iampolicy.Principal) {
	if element == nil {
		return []iampolicy.Principal{{}}
	}
	for _, name := range values(element.Service()) {
		all = append(all, iampolicy.Principal{Service: name})
	}
	for _, arn := range values(element.Federated()) {
		all = append(all, iampolicy.Principal{Federated: arn})
	}
	for _, arn := range values(element.AWS()) {
		all = append(all, iampolicy.Principal{ARN: arn})
	}
	if len(all) == 0 {
		return []iampolicy.Principal{{ARN: "*"}}
	}
	return all
}

// plainOperators are met by the very value that they list.
var plainOperators = []string{"StringEquals", "StringEqualsIgnoreCase", "StringLike", "ArnEquals", "ArnLike", "Bool", "NumericEquals"}

// conditionsOf spells a statement's conditions in order, and gives requests that meet the plain ones: one for each value listed.
func conditionsOf(s grammar.Statement) (spelled string, contexts []conditionKeys) {
	listed := map[string][]string{}
	for _, operator := range slices.Sorted(maps.Keys(s.Condition)) {
		for _, key := range slices.Sorted(maps.Keys(s.Condition[operator])) {
			var texts []string
			if value := s.Condition[operator][key]; value != nil {
				words, flags, numbers := value.Values()
				texts = lists.Sorted(slices.Concat(words, lists.Map(flags, strconv.FormatBool), lists.Map(numbers, func(n float64) string { return fmt.Sprint(n) })))
			}
			spelled += fmt.Sprintf("%s %s %q;", operator, strings.ToLower(key), texts)
			if bare := strings.TrimSuffix(operator[strings.IndexByte(operator, ':')+1:], "IfExists"); slices.Contains(plainOperators, bare) && len(texts) > 0 {
				listed[key] = texts
			}
		}
	}
	first := map[string]string{}
	for key, texts := range listed {
		first[key] = texts[0]
	}
	contexts = []conditionKeys{keysOf(first)}
	for _, key := range slices.Sorted(maps.Keys(listed)) {
		for _, text := range listed[key][1:] {
			other := maps.Clone(first)
			other[key] = text
			contexts = append(contexts, keysOf(other))
		}
	}
	return spelled, contexts
}

// probe is a request on which two sets of policies may differ.
type probe struct {
	action, resource string
	meets            conditionKeys
	who              iampolicy.Principal
}

// probesOf takes the clauses that only one side has. Where a limit is involved, it also crosses that with each grant,
// since the two may overlap in a request that neither names.
func probesOf(was, is []clause) (probes []probe) {
	all := lists.Unique(slices.Concat(was, is))
	for _, changed := range inOnlyOne(was, is) {
		probes = append(probes, probe{changed.action, changed.resource, changed.meets, changed.who})
		for _, other := range all {
			if other.limits != changed.limits && mayOverlap(changed.action, other.action) {
				grant := map[bool]clause{true: other, false: changed}[changed.limits]
				probes = append(probes, probe{narrower(changed.action, other.action), narrower(changed.resource, other.resource), grant.meets, grant.who})
			}
		}
	}
	return lists.Unique(probes)
}

// stem is a pattern up to its first wildcard.
func stem(pattern string) string {
	if at := strings.IndexAny(pattern, "*?"); at >= 0 {
		return pattern[:at]
	}
	return pattern
}

func mayOverlap(a, b string) bool {
	a, b = strings.ToLower(stem(a)), strings.ToLower(stem(b))
	return strings.HasPrefix(a, b) || strings.HasPrefix(b, a)
}

func narrower(a, b string) string {
	if cmp.Or(len(stem(a))-len(stem(b)), len(a)-len(b)) >= 0 {
		return a
	}
	return b
}

// oneOf turns a pattern into a name that it matches, and that no policy lists by itself.
var oneOf = strings.NewReplacer("*", "~", "?", "~")

// conditionKeys are those of a request that meets a statement's plain conditions, in a form that can be compared.
type conditionKeys string

func keysOf(values map[string]string) conditionKeys {
	query := url.Values{}
	for key, value := range values {
		query.Set(key, value)
	}
	return conditionKeys(query.Encode())
}

// listed may hold patterns.
func (k conditionKeys) listed() map[string][]string {
	query, _ := url.ParseQuery(string(k)) // keysOf wrote it
	return query
}

func (k conditionKeys) context() map[string][]string {
	context := k.listed()
	for key, values := range context {
		context[key] = lists.Map(values, oneOf.Replace)
	}
	return context
}

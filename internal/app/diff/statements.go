package diff

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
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

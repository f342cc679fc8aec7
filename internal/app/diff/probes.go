package diff

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/shared/iampolicy"
)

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

// narrower is a pattern that matches only what both do, if anything does.
func narrower(a, b string) string {
	if x, y := strings.Split(a, "*"), strings.Split(b, "*"); len(x) > 1 && len(y) > 1 {
		if len(x[0]) < len(y[0]) {
			x, y = y, x
		}
		// What the longer start already spells out needs no place of its own.
		unmet := lists.Filter(y[1:len(y)-1], func(part string) bool { return !strings.Contains(x[0][len(y[0]):], part) })
		last := slices.MaxFunc([]string{x[len(x)-1], y[len(y)-1]}, func(a, b string) int { return len(a) - len(b) })
		return strings.Join(slices.Concat(x[:len(x)-1], without(unmet, x), []string{last}), "*")
	}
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

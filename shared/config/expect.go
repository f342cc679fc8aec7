package config

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/eksaudit/eksaudit/internal/model/question"
	"github.com/eksaudit/eksaudit/shared/finding"
)

// Expectation is a question whose answer must stay yes. Exactly one of Reach, Can and Access is set.
type Expectation struct {
	// Name says in a finding what the expectation is for.
	Name string `json:"name,omitempty" yaml:"name"`
	// Severity is that of the finding; high unless set.
	Severity finding.Severity `json:"severity,omitempty" yaml:"severity"`
	Reach    *Flow            `json:"reach,omitempty"    yaml:"reach"`
	Can      *Call            `json:"can,omitempty"      yaml:"can"`
	Access   *SignIn          `json:"access,omitempty"   yaml:"access"`
}

// Flow asks whether connections pass.
type Flow struct {
	From string `json:"from" yaml:"from"`
	To   string `json:"to"   yaml:"to"`
	Port int    `json:"port" yaml:"port"`
	// Protocol is tcp unless set.
	Protocol string `json:"protocol,omitempty" yaml:"protocol"`
}

// Call asks whether IAM allows an action.
type Call struct {
	As       string `json:"as"                 yaml:"as"`
	Action   string `json:"action"             yaml:"action"`
	Resource string `json:"resource,omitempty" yaml:"resource"`
	// Context holds the request's condition keys, each as KEY=VALUE, or as KEY= for one that it lacks.
	Context []string `json:"context,omitempty" yaml:"context"`
}

// SignIn asks whether a principal can get into the cluster.
type SignIn struct {
	Principal string `json:"principal" yaml:"principal"`
	// Admin asks for an administrator of the whole cluster.
	Admin bool `json:"admin,omitempty" yaml:"admin"`
}

// String tells the question from any other, whatever its name and severity.
func (e Expectation) String() string {
	var words []string
	switch {
	case e.Reach != nil:
		words = []string{"reach", e.Reach.From, e.Reach.To, fmt.Sprint(cmp.Or(e.Reach.Protocol, "tcp"), "/", e.Reach.Port)}
	case e.Can != nil:
		words = slices.Concat([]string{"can", e.Can.As, e.Can.Action, cmp.Or(e.Can.Resource, "*")}, e.Can.Context)
	case e.Access != nil && e.Access.Admin:
		words = []string{"access", e.Access.Principal, "admin"}
	case e.Access != nil:
		words = []string{"access", e.Access.Principal}
	}
	return strings.Join(words, " ")
}

// Validate checks the question's terms. The error starts with the key of the first that is wrong.
func (e Expectation) Validate() error {
	switch {
	case e.Reach != nil:
		return e.Reach.validate()
	case e.Can != nil:
		return e.Can.validate()
	case e.Access != nil:
		_, err := question.ParsePrincipal(e.Access.Principal)
		return under("principal", err)
	}
	return errors.New("reach, can or access: none is set")
}

func (f Flow) validate() error {
	_, badFrom := question.ParseEnd(f.From)
	_, badTo := question.ParseEnd(f.To)
	switch {
	case badFrom != nil || badTo != nil:
		return cmp.Or(under("from", badFrom), under("to", badTo))
	case f.Port < 1 || f.Port > math.MaxUint16:
		return errors.New("port: give one from 1 to 65535")
	case !slices.Contains([]string{"", "tcp", "udp"}, f.Protocol):
		return fmt.Errorf("protocol: give tcp or udp, not %.20q", f.Protocol)
	}
	return nil
}

func (c Call) validate() error {
	for _, pair := range c.Context {
		if key, _, paired := strings.Cut(pair, "="); !paired || !strings.Contains(key, ":") {
			return fmt.Errorf("context: %.80q is not a condition key and its value, as in aws:SourceVpc=vpc-0a1b2c3d", pair)
		}
	}
	_, badCaller := question.ParseCaller(c.As)
	return cmp.Or(under("as", badCaller), under("action", question.CheckAction(c.Action)), under("resource", question.CheckResource(c.Resource)))
}

func under(key string, err error) error {
	if err != nil {
		return fmt.Errorf("%s: %w", key, err)
	}
	return nil
}

const (
	// maxExpectations keeps the reads that they add, up to six each, within an audit's time.
	maxExpectations    = 100
	maxExpectationName = 80
)

func validateExpectations(all []Expectation, listPath string, lines keyLines) *mistake {
	if len(all) > maxExpectations {
		return mistakeAt(lines[listPath], "%s holds %d items, and a cluster may have %d", listPath, len(all), maxExpectations)
	}
	for i, e := range all {
		path := itemPath(listPath, i)
		kinds := slices.DeleteFunc([]string{"reach", "can", "access"}, func(kind string) bool { return lines[childPath(path, kind)] == 0 })
		switch err := e.Validate(); {
		case len(kinds) != 1:
			return mistakeAt(lines[path], "%s needs exactly one of reach, can and access", path)
		case e.String() == "":
			return mistakeAt(lines[path], "%s is empty; indent its keys below it", childPath(path, kinds[0]))
		case err != nil:
			key, _, _ := strings.Cut(err.Error(), ":")
			path = childPath(path, kinds[0])
			return mistakeAt(cmp.Or(lines[childPath(path, key)], lines[path]), "%s.%s", path, err)
		case e.Severity != "" && e.Severity.Rank() < 0:
			return mistakeAt(lines[childPath(path, "severity")], "severity must be critical, high, medium or low, not %.60q", e.Severity)
		case utf8.RuneCountInString(e.Name) > maxExpectationName:
			return mistakeAt(lines[childPath(path, "name")], "a name must be at most %d characters", maxExpectationName)
		case slices.ContainsFunc(all[:i], func(earlier Expectation) bool { return earlier.String() == e.String() }):
			return mistakeAt(lines[path], "%s repeats an earlier item", path)
		}
	}
	return nil
}

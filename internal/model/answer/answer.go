// Package answer puts one question to the model: whether a flow passes, a call is allowed, or a person gets in.
package answer

import (
	"errors"
	"fmt"

	"github.com/eksaudit/eksaudit/internal/model"
	"github.com/eksaudit/eksaudit/shared/config"
)

// Verdict is yes, no or unknown.
type Verdict string

// The verdicts.
const (
	Yes     Verdict = "yes"
	No      Verdict = "no"
	Unknown Verdict = "unknown"
)

// Layer is the kind of thing that has a say.
type Layer string

// The layers.
const (
	SecurityGroup  Layer = "security-group"
	NetworkACL     Layer = "network-acl"
	Route          Layer = "route"
	PublicAddress  Layer = "public-address"
	APIEndpoint    Layer = "api-endpoint"
	Credentials    Layer = "credentials"
	IdentityPolicy Layer = "identity-policy"
	ResourcePolicy Layer = "resource-policy"
	SCP            Layer = "service-control-policy"
	Principal      Layer = "principal"
	AccessEntry    Layer = "access-entry"
	AWSAuth        Layer = "aws-auth"
)

// Decider is a rule, a route or a statement that decided, or the lack of one.
type Decider struct {
	Layer Layer `json:"layer"`
	// Resource is the id of what holds it, or should.
	Resource string `json:"resource"`
	Allows   bool   `json:"allows"`
	Text     string `json:"text"`
}

// Answer is what the model says to a question.
type Answer struct {
	Verdict Verdict
	// Summary states it in one line that starts in lower case.
	Summary string
	// Deciders that block come first.
	Deciders []Decider
	// Unknowns say what could not be decided. NotEvaluated is what has a say too, and was left out by design.
	Unknowns, NotEvaluated []string
	// Fault holds the cause and the fix of a no.
	Fault model.Fault
	// People are set for a question about access.
	People []Person
}

// NotFoundError says that a question names something that does not exist.
type NotFoundError struct {
	// Resource is its id, as changes name it.
	Resource string
	text     string
}

func (e NotFoundError) Error() string { return e.text }

func notFound(resource, format string, args ...any) error {
	return NotFoundError{resource, fmt.Sprintf(format, args...)}
}

// To answers a question. Its error is for one that makes no sense, or is a NotFoundError.
func To(a *model.Audit, asked config.Expectation) (Answer, error) {
	if err := asked.Validate(); err != nil {
		return Answer{}, err
	}
	switch q := (asker{a}); {
	case asked.Reach != nil:
		return q.reach(*asked.Reach)
	case asked.Can != nil:
		return q.can(*asked.Can)
	case asked.Access != nil:
		return q.access(*asked.Access), nil
	}
	return Answer{}, errors.New("there is no question")
}

// asker has the model, and keeps nothing between questions.
type asker struct{ *model.Audit }

func (q asker) pass() *model.Pass { return &model.Pass{Audit: q.Audit} }

package answer_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/eksaudit/eksaudit/internal/model/answer"
	"github.com/eksaudit/eksaudit/internal/testing/stock"
	"github.com/eksaudit/eksaudit/shared/checks"
	"github.com/eksaudit/eksaudit/shared/config"
)

// outcome is a verdict. A no is "fixed" where its commands are verified.
type outcome string

const (
	yes      outcome = "yes"
	no       outcome = "no"
	fixed    outcome = "fixed"
	unknown  outcome = "unknown"
	notFound outcome = "not found"
	refused  outcome = "refused"
)

// trial changes a healthy cluster and asks a question. All that is said must have each mention, but for those that start with "!".
type trial struct {
	ask      func(c *stock.Cluster) config.Expectation
	want     outcome
	mentions []string
}

func gives(want outcome, ask func(c *stock.Cluster) config.Expectation, mentions ...string) trial {
	return trial{ask, want, mentions}
}

func run(t *testing.T, trials map[string]trial) {
	for name, each := range trials {
		t.Run(name, func(t *testing.T) {
			c := stock.Terraform("prod")
			asked := each.ask(c)
			before, _ := json.Marshal(c.Snapshot)
			reply, found, err := checks.Ask(checks.Input{Snapshot: c.Snapshot, Config: config.Default()}, asked)
			got, said := outcome(reply.Verdict), []string{reply.Summary, found.Fix}
			switch _, missing := errors.AsType[answer.NotFoundError](err); {
			case missing:
				got, said = notFound, []string{err.Error()}
			case err != nil:
				got, said = refused, []string{err.Error()}
			case found.FixVerified:
				got = fixed
			}
			for _, decider := range reply.Deciders {
				said = append(said, decider.Text)
			}
			people, _ := json.Marshal(reply.People)
			text := strings.Join(append(append(append(said, reply.Unknowns...), reply.NotEvaluated...), string(people)), "\n")
			if got != each.want {
				t.Errorf("got %s, want %s:\n%s", got, each.want, text)
			}
			for _, mention := range each.mentions {
				if unwanted, negated := strings.CutPrefix(mention, "!"); strings.Contains(text, unwanted) == negated {
					t.Errorf("want %q in:\n%s", mention, text)
				}
			}
			if after, _ := json.Marshal(c.Snapshot); string(after) != string(before) {
				t.Error("the question changed the snapshot")
			}
		})
	}
}

// Package explain goes from an error to the checks that give it, and runs them.
package explain

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/eksaudit/eksaudit/internal/model/errortext"
	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/shared/checks"
)

// maxBytes holds some thousands of lines of a log.
const maxBytes = 1 << 20

// Read takes an error's text from standard input.
func Read(stdin io.Reader) (string, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(stdin, unicode.BOMOverride(transform.Nop)), maxBytes+1))
	switch {
	case err != nil:
		return "", fmt.Errorf("standard input: %w", err)
	case len(text) > maxBytes:
		return "", fmt.Errorf("standard input is larger than %d MiB; pass only the lines with the error", maxBytes>>20)
	case strings.TrimSpace(string(text)) == "":
		return "", errors.New("standard input is empty; most programs write their errors to standard error, so add 2>&1 before the pipe")
	}
	return string(text), nil
}

// Explanation is what is known of an error.
type Explanation struct {
	// Checks have the most likely first.
	Checks []Candidate `json:"checks"`
	// Next are the commands to run next.
	Next []string `json:"next"`
	// asks is set where some of those are questions.
	asks bool
}

// Candidate is a check whose fault can give the error.
type Candidate struct {
	ID      string `json:"id"`
	Summary string `json:"summary"`
	// Matched is the known error that the text holds, in eksaudit's spelling.
	Matched string `json:"matched,omitempty"`
}

// Of explains a text. where is the flags that name the cluster in the commands to run next.
func Of(text string, where []string) Explanation {
	e := Explanation{Checks: []Candidate{}}
	for _, match := range errortext.Checks(text) {
		check, _ := Find(match.Check) // a test holds the table to real checks
		e.Checks = append(e.Checks, Candidate{check.ID, check.Summary, match.Phrase})
	}
	e.Next = lists.Map(errortext.Questions(text), func(question errortext.Question) string {
		line := Command(question[0], where, question[1:]...)
		return strings.Replace(line, "--principal "+errortext.Caller, `--principal "$(aws sts get-caller-identity --query Arn --output text)"`, 1)
	})
	e.asks = len(e.Next) > 0
	return e
}

// OfCheck stands for the error of one check.
func OfCheck(check checks.Check) Explanation {
	return Explanation{Checks: []Candidate{{ID: check.ID, Summary: check.Summary}}, Next: []string{}}
}

// Find looks a check up by its id.
func Find(id string) (_ checks.Check, found bool) {
	all := checks.All()
	if at := slices.IndexFunc(all, func(check checks.Check) bool { return check.ID == id }); at >= 0 {
		return all[at], true
	}
	return checks.Check{}, false
}

// Command is a line for a shell.
func Command(name string, where []string, args ...string) string {
	return shellescape.QuoteCommand(slices.Concat([]string{"eksaudit", name}, where, args))
}

// IDs are those of the checks, in order.
func (e Explanation) IDs() []string {
	return lists.Map(e.Checks, func(c Candidate) string { return c.ID })
}

// Unrun adds the commands for an explanation whose checks are not run: a scan for them, or for everything.
func (e Explanation) Unrun(where []string) Explanation {
	var flags []string
	if !slices.Contains(where, "--snapshot") {
		if !lists.Overlap(where, []string{"--since", "--events"}) {
			flags = []string{"--since", "24h"}
		}
		for _, id := range e.IDs() {
			check, _ := Find(id)
			flags = append(flags, lists.Map(readsOf(check), func(read string) string { return "--" + read })...)
		}
	}
	flags = slices.DeleteFunc(lists.Unique(flags), func(flag string) bool {
		return flag == "--"+refusedCalls || flag == "--aws-auth" && slices.Contains(flags, "--kubernetes")
	})
	if len(e.Checks) > 0 {
		e.Next = slices.Insert(slices.Clip(e.Next), 0, Command("scan", where, append(flags, "--check", strings.Join(e.IDs(), ","))...))
	} else {
		e.Next = append(slices.Clip(e.Next), Command("scan", where, flags...), Command("changes", where))
	}
	return e
}

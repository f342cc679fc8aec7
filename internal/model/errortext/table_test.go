package errortext

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/shared/checks"
)

func idsFor(text string) []string {
	return lists.Map(Checks(text), func(m Match) string { return m.Check })
}

func TestEveryRowNamesRealChecksAndFindsItself(t *testing.T) {
	ids := lists.Map(checks.All(), func(check checks.Check) string { return check.ID })
	for _, known := range table {
		for _, id := range strings.Fields(known.checks) {
			if !slices.Contains(ids, id) {
				t.Errorf("%q names %s, which is no check", known.phrases, id)
			}
			for phrase := range strings.SplitSeq(known.phrases, " | ") {
				if !slices.Contains(idsFor(phrase), id) {
					t.Errorf("%q does not find %s", phrase, id)
				}
			}
		}
	}
}

// notErrors are the names and states that symptoms also put in backquotes.
var notErrors = []string{
	"<pending>", "ACTIVE", "CREATING", "ContainerCreating", "CrashLoopBackOff", "LoadBalancer", "Pending", "Ready",
	"aws-node", "eksaudit scan", "exec", "kube-proxy", "kubectl logs", "port-forward", "unhealthy", "unused",
}

func TestEveryErrorThatASymptomQuotesFindsItsCheck(t *testing.T) {
	quoted := regexp.MustCompile("`([^`]+)`")
	for _, check := range checks.All() {
		for _, quote := range quoted.FindAllStringSubmatch(check.Symptom, -1) {
			if !slices.Contains(notErrors, quote[1]) && !slices.Contains(idsFor(quote[1]), check.ID) {
				t.Errorf("%q does not find %s; add it to the table", quote[1], check.ID)
			}
		}
	}
}

package explain

import (
	"slices"
	"strings"
	"testing"

	"github.com/eksaudit/eksaudit/shared/checks"
)

func TestACheckThatSeesMoreWithKubernetesRulesNothingOutWithoutIt(t *testing.T) {
	for _, check := range checks.All() {
		if check.Area() != refusedCalls && check.Area() != "posture" && strings.Contains(check.Unseen, "--kubernetes") && !slices.Contains(readsOf(check), "kubernetes") {
			t.Errorf("add %s to seeMoreInKubernetes", check.ID)
		}
	}
	for _, id := range seeMoreInKubernetes {
		if _, found := Find(id); !found {
			t.Errorf("%s is no check", id)
		}
	}
}

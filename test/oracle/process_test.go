package oracle

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/eksaudit/eksaudit/internal/testing/process"
)

// patience bounds every wait. Nothing takes nearly this long unless it is stuck.
const patience = 10 * time.Minute

// must is for the steps that set a scene, whose failure says nothing about eksaudit.
func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// tools are the programs that the test runs.
type tools struct{ python, tofu, mirror, provider, eksaudit string }

func findTools(t *testing.T) tools {
	folder := os.Getenv("EKSAUDIT_TOOLS")
	if folder == "" {
		t.Skip("needs moto and OpenTofu; make test installs them and sets EKSAUDIT_TOOLS")
	}
	found := tools{
		python: filepath.Join(folder, "python/bin/python"), tofu: filepath.Join(folder, "tofu/bin/tofu"),
		mirror: filepath.Join(folder, "tofu/plugins"), eksaudit: filepath.Join(t.TempDir(), "eksaudit"),
	}
	providers := must(filepath.Glob(filepath.Join(found.mirror, "*/hashicorp/aws/*/*/terraform-provider-aws*")))
	if len(providers) != 1 {
		if _, err := exec.LookPath("micromamba"); err != nil {
			t.Skip("needs OpenTofu and the AWS provider: install micromamba, with which make gets them from conda-forge")
		}
		t.Fatalf("%s holds %d AWS providers; make test-tools installs one", found.mirror, len(providers))
	}
	found.provider = providers[0]
	return found
}

func (tools tools) build(t *testing.T) {
	if output, err := exec.CommandContext(t.Context(), "go", "build", "-o", tools.eksaudit, "../../cmd/eksaudit").CombinedOutput(); err != nil {
		t.Fatalf("go build: %v\n%s", err, output)
	}
}

// printed returns the pattern's one group, once the server has printed it.
func printed(t *testing.T, server *process.Server, pattern string) string {
	t.Helper()
	greeting := regexp.MustCompile(pattern)
	server.Await(t, "a line like "+pattern, patience, func() bool { return greeting.MatchString(server.Log()) })
	return greeting.FindStringSubmatch(server.Log())[1]
}

package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/eksaudit/eksaudit/internal/testing/fakeaws"
	"github.com/eksaudit/eksaudit/internal/testing/stock"
)

// binary is the built CLI, which every test here runs as a user would.
var binary string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "eksaudit")
	if err != nil {
		panic(err)
	}
	binary = filepath.Join(dir, "eksaudit")
	if out, err := exec.Command("go", "build", "-o", binary, ".").CombinedOutput(); err != nil {
		panic(fmt.Sprintf("%v\n%s", err, out))
	}
	code := m.Run()
	_ = os.RemoveAll(dir)
	os.Exit(code)
}

type outcome struct {
	stdout, stderr string
	code           int
}

// shell runs the CLI in an empty folder, with only the environment that it is given.
type shell struct {
	t   *testing.T
	dir string
	env []string
	// program is the copy of the CLI to run.
	program string
}

func newShell(t *testing.T) *shell {
	dir := t.TempDir()
	return &shell{t, dir, []string{
		"HOME=" + dir, "AWS_EC2_METADATA_DISABLED=true", "AWS_ENDPOINT_URL=http://127.0.0.1:1", "AWS_REGION=" + stock.Region,
	}, binary}
}

// withEKS gives the shell credentials for an account that serves EKS and denies everything else.
func (s *shell) withEKS(clusters ...*stock.Cluster) *shell {
	eks := fakeaws.NewEKS()
	for _, cluster := range clusters {
		eks.Set(cluster.Snapshot)
	}
	return s.withServer(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.Header.Get("Authorization"), "/eks/") {
			eks.ServeHTTP(w, r)
		} else {
			deny(w)
		}
	})
}

func (s *shell) write(name string, content []byte) string {
	if err := os.WriteFile(filepath.Join(s.dir, name), content, 0o600); err != nil {
		s.t.Fatal(err)
	}
	return name
}

func (s *shell) run(args ...string) outcome {
	s.t.Helper()
	var stdout, stderr strings.Builder
	cmd := exec.Command(s.program, args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = s.dir, s.env, &stdout, &stderr
	var exited *exec.ExitError
	if err := cmd.Run(); err != nil && !errors.As(err, &exited) {
		s.t.Fatal(err)
	}
	return outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

func (o outcome) expect(t *testing.T, code int, mentions ...string) outcome {
	t.Helper()
	for _, mention := range mentions {
		if !strings.Contains(o.stdout+o.stderr, mention) {
			t.Errorf("the output lacks %q", mention)
		}
	}
	if o.code != code || t.Failed() {
		t.Fatalf("exit %d, want %d\n%s%s", o.code, code, o.stdout, o.stderr)
	}
	return o
}

func TestBadInputIsOneLineAndExit2(t *testing.T) {
	anonymous, signedIn := newShell(t), newShell(t).withEKS(stock.Terraform("prod"))
	signedIn.write("typo.yaml", []byte("awsAuth: true\nnotfy: {}\n"))
	signedIn.write("cut.json", []byte(`{"Records":[{"eventName":`))
	for mention, got := range map[string]outcome{
		"no AWS credentials":                                  anonymous.run("scan"),
		`no AWS profile named "nobody"`:                       anonymous.run("scan", "--profile", "nobody"),
		"gone.json: no such file":                             anonymous.run("events", "gone.json", "-o", "json"),
		"name at least one":                                   anonymous.run("events"),
		"use one of text, json":                               anonymous.run("scan", "--output", "xml"),
		`unknown command "probe"`:                             anonymous.run("probe"),
		`no cluster named "prd" in eu-west-1, which has prod`: signedIn.run("scan", "--cluster", "prd"),
		"lost.json: no such file":                             signedIn.run("scan", "--events", "lost.json"),
		"cut.json: ":                                          signedIn.run("scan", "--events", "cut.json"),
		"typo.yaml:2":                                         signedIn.run("scan", "--config", "typo.yaml"),
		"gone.yaml":                                           signedIn.run("scan", "--config", "gone.yaml"),
	} {
		if got.code != 2 || got.stdout != "" || strings.Count(got.stderr, "\n") != 1 || !strings.Contains(got.stderr, mention) {
			t.Errorf("want one line with %q and exit 2, got %+v", mention, got)
		}
	}
}

func TestAScanThatCouldNotReadEverythingExits3(t *testing.T) {
	got := newShell(t).withEKS(stock.Terraform("prod")).run("scan", "--output", "json").expect(t, 3)
	var report struct {
		SchemaVersion int
		Clusters      []struct {
			Name              string
			Findings, Unknown []struct{ Check string }
		}
	}
	if err := json.Unmarshal([]byte(got.stdout), &report); err != nil {
		t.Fatal(err)
	}
	if report.SchemaVersion != 1 || len(report.Clusters) != 1 || len(report.Clusters[0].Unknown) == 0 ||
		report.Clusters[0].Findings[0].Check != "coverage.read-failed" {
		t.Errorf("got %s", got.stdout)
	}
}

func TestAScanThatFindsABreakExits1(t *testing.T) {
	s := newShell(t).withEKS(stock.Terraform("prod"))
	s.run("scan", "--events", s.write("trail.json", refusedGroup.Record(time.Now()))).expect(t, 1, "EKS refused to create node group gpu")
}

func TestASuppressedBreakIsListedButFailsNoScan(t *testing.T) {
	s := newShell(t).withEKS(stock.Terraform("prod"))
	trail := s.write("trail.json", refusedGroup.Record(time.Now()))
	s.write("eksaudit.yaml", []byte(`suppress:
- {check: calls, cluster: prod, reason: no GPU quota yet, until: 2999-01-31}
- {check: posture, reason: later, until: 2020-01-31}
- {cluster: gone, reason: moved, until: 2999-01-31}`))
	s.run("scan", "--events", trail, "--verbose").expect(t, 3, "1 suppressed", "2999-01-31: no GPU quota yet",
		"{check: posture} ended on 2020-01-31", "{cluster: gone} matches nothing")
	s.run("scan", "--events", trail, "-o", "json").expect(t, 3, `"reason": "no GPU quota yet"`, `"cluster": "gone"`)
}

func TestAScanOfAnEmptyRegionExits0(t *testing.T) {
	newShell(t).withEKS().run("scan", "-o", "json").expect(t, 0, `"clusters": []`)
}

func TestEventsPrintsTheChangesInFiles(t *testing.T) {
	samples, _ := filepath.Glob("../../events/samples/*.json")
	for i := range samples {
		samples[i], _ = filepath.Abs(samples[i])
	}
	got := newShell(t).run(append([]string{"events", "-o", "json"}, samples...)...).expect(t, 0)
	var report struct {
		Changes []struct {
			API, Actor, Time, EventID string
			Resources                 []string
		}
	}
	if err := json.Unmarshal([]byte(got.stdout), &report); err != nil || len(report.Changes) != 4 {
		t.Fatalf("%v: %s", err, got.stdout)
	}
	for _, change := range report.Changes {
		if change.API == "" || change.Actor == "" || change.Time == "" || change.EventID == "" || change.Resources == nil {
			t.Errorf("a field is missing: %+v", change)
		}
	}
}

func TestEveryListedCheckCanBeExplained(t *testing.T) {
	s := newShell(t)
	listed := s.run("checks").expect(t, 0, "network.node-to-api", "posture.imdsv1")
	for line := range strings.Lines(listed.stdout) {
		id := strings.Fields(line)[0]
		s.run("explain", id).expect(t, 0, "# "+id, "```sh\n", "```hcl", "cannot see")
	}
	s.run("explain", "network.node-api").expect(t, 2, "did you mean network.node-to-api?")
}

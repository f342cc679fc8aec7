package oracle

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/eksaudit/eksaudit/internal/testing/process"
	"github.com/eksaudit/eksaudit/internal/testing/stock"
)

// provider is a running AWS provider, and the endpoint that it calls. Starting one takes seconds, so
// changes share it. It holds one configuration, so they take turns.
type provider struct {
	env     []string
	account atomic.Pointer[account]
}

// providers keeps as many as there are changes running at once.
type providers struct {
	owner *testing.T
	tools tools

	mu   sync.Mutex
	idle []*provider
}

func (ps *providers) start(t *testing.T) *provider {
	p, home := &provider{}, ps.owner.TempDir()
	endpoint := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { p.account.Load().ServeHTTP(w, r) }))
	ps.owner.Cleanup(endpoint.Close)
	// With only a mirror, OpenTofu asks no registry.
	check(os.WriteFile(filepath.Join(home, ".tofurc"), fmt.Appendf(nil, "provider_installation {\n  filesystem_mirror {\n    path = %q\n  }\n}\n", ps.tools.mirror), 0o600))
	p.env = []string{
		"HOME=" + home, "AWS_REGION=" + stock.Region, "AWS_ENDPOINT_URL=" + endpoint.URL, "AWS_EC2_METADATA_DISABLED=true",
		"AWS_ACCESS_KEY_ID=tester", "AWS_SECRET_ACCESS_KEY=secret", "CHECKPOINT_DISABLE=1", "TF_IN_AUTOMATION=1", "TF_INPUT=0",
	}
	env := append(slices.Clone(p.env), "TMPDIR="+home)
	for _, part := range []string{"SDK", "SDK_PROTO", "SDK_FRAMEWORK", "SDK_HELPER_SCHEMA", "SDK_MUX", "PROVIDER_AWS"} {
		env = append(env, "TF_LOG_"+part+"=off")
	}
	greeting := printed(t, process.Start(ps.owner, "the AWS provider", env, ps.tools.provider, "-debug"), `TF_REATTACH_PROVIDERS='(.*)'`)
	p.env = append(p.env, "TF_REATTACH_PROVIDERS="+withShortSchema(ps.owner, greeting))
	return p
}

// borrow lends a provider until the test ends.
func (ps *providers) borrow(t *testing.T) *provider {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	if len(ps.idle) == 0 {
		ps.idle = append(ps.idle, ps.start(t))
	}
	p := ps.idle[0]
	ps.idle = ps.idle[1:]
	t.Cleanup(func() {
		ps.mu.Lock()
		defer ps.mu.Unlock()
		ps.idle = append(ps.idle, p)
	})
	return p
}

// workspace is a working directory, with the account that it manages.
type workspace struct {
	tools  tools
	folder string
	env    []string
}

// open copies the source, a configuration with or without a state, to the folder.
func (ps *providers) open(t *testing.T, a *account, source, folder string) workspace {
	p := ps.borrow(t)
	p.account.Store(a)
	check(os.CopyFS(folder, os.DirFS(source)))
	return workspace{ps.tools, folder, p.env}
}

// run fails the test if the exit code is none of those allowed.
func (w workspace) run(t *testing.T, allowed []int, name string, args ...string) (stdout []byte, exit int) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	var stderr bytes.Buffer
	command := exec.CommandContext(ctx, name, args...)
	command.Dir, command.Env, command.Stderr = w.folder, w.env, &stderr
	stdout, err := command.Output()
	if exit = command.ProcessState.ExitCode(); !slices.Contains(allowed, exit) {
		t.Fatalf("%s %s: %v\n%s%s", filepath.Base(name), strings.Join(args, " "), err, process.Tail(string(stdout)), &stderr)
	}
	return stdout, exit
}

func (w workspace) tofu(t *testing.T, args ...string) []byte {
	t.Helper()
	stdout, _ := w.run(t, []int{0}, w.tools.tofu, args...)
	return stdout
}

// plan writes NAME.tfplan and NAME.json, and returns the addresses that they change.
func (w workspace) plan(t *testing.T, name string, args ...string) (changed []string) {
	w.tofu(t, slices.Concat([]string{"plan", "-no-color", "-out=" + name + ".tfplan"}, args)...)
	text := w.tofu(t, "show", "-json", name+".tfplan")
	check(os.WriteFile(filepath.Join(w.folder, name+".json"), text, 0o600))
	var plan struct {
		Changes []struct {
			Address, Mode string
			Change        struct{ Actions []string }
		} `json:"resource_changes"`
	}
	check(json.Unmarshal(text, &plan))
	for _, c := range plan.Changes {
		if c.Mode == "managed" && c.Change.Actions[0] != "no-op" {
			changed = append(changed, c.Address)
		}
	}
	return changed
}

var resourceBlock = regexp.MustCompile(`(?m)^resource "(\w+)" "(\w+)"`)

// giveAway leaves a file's resources to another team: they stay in the account, and leave the state.
func (w workspace) giveAway(t *testing.T, file string) {
	path, args := filepath.Join(w.folder, file), []string{"state", "rm"}
	for _, block := range resourceBlock.FindAllStringSubmatch(string(must(os.ReadFile(path))), -1) {
		args = append(args, block[1]+"."+block[2])
	}
	w.tofu(t, args...)
	check(os.Remove(path))
}

// ids gives the id of each resource in the state, by address.
func (w workspace) ids() map[string]string {
	var state struct {
		Resources []struct {
			Module, Mode, Type, Name string
			Instances                []struct {
				Key        json.RawMessage `json:"index_key"`
				Attributes struct{ ID string }
			}
		}
	}
	if text, err := os.ReadFile(filepath.Join(w.folder, "terraform.tfstate")); !os.IsNotExist(err) {
		check(json.Unmarshal(must(text, err), &state))
	}
	ids := map[string]string{}
	for _, r := range state.Resources {
		for _, instance := range r.Instances {
			address := strings.TrimPrefix(r.Module+"."+r.Type+"."+r.Name, ".")
			if instance.Key != nil {
				address += "[" + string(instance.Key) + "]"
			}
			if r.Mode == "managed" {
				ids[address] = instance.Attributes.ID
			}
		}
	}
	return ids
}

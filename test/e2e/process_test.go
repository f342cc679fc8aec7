package e2e

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/eksaudit/eksaudit/internal/testing/process"
)

const (
	// patience bounds every wait. Nothing takes nearly this long unless it is stuck.
	patience = 2 * time.Minute
	poll     = 100 * time.Millisecond
)

// must is for the steps that set a scene, whose failure says nothing about the auditor.
func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func tool(t *testing.T, path string) string {
	tools := os.Getenv("EKSAUDIT_TOOLS")
	if tools == "" {
		t.Skip("needs moto and the Lambda emulator; make test installs them and sets EKSAUDIT_TOOLS")
	}
	return must(exec.LookPath(filepath.Join(tools, path)))
}

// runGo runs go in the module's root.
func runGo(t *testing.T, env []string, args ...string) {
	t.Helper()
	command := exec.CommandContext(t.Context(), "go", args...)
	command.Dir, command.Env = "../..", append(os.Environ(), env...)
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("go %s: %v\n%s", strings.Join(args, " "), err, output)
	}
}

// server is a process that listens on an address.
type server struct {
	*process.Server
	address string
}

func (s server) await(t *testing.T) {
	t.Helper()
	s.Await(t, "a server on "+s.address, patience, func() bool {
		connection, err := net.Dial("tcp", s.address)
		return err == nil && connection.Close() == nil
	})
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(poll) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

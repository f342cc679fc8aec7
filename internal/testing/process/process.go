// Package process runs a server for the length of a test.
package process

import (
	"context"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

const (
	poll = 100 * time.Millisecond
	// grace is how long a server has to stop, before it is killed.
	grace     = 10 * time.Second
	tailBytes = 3000
)

// Server is a running program, and its log.
type Server struct {
	owner     testing.TB
	label     string
	env, line []string
	log       *os.File
	askToStop context.CancelFunc
	ended     chan struct{}
}

// Start gives the program only env, so that it cannot find the user's credentials.
func Start(t testing.TB, label string, env []string, program string, args ...string) *Server {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	check(t, err)
	s := &Server{owner: t, label: label, env: append([]string{}, env...), line: append([]string{program}, args...), log: log}
	s.start()
	t.Cleanup(func() {
		s.stop()
		check(t, log.Close())
		if t.Failed() {
			t.Logf("the end of %s's log:\n%s", label, Tail(s.Log()))
		}
	})
	return s
}

func (s *Server) start() {
	// Not the test's context, which would stop all servers at once, and not each before those that it needs.
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan struct{})
	s.askToStop, s.ended = cancel, ended
	command := exec.CommandContext(ctx, s.line[0], s.line[1:]...)
	command.Env, command.Stdout, command.Stderr = s.env, s.log, s.log
	// The Lambda emulator stops its function only if it is asked, not if it is killed.
	command.Cancel, command.WaitDelay = func() error { return command.Process.Signal(syscall.SIGTERM) }, grace
	check(s.owner, command.Start())
	go func() {
		_ = command.Wait() // Its error only names the signal.
		close(ended)
	}()
}

func (s *Server) stop() {
	s.askToStop()
	<-s.ended
}

// Restart replaces the process with a new one, which adds to the same log.
func (s *Server) Restart() {
	s.stop()
	s.start()
}

// Log is all that the server has printed.
func (s *Server) Log() string {
	text, err := os.ReadFile(s.log.Name())
	check(s.owner, err)
	return string(text)
}

// Await polls until done is true. It fails t at once if the server ends.
func (s *Server) Await(t testing.TB, what string, patience time.Duration, done func() bool) {
	t.Helper()
	for deadline := time.After(patience); !done(); {
		select {
		case <-time.After(poll):
		case <-s.ended:
			t.Fatalf("%s ended while the test waited for %s", s.label, what)
		case <-deadline:
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// Tail is as much of a program's output as a failure should show.
func Tail(output string) string { return output[max(0, len(output)-tailBytes):] }

// FreeAddress is a port on loopback that nothing listens on.
func FreeAddress(t testing.TB) netip.AddrPort {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	check(t, err)
	check(t, listener.Close())
	return netip.MustParseAddrPort(listener.Addr().String())
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

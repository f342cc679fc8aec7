package e2e

import (
	"encoding/json"
	"errors"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/tidwall/gjson"

	"github.com/eksaudit/eksaudit/internal/app/kept"
	"github.com/eksaudit/eksaudit/internal/testing/fakepagerduty"
	"github.com/eksaudit/eksaudit/shared/engine"
	"github.com/eksaudit/eksaudit/shared/finding"
)

// The integration keys, before and after a rotation.
var firstKey, secondKey = strings.Repeat("a1", 16), strings.Repeat("b2", 16)

func (c *cloud) addPagerSecret(t *testing.T) {
	c.pagerSecret = *must(secretsmanager.NewFromConfig(c.config(secondRegion)).CreateSecret(t.Context(), &secretsmanager.CreateSecretInput{
		Name: new("pagerduty"), SecretString: &firstKey,
	})).ARN
}

func (c *cloud) setPagerKey(t *testing.T, key string) {
	must(secretsmanager.NewFromConfig(c.config(secondRegion)).PutSecretValue(t.Context(), &secretsmanager.PutSecretValueInput{SecretId: &c.pagerSecret, SecretString: &key}))
}

// requirePaged requires that exactly the findings that are high or critical have an open alert.
func (c *cloud) requirePaged(t *testing.T, open []finding.Update) {
	t.Helper()
	var got, want []string
	for _, alert := range c.pager.Open() {
		got = append(got, alert.DedupKey)
	}
	for _, u := range open {
		if u.Severity.Rank() >= finding.High.Rank() {
			want = append(want, u.ID)
		}
	}
	if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		t.Fatalf("PagerDuty has %+v open, want %q", c.pager.Open(), want)
	}
}

// command runs the real CLI, and the audits that it asks for. It gives the exit code and the JSON.
func (s *story) command(t *testing.T, args ...string) (exitCode int, result gjson.Result) {
	t.Helper()
	command := exec.CommandContext(t.Context(), s.cli, append(args, "--output", "json")...)
	var stdout, stderr strings.Builder
	command.Env, command.Stdout, command.Stderr = s.environment(t, tester), &stdout, &stderr
	ended := make(chan error, 1)
	go func() { ended <- command.Run() }()
	eventually(t, "eksaudit "+args[0], func() bool {
		s.auditNext(t)
		return len(ended) > 0
	})
	if failure, failed := errors.AsType[*exec.ExitError](<-ended); failed {
		exitCode = failure.ExitCode()
	}
	s.settle(t)
	t.Logf("eksaudit %q exits %d: %s", args, exitCode, &stderr)
	return exitCode, gjson.Parse(stdout.String())
}

// onCall goes from a page to its fix, for which no event comes.
func (s *story) onCall(t *testing.T) {
	const pull = "iam.node-image-pull"
	s.detach(t, pullPolicy)
	opened := s.opened(t, pull, "DetachRolePolicy")
	healthy := must(kept.Before(t.Context(), s.config(secondRegion), engine.ClusterKey{Region: home, Name: clusterName}, time.Now()))
	if !strings.Contains(string(must(json.Marshal(healthy.IAM))), pullPolicy) {
		t.Errorf("the last healthy snapshot, of %s, lacks %s", healthy.TakenAt, pullPolicy)
	}

	code, added := s.command(t, "suppress", "add", "--check", pull, "--cluster", clusterName, "--reason", "a mirror", "--until", "2999-01-01")
	id := added.Get("suppressions.0.id").Str
	if code != 0 || added.Get("suppressions.0.silences.0.id").Str != opened[0].ID || !strings.HasPrefix(added.Get("suppressions.0.addedBy").Str, "arn:aws:") {
		t.Fatal(added.Raw)
	}
	if n := s.news(t); len(n.mails) > 0 || len(n.serious()) != 1 || n.serious()[0].Resolution != finding.Suppressed {
		t.Fatalf("got %+v", n)
	}
	s.requirePaged(t, nil)
	if _, stored := s.command(t, "findings"); stored.Get("clusters.0.suppressed.0.suppressionId").Str != id {
		t.Fatal(stored.Raw)
	}
	if code, ended := s.command(t, "suppress", "end", id); code != 0 {
		t.Fatal(ended.Raw)
	}
	s.requirePaged(t, s.news(t).serious())

	s.setPagerKey(t, `{"routing_key": "`+secondKey+`"}`)
	if code, fresh := s.command(t, "audit", "--cluster", clusterName); code != 1 || len(s.pager.Open()) != 1 {
		t.Fatal(fresh.Raw)
	}
	s.account.attach(t.Context(), nodeRole, pullPolicy)
	if code, fresh := s.command(t, "audit", "--cluster", clusterName); code != 0 || fresh.Get(`clusters.0.closed.#(id=="`+opened[0].ID+`").resolution`).Str != "fixed" {
		t.Fatal(fresh.Raw)
	}
	s.news(t)
	s.requirePaged(t, nil)
}

func (s *story) sendTest(t *testing.T) {
	s.pager.Take()
	_, result := s.command(t, "doctor", "--send-test")
	passed := result.Get(`checks.#(status=="ok")#|#(check=="test-message")#.subject|@ugly`).Raw
	if want := `["text","operations","chat","json","pagerduty","securityhub/ap-south-1","securityhub/eu-west-1"]`; passed != want || result.Get(`checks.#(check=="pagerduty").status`).Str != "ok" {
		t.Errorf("passed are %s, want %s: %s", passed, want, result.Raw)
	}
	events := s.pager.Take()
	if !slices.ContainsFunc(events, func(e fakepagerduty.Event) bool { return e.Action == "trigger" && e.RoutingKey == secondKey }) || len(s.pager.Open()) > 0 {
		t.Errorf("PagerDuty got %+v", events)
	}
	if mails, chats, programs := s.drain(t, s.mail), s.drain(t, s.chat), s.drain(t, s.json); len(mails) != 1 || len(chats) != 2 || len(programs) != 2 {
		t.Errorf("got %q, %q and %q", mails, chats, programs)
	}
}

package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/eksaudit/eksaudit/shared/finding"
)

func wantConfig(t *testing.T, text string, want Config) {
	t.Helper()
	got, err := Parse("eksaudit.yaml", []byte(text))
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%q (-want +got):\n%s", text, diff)
	}
}

func TestAFileThatSetsNothingGivesTheDefaults(t *testing.T) {
	for _, text := range []string{"", "\n", "# nothing yet\n", "---\n", "{}", "notify:\ntimers:\n  delay:\n", "\xef\xbb\xbf"} {
		wantConfig(t, text, Default())
	}
}

func TestSettingsLieOverTheDefaultsInEveryEncoding(t *testing.T) {
	const text = `
awsAuth: true
notify:
  emails: [on-call+eks@example.com]
  minSeverity: high
  securityHub: false
timers: {bucket: 500ms, delay: 1s, quiet: 1s, confirmAfter: 1s, teardown: 0}
clusters:
  prod: &off {awsAuth: false}
  "2024": *off
  staging:
`
	want := Default()
	want.AWSAuth = true
	want.Notify = Notify{Emails: []string{"on-call+eks@example.com"}, MinSeverity: finding.High, PagerDuty: want.Notify.PagerDuty}
	want.Timers.Bucket, want.Timers.Teardown = 500*time.Millisecond, 0
	want.Timers.Delay, want.Timers.Quiet, want.Timers.Sightings = time.Second, time.Second, time.Second
	want.Clusters = map[string]Cluster{"prod": {AWSAuth: new(false)}, "2024": {AWSAuth: new(false)}, "staging": {}}

	windows := strings.ReplaceAll(text, "\n", "\r\n")
	powerShell, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
	if err != nil {
		t.Fatal(err)
	}
	for _, saved := range []string{text, "\xef\xbb\xbf" + windows, powerShell, text + "---\n"} {
		wantConfig(t, saved, want)
	}
}

func TestMistakes(t *testing.T) {
	for text, want := range map[string]string{
		"\nnotfy: {}":                                 `f:2: unknown key "notfy"; did you mean "notify"?`,
		"notify:\n  min_severity: low":                `f:2: unknown key "min_severity" in notify; did you mean "minSeverity"?`,
		"clusters:\n  prod:\n    aws-auth: true":      `f:3: unknown key "aws-auth" in clusters.prod; did you mean "awsAuth"?`,
		"notify:\nemails: []":                         `f:2: unknown key "emails"; it belongs under notify`,
		"notify:\n  timers: {}":                       `f:2: unknown key "timers" in notify; it belongs at the top level`,
		"notify:\n  slack: x":                         `f:2: unknown key "slack" in notify; the keys here are emails, minSeverity, securityHub, chat`,
		"\"a\\e[2J\\nb\": 1":                          `f:1: unknown key "a\x1b[2J\nb"`,
		"awsAuth: true\n\nawsAuth: false":             `f:3: duplicate key "awsAuth", first set on line 1`,
		"clusters:\n  a:\n  a:":                       `f:3: duplicate key "clusters.a", first set on line 2`,
		"[a]: 1":                                      `f:1: a key must be a word, not a list`,
		"awsAuth: maybe":                              `f:1: awsAuth must be true or false, not "maybe"`,
		"- a":                                         `f:1: the file must be "key: value" lines, not a list`,
		"clusters: [prod]":                            `f:1: clusters must be "key: value" lines, not a list`,
		"clusters: &loop {a: *loop}":                  `f:1: unknown key "a" in clusters.a`,
		"clusters:\n  prod-*: {}":                     `f:2: "prod-*" under clusters is not a cluster's name`,
		"clusters:\n  a:\n    webhookPorts: [443, 0]": `f:3: clusters.a.webhookPorts must hold ports from 1 to 65535, not 0`,
		"clusters:\n  a:\n    controllerVersion: 2.1": `f:3: clusters.a.controllerVersion must be like 2.13.4`,
		"notify:\n  emails: a@example.com":            `f:2: notify.emails must be a list`,
		"notify:\n  minSeverity: [low]":               `f:2: notify.minSeverity must be a single value, not a list`,
		"notify:\n  minSeverity: HIGH":                `f:2: notify.minSeverity must be critical, high, medium or low, not "HIGH"`,
		"notify:\n  emails:\n  - a@b.co\n  - a":       `f:4: notify.emails must hold plain addresses`,
		"notify:\n  emails: [Ops <a@b.co>]":           `f:2: notify.emails must hold plain addresses`,
		"notify:\n  emails: [a@example]":              `f:2: notify.emails must hold plain addresses`,
		"notify:\n  emails: [a@b.co, a@b.co]":         `f:2: notify.emails lists "a@b.co" twice`,
		"timers:\n  quiet: 30":                        `f:2: timers.quiet must be a duration with a unit`,
		"timers:\n  quiet: -1s":                       `f:2: timers.quiet must be zero or more, not "-1s"`,
		"timers:\n  bucket: 0s":                       `f:2: timers.bucket must be more than zero`,
		"timers:\n  bucket: 25s":                      `f:2: timers.delay (25s) must be longer than timers.bucket (25s)`,
		"timers:\n  delay: 25500ms":                   `f:2: timers.delay must be whole seconds and at most 900s`,
		"timers:\n  delay: 901s":                      `f:2: timers.delay must be whole seconds and at most 900s`,
		"timers:\n  sweep: 90s":                       `f:2: timers.sweep must be one or more whole minutes`,
		"timers:\n  sweep: 0m":                        `f:2: timers.sweep must be one or more whole minutes`,
		"timers:\n  sweep: 48h":                       `f:2: timers.sweep must be at most 8h, not 48h, because the alarms`,
		"timers:\n  sweep: 481m":                      `f:2: timers.sweep must be at most 8h, not 8h1m,`,
		"timers:\n  quiet: 25h":                       `f:2: timers.quiet must be at most 24h, not 25h,`,
		"timers:\n  sightings: 25h":                   `f:2: timers.sightings must be at most 24h`,
		"timers:\n  busySightings: 25h":               `f:2: timers.busySightings must be at most 24h`,
		"timers:\n  confirmAfter: 25h":                `f:2: timers.confirmAfter must be at most 24h`,
		"timers:\n  busyConfirmAfter: 25h":            `f:2: timers.busyConfirmAfter must be at most 24h`,
		"sightings: 1s":                               `f:1: unknown key "sightings"; it belongs under timers`,
		"timers:\n  teardown: 25h":                    `f:2: timers.teardown must be at most 24h`,
		"timers:\n  fullAudit: 2562047h":              `f:2: timers.fullAudit must be at most 8760h`,
		"regions:\n- eu-west-1\n-":                    `f:3: regions has a blank item`,
		"clusters:\n  '': {}":                         `f:2: "" under clusters is not a cluster's name`,
		"clusters:\n  1.30: {}":                       `f:2: "1.30" under clusters is not a cluster's name`,
		"clusters: {a: {webhookPorts: [84.43]}}":      `f:1: clusters.a.webhookPorts[0] must be a whole number`,
		"clusters:\n  a:\n    <<: 1":                  `f:3: clusters.a must be "key: value" lines`,
		"notify:\n\temails: []":                       `f:2: not valid YAML`,
		"```yaml\nposture: false":                     `f: not valid YAML: found character that cannot start any token (line 1 is a Markdown fence`,
		"chat: 1\nposture:\u00a0false\nnotify: {}":    `f:2: not valid YAML: could not find expected ':' (line 2 has a no-break space`,
		"awsAuth: \x00":                               `f: not valid YAML`,
		"awsAuth: true\n---\nawsAuth: false":          `f:2: a second YAML document starts here`,
		strings.Repeat("#", maxFileSize+1):            `f: the file is over 4 MiB`,
	} {
		_, err := Parse("f", []byte(text))
		if err == nil || !strings.HasPrefix(err.Error(), want) || strings.ContainsAny(err.Error(), "\n\x1b") {
			t.Errorf("%.60q:\n got %v\nwant %s", text, err, want)
		}
	}
}

func TestMistakesInReaders(t *testing.T) {
	const place = ", subnets: [subnet-0000000a], securityGroups: [sg-0000000a]}"
	for reader, want := range map[string]string{
		"{cluster: prod" + place:                                "",
		"{cluster: off" + place:                                 "f:4: readers[0] would read nothing",
		"{cluster: 'prod *'" + place:                            "f:4: readers[0].cluster must be a cluster's name",
		"{cluster: prod, region: Ireland" + place:               "f:4: readers[0].region must be a name such as",
		"{cluster: prod, subnets: [private-a]}":                 `f:4: readers[0].subnets must hold ids such as subnet-0123456789abcdef0, not "private-a"`,
		"{cluster: prod, subnets: [subnet-0000000a]}":           "f:4: readers[0].securityGroups must hold from 1 to 5 ids",
		"{cluster: prod" + place + "\n- {cluster: prod" + place: "f:5: readers lists prod twice",
	} {
		_, err := Parse("f", []byte("kubernetes: true\nclusters: {off: {kubernetes: false}}\nreaders:\n- "+reader))
		if (err == nil) != (want == "") || err != nil && !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%s:\n got %v\nwant %s", reader, err, want)
		}
	}
}

func TestARenamedTimerTakesEitherKeyButNotBoth(t *testing.T) {
	want := Default()
	want.Timers.Sightings, want.Timers.BusySightings = time.Second, time.Minute
	wantConfig(t, "timers: {confirmAfter: 1s, busyConfirmAfter: 1m}", want)
	wantConfig(t, "timers: {sightings: 1s, busySightings: 1m}", want)
	wantConfig(t, "timers: {sightings: 1s, busyConfirmAfter: 1m}", want)

	for text, want := range map[string]string{
		"timers:\n  sightings: 1s\n  confirmAfter: 1s":         "f:3: timers.confirmAfter repeats sightings on line 2; keep only confirmAfter",
		"timers:\n  busyConfirmAfter: 1s\n  busySightings: 2s": "f:3: timers.busySightings repeats busyConfirmAfter on line 2; keep only busyConfirmAfter",
	} {
		if _, err := Parse("f", []byte(text)); err == nil || err.Error() != want {
			t.Errorf("%q:\n got %v\nwant %s", text, err, want)
		}
	}
}

func TestOnlyUTF16WithoutAMarkIsNamedAsTheCause(t *testing.T) {
	for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
		unmarked, _ := unicode.UTF16(order, unicode.IgnoreBOM).NewEncoder().String("# settings\nposture: false\n")
		if _, err := Parse("f", []byte(unmarked)); err == nil || !strings.Contains(err.Error(), "UTF-16 without a byte order mark") {
			t.Errorf("without a mark: %v", err)
		}
		marked, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String("```yaml\nposture: false\n")
		if _, err := Parse("f", []byte(marked)); err == nil || !strings.HasSuffix(err.Error(), "(line 1 is a Markdown fence; remove it)") {
			t.Errorf("with a mark and a fence: %v", err)
		}
	}
}

func TestEachTimerMayReachItsLimit(t *testing.T) {
	const text = "timers: {quiet: 15m, sightings: 15m, busySightings: 15m, teardown: 1h, sweep: 1h, fullAudit: 8760h}"
	if _, err := Parse("f", []byte(text)); err != nil {
		t.Error(err)
	}
}

func TestMergeKeysAddWhatASectionDoesNotSetItself(t *testing.T) {
	want := Default()
	want.Clusters = map[string]Cluster{
		"a": {Proxy: true, WebhookPorts: []int{443}},
		"b": {OtherCNI: true, WebhookPorts: []int{443}},
		"c": {OtherCNI: true, WebhookPorts: []int{8443}},
		"d": {OtherCNI: true, WebhookPorts: []int{443}},
	}
	wantConfig(t, `
clusters:
  a: &a {proxy: true, webhookPorts: [0443]}
  b: &b {<<: *a, proxy: false, otherCNI: true}
  c: {webhookPorts: [8443], <<: *b}
  d: {<<: [*b, *a]}
`, want)
}

func TestAliasesCannotExpandWithoutLimit(t *testing.T) {
	numbered := func(count int, line func(i int) string) (text string) {
		for i := 1; i <= count; i++ {
			text += line(i) + "\n"
		}
		return text
	}
	for name, text := range map[string]string{
		"a list in every cluster": "clusters:\n  a: &a {webhookPorts: [" + strings.Repeat("1,", 3000) + "]}\n" +
			numbered(3000, func(i int) string { return fmt.Sprintf("  c%d: *a", i) }),
		"nested merges": "clusters:\n  c0: &c0 {proxy: true}\n" + numbered(12, func(i int) string {
			return fmt.Sprintf("  c%d: &c%[1]d {<<: [%s]}", i, strings.Repeat(fmt.Sprintf("*c%d,", i-1), 9))
		}),
		"a merge of itself": "clusters: {a: &a {<<: [*a, *a]}}",
		"a long text":       "suppress: [&a {resource: " + strings.Repeat("x", 1<<20) + "}" + strings.Repeat(", *a", 100) + "]",
	} {
		if _, err := Parse("f", []byte(text)); err == nil || !strings.Contains(err.Error(), "once its aliases are expanded") {
			t.Errorf("%s: got %.200v", name, err)
		}
	}
}

func TestLoad(t *testing.T) {
	path := filepath.Join(t.TempDir(), "eksaudit.yaml")
	if _, err := Load(path); !errors.Is(err, fs.ErrNotExist) || strings.Count(err.Error(), path) != 1 {
		t.Errorf("a missing file: %v", err)
	}
	if err := os.WriteFile(path, []byte("awsAuth: true"), 0o600); err != nil {
		t.Fatal(err)
	}
	if got, err := Load(path); err != nil || !got.AWSAuth {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestTheManualHasEveryKeyAndAValidExample(t *testing.T) {
	manual, err := os.ReadFile("../../docs/configure.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, section := range []reflect.Type{
		reflect.TypeFor[Config](), reflect.TypeFor[Notify](), reflect.TypeFor[Timers](), reflect.TypeFor[Cluster](),
	} {
		for _, key := range keysOf(section) {
			if !regexp.MustCompile("[`.]" + key + "[`.]").Match(manual) {
				t.Errorf("the manual does not describe %s", key)
			}
		}
	}
	_, example, _ := strings.Cut(string(manual), "```yaml\n")
	example, _, _ = strings.Cut(example, "```")
	if got, err := Parse("example", []byte(example)); err != nil || cmp.Equal(got, Default()) {
		t.Errorf("the example gives %+v, %v", got, err)
	}
}

func TestLongTimersThatCanWorkAreAccepted(t *testing.T) {
	settings, err := Parse("f", []byte("timers: {quiet: 20m, sightings: 20m, teardown: 2h, sweep: 2h, fullAudit: 720h}"))
	if err != nil || settings.Timers.Teardown != 2*time.Hour {
		t.Errorf("teardown is %s, with error %v", settings.Timers.Teardown, err)
	}
}

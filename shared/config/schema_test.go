package config_test

import (
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/eksaudit/eksaudit/internal/testing/schematest"
	"github.com/eksaudit/eksaudit/shared/config"
)

const schemaPath = "../../docs/schemas/config.schema.json"

func TestTheSchemaHasEveryKey(t *testing.T) {
	// The tags of two timers hold their former keys.
	type file struct {
		config.Config
		Timers struct {
			config.Timers
			ConfirmAfter     time.Duration `yaml:"confirmAfter"`
			BusyConfirmAfter time.Duration `yaml:"busyConfirmAfter"`
		} `yaml:"timers"`
	}
	schematest.Load(t, schemaPath).Describes(t, reflect.TypeFor[file](), "yaml")
}

func documentedExamples(t *testing.T) []string {
	pages, _ := filepath.Glob("../../docs/*.md")
	var examples []string
	for _, page := range pages {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, block := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllSubmatch(text, -1) {
			// Other pages also show YAML that is for Kubernetes or for CI.
			if filepath.Base(page) == "configure.md" || regexp.MustCompile(`(?m)^(notify|suppress|clusters|regions|timers):`).Match(block[1]) {
				examples = append(examples, string(block[1]))
			}
		}
	}
	if len(examples) == 0 {
		t.Fatal("the docs have no examples")
	}
	return examples
}

func TestTheSchemaAgreesWithTheLoader(t *testing.T) {
	schema := schematest.Load(t, schemaPath)
	good := append(documentedExamples(t), "", "notify:\nclusters:\n  prod:", "timers: {quiet: 0, bucket: 1.5s, fullAudit: 1h30m}",
		"timers:", "timers: {confirmAfter: 1s, busySightings: 5s}", "timers: {sightings: 1s, busyConfirmAfter: 5s}",
		"notify: {pagerDuty: {secretArn: 'arn:aws:secretsmanager:eu-west-1:111122223333:secret:a/b-AbCdEf', minSeverity: critical, serviceRegion: eu}}",
		"regions: [us-gov-west-1]\nclusters: {a: {controllerVersion: v2.13.4}}")
	bad := []string{
		"notfy: {}", "notify: {min_severity: high}", "notify: {minSeverity: severe}", "notify: {emails: [nobody]}", "posture: 3",
		"notify: {pagerDuty: {secretArn: pagerduty}}", "notify: {pagerDuty: {minSeverity: P1}}", "notify: {pagerDuty: {serviceRegion: eu-west-1}}",
		"regions: [Ireland]", "regions: [eu-west-1, eu-west-1]", "timers: {quiet: 30}", "timers: {quiet: soon}", "timers: {nap: 1s}",
		"timers: {confirmAfter: 1s, sightings: 1s}", "timers: {busyConfirmAfter: 1s, busySightings: 1s}",
		"clusters: {'prod*': {}}", "clusters: {a: {webhookPorts: [0]}}", "clusters: {a: {cni: cilium}}", "clusters: {a: {controllerVersion: '2.13'}}",
		"suppress: [{check: iam, resource: '', reason: r, until: 2027-01-31}]", "suppress: [{check: , cluster: a, reason: r, until: 2027-01-31}]",
		"suppress: [{clusterTag: '=a', reason: r, until: 2027-01-31}]",
		"suppress: [{reason: r, until: 2027-01-31}]", "suppress: [{check: iam, until: 2027-01-31}]",
		"suppress: [{check: iam, reason: '...', until: 2027-01-31}]", "suppress: [{check: iam, reason: r, until: 2027-02-31}]",
	}
	for valid, texts := range map[bool][]string{true: good, false: bad} {
		for _, text := range texts {
			document, err := yaml.YAMLToJSON([]byte(text))
			if err != nil {
				t.Fatal(err)
			}
			_, byLoader := config.Parse("eksaudit.yaml", []byte(text))
			if bySchema := schema.Validate(string(document)); (bySchema == nil) != valid || (byLoader == nil) != valid {
				t.Errorf("%q: want valid = %t\nschema: %v\nloader: %v", text, valid, bySchema, byLoader)
			}
		}
	}
}

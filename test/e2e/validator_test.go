package e2e

import (
	"encoding/json"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/eksaudit/eksaudit/internal/testing/fakeaws"
)

// validator holds what is sent to the limits that AWS documents. Its types and figures are its own,
// so that a mistake in the auditor's is not repeated here.
type validator struct {
	t    *testing.T
	last map[string]hubFinding
}

type hubFinding struct {
	SchemaVersion, ID, ProductARN, GeneratorID, AwsAccountID, Title, Description, RecordState string

	CreatedAt, UpdatedAt  time.Time
	FindingProviderFields struct {
		Severity struct{ Label string }
		Types    []string
	}
	Remediation   struct{ Recommendation struct{ Text string } }
	ProductFields map[string]string
	Resources     []struct{ Type, ID string }
	Compliance    struct{ Status string }
}

var (
	subjectRule = regexp.MustCompile(`^[!-~][ -~]{0,98}$`)
	typeRule    = regexp.MustCompile(`^(Software and Configuration Checks|TTPs|Effects|Unusual Behaviors|Sensitive Data Identifications)(/[^/]+){0,2}$`)
)

func newValidator(t *testing.T) validator { return validator{t, map[string]hubFinding{}} }

func (v validator) require(what string, rules map[string]bool) {
	for _, rule := range slices.Sorted(maps.Keys(rules)) {
		if !rules[rule] {
			v.t.Errorf("%s breaks the rule: %s", what, rule)
		}
	}
}

func (v validator) publication(form url.Values) {
	size, attributes, blank := len(form.Get("Message")), 0, false
	for field := range form {
		if strings.HasPrefix(field, "MessageAttributes.") {
			size += len(form.Get(field))
			blank = blank || form.Get(field) == ""
			if strings.HasSuffix(field, ".Name") {
				attributes++
			}
		}
	}
	v.require("the message "+form.Get("Subject"), map[string]bool{
		"a subject is one line of at most 99 ASCII characters": !form.Has("Subject") || subjectRule.MatchString(form.Get("Subject")),
		"it has a body, and at most 256 KiB":                   form.Get("Message") != "" && size <= 256<<10,
		"it has 1 to 10 attributes, none empty":                attributes >= 1 && attributes <= 10 && !blank,
		"it is a plain string, or attributes would be dropped": !form.Has("MessageStructure"),
		"it holds no secret":                                   !strings.Contains(form.Get("Message"), fakeaws.Secret),
	})
}

func (v validator) findings(region string, body []byte) {
	var batch struct{ Findings []hubFinding }
	err := json.Unmarshal(body, &batch)
	v.require("a batch of findings", map[string]bool{
		"it is JSON with RFC 3339 times": err == nil,
		"it has 1 to 100, in 6 MB":       len(batch.Findings) >= 1 && len(batch.Findings) <= 100 && len(body) <= 6e6,
		"it holds no secret":             !strings.Contains(string(body), fakeaws.Secret),
	})
	for _, f := range batch.Findings {
		v.finding(f, region)
		v.last[f.ID] = f
	}
}

func (v validator) finding(f hubFinding, region string) {
	fits := func(text string, limit int) bool { return text != "" && utf8.RuneCountInString(text) <= limit }
	before, seen := v.last[f.ID]
	provided := f.FindingProviderFields
	rules := map[string]bool{
		"schema":       f.SchemaVersion == "2018-10-08",
		"own product":  f.AwsAccountID == accountID && f.ProductARN == "arn:aws:securityhub:"+region+":"+accountID+":product/"+accountID+"/default",
		"ids":          fits(f.ID, 512) && fits(f.GeneratorID, 512),
		"texts":        fits(f.Title, 256) && fits(f.Description, 1024) && fits(f.Remediation.Recommendation.Text, 512),
		"severity":     slices.Contains([]string{"INFORMATIONAL", "LOW", "MEDIUM", "HIGH", "CRITICAL"}, provided.Severity.Label),
		"types":        len(provided.Types) > 0 && !slices.ContainsFunc(provided.Types, func(s string) bool { return !typeRule.MatchString(s) }),
		"resources":    len(f.Resources) >= 1 && len(f.Resources) <= 32,
		"fields":       len(f.ProductFields) <= 50,
		"state":        f.RecordState == "ACTIVE" || f.RecordState == "ARCHIVED",
		"times":        !f.CreatedAt.IsZero() && !f.UpdatedAt.Before(f.CreatedAt),
		"newer update": f.UpdatedAt.After(before.UpdatedAt),
		"same birth":   !seen || before.RecordState == "ARCHIVED" || f.CreatedAt.Equal(before.CreatedAt),
	}
	for _, resource := range f.Resources {
		rules["resource "+resource.ID] = fits(resource.Type, 256) && fits(resource.ID, 512)
	}
	for key, value := range f.ProductFields {
		rules["field "+key] = fits(key, 128) && fits(value, 2048)
	}
	v.require("the finding "+f.Title, rules)
}

// Package mask hides the secrets that people put into tags, policies and error messages.
package mask

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/eksaudit/eksaudit/shared/snapshot"
)

const (
	masked = "(masked)"
	// maskedCondition can end up in a printed fix. No caller can send it as an external id, so a
	// policy that is applied with it by mistake admits nobody new.
	maskedCondition = "(masked, put the real value back)"
)

var (
	// secretConditions are the condition keys that are used as shared passwords. No check knows a
	// request's value for any of them, so no verdict depends on the policy's.
	secretConditions = []string{"sts:externalid", "aws:referer", "aws:useragent"}

	secretName = regexp.MustCompile(`(?i)secret|passw|passphrase|pwd|token|credential|webhook|(api|access|private|licen[cs]e|signing).?key|external.?id|connection.?string`)
	// secretText is a credential that shows by its form.
	secretText = regexp.MustCompile(strings.Join([]string{
		`(?s:-----BEGIN [A-Z ]*PRIVATE KEY.*)`,
		`\b(AKIA|ASIA)[A-Z0-9]{16}\b`,
		`\b(gh[pousr]_|github_pat_|glpat-|xox[a-z]-|sk_live_)[\w-]{10,}`,
		`\beyJ[\w-]+\.[\w-]+\.[\w-]*`,
		`https://hooks\.slack\.com/\S+`,
		`\b\w+://[^\s/@]*:[^\s/@]+@\S*`,
		`(?i:\b[\w-]*(password|secret|token|signature|api_?key)=\S+)`,
	}, "|"))
	// randomText is long, unbroken and of mixed case, as keys are and names and ids are not.
	randomText  = regexp.MustCompile(`^[A-Za-z0-9+/]{32,}={0,2}$`)
	encodedText = regexp.MustCompile(`(Encoded authorization failure message:?\s*)[\w+/=-]+`)
)

// Secrets masks snapshots and changes as JSON, so that it also covers a field that is added later. It alters no verdict.
func Secrets(file string) string {
	lowered := strings.ToLower(file)
	maskTag := func(key, value string, onRole bool) string {
		checksReadIt := strings.HasPrefix(key, snapshot.ClusterTagPrefix) ||
			onRole && strings.Contains(lowered, "aws:principaltag/"+strings.ToLower(key))
		if checksReadIt || value == "" || !looksSecret(key, value) {
			return value
		}
		return masked
	}
	return rewrite(file, func(path []string, parent gjson.Result, text string) string {
		switch key := fromEnd(path, 0); {
		case fromEnd(path, 1) == "tags":
			return maskTag(key, text, slices.Contains(path, "iam"))
		case fromEnd(path, 2) == "tags" && key == "value":
			return maskTag(parent.Get("key").Str, text, false)
		case key == "message" || key == "reason":
			return secretText.ReplaceAllString(encodedText.ReplaceAllString(text, "${1}"+masked), masked)
		case strings.HasPrefix(strings.TrimSpace(text), "{"):
			return rewrite(text, maskCondition)
		}
		return text
	})
}

func looksSecret(key, value string) bool {
	random := randomText.MatchString(value) && strings.ContainsAny(value, "0123456789") &&
		value != strings.ToLower(value) && value != strings.ToUpper(value)
	return random || secretName.MatchString(key) || secretText.MatchString(value)
}

// maskCondition leaves what has a meaning of its own: a wildcard, a variable, and Null's true or false.
func maskCondition(path []string, _ gjson.Result, text string) string {
	at := slices.IndexFunc(path, func(key string) bool { return slices.Contains(secretConditions, strings.ToLower(key)) })
	if at < 1 || !strings.Contains(path[at-1], "String") || strings.Trim(text, "*?") == "" || strings.Contains(text, "${") {
		return text
	}
	return maskedCondition
}

func fromEnd(path []string, back int) string {
	if back >= len(path) {
		return ""
	}
	return path[len(path)-1-back]
}

// rewrite edits the strings and numbers of a JSON document, and leaves every other byte as it is.
// A path holds the keys that lead to a value, with "" for an item of a list.
func rewrite(document string, edit func(path []string, parent gjson.Result, text string) string) string {
	var out strings.Builder
	copied := 0
	var walk func(path []string, parent gjson.Result)
	walk = func(path []string, parent gjson.Result) {
		parent.ForEach(func(key, value gjson.Result) bool {
			path := append(slices.Clip(path), key.Str)
			switch value.Type {
			case gjson.JSON:
				walk(path, value)
			case gjson.String, gjson.Number:
				if edited := edit(path, parent, value.String()); edited != value.String() {
					quoted, _ := json.Marshal(edited) // a string always encodes
					out.WriteString(document[copied:value.Index])
					out.Write(quoted)
					copied = value.Index + len(value.Raw)
				}
			}
			return true
		})
	}
	walk(nil, gjson.Parse(document))
	return out.String() + document[copied:]
}

package compat_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

func TestTheReleasedNamesHold(t *testing.T) {
	cli := filepath.Join(t.TempDir(), "eksaudit.exe") // Windows needs the suffix, and others ignore it
	output(t, "go", "build", "-o", cli, "./cmd/eksaudit")
	now := slices.Concat(commandNames(t, cli), checkIDs(t, cli), makeTargets(t),
		schemaKeys(t, "config"), schemaKeys(t, "report"), schemaKeys(t, "message"))
	slices.Sort(now)
	before := released(t, "names.txt", func() []byte { return []byte(strings.Join(slices.Compact(slices.Clone(now)), "\n") + "\n") })
	for name := range strings.SplitSeq(strings.TrimSpace(string(before)), "\n") {
		if name = strings.TrimSpace(name); !slices.Contains(now, name) {
			t.Errorf("the release had %q, which is gone", name)
		}
	}
}

var (
	// commandLine holds under any heading of the help.
	commandLine = regexp.MustCompile(`(?m)^  ([a-z][a-z-]*) +[A-Z]`)
	flagLine    = regexp.MustCompile(`(?m)^  (?:(-\w), |    )(--[\w-]+)( \S)?`)
	targetLine  = regexp.MustCompile(`(?m)^([a-z][a-z-]*):`)
)

// commandNames lists a command, its flags, the words that they take, and the same of its subcommands.
func commandNames(t *testing.T, cli string, path ...string) []string {
	command := strings.Join(slices.Concat([]string{"command eksaudit"}, path), " ")
	help := output(t, cli, slices.Concat(path, []string{"--help"})...)
	names := []string{command}
	_, flags, _ := strings.Cut(help, "\nFlags:")
	for _, match := range flagLine.FindAllStringSubmatch(flags, -1) {
		short, long, takesValue := match[1], match[2], match[3] != ""
		if short != "" {
			names = append(names, command+" "+short+" for "+long)
		}
		if !takesValue {
			names = append(names, command+" "+long)
			continue
		}
		names = append(names, command+" "+long+" VALUE")
		for _, word := range firstWords(output(t, cli, slices.Concat([]string{"__complete"}, path, []string{long, ""})...)) {
			// The last line is an instruction to the shell, and checks have a list of their own.
			if !strings.HasPrefix(word, ":") && long != "--check" {
				names = append(names, command+" "+long+" "+word)
			}
		}
	}
	_, usage, _ := strings.Cut(help, "Usage:")
	for _, sub := range commandLine.FindAllStringSubmatch(usage, -1) {
		names = append(names, commandNames(t, cli, slices.Concat(path, sub[1:])...)...)
	}
	return names
}

func firstWords(text string) (words []string) {
	for line := range strings.Lines(text) {
		if fields := strings.Fields(line); len(fields) > 0 {
			words = append(words, fields[0])
		}
	}
	return words
}

func checkIDs(t *testing.T, cli string) (names []string) {
	for _, id := range firstWords(output(t, cli, "checks")) {
		names = append(names, "check "+id)
	}
	return names
}

func makeTargets(t *testing.T) (names []string) {
	makefile, err := os.ReadFile(filepath.Join(tree(), "Makefile"))
	must(t, err)
	for _, match := range targetLine.FindAllSubmatch(makefile, -1) {
		names = append(names, "make "+string(match[1]))
	}
	return names
}

// schemaKeys lists the path of each key in a schema of docs/schemas. Other tests hold the code to those.
func schemaKeys(t *testing.T, kind string) (names []string) {
	data, err := os.ReadFile(filepath.Join(tree(), "docs", "schemas", kind+".schema.json"))
	must(t, err)
	root := gjson.ParseBytes(data)
	var walk func(path string, schema gjson.Result)
	walk = func(path string, schema gjson.Result) {
		for keyword, value := range schema.Map() {
			switch keyword {
			case "properties":
				for key, property := range value.Map() {
					names = append(names, kind+" "+path+"."+key)
					walk(path+"."+key, property)
				}
			case "items":
				walk(path+"[]", value)
			case "additionalProperties":
				walk(path+".*", value)
			case "allOf", "anyOf", "oneOf":
				for _, branch := range value.Array() {
					walk(path, branch)
				}
			case "$ref":
				if definition, isLocal := strings.CutPrefix(value.Str, "#/$defs/"); isLocal {
					walk(path, root.Map()["$defs"].Map()[definition])
				}
			}
		}
	}
	walk("", root)
	return names
}

package report

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/shared/finding"
)

// maxNameTag keeps a tag of 256 characters from burying its sentence.
const maxNameTag = 64

// wordWithPath takes an ARN's "subnet/subnet-1" whole, so that no name lands inside it.
var wordWithPath = regexp.MustCompile(`[\w/=-]+`)

// withNames gives the detail with each id's Name tag beside its first mention, and the other ids with
// theirs. The title and the fix stay as they are, since people search for one and copy the other.
func withNames(f finding.Finding) (detail, others string) {
	left := maps.Clone(f.Names)
	detail = takeNames(f.Detail, left)
	return detail, strings.Join(allNamed(slices.Sorted(maps.Keys(left)), left), ", ")
}

// takeNames puts each tag beside its id's first mention, and takes it from those that are left.
func takeNames(text string, left map[string]string) string {
	return wordWithPath.ReplaceAllStringFunc(text, func(word string) string {
		defer delete(left, word)
		return named(word, left[word])
	})
}

func allNamed(ids []string, tags map[string]string) []string {
	return lists.Map(ids, func(id string) string { return named(id, tags[id]) })
}

// named puts the tag in quotes, which read the same inside a sentence's parentheses and outside.
func named(id, tag string) string {
	if tag = clip(oneLine(tag), maxNameTag); tag == "" || tag == id {
		return id
	}
	return id + ` "` + tag + `"`
}

// Package errortext finds the checks whose faults give an error, and the questions that it raises.
package errortext

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// Match is a check whose fault can give the error.
type Match struct {
	Check string
	// Phrase is the known error that speaks most for it, as the table spells it.
	Phrase string
}

// Checks lists those that can give a text, the most likely first.
func Checks(pasted string) []Match {
	type tally struct {
		Match
		total, best float64
	}
	var tallies []tally
	text := squeeze(clean(pasted))
	for _, phrase := range lookAlikes {
		text = strings.ReplaceAll(text, squeeze(phrase), "")
	}
	for _, known := range table {
		phrase, found := known.foundIn(text)
		if !found {
			continue
		}
		for place, check := range strings.Fields(known.checks) {
			at := slices.IndexFunc(tallies, func(t tally) bool { return t.Check == check })
			if at < 0 {
				at, tallies = len(tallies), append(tallies, tally{Match: Match{Check: check}})
			}
			score := float64(known.weight) / (1 + float64(place)/4)
			if tallies[at].total += score; score > tallies[at].best {
				tallies[at].best, tallies[at].Phrase = score, phrase
			}
		}
	}
	slices.SortStableFunc(tallies, func(a, b tally) int { return cmp.Compare(b.total, a.total) })
	var matches []Match
	for _, t := range tallies {
		matches = append(matches, t.Match)
	}
	return matches
}

// weight is how far an error narrows down its cause. One of a higher weight outranks a few of a lower.
type weight int

const (
	// symptom is shown by many faults.
	symptom weight = 1
	// kind says what failed, but not why.
	kind weight = 5
	// cause says why.
	cause weight = 25
)

// knownError is one row of the table.
type knownError struct {
	weight weight
	// phrases are its forms, with " | " between them. In each, "..." stands for text that varies.
	phrases string
	// checks have spaces between them, and the likeliest first.
	checks string
}

func (k knownError) foundIn(text string) (phrase string, found bool) {
	for phrase := range strings.SplitSeq(k.phrases, " | ") {
		if holds(text, strings.Split(phrase, "..."), len(text)) {
			return phrase, true
		}
	}
	return "", false
}

// longestGap keeps the parts of a phrase within one message of a long log.
const longestGap = 600

// holds reports whether the text has the parts in order, with the first starting by an offset.
func holds(text string, parts []string, by int) bool {
	part := squeeze(parts[0])
	for from := 0; ; {
		at := strings.Index(text[from:min(len(text), by+len(part))], part)
		if at < 0 {
			return false
		}
		from += at + len(part)
		if len(parts) == 1 || holds(text[from:], parts[1:], longestGap) {
			return true
		}
	}
}

var (
	// lineStart is what a CI log and Terraform put before each line, and so into a wrapped sentence.
	lineStart = regexp.MustCompile(`(?m)^(?:[ \t>|│╷╵]|\[?\d{4}-\d\d-\d\d[T ][\d:.,]+Z?\]?|\[?\d\d:\d\d:\d\d[\d.]*\]?)+`)
	// unescape undoes JSON's quoting, in which controllers log.
	unescape = strings.NewReplacer(`\n`, " ", `\r`, " ", `\t`, " ", `\"`, `"`, "│", " ")
)

// clean gives the words of a text, on one line.
func clean(pasted string) string {
	return strings.Join(strings.Fields(unescape.Replace(lineStart.ReplaceAllString(ansi.Strip(pasted), ""))), " ")
}

// squeeze keeps letters, digits and the colon before a port, so that neither quotes nor a wrap inside a word matter.
func squeeze(text string) string {
	var kept strings.Builder
	isDigit := func(b byte) bool { return '0' <= b && b <= '9' }
	text = strings.ReplaceAll(strings.ToLower(text), " ", "")
	for i := range len(text) {
		if b := text[i]; 'a' <= b && b <= 'z' || isDigit(b) || b == ':' && i+1 < len(text) && isDigit(text[i+1]) {
			kept.WriteByte(b)
		}
	}
	return kept.String()
}

// Package printable spells out whatever in other people's text could steer a terminal or reorder a line.
package printable

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mitchellh/go-wordwrap"

	"github.com/eksaudit/eksaudit/internal/model/prose"
)

// Invisible covers control characters, bidirectional and zero-width marks, and line separators.
func Invisible(r rune) bool {
	if r < utf8.RuneSelf { // nearly all text, and far quicker than the tables
		return unicode.IsControl(r)
	}
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp)
}

// Text makes text into one line that shows all that it holds.
func Text(text string) string {
	if utf8.ValidString(text) && !strings.ContainsFunc(text, Invisible) {
		return text
	}
	var line strings.Builder
	for _, r := range text {
		if Invisible(r) {
			line.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			line.WriteRune(r)
		}
	}
	return line.String()
}

// Line is Text with single spaces, so that nobody's text can line up as a labelled row.
func Line(text string) string { return Text(prose.OneLine(text)) }

// Wrapped breaks each line of text between words.
func Wrapped(text string, width uint) []string {
	var lines []string
	for line := range strings.Lines(strings.TrimSpace(text)) {
		lines = append(lines, strings.Split(wordwrap.WrapString(Line(line), width), "\n")...)
	}
	return lines
}

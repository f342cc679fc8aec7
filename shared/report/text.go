// Package report renders findings and changes: for people, for programs and for Security Hub.
//
// Names, tags and error texts are written by other people. Whatever could steer a terminal or
// reorder a line is spelled out as an escape, in text and in JSON alike.
package report

import (
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/eksaudit/eksaudit/internal/model/lists"
	"github.com/eksaudit/eksaudit/internal/model/printable"
	"github.com/eksaudit/eksaudit/internal/model/prose"
)

const (
	lineWidth = printable.LineWidth
	ellipsis  = "..."
)

func plain(text string) string                 { return printable.Text(text) }
func oneLine(text string) string               { return printable.Line(text) }
func wrapped(text string, width uint) []string { return printable.Wrapped(text, width) }

// clip cuts text to at most limit bytes, after a word unless that would lose most of the room.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	end := limit - len(ellipsis)
	if space := strings.LastIndexAny(text[:end+1], " \n"); space > end/2 {
		end = space
	}
	for end > 0 && !utf8.RuneStart(text[end]) {
		end--
	}
	return strings.TrimRight(text[:end], " \n,;:.") + ellipsis
}

func plural(n int, noun string) string { return prose.Agree(n, noun, noun+"s") }

// count gives "1 finding" or "2 findings".
func count(n int, noun string) string { return fmt.Sprint(n, " ", plural(n, noun)) }

// ifAny gives "2 broken", or "" for none.
func ifAny(n int, label string) string { return onlyIf(n > 0, fmt.Sprint(n, " ", label)) }

func onlyIf(applies bool, text string) string {
	if !applies {
		return ""
	}
	return text
}

// joined leaves out the empty texts.
func joined(separator string, texts ...string) string {
	return strings.Join(lists.Filter(texts, func(text string) bool { return text != "" }), separator)
}

func inParentheses(note string) string { return onlyIf(note != "", " ("+note+")") }

// moment leaves out the date if it is today's. A zero today always gets the date.
func moment(t, today time.Time) string {
	t = t.UTC()
	if !today.IsZero() && t.Format(time.DateOnly) == today.UTC().Format(time.DateOnly) {
		return t.Format(time.TimeOnly) + " UTC"
	}
	return t.Format(time.DateTime) + " UTC"
}

func dated(t time.Time) string { return moment(t, time.Time{}) }

// Package spelling finds the name that a mistyped one was meant to be.
package spelling

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Suggest returns "; did you mean NAME?" to end a message with, or "" if no known name is close.
func Suggest(typed string, known []string) string {
	suggestion, fewest := "", 0
	for _, name := range known {
		typos := levenshtein.ComputeDistance(strings.ToLower(typed), strings.ToLower(name))
		if typos <= len(name)/2 && (suggestion == "" || typos < fewest) {
			suggestion, fewest = "; did you mean "+name+"?", typos
		}
	}
	return suggestion
}

// mostSlips is as many characters as one mistypes in an id. Any two ids share their prefix and their length.
const mostSlips = 3

// SuggestID is Suggest for the ids that AWS makes up.
func SuggestID(typed string, known []string) string {
	return Suggest(typed, slices.DeleteFunc(slices.Clone(known), func(id string) bool { return levenshtein.ComputeDistance(typed, id) > mostSlips }))
}

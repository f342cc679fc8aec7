package question

import (
	"regexp"
	"sync"
)

// pattern compiles at its first use. Every function loads this package with its configuration, and few have a question.
func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

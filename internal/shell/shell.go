// Package shell writes the words of commands that are shown to the user.
package shell

import (
	"regexp"
	"strings"
)

var needsNoQuotes = regexp.MustCompile(`^[\w./:-]+$`)

// Quote returns text as one word of a POSIX shell.
func Quote(text string) string {
	if needsNoQuotes.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

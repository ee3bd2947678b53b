package config

import (
	"slices"
	"strings"
)

// Completions returns what may follow --set, given its start: each "key=" with a tab and its
// description, or after the equals sign each "key=choice".
func Completions(typed string) []string {
	var candidates []string
	for k := range keys.Leaves(Config{}) {
		if !strings.Contains(typed, "=") {
			candidates = append(candidates, k.Path+"=\t"+k.Description())
			continue
		}
		for _, choice := range k.Choices() {
			candidates = append(candidates, k.Path+"="+choice)
		}
	}
	return slices.DeleteFunc(candidates, func(candidate string) bool { return !strings.HasPrefix(candidate, typed) })
}

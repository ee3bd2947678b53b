package config

import (
	"reflect"
	"strings"
)

// Completions returns what may follow --set, given its start: each "key=" with a tab and its
// description, or after the equals sign each "key=choice".
func Completions(typed string) []string {
	var found []string
	for k := range leaves(top, reflect.ValueOf(Config{})) {
		candidates := []string{k.path + "=\t" + k.tag("doc")}
		if strings.Contains(typed, "=") {
			candidates = nil
			for _, choice := range k.choices() {
				candidates = append(candidates, k.path+"="+choice)
			}
		}
		for _, candidate := range candidates {
			if strings.HasPrefix(candidate, typed) {
				found = append(found, candidate)
			}
		}
	}
	return found
}

package config

import (
	"fmt"
	"strings"
)

// longestShown bounds how much of a key or value is compared and quoted in a message.
const longestShown = 60

// unknownKey explains that a section has no such key, and names the nearest valid one.
func unknownKey(section key, name string) string {
	name = clip(name)
	typed := strings.ToLower(name[strings.LastIndex(name, ".")+1:])
	// A key of another section must be nearer by two edits to beat one of this section.
	var nearest []key
	least := -1
	for _, k := range descendants(topOf(section.root)) {
		cost := 2 * editDistance(typed, k.name())
		if k.section() != section.path {
			cost += 3
			if k.name() == typed {
				cost = 1
			}
		} else if len(typed) > 2 && (strings.Contains(k.name(), typed) || strings.Contains(typed, k.name())) {
			cost = min(cost, 4)
		}
		if least < 0 || cost < least {
			nearest, least = nil, cost
		}
		if cost == least {
			nearest = append(nearest, k)
		}
	}
	problem := fmt.Sprintf("unknown key %q %s", name, under(section.path))
	if _, ofRun := top.child(name); ofRun && section.root != top.root && least > 2 {
		return problem + "; the keys of a run belong under base, or under a variant's set"
	}
	if nearest[0].section() == section.path {
		return fmt.Sprintf("%s; did you mean %s?", problem, nearest[0].name())
	}
	if k := nearest[0]; len(nearest) == 1 && k.name() == typed {
		return fmt.Sprintf("%s; it belongs %s, as %s", problem, under(k.section()), k.path)
	}
	var paths []string
	for _, k := range nearest {
		if k.name() == nearest[0].name() {
			paths = append(paths, k.path)
		}
	}
	return fmt.Sprintf("%s; did you mean %s?", problem, strings.Join(paths, " or "))
}

func under(section string) string {
	if section == "" {
		return "at the top level"
	}
	return "under " + section
}

func clip(text string) string {
	if len(text) <= longestShown {
		return text
	}
	return strings.ToValidUTF8(text[:longestShown], "") + "..."
}

// editDistance counts the insertions, deletions and substitutions of bytes that turn a into b.
func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}

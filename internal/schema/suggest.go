package schema

import (
	"fmt"
	"math"
	"strings"
)

// longestShown bounds how much of a key or value is compared and quoted in a message.
const longestShown = 60

// How far a key is from what was typed. A key of another section must be nearer by two edits to win.
const (
	editCost         = 2
	otherSectionCost = 3
	misplacedCost    = 1 // the right name in the wrong section
	partCost         = 4 // one name is a part of the other
)

// unknownKey explains that a section has no such key, and names the nearest valid one.
func unknownKey(section Key, name string) string {
	name = clip(name)
	typed := strings.ToLower(name[strings.LastIndex(name, ".")+1:])
	nearest, cost := nearestKeys(section, typed)
	best := nearest[0]

	problem := fmt.Sprintf("unknown key %q %s", name, under(section.Path))
	advice := ""
	if section.schema.Advice != nil {
		advice = section.schema.Advice(name)
	}
	switch {
	case advice != "" && cost > editCost:
		return problem + "; " + advice
	case best.Section() == section.Path:
		return fmt.Sprintf("%s; did you mean %s?", problem, best.Name())
	case len(nearest) == 1 && best.Name() == typed:
		return fmt.Sprintf("%s; it belongs %s, as %s", problem, under(best.Section()), best.Path)
	}
	var paths []string
	for _, k := range nearest {
		if k.Name() == best.Name() {
			paths = append(paths, k.Path)
		}
	}
	return fmt.Sprintf("%s; did you mean %s?", problem, strings.Join(paths, " or "))
}

func nearestKeys(section Key, typed string) (nearest []Key, least int) {
	least = math.MaxInt
	for _, k := range section.schema.Top().Descendants() {
		cost := distance(section, typed, k)
		if cost < least {
			nearest, least = nil, cost
		}
		if cost == least {
			nearest = append(nearest, k)
		}
	}
	return nearest, least
}

func distance(section Key, typed string, k Key) int {
	cost := editCost * editDistance(typed, k.Name())
	elsewhere := k.Section() != section.Path
	isPart := strings.Contains(k.Name(), typed) || strings.Contains(typed, k.Name())
	switch {
	case elsewhere && k.Name() == typed:
		return misplacedCost
	case elsewhere:
		return cost + otherSectionCost
	case isPart && len(typed) > 2:
		return min(cost, partCost)
	}
	return cost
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

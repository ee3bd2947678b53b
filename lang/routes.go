package lang

import "slices"

// Route is a way to translate a direction.
type Route string

// The routes.
const (
	// Direct is one step, in a direction that was trained.
	Direct Route = "direct"
	// ZeroShot is one step, in a direction that was not.
	ZeroShot Route = "zero-shot"
	// Pivot is two steps, through a third language.
	Pivot Route = "pivot"
)

// Untrained returns the other directions that lead from a source of the trained ones to a target of them.
func Untrained(trained []Direction) []Direction {
	var untrained []Direction
	targets := Directions(trained).Targets()
	seen := map[Direction]bool{}
	for _, d := range trained {
		seen[d] = true
	}
	for _, from := range Directions(trained).Sources() {
		for _, to := range targets {
			if d := (Direction{from, to}); from != to && !seen[d] {
				untrained = append(untrained, d)
			}
		}
	}
	return untrained
}

// PivotFor returns a language through which two trained directions make up d, or "". Of several it
// takes the one that is in the most trained directions, and then the first.
func PivotFor(trained []Direction, d Direction) string {
	uses := map[string]int{}
	for _, t := range trained {
		uses[t.From]++
		uses[t.To]++
	}
	pivot := ""
	for _, first := range trained {
		if first.From == d.From && uses[first.To] > uses[pivot] && slices.Contains(trained, Direction{first.To, d.To}) {
			pivot = first.To
		}
	}
	return pivot
}

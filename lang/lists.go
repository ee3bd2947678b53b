package lang

import (
	"cmp"
	"slices"
)

// Without returns the directions that are not among the unwanted ones.
func (all Directions) Without(unwanted []Direction) []Direction {
	isUnwanted := func(d Direction) bool { return slices.Contains(unwanted, d) }
	return slices.DeleteFunc(slices.Clone(all), isUnwanted)
}

// Respell is [Directions.Spell], but leaves a language that the directions lack as it is.
func (all Directions) Respell(d Direction) Direction {
	own := all.Spell(d)
	return Direction{cmp.Or(own.From, d.From), cmp.Or(own.To, d.To)}
}

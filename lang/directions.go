package lang

import (
	"cmp"
	"slices"
)

// Directions are those that a model was trained on.
type Directions []Direction

// Sources returns the languages that are read, in the order of the directions.
func (all Directions) Sources() []string {
	return all.languages(func(d Direction) string { return d.From })
}

// Targets returns the languages that are written, in the order of the directions.
func (all Directions) Targets() []string {
	return all.languages(func(d Direction) string { return d.To })
}

func (all Directions) languages(side func(Direction) string) []string {
	var codes []string
	for _, d := range all {
		if code := side(d); !slices.Contains(codes, code) {
			codes = append(codes, code)
		}
	}
	return codes
}

// Reach reports whether d leads from one of the sources to another language among the targets, trained or not.
func (all Directions) Reach(d Direction) bool {
	return d.From != d.To && slices.Contains(all.Sources(), d.From) && slices.Contains(all.Targets(), d.To)
}

// Spell returns d with the codes that the directions use. A language that is not read or written,
// or of which there are several kinds, is left empty.
func (all Directions) Spell(d Direction) Direction {
	from, _ := Find(d.From, all.Sources())
	to, _ := Find(d.To, all.Targets())
	return Direction{from, to}
}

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

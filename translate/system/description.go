package system

import (
	"slices"

	"github.com/tolk-mt/tolk/lang"
)

// Description is what others may know of a system. Only Directions must be given.
type Description struct {
	// Directions are those that it was trained on. It may be asked for any that they [lang.Directions.Reach].
	Directions lang.Directions
	// Pivots holds the untrained directions in which dev data compared the routes, each with the pivot
	// if that did better, and with "" if zero-shot did.
	Pivots map[lang.Direction]string
	// Multilingual says that it is told which language to write, and so can write the wrong one.
	Multilingual bool
	// Beam is how many hypotheses its search keeps unless told otherwise.
	Beam      int
	Abilities []Ability
	// Device says what it runs on.
	Device string
}

// Ability is something that a [Request] may ask only of a system that has it. Its text follows "cannot".
type Ability string

// The abilities.
const (
	Sample      Ability = "draw samples"
	BanRepeats  Ability = "forbid repeats"
	ForcePrefix Ability = "begin with a prefix"
	Align       Ability = "give word links"
)

// Can reports whether the system has an ability.
func (d Description) Can(a Ability) bool { return slices.Contains(d.Abilities, a) }

// SourcesOf returns the languages that a request's input may be in.
func (d Description) SourcesOf(r Request) []string {
	if r.Direction.From != "" {
		return []string{r.Direction.From}
	}
	return slices.DeleteFunc(d.Directions.Sources(), func(from string) bool { return from == r.Direction.To })
}

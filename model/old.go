package model

import "github.com/tolk-mt/tolk/lang"

// SourceLanguages is Directions.Sources.
func (d Description) SourceLanguages() []string { return d.Directions.Sources() }

// TargetLanguages is Directions.Targets.
func (d Description) TargetLanguages() []string { return d.Directions.Targets() }

// Translates is Directions.Reach.
func (d Description) Translates(direction lang.Direction) bool { return d.Directions.Reach(direction) }

// Spell is Directions.Spell.
func (d Description) Spell(direction lang.Direction) lang.Direction {
	return d.Directions.Spell(direction)
}

// Source frames the pieces of a sentence as the encoder reads them, for a known target language.
func (m *Model) Source(pieces []int32, to string) []int32 {
	return m.Template().Source(lang.Direction{To: to}).Wrap(pieces)
}

// Target frames the pieces of a sentence as the decoder writes them.
func (m *Model) Target(pieces []int32) []int32 {
	return m.Template().Target(lang.Direction{}).Wrap(pieces)
}

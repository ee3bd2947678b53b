package model

import "github.com/tolk-mt/tolk/lang"

// Spell returns a direction in the model's own codes, by [lang.Find]. A language that it does not read
// or write, or of which it has several kinds, is left empty.
func (d Description) Spell(direction lang.Direction) lang.Direction {
	from, _ := lang.Find(direction.From, d.SourceLanguages())
	to, _ := lang.Find(direction.To, d.TargetLanguages())
	return lang.Direction{From: from, To: to}
}

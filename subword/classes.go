package subword

import (
	"strings"
	"unicode"
)

// The classes of pieces, in the order in which a search admits them. A hypothesis is offered the pieces
// whose class is at most its level. Until it has something to show, its level is below ClassEnd, so that
// no translation is blank.
const (
	ClassVisible int32 = iota
	ClassBlank
	ClassEnd
	ClassNever // other symbols, control characters and line breaks
)

// Classes returns the class of each piece of a tokenizer, by id.
func (t Template) Classes(tokenizer Tokenizer) []int32 {
	classes, end := make([]int32, tokenizer.Size()), t.End()
	for id := range int32(len(classes)) {
		text := tokenizer.Text(id)
		switch {
		case id == end:
			classes[id] = ClassEnd
		case tokenizer.IsControl(id) || strings.ContainsFunc(text, NeverWritten):
			classes[id] = ClassNever
		case strings.TrimSpace(text) == "":
			classes[id] = ClassBlank
		}
	}
	return classes
}

// NeverWritten reports whether a character is one that no translation holds: a control or a line break.
func NeverWritten(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp) }

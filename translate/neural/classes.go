package neural

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tolk-mt/tolk/bpe"
	"github.com/tolk-mt/tolk/model"
)

// A hypothesis is offered the pieces whose class is at most its level. Until it has something to
// show, its level is below classEnd, so that no translation is blank.
const (
	classVisible int32 = iota
	classBlank
	classEnd
	classNever // control symbols, control characters and line breaks
)

// classify returns the class of each piece.
func classify(m *model.Model) []int32 {
	classes := make([]int32, m.Vocabulary)
	for id := range int32(len(classes)) {
		switch text := m.BPE.Text(id); {
		case id == m.EOS:
			classes[id] = classEnd
		case m.BPE.IsControl(id) || strings.ContainsFunc(text, isControl):
			classes[id] = classNever
		case strings.TrimFunc(text, unicode.IsSpace) == "":
			classes[id] = classBlank
		}
	}
	return classes
}

func isControl(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp) }

// spell returns a translation's pieces as they are written, of which the first are given, and their text.
func (s *System) spell(pieces []int32, given int) ([]int32, string) {
	pieces = withoutStrayBytes(s.model.BPE, pieces, given)
	return pieces, strings.TrimSpace(s.model.BPE.Decode(pieces))
}

// withoutStrayBytes drops the byte pieces that together spell a control character, or no character:
// a class cannot rule those out, as it depends on their neighbours. The first given pieces stay.
// Where nothing would be left to show, it returns U+FFFD.
func withoutStrayBytes(subwords *bpe.Model, pieces []int32, given int) []int32 {
	isByte := func(piece int32) bool {
		text := subwords.Text(piece)
		return len(text) == 1 && text[0] >= utf8.RuneSelf
	}
	given = min(given, len(pieces))
	if !slices.ContainsFunc(pieces[given:], isByte) {
		return pieces
	}
	kept := slices.Clone(pieces[:given])
	for rest := pieces[given:]; len(rest) > 0; {
		var run []byte
		for len(run) < min(len(rest), utf8.UTFMax) && isByte(rest[len(run)]) {
			run = append(run, subwords.Text(rest[len(run)])[0])
		}
		character, size := utf8.DecodeRune(run)
		spellsCharacter := size > 1 && !isControl(character)
		if len(run) == 0 || spellsCharacter {
			kept = append(kept, rest[:max(1, size)]...)
		}
		rest = rest[max(1, size):]
	}
	if strings.TrimSpace(subwords.Decode(kept)) == "" {
		return subwords.Encode(string(utf8.RuneError))
	}
	return kept
}

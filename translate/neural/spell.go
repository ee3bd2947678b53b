package neural

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tolk-mt/tolk/subword"
)

// spell returns a translation's pieces as they are written, of which the first are given, and their text.
func (s *System) spell(pieces []int32, given int) ([]int32, string) {
	pieces = withoutStrayBytes(s.model.Tokenizer, pieces, given)
	return pieces, strings.TrimSpace(s.model.Tokenizer.Decode(pieces))
}

// withoutStrayBytes drops the byte pieces that together spell a control character, or no character:
// a class cannot rule those out, as it depends on their neighbours. The first given pieces stay.
// Where nothing would be left to show, it returns U+FFFD.
func withoutStrayBytes(subwords subword.Tokenizer, pieces []int32, given int) []int32 {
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
		spellsCharacter := size > 1 && !subword.NeverWritten(character)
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

package data

import (
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// clean returns a sentence as training has it, without outer white space.
func (b *builder) clean(text string) string { return strings.TrimSpace(b.rules(text)) }

// forms returns those by which a sentence is compared with the sentences of dev and test sets: after
// the text rules, and before them.
func (b *builder) forms(text string) [2]string {
	rewritten := b.rules(text)
	if b.version == firstVersion {
		return [2]string{strings.TrimSpace(rewritten), strings.TrimSpace(rewritten)}
	}
	form := fold(rewritten)
	if rewritten == text {
		return [2]string{form, form}
	}
	return [2]string{form, fold(text)}
}

// sentenceSet holds sentences by their forms.
type sentenceSet map[string]bool

func (s sentenceSet) has(forms [2]string) bool {
	return s[forms[0]] || forms[1] != forms[0] && s[forms[1]]
}

func (b *builder) addTable(s sentenceSet, t table) {
	for _, side := range t {
		for _, text := range side {
			for _, form := range b.forms(text) {
				s[form] = true
			}
		}
	}
	delete(s, "")
}

// fold leaves out what does not make another sentence: case, white space, invisible marks, and the
// choice between equivalent characters.
func fold(text string) string {
	folded, common := make([]byte, 0, len(text)), commonFolds()
	for _, r := range norm.NFKC.String(text) {
		if int(r) < len(common) {
			r = common[r]
		} else {
			r = foldRune(r)
		}
		switch r {
		case 0:
		case 'ß': // its capital is SS
			folded = append(folded, "ss"...)
		default:
			folded = utf8.AppendRune(folded, r)
		}
	}
	return string(folded)
}

// foldRune returns 0 for a character that is left out. Going through the capital joins ς with σ, and ı with i.
func foldRune(r rune) rune {
	if unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) {
		return 0
	}
	return unicode.ToLower(unicode.ToUpper(r))
}

// commonFolds holds foldRune for the alphabets, since every character of a corpus goes through it.
var commonFolds = sync.OnceValue(func() []rune {
	folds := make([]rune, 0x2000)
	for r := range folds {
		folds[r] = foldRune(rune(r))
	}
	return folds
})

package clean

import (
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// sentenceSet holds sentences by their forms.
type sentenceSet map[string]bool

// forms returns those by which a sentence is compared with the sentences of dev and test sets: after
// the text rules, and before them.
func (c *Cleaner) forms(text string) (after, before string) {
	rewritten := c.rewrite(text)
	if c.isVersion1() {
		return strings.TrimSpace(rewritten), strings.TrimSpace(rewritten)
	}
	after = fold(rewritten)
	if rewritten == text {
		return after, after
	}
	return after, fold(text)
}

func (c *Cleaner) add(s sentenceSet, set [][]string) {
	for _, side := range set {
		for _, text := range side {
			after, before := c.forms(text)
			s[after], s[before] = true, true
		}
	}
	delete(s, "")
}

func (c *Cleaner) isIn(s sentenceSet, text string) bool {
	if len(s) == 0 {
		return false
	}
	after, before := c.forms(text)
	return s[after] || (before != after && s[before])
}

// LostToDefaultDev counts the pairs of a stream that are dropped for having just one side in a default dev set.
func (c *Cleaner) LostToDefaultDev(stream int) (pairs int) {
	s := &c.streams[stream]
	for line := range s.verdicts {
		if s.verdict(line) != dropOverlap {
			continue
		}
		if c.isIn(c.defaultDev, s.source.Lines.At(line)) != c.isIn(c.defaultDev, s.target.Lines.At(line)) {
			pairs++
		}
	}
	return pairs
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

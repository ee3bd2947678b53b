package clean

import (
	"slices"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// fold leaves out what does not make another sentence: case, white space, invisible marks, and the
// choice between equivalent characters.
func fold(text string) string { return string(appendFolded(nil, text)) }

// appendFolded is fold. Every line of a corpus goes through it, so it looks common characters up, and
// normalizes a text only if it has others.
func appendFolded(to []byte, text string) []byte {
	common, start := commonFolds(), len(to)
	for rest := text; ; {
		to, rest = appendFoldedASCII(to, rest)
		if rest == "" {
			return to
		}
		r, size := utf8.DecodeRuneInString(rest)
		if int(r) >= len(common) || !common[r].isStable {
			break
		}
		to, rest = appendFoldedRune(to, common[r].folded), rest[size:]
	}
	to = to[:start]
	for _, r := range norm.NFKC.String(text) {
		if int(r) < len(common) {
			to = appendFoldedRune(to, common[r].folded)
		} else {
			to = appendFoldedRune(to, foldRune(r))
		}
	}
	return to
}

// appendFoldedASCII goes as far as the text is ASCII.
func appendFoldedASCII(to []byte, text string) (folded []byte, rest string) {
	end, i := len(to), 0
	to = slices.Grow(to, len(text))[:end+len(text)]
	for ; i < len(text) && text[i] < utf8.RuneSelf; i++ {
		c := asciiFolds[text[i]]
		to[end] = c
		end += (int(c) + 0xff) >> 8 // one unless c is 0; a branch would be mispredicted at each space
	}
	return to[:end], text[i:]
}

func appendFoldedRune(to []byte, folded rune) []byte {
	switch folded {
	case 0:
		return to
	case 'ß': // its capital is SS
		return append(to, "ss"...)
	}
	return utf8.AppendRune(to, folded)
}

// foldRune returns 0 for a character that is left out. Going through the capital joins ς with σ, and ı with i.
func foldRune(r rune) rune {
	if unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) {
		return 0
	}
	return unicode.ToLower(unicode.ToUpper(r))
}

var asciiFolds = func() (folds [utf8.RuneSelf]byte) {
	for c := range folds {
		folds[c] = byte(foldRune(rune(c)))
	}
	return folds
}()

type commonFold struct {
	folded rune
	// A text of stable characters is in NFKC: each is so alone, and joins none before it.
	isStable bool
}

// commonFolds covers the alphabets and general punctuation.
var commonFolds = sync.OnceValue(func() []commonFold {
	folds := make([]commonFold, 0x2070)
	for r := range rune(len(folds)) {
		alone := string(r)
		isStable := norm.NFKC.IsNormalString(alone) && norm.NFKC.PropertiesString(alone).BoundaryBefore()
		folds[r] = commonFold{foldRune(r), isStable}
	}
	return folds
})

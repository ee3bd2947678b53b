package langid

import (
	"iter"
	"slices"
	"strings"
	"unicode"
)

const (
	// sentenceRunes is how much of a sentence is read.
	sentenceRunes = 1000
	longestGram   = 4
)

// gram is an n-gram, padded with zeros. Unlike a string, it is made and looked up without allocating.
type gram [longestGram]rune

// gramOf reports false for text that is too long to be one.
func gramOf(text string) (g gram, ok bool) {
	runes := []rune(text)
	ok = copy(g[:], runes) == len(runes)
	return g, ok
}

func (g gram) length() int {
	if end := slices.Index(g[:], 0); end >= 0 {
		return end
	}
	return longestGram
}

func (g gram) String() string { return strings.TrimRight(string(g[:]), "\x00") }

// grams yields the n-grams of each word, with a space before and after it.
func grams(sentence string) iter.Seq[gram] {
	return func(yield func(gram) bool) {
		text := words(sentence)
		for start := range text {
			var g gram
			for n, r := range text[start:min(start+longestGram, len(text))] {
				g[n] = r
				if (n > 0 || r != ' ') && !yield(g) {
					return
				}
				if n > 0 && r == ' ' {
					break
				}
			}
		}
	}
}

// words returns the words of the start of a sentence, in lower case, between single spaces.
func words(sentence string) []rune {
	text, read := append(make([]rune, 0, min(len(sentence), sentenceRunes)+2), ' '), 0
	for _, r := range sentence {
		read++
		if read > sentenceRunes {
			break
		}
		if unicode.IsLetter(r) || unicode.IsMark(r) {
			text = append(text, unicode.ToLower(r))
		} else if text[len(text)-1] != ' ' {
			text = append(text, ' ')
		}
	}
	if text[len(text)-1] != ' ' {
		text = append(text, ' ')
	}
	return text
}

package bpe

import (
	"cmp"
	"maps"
	"slices"
	"unicode"
	"unicode/utf8"
)

// rareShare is the largest share of the text whose characters may be left to bytes for want of room.
const rareShare = 0.005

// countAlphabet returns the characters that may become pieces: the space, then the most frequent
// first. The first required of them cover all but rareShare of the text.
func countAlphabet(c *Counter) (alphabet []rune, required int) {
	counts := map[rune]int64{}
	for word, count := range c.counts.all {
		for _, r := range word {
			counts[r] += count
		}
	}
	maps.DeleteFunc(counts, func(r rune, _ int64) bool { return staysBytes(r) })
	alphabet = slices.SortedFunc(maps.Keys(counts), func(a, b rune) int {
		return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b))
	})
	var total, rare int64
	for _, count := range counts {
		total += count
	}
	for required = len(alphabet); required > 0; required-- {
		rare += counts[alphabet[required-1]]
		if float64(rare) > rareShare*float64(total) {
			break
		}
	}
	return slices.Insert(alphabet, 0, ' '), required + 1
}

// staysBytes reports whether r is kept out of all pieces: it would be read back as a space, would
// break a line or a column of pieces, or stands for bytes that are not UTF-8.
func staysBytes(r rune) bool {
	return string(r) == spaceMark || r == utf8.RuneError || unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp)
}

// countRuns counts the spans of words within which merges may happen: two or more characters of
// the alphabet, all of one script. The first run of a word starts with its space.
func countRuns(c *Counter, alphabet []rune) *table[int64] {
	scripts := map[rune]script{}
	for _, r := range alphabet {
		scripts[r] = scriptOf(r)
	}
	runs := newTable[int64](0)
	for word, count := range c.counts.all {
		word = " " + word
		add := func(run string) {
			if _, size := utf8.DecodeRuneInString(run); size < len(run) {
				*runs.insert(run) += count
			}
		}
		start, current := 0, script(nil)
		for at, r := range word {
			switch s, known := scripts[r]; {
			case !known:
				_, size := utf8.DecodeRuneInString(word[at:])
				add(word[start:at])
				start, current = at+size, nil
			case s != nil && s != current:
				if current != nil {
					add(word[start:at])
					start = at
				}
				current = s
			}
		}
		add(word[start:])
	}
	return &runs
}

// A script is a class of characters. A piece never joins two, so that "dog." and "dog," share "dog".
type script *unicode.RangeTable

// scriptOf returns the Unicode script of a letter, one class for numbers, and one for punctuation and
// symbols. It returns nil for what goes with any neighbour: the space, combining marks, zero-width
// joiners, and letters that several scripts share, such as the ʻokina.
func scriptOf(r rune) script {
	switch {
	case r == ' ' || unicode.In(r, unicode.Mark, unicode.Join_Control):
		return nil
	case unicode.IsNumber(r):
		return unicode.Number
	case !unicode.IsLetter(r):
		return unicode.Punct
	case unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana):
		return unicode.Han // a Japanese word mixes all three
	}
	for _, table := range unicode.Scripts {
		if table != unicode.Common && unicode.Is(table, r) {
			return table
		}
	}
	return nil
}

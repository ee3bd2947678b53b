package server

import (
	"cmp"
	"html"
	"slices"
	"strings"
	"unicode"

	"github.com/tolk-mt/tolk/translate"
)

// element is a pair of inline tags in a sentence.
type element struct {
	opening, closing string
	// first and end count the source's words, which white space separates.
	first, end int
	// bareStart and bareEnd say that the content has no punctuation there.
	bareStart, bareEnd bool
	children           []element
}

// around returns e as it holds text[start:], which is not blank.
func (e element) around(text string, start int) element {
	content := strings.TrimSpace(text[start:])
	e.end = len(strings.Fields(text))
	e.first = e.end - len(strings.Fields(content))
	e.bareStart = strings.TrimLeftFunc(content, unicode.IsPunct) == content
	e.bareEnd = strings.TrimRightFunc(content, unicode.IsPunct) == content
	return e
}

// word is a word of a translation.
type word struct {
	text   string
	source int // the word that it is linked to
}

// markUp returns a translation as HTML, with each element once, around the words that are linked to its own.
func markUp(h translate.Hypothesis, elements []element) string {
	if len(elements) == 0 {
		return html.EscapeString(h.Text)
	}
	var words []word
	for text := range strings.FieldsSeq(h.Text) {
		words = append(words, word{text, -1})
	}
	for _, link := range h.Links {
		words[link.Target].source = link.Source
	}
	return enclose(words, elements)
}

// placed is an element with the words of the translation that it gets.
type placed struct {
	element
	from, to int
}

func enclose(words []word, elements []element) string {
	var places []placed
	taken := make([]bool, len(words))
	for _, e := range elements {
		from, to := e.place(words, taken)
		places = append(places, placed{e, from, to})
		for i := from; i < to; i++ {
			taken[i] = true
		}
	}
	slices.SortStableFunc(places, func(a, b placed) int { return cmp.Compare(a.from, b.from) })
	var parts []string
	next := 0
	for _, p := range append(places, placed{from: len(words), to: len(words)}) {
		for _, w := range words[next:p.from] {
			parts = append(parts, html.EscapeString(w.text))
		}
		next = p.to
		if p.opening != "" {
			parts = append(parts, p.wrap(slices.Clone(words[p.from:p.to])))
		}
	}
	return strings.Join(parts, " ")
}

// place returns the run of free words in which words linked into the element most outnumber the others.
// Failing that it is the free word whose link comes nearest, or else nothing, at the end.
func (e element) place(words []word, taken []bool) (from, to int) {
	from, to = len(words), len(words)
	best, start, sum := 0, 0, 0
	for i, w := range words {
		if sum <= 0 || taken[i-1] {
			start, sum = i, 0
		}
		distance := max(0, e.first-w.source, w.source+1-e.end)
		merit, first := -distance, i // of this word alone
		if distance == 0 {
			sum += 2
			merit, first = sum, start
		} else {
			sum--
		}
		better := from == len(words) || merit > best
		if better && !taken[i] {
			best, from, to = merit, first, i+1
		}
	}
	return from, to
}

// wrap leaves punctuation outside the tags where the source does.
func (e element) wrap(words []word) string {
	before, after := "", ""
	if len(words) > 0 {
		first, last := &words[0].text, &words[len(words)-1].text
		if bare := strings.TrimLeftFunc(*first, unicode.IsPunct); e.bareStart && bare != "" {
			before, *first = strings.TrimSuffix(*first, bare), bare
		}
		if bare := strings.TrimRightFunc(*last, unicode.IsPunct); e.bareEnd && bare != "" {
			*last, after = bare, strings.TrimPrefix(*last, bare)
		}
	}
	return html.EscapeString(before) + e.opening + enclose(words, e.children) + e.closing + html.EscapeString(after)
}

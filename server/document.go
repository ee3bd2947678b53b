package server

import (
	"slices"
	"strings"
	"unicode"
)

// document is a text of a request, cut into what is translated and what is kept.
type document struct {
	original  string
	sentences []string
	// kept holds what stands before each sentence, and after the last.
	kept []string
	// markup is nil for plain text. For HTML it holds the inline elements of each sentence.
	markup [][]element
	// translations has an entry for each sentence, unless the document is left as it is.
	translations []hypotheses
}

var formats = map[string]func(string) *document{"text": parseText, "html": parseHTML}

// builder collects a document from left to right.
type builder struct {
	document
	keeping strings.Builder
}

func (b *builder) keep(text string) { b.keeping.WriteString(text) }

func (b *builder) translate(sentence string) {
	b.kept = append(b.kept, b.keeping.String())
	b.sentences = append(b.sentences, sentence)
	b.keeping.Reset()
}

func (b *builder) finish() *document {
	b.kept = append(b.kept, b.keeping.String())
	return &b.document
}

// parseText takes a line for a line, as tolk translate does. It keeps the line ends and the white
// space around each line.
func parseText(text string) *document {
	b := builder{document: document{original: text}}
	for line := range strings.Lines(strings.TrimPrefix(text, "\uFEFF")) {
		for part := range strings.SplitAfterSeq(line, "\r") {
			before, content, after := cutSpace(part)
			b.keep(before)
			if content != "" {
				b.translate(content)
			}
			b.keep(after)
		}
	}
	return b.finish()
}

// cutSpace parts text from the white space around it.
func cutSpace(text string) (before, content, after string) {
	rest := strings.TrimLeftFunc(text, unicode.IsSpace)
	content = strings.TrimRightFunc(rest, unicode.IsSpace)
	return text[:len(text)-len(rest)], content, rest[len(content):]
}

// sample returns the text from which the document's language is told.
func (d *document) sample() string { return strings.Join(d.sentences, " ") }

func (d *document) hasInlineElements() bool {
	return slices.ContainsFunc(d.markup, func(elements []element) bool { return len(elements) > 0 })
}

// versions returns the distinct translations, best first.
func (d *document) versions() (versions []string) {
	if len(d.translations) < len(d.sentences) {
		return []string{d.original}
	}
	ranks := 1
	for _, list := range d.translations {
		ranks = max(ranks, len(list))
	}
	for rank := range ranks {
		if text := d.version(rank); !slices.Contains(versions, text) {
			versions = append(versions, text)
		}
	}
	return versions
}

// version takes the hypothesis of some rank for every sentence, or the last.
func (d *document) version(rank int) string {
	var text strings.Builder
	for i, list := range d.translations {
		text.WriteString(d.kept[i])
		h := list[min(rank, len(list)-1)]
		if d.markup == nil {
			text.WriteString(h.Text)
		} else {
			text.WriteString(markUp(h, d.markup[i]))
		}
	}
	text.WriteString(d.kept[len(d.translations)])
	return text.String()
}

package neural

import (
	"slices"
	"strings"
	"unicode"

	"github.com/tolk-mt/tolk/align"
	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/subword"
	"github.com/tolk-mt/tolk/translate/system"
)

// addLinks gives each translation of a source its links and attention.
func addLinks(m *model.Model, source string, parts []*part, translations []system.Hypothesis) {
	for rank := range translations {
		h := &translations[rank]
		h.Links = link(m.Tokenizer, source, h.Text, parts, rank)
		h.Attention = attentionOf(m, parts, rank)
	}
}

// wordCursor walks the words of a text along with the pieces that spell it. White space is all that
// splitting and joining change, so it counts only the other characters.
type wordCursor struct {
	subwords subword.Tokenizer
	words    []int // of each such character that is left
}

func newWordCursor(subwords subword.Tokenizer, text string) *wordCursor {
	c := &wordCursor{subwords: subwords}
	for number, word := range strings.Fields(text) {
		for range word {
			c.words = append(c.words, number)
		}
	}
	return c
}

// next returns the word of each of the next pieces, or -1 for one in which no character starts.
func (c *wordCursor) next(pieces []int32) []int {
	var text []byte
	var pieceAt []int
	for i, piece := range pieces {
		text = append(text, c.subwords.Text(piece)...)
		for len(pieceAt) < len(text) {
			pieceAt = append(pieceAt, i)
		}
	}
	words := slices.Repeat([]int{-1}, len(pieces))
	for at, character := range string(text) {
		if !unicode.IsSpace(character) && len(c.words) > 0 {
			words[pieceAt[at]] = c.words[0]
			c.words = c.words[1:]
		}
	}
	return words
}

// link gives each word of the rank-th translation the source word that its pieces attend to most.
func link(subwords subword.Tokenizer, source, translation string, parts []*part, rank int) []align.Link {
	sourceCursor := newWordCursor(subwords, source)
	targetCursor := newWordCursor(subwords, translation)
	mass := map[align.Link]float32{}
	best := slices.Repeat([]int{-1}, len(strings.Fields(translation))) // the source word of each target word
	for _, p := range parts {
		r := p.result(rank)
		sourceWords := sourceCursor.next(p.source)
		for j, target := range targetCursor.next(r.pieces) {
			for i, word := range sourceWords {
				if word < 0 || target < 0 {
					continue
				}
				this, leader := align.Link{Source: word, Target: target}, align.Link{Source: best[target], Target: target}
				mass[this] += r.attention[j][i]
				if leader.Source < 0 || mass[this] > mass[leader] {
					best[target] = word
				}
			}
		}
	}
	var links []align.Link
	for target, word := range best {
		if word >= 0 {
			links = append(links, align.Link{Source: word, Target: target})
		}
	}
	align.SortLinks(links)
	return links
}

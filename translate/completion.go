package translate

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tolk-mt/tolk/bpe"
)

// longestOpen is the most bytes at the end of a prefix whose pieces the model chooses.
const longestOpen = 32

// completion is a tree of the ways to spell the end of a prefix. A word's pieces depend on how it
// goes on: "Hu" is "▁H u", which never leads to "▁Hund". Nil stands for a prefix that has been spelled.
type completion struct {
	next map[int32]*completion
	// anyWord marks the completion after a word that has ended: any word, or the end of the sentence.
	anyWord bool
}

// longest returns the most pieces that it takes.
func (c *completion) longest() int {
	if c == nil {
		return 0
	}
	return longestOpen
}

// after returns what is left to spell after a piece.
func (c *completion) after(piece int32) *completion {
	if c == nil {
		return nil
	}
	return c.next[piece]
}

// banned returns, in ascending order, the pieces that cannot come next.
func (c *completion) banned(vocabulary int) []int32 {
	all := make([]int32, vocabulary)
	for piece := range all {
		all[piece] = int32(piece)
	}
	for piece := range c.next {
		all[piece] = -1
	}
	return slices.DeleteFunc(all, func(piece int32) bool { return piece < 0 })
}

// appendNeeded appends the pieces that a shortlist must have for it.
func (c *completion) appendNeeded(pieces []int32) []int32 {
	if c == nil || c.anyWord {
		return pieces
	}
	for piece, rest := range c.next {
		pieces = rest.appendNeeded(append(pieces, piece))
	}
	return pieces
}

// add lets it be spelled by the given pieces.
func (c *completion) add(pieces []int32) {
	for _, piece := range pieces[:len(pieces)-1] {
		if c.next[piece] == nil {
			c.next[piece] = &completion{next: map[int32]*completion{}}
		}
		c = c.next[piece]
	}
	c.next[pieces[len(pieces)-1]] = nil
}

// prefixer encodes the prefixes of one call.
type prefixer struct {
	subwords *bpe.Model
	classes  []int32
	rewrite  func(string) string
	// completions is by the text to spell, and holds that after a word's end under a space.
	completions map[string]*completion
}

func (t *Translator) newPrefixer() *prefixer {
	return &prefixer{t.model.BPE, t.classes, t.rewrite, map[string]*completion{}}
}

func (p *prefixer) encode(text string) (pieces []int32, wordEnded bool) {
	text = p.rewrite(text)
	last, _ := utf8.DecodeLastRuneInString(text)
	return p.subwords.Encode(strings.TrimSpace(text)), unicode.IsSpace(last)
}

// open divides a prefix into the pieces that are forced and the ways to go on from those.
func (p *prefixer) open(pieces []int32, wordEnded bool) (forced []int32, rest *completion) {
	if len(pieces) == 0 {
		return nil, nil
	}
	tail := " "
	if !wordEnded {
		pieces, tail = p.cutLastWord(pieces)
	}
	if tail != "" && p.completions[tail] == nil {
		p.completions[tail] = p.complete(tail)
	}
	return pieces, p.completions[tail]
}

// cutLastWord takes off the last word, or as much of its end as may be spelled otherwise.
// A character that has no piece of its own has just one spelling.
func (p *prefixer) cutLastWord(pieces []int32) (before []int32, tail string) {
	for len(pieces) > 0 && !strings.HasPrefix(tail, " ") {
		last := pieces[len(pieces)-1]
		text := p.subwords.Text(last)
		if p.classes[last] == classNever || !utf8.ValidString(text) || len(text+tail) > longestOpen {
			break
		}
		pieces, tail = pieces[:len(pieces)-1], text+tail
	}
	return pieces, tail
}

// complete finds each piece that can end the tail or run past it, with the pieces that then come before.
func (p *prefixer) complete(tail string) *completion {
	root := &completion{next: map[int32]*completion{}, anyWord: tail == " "}
	if root.anyWord {
		root.add([]int32{p.subwords.EOS()})
	}
	root.add(p.encodeWithin(tail))
	for id, class := range p.classes {
		text := p.subwords.Text(int32(id))
		for at := 0; at < len(tail) && class != classNever; at++ {
			if !strings.HasPrefix(text, tail[at:]) {
				continue
			}
			if pieces := p.encodeWithin(tail[:at] + text); pieces[len(pieces)-1] == int32(id) {
				root.add(pieces)
			}
		}
	}
	return root
}

// encodeWithin encodes text without the space that opens a sentence. No piece joins a line feed to anything.
func (p *prefixer) encodeWithin(text string) []int32 {
	return p.subwords.Encode("\n" + text)[len(p.subwords.Encode("\n")):]
}

package neural

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tolk-mt/tolk/subword"
)

// MaxGivenPieces is the longest prefix, and the longest side of a pair that is scored.
const MaxGivenPieces = 4096

// prefixer encodes the prefixes of one call.
type prefixer struct {
	subwords subword.Tokenizer
	end      int32 // of a sentence
	classes  []int32
	rewrite  func(string) string
	// completions is by the text to spell, and holds that after a word's end under a space.
	completions map[string]*completion
}

func (s *System) newPrefixer() *prefixer {
	return &prefixer{s.model.Tokenizer, s.model.Template().End(), s.classes, s.rewrite, map[string]*completion{}}
}

// force makes a part's translation begin with a text, which errors call by name.
func (p *prefixer) force(first *part, text, name string) error {
	if !utf8.ValidString(text) || strings.ContainsAny(strings.TrimSpace(text), "\r\n") {
		return fmt.Errorf("%s is not one line of UTF-8", name)
	}
	text = p.rewrite(text)
	pieces := p.subwords.Encode(strings.TrimSpace(text))
	if len(pieces) > MaxGivenPieces {
		return fmt.Errorf("%s has %d pieces; shorten it to %d", name, len(pieces), MaxGivenPieces)
	}
	last, _ := utf8.DecodeLastRuneInString(text)
	first.forced, first.completion = p.open(pieces, unicode.IsSpace(last))
	return nil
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
		if p.classes[last] == subword.ClassNever || !utf8.ValidString(text) || len(text+tail) > longestOpen {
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
		root.add([]int32{p.end})
	}
	root.add(p.encodeWithin(tail))
	for id, class := range p.classes {
		text := p.subwords.Text(int32(id))
		for at := 0; at < len(tail) && class != subword.ClassNever; at++ {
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

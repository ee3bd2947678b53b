package neural

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"

	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/subword"
	"github.com/tolk-mt/tolk/translate/system"
)

// part is a line, or as much of one as the model translates in one go.
type part struct {
	source []int32 // framed
	// forced is how its translation begins or, with the end of the sentence, all of it.
	forced []int32
	// completion, unless nil, holds the ways to spell the rest of its prefix.
	completion *completion
	seed       uint64 // of its draws, when sampling
	results    []result
}

// result returns the result of the given rank, or the last.
func (p *part) result(rank int) result { return p.results[min(rank, len(p.results)-1)] }

// longestSource returns the most pieces in a framed part: the trained length, or a few words
// where a model has seen fewer.
func longestSource(m *model.Model) int { return max(m.LongestSource, 8) }

// splitter cuts lines into parts.
type splitter struct {
	subwords subword.Tokenizer
	frame    subword.Frame
	longest  int // before framing
}

func newSplitter(m *model.Model, d lang.Direction) *splitter {
	frame := m.Template().Source(d)
	return &splitter{m.Tokenizer, frame, longestSource(m) - frame.Len()}
}

// split keeps a line whole if the model was trained on its length. Otherwise it cuts it into
// sentences, and a sentence that is still too long into even parts. A blank line has no parts.
func (s *splitter) split(line string) []*part {
	if pieces := s.encode(line); len(pieces) <= s.longest {
		return s.cut(nil, pieces)
	}
	var parts []*part
	for state := -1; line != ""; {
		var sentence string
		sentence, line, state = uniseg.FirstSentenceInString(line, state)
		parts = s.cut(parts, s.encode(sentence))
	}
	return parts
}

func (s *splitter) encode(text string) []int32 { return s.subwords.Encode(strings.TrimSpace(text)) }

func (s *splitter) cut(parts []*part, pieces []int32) []*part {
	for len(pieces) > 0 {
		end := len(pieces)
		if count := ceilDiv(end, s.longest); count > 1 {
			end = s.boundary(pieces, ceilDiv(end, count))
		}
		parts = append(parts, &part{source: s.frame.Wrap(pieces[:end])})
		pieces = pieces[end:]
	}
	return parts
}

// boundary returns the last place up to most where a word starts, or failing that a character.
func (s *splitter) boundary(pieces []int32, most int) int {
	for _, starts := range []func(byte) bool{func(b byte) bool { return b == ' ' }, utf8.RuneStart} {
		for at := most; at > 0; at-- {
			if starts(s.subwords.Text(pieces[at])[0]) {
				return at
			}
		}
	}
	return most
}

// join puts the parts of some lines back together. The i-th hypothesis takes the i-th result of
// each part, or its last.
func join(lines [][]*part) []system.Hypothesis {
	count, parts := 1, 0
	for _, line := range lines {
		parts += len(line)
		for _, p := range line {
			count = max(count, len(p.results))
		}
	}
	hypotheses := make([]system.Hypothesis, count)
	for rank := range hypotheses {
		h := &hypotheses[rank]
		var text strings.Builder
		for number, line := range lines {
			if number > 0 {
				text.WriteByte('\n')
			}
			for i, p := range line {
				if i > 0 && wantsSpace(text.String()) {
					text.WriteByte(' ')
				}
				r := p.result(rank)
				text.WriteString(r.text)
				h.Score += r.score / float64(parts)
				h.Likelihood.LogProb += r.logProb
				h.Likelihood.Pieces += r.length()
			}
		}
		h.Text = text.String()
	}
	return hypotheses
}

// wantsSpace is false after Chinese and Japanese, which put none between sentences.
func wantsSpace(before string) bool {
	last, _ := utf8.DecodeLastRuneInString(before)
	unspacedLetter := unicode.In(last, unicode.Han, unicode.Hiragana, unicode.Katakana)
	return !unspacedLetter && !strings.ContainsRune("。！？，、」』", last)
}

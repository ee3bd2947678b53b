package translate

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"

	"github.com/tolk-mt/tolk/bpe"
	"github.com/tolk-mt/tolk/model"
)

// segment is a stretch of a line that the model translates in one go.
type segment struct {
	source []int32 // framed
	// forced is how its translation begins or, with the end of the sentence, all of it.
	forced []int32
	// completion, unless nil, holds the ways to spell the rest of its prefix.
	completion *completion
	seed       uint64 // of its draws, when sampling
	results    []result
}

// result returns the result of the given rank, or the last.
func (s *segment) result(rank int) result { return s.results[min(rank, len(s.results)-1)] }

// longestSource returns the most pieces in a framed segment: the trained length, or a few words
// where a model has seen fewer.
func longestSource(m *model.Model) int { return max(m.LongestSource, 8) }

// splitter cuts lines into segments.
type splitter struct {
	model   *model.Model
	encoder *bpe.Encoder
	to      string
	longest int // before framing
}

func newSplitter(m *model.Model, to string) *splitter {
	return &splitter{m, m.BPE.NewEncoder(), to, longestSource(m) - len(m.Source(nil, to))}
}

// split keeps a line whole if the model was trained on its length. Otherwise it cuts it into
// sentences, and a sentence that is still too long into even parts. A blank line has no segments.
func (s *splitter) split(line string) []*segment {
	if pieces := s.encode(line); len(pieces) <= s.longest {
		return s.cut(nil, pieces)
	}
	var segments []*segment
	for state := -1; line != ""; {
		var sentence string
		sentence, line, state = uniseg.FirstSentenceInString(line, state)
		segments = s.cut(segments, s.encode(sentence))
	}
	return segments
}

func (s *splitter) encode(text string) []int32 { return s.encoder.Append(nil, strings.TrimSpace(text)) }

func (s *splitter) cut(segments []*segment, pieces []int32) []*segment {
	for len(pieces) > 0 {
		end := len(pieces)
		if parts := (end + s.longest - 1) / s.longest; parts > 1 {
			end = s.boundary(pieces, (end+parts-1)/parts)
		}
		segments, pieces = append(segments, &segment{source: s.model.Source(pieces[:end], s.to)}), pieces[end:]
	}
	return segments
}

// boundary returns the last place up to most where a word starts, or failing that a character.
func (s *splitter) boundary(pieces []int32, most int) int {
	for _, starts := range []func(byte) bool{func(b byte) bool { return b == ' ' }, utf8.RuneStart} {
		for at := most; at > 0; at-- {
			if starts(s.model.BPE.Text(pieces[at])[0]) {
				return at
			}
		}
	}
	return most
}

// join puts the segments of some lines back together. The i-th hypothesis takes the i-th result of
// each segment, or its last.
func join(lines [][]*segment) []Hypothesis {
	count, segments := 1, 0
	for _, line := range lines {
		for _, s := range line {
			count, segments = max(count, len(s.results)), segments+1
		}
	}
	hypotheses := make([]Hypothesis, count)
	for i := range hypotheses {
		var text strings.Builder
		for number, line := range lines {
			if number > 0 {
				text.WriteByte('\n')
			}
			for j, s := range line {
				r := s.result(i)
				if j > 0 && wantsSpace(text.String()) {
					text.WriteByte(' ')
				}
				text.WriteString(r.text)
				hypotheses[i].Score += r.score / float64(segments)
			}
		}
		hypotheses[i].Text = text.String()
	}
	return hypotheses
}

// wantsSpace is false after Chinese and Japanese, which put none between sentences.
func wantsSpace(before string) bool {
	last, _ := utf8.DecodeLastRuneInString(before)
	return !unicode.In(last, unicode.Han, unicode.Hiragana, unicode.Katakana) && !strings.ContainsRune("。！？，、」』", last)
}

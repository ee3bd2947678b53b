package clean

import (
	"cmp"
	"slices"
)

// What a zero in a [Filter] stands for.
const (
	DefaultMaxLength = 256
	DefaultMaxRatio  = 3.0
)

// Filter says which training pairs are dropped. Lengths are in subwords, without tag or end-of-sentence.
type Filter struct {
	MaxLength int
	// MaxRatio is how many times longer than expected one side may be, given the other.
	MaxRatio float64
	// KeepDuplicates keeps the repeats of a pair within a corpus.
	KeepDuplicates bool
	// DropCopies drops pairs whose sides are the same words, and DropWrongLanguage those with a
	// side in another language.
	DropCopies, DropWrongLanguage bool
	// MinAlignment, unless nil, drops real pairs with a lower score from the word aligner.
	MinAlignment *float64
}

// WithDefaults fills in the limits that are zero.
func (f Filter) WithDefaults() Filter {
	f.MaxLength = cmp.Or(f.MaxLength, DefaultMaxLength)
	f.MaxRatio = cmp.Or(f.MaxRatio, DefaultMaxRatio)
	return f
}

const (
	// bytesPerPiece bounds the text of a piece, so that a huge line is dropped without being split.
	bytesPerPiece = 64
	// ratioSlack is how many pieces a side may have beyond the ratio. It spares short sentences.
	ratioSlack = 10
	// ratioSample is about how many pairs the usual ratio of a stream is measured on.
	ratioSample = 10_000
)

// judge looks at a line by itself.
func (c *Cleaner) judge(text string) Verdict {
	trimmed := c.trimmed(text)
	switch {
	case trimmed == "":
		return dropEmpty
	case c.isIn(c.reserved, text):
		return dropOverlap
	case len(trimmed)/bytesPerPiece > c.options.Filter.MaxLength:
		return dropTooLong
	}
	return Keep
}

// length is that of a sentence, in two units.
type length struct{ pieces, bytes float64 }

// exceeds reports whether a sentence is too long for its translation, where it is usually that many
// times as long. A script that takes more pieces widens the limit on its own side, and never narrows the
// other's. The text must be longer too, or the pieces are many only because its words are rare.
func (l length) exceeds(other length, limit, usual float64) bool {
	inPieces := l.pieces-ratioSlack > limit*max(1, usual)*other.pieces
	inBytes := l.bytes > limit/2*other.bytes
	return inPieces && inBytes
}

// screenRatio marks the pairs that have one side far longer than the other.
func (s *stream) screenRatio(sources, targets Pieces, limit float64) {
	usual := s.usualRatio(sources, targets)
	for line := range s.verdicts {
		if s.verdict(line) != Keep {
			continue
		}
		source := length{float64(len(sources.At(line))), float64(len(s.source.Lines.At(line)))}
		target := length{float64(len(targets.At(line))), float64(len(s.target.Lines.At(line)))}
		if source.exceeds(target, limit, 1/usual) || target.exceeds(source, limit, usual) {
			s.verdicts[line] = dropRatio
		}
	}
}

// usualRatio returns the median of target length over source length.
func (s *stream) usualRatio(sources, targets Pieces) float64 {
	// The two ones make the median of a tiny corpus lean to equal lengths.
	ratios := []float64{1, 1}
	lines := len(s.verdicts)
	for line := 0; line < lines; line += 1 + lines/ratioSample {
		if s.verdict(line) == Keep {
			ratios = append(ratios, float64(len(targets.At(line)))/float64(len(sources.At(line))))
		}
	}
	slices.Sort(ratios)
	return ratios[len(ratios)/2]
}

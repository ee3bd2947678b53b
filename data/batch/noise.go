package batch

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tolk-mt/tolk/bpe"
	"github.com/tolk-mt/tolk/internal/shuffle"
)

// Noise damages a source word by word (Lample et al., 2018), anew each time that it is drawn.
type Noise struct {
	// Drop and Blank are the chances that a word is removed, or replaced by <unk>.
	Drop, Blank float64
	// Shuffle is the most places that a word moves.
	Shuffle int
}

// noiser applies a [Noise]. It serves one goroutine.
type noiser struct {
	Noise
	subwords *bpe.Model
	noised   []int32
	words    []noisedWord
}

type noisedWord struct {
	pieces []int32 // nil for a blank
	place  float64
}

// spacelessPieces is the length from which a sentence of one word is taken for a script without
// spaces, whose pieces are then treated as words.
const spacelessPieces = 4

// apply returns no more pieces than it is given, and at least one. They are valid until the next call.
func (n *noiser) apply(pieces []int32, seed uint64) []int32 {
	n.noised, n.words = n.noised[:0], n.words[:0]
	startsWord := func(id int32) bool { return strings.HasPrefix(n.subwords.Text(id), " ") }
	if len(pieces) >= spacelessPieces && !slices.ContainsFunc(pieces[1:], startsWord) {
		startsWord = func(id int32) bool { return utf8.RuneStart(n.subwords.Text(id)[0]) }
	}
	for rest, place := pieces, 0; len(rest) > 0; place++ {
		end := 1
		for end < len(rest) && !startsWord(rest[end]) {
			end++
		}
		move := float64(n.Shuffle+1) * shuffle.Uniform(seed, uint64(place), 0)
		isBlanked := shuffle.Uniform(seed, uint64(place), 1) < n.Blank
		isDropped := shuffle.Uniform(seed, uint64(place), 2) < n.Drop
		word := noisedWord{rest[:end], float64(place) + move}
		rest = rest[end:]
		if isBlanked {
			word.pieces = nil
		}
		if !isDropped {
			n.words = append(n.words, word)
		}
	}
	if len(n.words) == 0 {
		return pieces
	}
	slices.SortStableFunc(n.words, func(a, b noisedWord) int { return cmp.Compare(a.place, b.place) })
	for _, word := range n.words {
		n.noised = append(n.noised, word.pieces...)
		if word.pieces == nil {
			n.noised = append(n.noised, n.subwords.Unknown())
		}
	}
	return n.noised
}

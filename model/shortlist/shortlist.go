// Package shortlist narrows the pieces that a sentence's translation may have to the frequent ones
// and the likely translations of its own, so that decoding scores few of the vocabulary.
package shortlist

import (
	"math/bits"
	"slices"
)

// Shortlist has a section for each target language.
type Shortlist []Section

// Section is the shortlist of one target language.
type Section struct {
	To string
	// From holds the languages whose pieces have translations here.
	From         []string
	frequent     []int32
	translations [][]int32 // by source piece
}

// Into returns the section of a target language, or nil.
func (s Shortlist) Into(to string) *Section {
	if i := slices.IndexFunc(s, func(section Section) bool { return section.To == to }); i >= 0 {
		return &s[i]
	}
	return nil
}

// Pieces returns, in ascending order, the frequent pieces, the source's own, their translations, and some more.
func (s *Section) Pieces(source, more []int32) []int32 {
	set, count := make([]uint64, (len(s.translations)+63)/64), 0
	add := func(pieces []int32) {
		for _, piece := range pieces {
			set[piece>>6] |= 1 << (piece & 63)
		}
	}
	add(s.frequent)
	add(source)
	add(more)
	for _, piece := range source {
		add(s.translations[piece])
	}
	for _, word := range set {
		count += bits.OnesCount64(word)
	}
	pieces := make([]int32, 0, count)
	for i, word := range set {
		for ; word != 0; word &= word - 1 {
			pieces = append(pieces, int32(64*i+bits.TrailingZeros64(word)))
		}
	}
	return pieces
}

package data

import (
	"iter"

	"github.com/tolk-mt/tolk/internal/shuffle"
)

// Runs that began under the first version of the rules did not store their held-out lines, and must
// find the same ones again. Under that version, besides what is here:
//
//   - the seed enters the fingerprint, and language codes are compared letter for letter;
//   - only a run without data.dev gets an unasked-for dev set;
//   - a sentence overlaps only its exact copy, and a side that fits its language badly is foreign on
//     the word of [recognize] alone.

// firstCandidates yields every line of a corpus in seeded order, so a repeated pair has a chance for each copy.
func (b *builder) firstCandidates(c *corpus) iter.Seq[int] {
	return scattered(shuffle.Mix(b.options.Seed, drawHoldout), b.text[c.columns[0].index].Len())
}

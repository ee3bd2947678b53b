// Package batch draws training batches from encoded pairs.
//
// A stream is one corpus in one direction. Each has a share of the sentences, which a [Mixture] works
// out, and a [Sampler] keeps every part of its sequence within a few sentences of those shares. It goes
// through each stream in an order of its own for each pass. An epoch is as many sentences as all streams
// have together.
//
// Every draw, of order, BPE-dropout or [Noise], is a function of the seed and the position. So a
// [State] is only a count for each stream, and a sampler that is restored goes on as the first would.
package batch

// Batch holds the sentences of one update as the model reads them, each in the frame of its stream.
type Batch struct {
	Source, Target [][]int32
}

// SourceTokens counts the ids of all sources.
func (b Batch) SourceTokens() int { return countTokens(b.Source) }

// TargetTokens counts the ids of all targets.
func (b Batch) TargetTokens() int { return countTokens(b.Target) }

func countTokens(sentences [][]int32) int {
	total := 0
	for _, ids := range sentences {
		total += len(ids)
	}
	return total
}

// ReverseHalf exchanges the source and the target of every other pair. They must have no tags.
func (b Batch) ReverseHalf() {
	for i := 1; i < len(b.Source); i += 2 {
		b.Source[i], b.Target[i] = b.Target[i], b.Source[i]
	}
}

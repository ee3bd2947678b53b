package batch

import "cmp"

// Budget is the length of training: Epochs, or Steps batches, whichever is set and ends first; by
// default one epoch.
type Budget struct {
	Epochs                      float64
	Steps                       int
	BatchTokens, BatchSentences int
}

// Sentences estimates how many the budget draws from a corpus of that many pairs and target tokens.
func (b Budget) Sentences(pairs, targetTokens float64) float64 {
	perBatch := cmp.Or(float64(b.BatchSentences), float64(b.BatchTokens)*pairs/targetTokens)
	byEpochs, bySteps := b.Epochs*pairs, float64(b.Steps)*min(pairs, perBatch)
	if byEpochs > 0 && bySteps > 0 {
		return min(byEpochs, bySteps)
	}
	return cmp.Or(max(0, byEpochs, bySteps), pairs)
}

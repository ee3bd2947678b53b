package train

import (
	"github.com/tolk-mt/tolk/data"
	"github.com/tolk-mt/tolk/data/batch"
)

// Corpus is prepared data with its batches. It serves one training, which moves its sampler on.
type Corpus struct {
	*data.Prepared
	// Steps is the budget in updates.
	Steps int

	sampler *batch.Sampler
}

// NewCorpus draws batches as the options say. The caller still closes the data.
func NewCorpus(prepared *data.Prepared, o Options) (*Corpus, error) {
	sampler, err := prepared.NewSampler(data.SamplerOptions{
		Seed:           o.Seed,
		BatchTokens:    o.Budget.BatchTokens,
		BatchSentences: o.Budget.BatchSentences,
		BPEDropout:     o.BPEDropout,
	})
	if err != nil {
		return nil, err
	}
	return &Corpus{Prepared: prepared, Steps: budgetSteps(o.Budget, sampler.Steps), sampler: sampler}, nil
}

func budgetSteps(b data.Budget, steps func(epochs float64) int) int {
	switch {
	case b.Epochs == 0:
		return b.Steps
	case b.Steps == 0:
		return steps(b.Epochs)
	}
	return min(b.Steps, steps(b.Epochs))
}

// Epochs returns the budget in passes over the data.
func (c *Corpus) Epochs() float64 { return float64(c.Steps) / c.sampler.StepsPerEpoch() }

// StepsFor returns the updates that it takes to read some sentences.
func (c *Corpus) StepsFor(sentences float64) int {
	return ceil(sentences / c.sampler.SentencesPerStep())
}

// batchTokens returns the target tokens of a typical batch.
func (c *Corpus) batchTokens(b data.Budget) int {
	if b.BatchTokens > 0 {
		return b.BatchTokens
	}
	start := c.sampler.State()
	tokens := c.sampler.Next().TargetTokens()
	_ = c.sampler.Restore(start) // its own state is valid
	return tokens
}

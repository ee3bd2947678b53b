package train

import (
	"github.com/tolk-mt/tolk/data"
	"github.com/tolk-mt/tolk/eval"
	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/train/learn"
)

// Options describes one training. It has no defaults but those stated here: a number that training needs, such as
// a learning rate, is an error if it is zero, and zero switches off dropout, decay, clipping and the warm-up.
type Options struct {
	Seed uint64
	// Budget sizes the batches and the training.
	Budget     data.Budget
	BPEDropout float64
	Optimizer  Optimizer
	Schedule   Schedule
	model.Regularization
	// BothWays is the first part of the budget, in which every other pair is learned backwards.
	BothWays float64

	// ValidateEvery is in updates; zero chooses from the budget and the size of the dev sets.
	ValidateEvery int
	Select        Select
	// Patience is how many validations in a row may fail to improve after the warm-up. Zero is no limit,
	// and nil chooses one that cannot cut a short training.
	Patience *int
	// Scoring chooses the metrics of dev and test sets.
	Scoring eval.Settings

	CheckpointEvery Interval
	// LogEvery is the updates between training rows.
	LogEvery int
}

// Optimizer turns gradients into updates. Its rates are the schedule's peak.
type Optimizer = learn.Optimizer

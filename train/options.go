// Package train makes the updates of one training.
package train

import (
	"slices"

	"github.com/tolk-mt/tolk/data"
	"github.com/tolk-mt/tolk/eval"
	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/model"
)

// Options describes one training.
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
	// and nil chooses one that cannot cut a short run.
	Patience *int
	// BLEU's language is set for each direction, and its Lowercase holds for chrF too.
	BLEU eval.BLEUOptions

	CheckpointEvery Interval
	// LogEvery is the updates between training rows.
	LogEvery int
}

// Optimizer turns gradients into updates.
type Optimizer struct {
	// Name is "muon", "adamw" or "adagrad".
	Name string
	// The rates are the schedule's peak. With Muon, LearningRate is that of Adam beside it.
	LearningRate, MuonLearningRate float64
	Betas                          [2]float64
	WeightDecay, ClipNorm          float64
	// AverageDecay, unless zero, makes the model a moving average of the weights.
	AverageDecay float64
}

// Select says which model is best.
type Select struct {
	// Metric is "chrf", "bleu" or "loss".
	Metric string `json:"metric"`
	// Directions limits the dev sets that count; nil is all.
	Directions []lang.Direction `json:"directions,omitempty"`
}

// Counts reports whether the dev sets of a direction are selected.
func (s Select) Counts(d lang.Direction) bool {
	return len(s.Directions) == 0 || slices.Contains(s.Directions, d)
}

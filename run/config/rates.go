package config

import (
	"math"
	"slices"

	"github.com/tolk-mt/tolk/lang"
)

// The recipe at recipeWidth and below. Wider models take smaller steps and warm up for longer.
const (
	recipeWidth  = 128
	adamRate     = 0.004
	muonRate     = 0.01
	adagradRate  = 0.03
	recipeWarmup = 100
)

// Fine-tuning in the base's own directions takes these parts of the rates. Beside Muon, Adam has the embeddings,
// through which the old domain is soonest forgotten. docs/results.md has the measurements.
const (
	tuningPart           = 0.1
	tuningPartBesideMuon = 0.03
	muonTuningPart       = 0.3
)

// fillRates chooses the learning rates and the warm-up, once the width is known.
func (c *Config) fillRates() {
	t, b := &c.Train, &c.Backtranslation
	widening := max(1, float64(*c.Model.Width)/recipeWidth)
	switch t.Optimizer {
	case "adagrad":
		c.chooseRate(&t.LearningRate, &b.LearningRate, adagradRate/math.Sqrt(widening), tuningPart)
	case "adamw":
		c.chooseRate(&t.LearningRate, &b.LearningRate, adamRate/widening, tuningPart)
	default: // Adam has only the embeddings, norms and biases, which mind the width less
		c.chooseRate(&t.LearningRate, &b.LearningRate, adamRate/math.Sqrt(widening), tuningPartBesideMuon)
	}
	c.chooseRate(&t.MuonLearningRate, &b.MuonLearningRate, muonRate/math.Sqrt(widening), muonTuningPart)
	choose(&t.WarmupSteps, int(recipeWarmup*widening))
}

// chooseRate lowers an open rate for fine-tuning. The rounds of back-translation keep the usual one.
func (c *Config) chooseRate(own, ofRounds **float64, usual, part float64) {
	if *own == nil && c.adaptsBase() {
		choose(ofRounds, twoDigits(usual))
		choose(own, twoDigits(part*usual))
	}
	choose(own, twoDigits(usual))
}

// adaptsBase reports whether the run fine-tunes a model in directions that it already has.
func (c *Config) adaptsBase() bool {
	if c.base == nil {
		return false
	}
	trained, _ := c.dataOptions().TrainedDirections() // a mistake is reported later, with its place
	isNew := func(d lang.Direction) bool {
		return !slices.ContainsFunc(c.base.Directions, func(known lang.Direction) bool {
			return lang.Match(d.From, known.From) && lang.Match(d.To, known.To)
		})
	}
	return !slices.ContainsFunc(trained, isNew)
}

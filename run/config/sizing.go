package config

import (
	"cmp"
	"fmt"
	"math"

	"github.com/tolk-mt/tolk/data"
	"github.com/tolk-mt/tolk/model"
)

// The rules of this file are laid out in docs/defaults.md, and docs/results.md has the measurements behind them.

const smallestPreset = "transformer-tiny"

// tier is a value that holds from some amount on.
type tier[T any] struct {
	from  float64
	value T
}

func tierOf[T any](tiers []tier[T], amount float64) T {
	found := tiers[0]
	for _, t := range tiers {
		if amount >= t.from {
			found = t
		}
	}
	return found.value
}

// vocabularies go by [data.Size.Text].
var vocabularies = []tier[int]{{0, 2000}, {80e3, 3000}, {300e3, 6000}, {1.2e6, 8000}, {8e6, 16000}, {60e6, 32000}}

// piecesPerSign leaves as many pieces for words as a script's own signs take.
const piecesPerSign = 2

type scale struct {
	preset      string
	batchTokens int
	epochs      float64
}

// scales go by the tokens of an epoch.
var scales = []tier[scale]{
	{0, scale{smallestPreset, 512, 60}},
	{25e3, scale{"transformer-mini", 1024, 60}},
	{150e3, scale{"transformer-mini", 3072, 40}},
	{600e3, scale{"transformer-mini", 3072, 20}},
	{1.2e6, scale{"transformer-mini", 3072, 12}},
	{3e6, scale{"transformer-small", 4096, 12}},
	{40e6, scale{"transformer-base", 16384, 12}},
}

const (
	mostSteps = 100_000
	// A default budget is at least leastWarmups times as long as its warm-up.
	leastWarmups = 2
	// plainBatch is the least that a given budget brings the batch down to.
	plainBatch = 2048
	// A given budget that reads fewer than trialTokens gets the smallest model.
	trialTokens = 4e6
)

// scaleFor returns the corpus's scale. A small budget gets a lower one: a scale is affordable if the budget
// reads as many tokens as its smallest corpus does by default.
func (t Train) scaleFor(size data.Size) scale {
	tokens := float64(size.Tokens)
	usual := tierOf(scales, tokens)
	if t.MaxSteps != nil {
		usual.batchTokens = max(usual.batchTokens, plainBatch)
	} else if t.MaxEpochs == nil {
		return usual
	}
	epochs, _ := t.length(size, usual)
	affordable := scales[0].value
	for _, s := range scales {
		needed := max(s.from*s.value.epochs, trialTokens)
		if s.from <= tokens && needed <= epochs*tokens {
			affordable = s.value
		}
	}
	affordable.batchTokens = max(affordable.batchTokens, min(usual.batchTokens, plainBatch))
	return affordable
}

type regularization struct{ dropout, wordDropout, weightDecay, consistency, bothWays float64 }

// regularizations go by the epochs, of which one counts only if it comes with stepsPerEpoch updates:
// a model cannot overfit before it has had time to fit.
var regularizations = []tier[regularization]{
	{0, regularization{dropout: 0.1, weightDecay: 0.05}},
	{16, regularization{dropout: 0.15, wordDropout: 0.05, weightDecay: 0.1}},
	{35, regularization{dropout: 0.2, wordDropout: 0.05, weightDecay: 0.1, consistency: 1, bothWays: 0.6}},
	{55, regularization{dropout: 0.3, wordDropout: 0.1, weightDecay: 0.2, consistency: 1, bothWays: 0.7}},
}

const stepsPerEpoch = 40

// sized returns, in YAML, a value for every key that can follow from the size of the corpus.
// Each takes account of those that are given.
func (c *Config) sized(size data.Size) map[string]string {
	t, tokens := c.Train, float64(max(1, size.Tokens))
	usual := t.scaleFor(size)
	epochs, batch := t.length(size, usual)
	if c.givesAny(keyAt("model.preset").Resets()...) {
		usual.preset = smallestPreset
	}

	budgetIsOpen := t.MaxEpochs == nil && t.MaxSteps == nil
	leastEpochs := leastWarmups * c.warmupSteps(usual.preset) * batch / tokens
	if budgetIsOpen && epochs < leastEpochs {
		epochs = math.Ceil(leastEpochs*10) / 10
	}

	r := c.regularizationFor(size, epochs*min(1, tokens/batch/stepsPerEpoch))
	return map[string]string{
		"bpe.size":           fmt.Sprint(vocabularyFor(size)),
		"model.preset":       usual.preset,
		"model.dropout":      fmt.Sprint(r.dropout),
		"model.word_dropout": fmt.Sprint(r.wordDropout),
		"train.batch_tokens": fmt.Sprint(usual.batchTokens),
		"train.max_epochs":   fmt.Sprint(epochs),
		"train.weight_decay": fmt.Sprint(r.weightDecay),
		"train.consistency":  fmt.Sprint(r.consistency),
		"train.both_ways":    fmt.Sprint(r.bothWays),
	}
}

func vocabularyFor(size data.Size) int {
	forSigns := (piecesPerSign*size.Signs + 999) / 1000 * 1000
	return max(tierOf(vocabularies, float64(size.Text)), forSigns)
}

func (c *Config) regularizationFor(size data.Size, epochs float64) regularization {
	r := tierOf(regularizations, epochs)
	isTransformer := c.kind == model.KindTransformer
	learnsOneDirection := size.Directions <= 1 && c.Train.Denoising == 0
	if !isTransformer || !learnsOneDirection || c.base != nil {
		r.bothWays = 0
	}
	dropoutIsOff := c.Model.Dropout != nil && *c.Model.Dropout == 0
	if !isTransformer || dropoutIsOff {
		r.consistency, r.wordDropout = 0, 0
	}
	return r
}

// warmupSteps returns the warm-up that a run will have if its preset is left to be this one.
// The default grows with the width.
func (c *Config) warmupSteps(preset string) float64 {
	steps := float64(orZero(c.Train.WarmupSteps))
	shape, err := model.Preset(preset)
	if err != nil || c.givesAny("train.warmup_steps", "model.preset", "model.from") {
		return steps
	}
	return steps * max(1, float64(shape.Width)/float64(*c.Model.Width))
}

// length returns the budget in epochs and the tokens of an update: as given, or else as is usual.
func (t Train) length(size data.Size, usual scale) (epochs, batch float64) {
	tokens := float64(max(1, size.Tokens))
	batch = float64(cmp.Or(orZero(t.BatchTokens), usual.batchTokens))
	if t.BatchSentences != nil {
		batch = float64(*t.BatchSentences) * tokens / float64(max(1, size.Pairs))
	}
	batch = min(batch, tokens)
	usual.epochs = min(usual.epochs, twoDigits(mostSteps*batch/tokens))
	return cmp.Or(orZero(t.MaxEpochs), float64(orZero(t.MaxSteps))*batch/tokens, usual.epochs), batch
}

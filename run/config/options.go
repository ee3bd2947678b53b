package config

import (
	"cmp"

	"github.com/tolk-mt/tolk/data"
	"github.com/tolk-mt/tolk/eval"
	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/run"
	"github.com/tolk-mt/tolk/train"
)

// TrainOptions returns the run that c describes. Its folder is runs/NAME if folder is empty.
func (c *Config) TrainOptions(folder string) (run.Options, error) {
	t := c.Train
	o := run.Options{
		Folder:       cmp.Or(folder, defaultFolder(c.source)),
		Seed:         c.Seed,
		Data:         c.dataOptions(),
		BPEDropout:   c.BPE.Dropout,
		Architecture: c.architecture(),
		Search:       c.search(),
		Budget: data.Budget{
			Epochs: orZero(t.MaxEpochs), Steps: orZero(t.MaxSteps),
			BatchTokens: orZero(t.BatchTokens), BatchSentences: orZero(t.BatchSentences),
		},
		Optimizer: train.Optimizer{
			Name: t.Optimizer, LearningRate: *t.LearningRate, MuonLearningRate: *t.MuonLearningRate, Betas: t.Betas,
			WeightDecay: orZero(t.WeightDecay), ClipNorm: t.ClipNorm, AverageDecay: t.AverageDecay,
		},
		Regularization: model.Regularization{
			Dropout: orZero(c.Model.Dropout), WordDropout: orZero(c.Model.WordDropout),
			LabelSmoothing: t.LabelSmoothing, Consistency: orZero(t.Consistency),
		},
		BothWays:        orZero(t.BothWays),
		Schedule:        train.Schedule{Kind: t.Schedule, WarmupSteps: *t.WarmupSteps, DecayFraction: t.DecayFraction},
		ValidateEvery:   orZero(t.ValidateEvery),
		Select:          train.Select{Metric: t.Select.Metric, Directions: parseDirections(t.Select.Directions)},
		Patience:        t.Patience,
		BLEU:            c.bleuOptions(),
		CheckpointEvery: t.CheckpointEvery,
		LogEvery:        t.LogEvery,
		Config:          c.YAML(),
		Settings:        c.settings(),
		Defaults:        c.openDefaults(),
		Base:            c.base,
		BaseIdentifier:  c.baseIdentifier,
	}
	if len(c.openKeys()) > 0 {
		o.Tailor = c.tailor(o.DataWithBase())
	}
	var err error
	if o.Backtranslation, err = c.backtranslation(); err != nil {
		return o, err
	}
	o.Restore = c.restorer(o)
	return o, c.validateData(o.Data)
}

// EvaluateOptions returns c's test sets and how to score them. The model's own search settings
// hold unless c gives others.
func (c *Config) EvaluateOptions() (run.EvaluateOptions, error) {
	o := run.EvaluateOptions{Data: c.dataOptions(), Base: c.base, BLEU: c.bleuOptions()}
	o.Search.Beam, _ = c.given["translate.beam"].value.(int)
	o.Search.LengthPenalty, _ = c.given["translate.length_penalty"].value.(string)
	o.Search.MaxLengthRatio, _ = c.given["translate.max_length_ratio"].value.(float64)
	if c.givesAny("translate.alpha") {
		o.Search.Alpha = c.Translate.Alpha
	}
	if len(o.Data.Test) == 0 {
		return o, c.blame(errNoTests, "data.test")
	}
	if len(o.Data.Train) == 0 { // the test sets then offer the directions
		tests := o.Data.Test
		o.Data = o.Data.TestFiles(o.Data.Directions)
		o.Data.Test = tests // so that a held-out one is refused
	}
	return o, c.validateData(o.Data)
}

// parseDirections leaves out the word all, so that alone it gives nil.
func parseDirections(directions []direction) []lang.Direction {
	var parsed []lang.Direction
	for _, text := range directions {
		if d, err := lang.ParseDirection(string(text)); err == nil {
			parsed = append(parsed, d)
		}
	}
	return parsed
}

func (c *Config) textRules() lang.Rules {
	rules := lang.Rules{Replace: c.Text.Replace}
	if c.Text.Normalize != "none" {
		rules.Normalize = c.Text.Normalize
	}
	return rules
}

func (c *Config) architecture() model.Architecture {
	m := c.Model
	a := model.Architecture{Kind: c.kind}
	a.EncoderLayers, a.DecoderLayers = *m.EncoderLayers, *m.DecoderLayers
	a.Width, a.FeedForward, a.Heads = *m.Width, orZero(m.FeedForward), orZero(m.Heads)
	a.Norm, a.TiedEmbeddings = orZero(m.Norm), *m.TiedEmbeddings
	a.Cell, a.State, a.LayerNorm = orZero(m.Cell), orZero(m.State), orZero(m.LayerNorm)
	return a
}

func (c *Config) search() model.Search {
	t := c.Translate
	return model.Search{Beam: *t.Beam, LengthPenalty: *t.LengthPenalty, Alpha: *t.Alpha, MaxLengthRatio: orZero(t.MaxLengthRatio)}
}

func (c *Config) bleuOptions() eval.BLEUOptions {
	return eval.BLEUOptions{Tokenizer: orZero(c.Score.Tokenizer), Lowercase: c.Score.Lowercase}
}

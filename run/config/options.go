package config

import (
	"github.com/tolk-mt/tolk/data"
	"github.com/tolk-mt/tolk/eval"
	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/langid"
	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/run/backtranslate"
	"github.com/tolk-mt/tolk/train"
)

// Options holds what each package needs of a configuration, and what the run's folder keeps of it.
type Options struct {
	Data         data.Options
	Architecture model.Architecture
	// Base, unless nil, is the model to fine-tune. It has that architecture.
	Base *model.Model
	// BaseIdentifier, unless nil, knows the base's languages, of which the corpus may lack some.
	BaseIdentifier *langid.Identifier
	// Search is kept with the model and used on the test sets. A MaxLengthRatio of zero is the base's
	// or the default, or more if the corpus needs it.
	Search          model.Search
	Training        train.Options
	Backtranslation backtranslate.Options

	// YAML is the run's config.yaml.
	YAML []byte
	// These are in YAML, by key. Settings must not change while the run lasts. Defaults are those that
	// were left to tolk, and Chosen those that followed from the corpus, now or when the run began.
	Settings, Defaults, Chosen map[string]string
	// Notices describe each default that [Config.Restore] changed.
	Notices []string
}

// Options checks the corpora's entries and returns the options. Those that are still open are zero.
func (c *Config) Options() (Options, error) {
	rounds, err := c.roundOptions()
	if err != nil {
		return Options{}, err
	}
	o := Options{
		Data:            c.dataOptions(),
		Architecture:    c.architecture(),
		Base:            c.base,
		BaseIdentifier:  c.baseIdentifier,
		Search:          c.Translate.search(),
		Training:        c.trainingOptions(),
		Backtranslation: rounds,
		YAML:            c.YAML(),
		Settings:        c.settings(),
		Defaults:        c.defaults(),
		Chosen:          c.choices,
		Notices:         c.notices,
	}
	return o, c.validateData(o.Data)
}

// DataWithBase returns the options for data, with what they need of the model that is fine-tuned.
func (o Options) DataWithBase() data.Options {
	o.Data.Base = DataBase(o.Base)
	return o.Data
}

// DataBase returns what package data needs of a model that is fine-tuned, or nil for none.
func DataBase(m *model.Model) *data.Base {
	if m == nil {
		return nil
	}
	subwords, _ := m.AsBPE() // loading has refused a base with any other tokenizer
	return &data.Base{Subwords: subwords, Directions: m.Directions, Tagged: m.Tagged}
}

func (c *Config) trainingOptions() train.Options {
	t := c.Train
	return train.Options{
		Seed:       c.Seed,
		Budget:     t.budget(),
		BPEDropout: c.BPE.Dropout,
		Optimizer:  t.optimizer(),
		Schedule:   train.Schedule{Kind: t.Schedule, WarmupSteps: *t.WarmupSteps, DecayFraction: t.DecayFraction},
		Regularization: model.Regularization{
			Dropout:        orZero(c.Model.Dropout),
			WordDropout:    orZero(c.Model.WordDropout),
			LabelSmoothing: t.LabelSmoothing,
			Consistency:    orZero(t.Consistency),
		},
		BothWays:        orZero(t.BothWays),
		ValidateEvery:   orZero(t.ValidateEvery),
		Select:          train.Select{Metric: t.Select.Metric, Directions: parseDirections(t.Select.Directions)},
		Patience:        t.Patience,
		Scoring:         c.Score.settings(),
		CheckpointEvery: t.CheckpointEvery,
		LogEvery:        t.LogEvery,
	}
}

func (t Train) budget() data.Budget {
	return data.Budget{
		Epochs:         orZero(t.MaxEpochs),
		Steps:          orZero(t.MaxSteps),
		BatchTokens:    orZero(t.BatchTokens),
		BatchSentences: orZero(t.BatchSentences),
	}
}

func (t Train) optimizer() train.Optimizer {
	return train.Optimizer{
		Name:             t.Optimizer,
		LearningRate:     *t.LearningRate,
		MuonLearningRate: *t.MuonLearningRate,
		Betas:            t.Betas,
		WeightDecay:      orZero(t.WeightDecay),
		ClipNorm:         t.ClipNorm,
		AverageDecay:     t.AverageDecay,
	}
}

func (t Text) rules() lang.Rules {
	rules := lang.Rules{Replace: t.Replace}
	if t.Normalize != "none" {
		rules.Normalize = t.Normalize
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

func (t Translate) search() model.Search {
	return model.Search{
		Beam:           *t.Beam,
		LengthPenalty:  *t.LengthPenalty,
		Alpha:          *t.Alpha,
		MaxLengthRatio: orZero(t.MaxLengthRatio),
	}
}

func (s Score) settings() eval.Settings {
	return eval.Settings{Tokenizer: orZero(s.Tokenizer), Lowercase: s.Lowercase}
}

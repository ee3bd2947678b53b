package config

import (
	"cmp"
	"errors"
	"maps"
	"path/filepath"
	"strings"

	"github.com/tolk-mt/tolk/data"
	"github.com/tolk-mt/tolk/eval"
	"github.com/tolk-mt/tolk/internal/schema"
	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/run/folder"
	"github.com/tolk-mt/tolk/translate"
)

// LoadToEvaluate is [Load] for scoring the model in a folder. That model stands in for a model.from or
// bpe.from that is gone, since a model keeps the shape, subwords and directions that it started from.
// If the model lies in a run, the defaults that prepare the corpus are the run's.
func LoadToEvaluate(source string, overrides []string, modelDir string) (*Config, error) {
	draft, err := ReadDraft(source, overrides)
	if err != nil {
		return nil, err
	}
	modelDir, err = filepath.Abs(modelDir)
	if err != nil {
		return nil, err
	}
	if err := draft.replaceMissingBase(modelDir); err != nil {
		return nil, err
	}
	c, err := draft.Build()
	if err != nil {
		return nil, err
	}

	began := folder.Defaults(modelDir)
	if began == nil {
		return c, nil
	}
	ofCorpus := c.defaults()
	maps.DeleteFunc(ofCorpus, func(path, _ string) bool {
		return !strings.HasPrefix(path, "data.") && !strings.HasPrefix(path, "text.")
	})
	return cmp.Or(c.withDefaults(began, ofCorpus), c), nil
}

func (d Draft) replaceMissingBase(modelDir string) error {
	named, err := d.decode(nil)
	if err != nil {
		return err
	}
	for key, path := range map[string]string{"model.from": named.Model.From, "bpe.from": named.BPE.From} {
		if path != "" && !exists(path) {
			d.Given.Replace(key, modelDir)
			d.Given.Override(schema.Layer{key: d.Given[key]}) // so that the model's own shape holds
		}
	}
	return nil
}

// Evaluation is a configuration's test sets, and how to translate and score them.
type Evaluation struct {
	Data data.Options
	// Base, unless nil, is the model that the configuration fine-tunes.
	Base    *model.Model
	Scoring eval.Settings
	// Search has only what was given, so that the model's own settings hold otherwise.
	Search translate.Options
}

// Evaluation checks and returns what is needed to score a model.
func (c *Config) Evaluation() (Evaluation, error) {
	if err := c.RequireTests(); err != nil {
		return Evaluation{}, err
	}
	e := Evaluation{Data: c.dataOptions(), Base: c.base, Scoring: c.Score.settings(), Search: c.givenSearch()}
	if len(e.Data.Train) == 0 { // the test sets then offer the directions
		tests := e.Data.Test
		e.Data = e.Data.TestFiles(e.Data.Directions)
		e.Data.Test = tests // so that a held-out one is refused
	}
	return e, c.validateData(e.Data)
}

// RequireTests refuses a configuration that has no test set.
func (c *Config) RequireTests() error {
	if len(c.Data.Test) > 0 {
		return nil
	}
	const problem = `data.test lists no set; add one like {languages: [en, de], path: "test.{lang}"}`
	return c.blame(errors.New(problem), "data.test")
}

func (c *Config) givenSearch() translate.Options {
	var o translate.Options
	given := c.draft.Given
	o.Beam, _ = given["translate.beam"].Value.(int)
	o.LengthPenalty, _ = given["translate.length_penalty"].Value.(string)
	o.MaxLengthRatio, _ = given["translate.max_length_ratio"].Value.(float64)
	if c.givesAny("translate.alpha") {
		o.Alpha = c.Translate.Alpha
	}
	return o
}

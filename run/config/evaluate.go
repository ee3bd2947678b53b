package config

import (
	"cmp"
	"maps"
	"path/filepath"
	"strings"

	"github.com/tolk-mt/tolk/run"
)

// LoadToEvaluate is [Load] for scoring the model in a folder. That model stands in for a model.from or
// bpe.from that is gone, since a model keeps the shape, subwords and directions that it started from.
// If the model lies in a run, the defaults that prepare the corpus are the run's.
func LoadToEvaluate(source string, sets []string, modelDir string) (*Config, error) {
	given, folder, err := readWithSets(source, sets)
	if err != nil {
		return nil, err
	}
	named := &Config{source: source, given: given}
	if err := named.decode(); err != nil {
		return nil, err
	}
	if err := named.anchor(folder); err != nil {
		return nil, err
	}
	if modelDir, err = filepath.Abs(modelDir); err != nil {
		return nil, err
	}
	for key, path := range map[string]string{"model.from": named.Model.From, "bpe.from": named.BPE.From} {
		if path != "" && !exists(path) {
			given.override(layer{key: setting{modelDir, given[key].place}})
		}
	}
	c, err := newConfig(source, folder, given)
	earlier := run.Defaults(modelDir)
	if err != nil || earlier == nil {
		return c, err
	}
	ofCorpus := c.openDefaults()
	maps.DeleteFunc(ofCorpus, func(path, _ string) bool {
		return !strings.HasPrefix(path, "data.") && !strings.HasPrefix(path, "text.")
	})
	return cmp.Or(c.withDefaults(earlier, ofCorpus), c), nil
}

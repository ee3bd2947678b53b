package config

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/tolk-mt/tolk/data"
	"github.com/tolk-mt/tolk/run"
	"github.com/tolk-mt/tolk/train"
)

// openKeys lists what is left for the corpus to decide.
func (c *Config) openKeys() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(c.sized(data.Size{}))), func(path string) bool {
		k, _ := top.find(path) // sized names only keys that exist
		_, chosen := c.chosen[path]
		return chosen || c.givesAny(append(k.siblings("or"), path)...) || path == "bpe.size" && c.base != nil
	})
}

// tailor returns a [run.Options.Tailor] that measures the corpora unless an earlier call has chosen all that is open.
func (c *Config) tailor(corpora data.Options) func(context.Context, train.Machine, map[string]string) (run.Options, error) {
	asNow := *c // an experiment goes on to change the seed
	return func(ctx context.Context, m train.Machine, earlier map[string]string) (run.Options, error) {
		values := map[string]string{}
		earlier = maps.Clone(earlier)
		maps.DeleteFunc(earlier, func(_, value string) bool { return value == auto })
		if slices.ContainsFunc(asNow.openKeys(), func(path string) bool { return earlier[path] == "" }) {
			corpora := corpora
			corpora.Progress = m.Progress
			size, err := data.Measure(ctx, corpora)
			if err != nil {
				return run.Options{}, err
			}
			values = asNow.sized(size)
		}
		maps.Copy(values, earlier)
		return asNow.optionsWith(values)
	}
}

// optionsWith returns the run that c describes once its open keys have these values.
func (c *Config) optionsWith(values map[string]string) (run.Options, error) {
	settled, chosen := &Config{source: c.source, folder: c.folder, given: c.given, chosen: layer{}}, map[string]string{}
	for _, path := range c.openKeys() {
		value, err := readSet(top, path+"="+values[path], "the chosen settings", false)
		if err != nil {
			return run.Options{}, err
		}
		if value[path].value == nil {
			return run.Options{}, fmt.Errorf("the run's manifest.json has no value for %s under chosen; restore it from a copy", path)
		}
		settled.chosen[path], chosen[path] = value[path], values[path]
	}
	if err := settled.build(); err != nil {
		return run.Options{}, err
	}
	settled.Seed = c.Seed
	o, err := settled.TrainOptions("")
	o.Chosen = chosen
	return o, err
}

package config

import (
	"cmp"
	"maps"
	"reflect"

	"github.com/tolk-mt/tolk/run"
)

// openDefaults returns, by key, each value that was left to tolk and that must hold for as long as a run lasts.
func (c *Config) openDefaults() map[string]string {
	values := map[string]string{}
	for k, value := range leaves(top, reflect.ValueOf(*c)) {
		if c.isDefault(k) {
			values[k.path] = c.show(k, value)
		}
	}
	return values
}

func (c *Config) isDefault(k key) bool {
	// An experiment sets the seed itself.
	if k.tag("default") == "" || k.is("free") || k.entry() != nil || k.path == "seed" {
		return false
	}
	isDepth := k.path == "model.encoder_layers" || k.path == "model.decoder_layers"
	if isDepth && c.givesAny("model.layers") {
		return false
	}
	return !c.givesAny(append(k.siblings("or"), k.path)...)
}

// restorer returns a [run.Options.Restore] for the options of c.
func (c *Config) restorer(current run.Options) func(map[string]string) run.Options {
	asNow := *c // an experiment goes on to change the seed
	return func(earlier map[string]string) run.Options {
		restored := asNow.withDefaults(earlier, current.Defaults)
		if restored == nil {
			return current
		}
		o, err := restored.TrainOptions("")
		if err != nil {
			return current
		}
		return o
	}
}

// withDefaults returns c with the values that some of its defaults had in a run. It returns nil if those are
// today's, or do not fit what is now given. The run then refuses any change by name.
func (c *Config) withDefaults(earlier, today map[string]string) *Config {
	restored := &Config{source: c.source, folder: c.folder, given: c.given, chosen: layer{}}
	maps.Copy(restored.chosen, c.chosen)
	changed := false
	for path, now := range today {
		k, _ := top.find(path) // openDefaults names only keys that exist
		was := cmp.Or(earlier[path], k.tag("was"), now)
		value, err := readSet(top, path+"="+was, "the run's defaults", false)
		if err != nil {
			return nil
		}
		maps.Copy(restored.chosen, value)
		changed = changed || was != now
	}
	if !changed || restored.build() != nil {
		return nil
	}
	restored.Seed = c.Seed
	return restored
}

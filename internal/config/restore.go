package config

import (
	"cmp"
	"maps"
	"reflect"

	"github.com/tolk-mt/tolk/train"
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

// restorer returns a [train.Options.Restore] for the options of c.
func (c *Config) restorer(current train.Options) func(map[string]string) train.Options {
	asNow := *c // an experiment goes on to change the seed
	return func(earlier map[string]string) train.Options {
		values, changed := map[string]string{}, false
		for path, now := range current.Defaults {
			k, _ := top.find(path) // openDefaults names only keys that exist
			values[path] = cmp.Or(earlier[path], k.tag("was"), now)
			changed = changed || values[path] != now
		}
		if !changed {
			return current
		}
		restored, err := asNow.withDefaults(values)
		if err != nil { // they do not fit what is now given, so the run will refuse the changes by name
			return current
		}
		return restored
	}
}

// withDefaults returns the run that c describes with other defaults.
func (c *Config) withDefaults(values map[string]string) (train.Options, error) {
	restored := &Config{source: c.source, folder: c.folder, given: c.given, chosen: layer{}}
	maps.Copy(restored.chosen, c.chosen)
	for path, text := range values {
		value, err := readSet(top, path+"="+text, "the run's defaults", false)
		if err != nil {
			return train.Options{}, err
		}
		maps.Copy(restored.chosen, value)
	}
	if err := restored.build(); err != nil {
		return train.Options{}, err
	}
	restored.Seed = c.Seed
	return restored.TrainOptions("")
}

package config

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/tolk-mt/tolk/internal/schema"
)

// Restore gives the defaults and open settings the values that a stored run began with, by key.
// If those leave a setting open, they take effect with [Config.Choose].
func (c *Config) Restore(began map[string]string) (*Config, error) {
	restored := *c
	restored.began = map[string]string{}
	maps.Copy(restored.began, began)
	for _, path := range restored.openKeys() {
		if !restored.beganWith(path) {
			return &restored, nil
		}
	}
	return restored.resolve(nil)
}

func (c *Config) beganWith(path string) bool {
	return c.began[path] != "" && c.began[path] != schema.Auto
}

// restoreDefaults returns c as it is if a run's defaults do not fit what is now given.
// The run then refuses any change by name.
func (c *Config) restoreDefaults(began map[string]string) *Config {
	restored := c.withDefaults(began, c.defaults())
	if restored == nil || restored.validateData(restored.dataOptions()) != nil {
		return c
	}
	restored.choices = c.choices
	was, now := restored.settings(), c.settings()
	for _, path := range slices.Sorted(maps.Keys(was)) {
		if was[path] != now[path] {
			notice := fmt.Sprintf("%s stays %s, as the run began; the default is %s", path, was[path], now[path])
			restored.notices = append(restored.notices, notice)
		}
	}
	return restored
}

// withDefaults returns c with the values that some of today's defaults had in a run.
// It returns nil if those are the same, or do not fit what is now given.
func (c *Config) withDefaults(began, today map[string]string) *Config {
	chosen := schema.Layer{}
	maps.Copy(chosen, c.chosen)
	changed := false
	for path, now := range today {
		was := cmp.Or(began[path], keyAt(path).Tag("was"), now)
		setting, err := readValue(path, was, "the run's defaults")
		if err != nil {
			return nil
		}
		chosen[path] = setting
		changed = changed || was != now
	}
	if !changed {
		return nil
	}
	restored, _ := c.draft.build(chosen) // nil after an error
	return restored
}

// defaults returns, by key, each value that was left to tolk and that must hold for as long as a run lasts.
func (c *Config) defaults() map[string]string {
	values := map[string]string{}
	for k, value := range keys.Leaves(c) {
		if c.isDefault(k) {
			values[k.Path] = c.show(k, value)
		}
	}
	return values
}

func (c *Config) isDefault(k schema.Key) bool {
	// An experiment sets the seed itself.
	lasts := k.Default() != "" && !k.Is(free) && !k.HasEntries() && k.Path != "seed"
	given := c.draft.Given.Decides(k) || k.Is(depth) && c.givesAny("model.layers")
	return lasts && !given
}

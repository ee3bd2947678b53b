package config

import (
	"fmt"
	"maps"
	"slices"

	"github.com/tolk-mt/tolk/data"
	"github.com/tolk-mt/tolk/internal/schema"
)

// IsOpen reports whether any setting still waits for the corpus.
func (c *Config) IsOpen() bool { return len(c.openKeys()) > 0 }

// Choose decides the open settings from the size of the corpus. Those that a run began with stay.
func (c *Config) Choose(size data.Size) (*Config, error) {
	if !c.IsOpen() {
		return c, nil
	}
	return c.resolve(c.sized(size))
}

// openKeys lists what is left for the corpus to decide.
func (c *Config) openKeys() []string {
	var open []string
	for k := range keys.Leaves(c) {
		_, chosen := c.chosen[k.Path]
		ofBase := k.Path == "bpe.size" && c.base != nil
		if k.Is(sized) && !chosen && !ofBase && !c.draft.Given.Decides(k) {
			open = append(open, k.Path)
		}
	}
	slices.Sort(open)
	return open
}

// resolve gives the open keys their values, and then restores the defaults of a run that has begun.
func (c *Config) resolve(suited map[string]string) (*Config, error) {
	resolved, err := c.withChoices(suited)
	if err != nil || c.began == nil {
		return resolved, err
	}
	return resolved.restoreDefaults(c.began), nil
}

// withChoices gives each open key the value that the run began with, or else the one that suits the corpus.
func (c *Config) withChoices(suited map[string]string) (*Config, error) {
	if !c.IsOpen() {
		return c, nil
	}
	chosen, choices := schema.Layer{}, map[string]string{}
	maps.Copy(chosen, c.chosen)
	for _, path := range c.openKeys() {
		choices[path] = suited[path]
		if c.beganWith(path) {
			choices[path] = c.began[path]
		}
		setting, err := readValue(path, choices[path], "the chosen settings")
		if err != nil {
			return nil, err
		}
		if setting.Value == nil {
			return nil, fmt.Errorf("the run's manifest.json has no value for %s under chosen; restore it from a copy", path)
		}
		chosen[path] = setting
	}
	settled, err := c.draft.build(chosen)
	if err != nil {
		return nil, err
	}
	settled.choices = choices
	return settled, nil
}

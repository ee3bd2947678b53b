package config

import (
	"fmt"
	"reflect"

	"github.com/tolk-mt/tolk/internal/schema"
)

// settings returns, by key, every value that must stay the same for as long as a run lasts.
func (c *Config) settings() map[string]string {
	settings := map[string]string{}
	for k, value := range keys.Leaves(c) {
		unused := k.Section() == "backtranslation" && c.Backtranslation.Rounds == 0
		if !unused {
			c.addSetting(settings, k.Path, k, value)
		}
	}
	return settings
}

// addSetting names the keys of a list's entries like data.train[0].languages.
func (c *Config) addSetting(settings map[string]string, name string, k schema.Key, value reflect.Value) {
	if k.Is(free) {
		return
	}
	entries := reflect.Indirect(value)
	if !k.HasEntries() || !entries.IsValid() {
		settings[name] = c.show(k, value)
		return
	}
	settings[name] = fmt.Sprintf("a list of %d", entries.Len())
	for i := range entries.Len() {
		for _, child := range k.Children() {
			c.addSetting(settings, fmt.Sprintf("%s[%d].%s", name, i, child.Name()), child, child.In(entries.Index(i)))
		}
	}
}

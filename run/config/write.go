package config

import (
	"fmt"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"github.com/tolk-mt/tolk/data"
)

// YAML returns the configuration with every default filled in. It loads again from any
// folder, but its URLs lose their passwords and queries.
func (c *Config) YAML() []byte {
	var text strings.Builder
	c.write(&text, top, reflect.ValueOf(*c), "", false)
	return []byte(text.String())
}

// Template returns a configuration to start from, with every key explained and commented out.
func Template() ([]byte, error) {
	c, err := defaults()
	if err != nil {
		return nil, err
	}
	c.Data.Train = []Corpus{{Languages: []string{"en", "de"}, Path: "train.{lang}"}}
	var text strings.Builder
	text.WriteString("# A tolk configuration. Name your languages and files under data.train, then: tolk train FILE\n" +
		"# The other keys show their defaults. Entries of data.dev and data.test look like those of data.train.\n" +
		"# For help in an editor, see: tolk schema --help\n")
	c.write(&text, top, reflect.ValueOf(*c), "", true)
	return []byte(text.String()), nil
}

func defaults() (*Config, error) {
	c := &Config{}
	if err := c.decode(); err != nil {
		return nil, err
	}
	open := *c
	err := c.fill()
	c.Model, c.Train = open.Model, open.Train // these follow the preset, which follows the corpus
	return c, err
}

// write renders a section. A template explains each key and comments out all but the corpora.
func (c *Config) write(text *strings.Builder, section key, holder reflect.Value, indent string, template bool) {
	for _, k := range section.children() {
		value := holder.FieldByIndex(k.field.Index)
		if template {
			if indent == "" {
				text.WriteString("\n")
			}
			fmt.Fprintf(text, "%s## %s\n", indent, k.explain())
		}
		entries := reflect.Indirect(value)
		switch shown := c.show(k, value); {
		case k.isSection():
			var inner strings.Builder
			if c.write(&inner, k, value, indent+"  ", template); inner.Len() > 0 {
				fmt.Fprintf(text, "%s%s:\n%s", indent, k.name(), &inner)
			}
		case k.entry() != nil && entries.IsValid() && entries.Len() > 0:
			fmt.Fprintf(text, "%s%s:\n", indent, k.name())
			for _, entry := range entries.Seq2() {
				fmt.Fprintf(text, "%s  - %s\n", indent, flow(k, entry))
			}
		case template:
			fmt.Fprintf(text, "%s# %s\n", indent, strings.TrimSpace(k.name()+": "+shown))
		case shown != "":
			fmt.Fprintf(text, "%s%s: %s\n", indent, k.name(), shown)
		}
	}
}

// show returns a key's value in YAML, or nothing if it has none.
func (c *Config) show(k key, value reflect.Value) string {
	switch {
	case !isUnset(value):
		return flow(k, value)
	case c.givesAny(k.siblings("or")...):
		return ""
	}
	return k.tag("default")
}

func isUnset(value reflect.Value) bool {
	switch value.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.String:
		return value.IsZero()
	}
	return false
}

// plainWord matches text that needs no quotes, unless it is a keyword.
var (
	plainWord = regexp.MustCompile(`^[A-Za-z/][\w>./-]*$`)
	keyword   = regexp.MustCompile(`(?i)^(y|n|yes|no|on|off|true|false|null)$`)
)

// flow returns a value of k as YAML on one line.
func flow(k key, value reflect.Value) string {
	value = reflect.Indirect(value)
	var parts []string
	switch {
	case isMapping(value.Type()):
		for _, child := range k.children() {
			if field := value.FieldByIndex(child.field.Index); !isUnset(field) {
				parts = append(parts, child.name()+": "+flow(child, field))
			}
		}
		return "{" + strings.Join(parts, ", ") + "}"
	case value.Kind() == reflect.Slice || value.Kind() == reflect.Array:
		for _, element := range value.Seq2() {
			parts = append(parts, flow(k, element))
		}
		if len(parts) == 1 && value.Index(0).Equal(reflect.ValueOf(all)) {
			return parts[0]
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case value.Kind() == reflect.Float64:
		return strconv.FormatFloat(value.Float(), 'f', -1, 64)
	case value.Kind() == reflect.String && (k.is("path") || k.name() == "path") && data.IsURL(value.String()):
		return strconv.Quote(data.RedactURL(value.String())) // a run folder gets shared
	case value.Kind() == reflect.String && (!plainWord.MatchString(value.String()) || keyword.MatchString(value.String())):
		return strconv.Quote(value.String()) // YAML has all of Go's escapes
	}
	return fmt.Sprint(value.Interface())
}

// explain returns a key's description, with its choices and alternatives.
func (k key) explain() string {
	text := k.tag("doc")
	if choices := k.choices(); len(choices) > 0 {
		text += " One of " + strings.Join(choices, ", ") + "."
	}
	if others := k.words("or"); len(others) > 0 && k.tag("default") == "" {
		text += " Not with " + strings.Join(others, " or ") + "."
	}
	return text
}

// settings returns, by key, every value that must stay the same for as long as a run lasts.
func (c *Config) settings() map[string]string {
	settings := map[string]string{}
	var add func(path string, k key, value reflect.Value)
	add = func(path string, k key, value reflect.Value) {
		entries := reflect.Indirect(value)
		switch {
		case k.is("free"), k.section() == "backtranslation" && c.Backtranslation.Rounds == 0:
		case k.entry() != nil && entries.IsValid():
			settings[path] = fmt.Sprintf("a list of %d", entries.Len())
			for i := range entries.Len() {
				for _, child := range k.children() {
					add(fmt.Sprintf("%s[%d].%s", path, i, child.name()), child, entries.Index(i).FieldByIndex(child.field.Index))
				}
			}
		default:
			settings[path] = c.show(k, value)
		}
	}
	for k, value := range leaves(top, reflect.ValueOf(*c)) {
		add(k.path, k, value)
	}
	return settings
}

package config

import (
	"fmt"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"github.com/tolk-mt/tolk/data/read"
	"github.com/tolk-mt/tolk/internal/schema"
)

// YAML returns the configuration with every default filled in. It loads again from any
// folder, but its URLs lose their passwords and queries.
func (c *Config) YAML() []byte {
	return []byte(writer{Config: c}.section(keys.Top(), reflect.ValueOf(*c), ""))
}

const templateHeading = `# A tolk configuration. Name your languages and files under data.train, then: tolk train FILE
# The other keys show their defaults. Entries of data.dev and data.test look like those of data.train.
# For help in an editor, see: tolk schema --help
`

// Template returns a configuration to start from, with every key explained and commented out.
func Template() ([]byte, error) {
	c, err := shownDefaults()
	if err != nil {
		return nil, err
	}
	c.Data.Train = []Corpus{{Languages: []string{"en", "de"}, Path: "train.{lang}"}}
	w := writer{Config: c, template: true}
	return []byte(templateHeading + w.section(keys.Top(), reflect.ValueOf(*c), "")), nil
}

// shownDefaults returns the values that hold for any corpus.
func shownDefaults() (*Config, error) {
	c, err := Draft{}.decode(nil)
	if err != nil {
		return nil, err
	}
	open := *c
	err = c.fill()
	c.Data.Root = keyAt("data.root").Default()
	c.Model, c.Train = open.Model, open.Train // these follow the preset, which follows the corpus
	return c, err
}

type writer struct {
	*Config
	// A template explains each key, and comments out all but the corpora.
	template bool
}

func (w writer) section(section schema.Key, holder reflect.Value, indent string) string {
	var text strings.Builder
	for _, k := range section.Children() {
		if w.template && indent == "" {
			text.WriteString("\n")
		}
		if w.template {
			fmt.Fprintf(&text, "%s## %s\n", indent, k.Explain())
		}
		text.WriteString(w.key(k, k.In(holder), indent))
	}
	return text.String()
}

// key returns the lines of one key, of which there are none if it has no value.
func (w writer) key(k schema.Key, value reflect.Value, indent string) string {
	if k.IsSection() {
		return nested(k, w.section(k, value, indent+"  "), indent)
	}
	entries := reflect.Indirect(value)
	if k.HasEntries() && entries.IsValid() && entries.Len() > 0 {
		var lines strings.Builder
		for _, entry := range entries.Seq2() {
			fmt.Fprintf(&lines, "%s  - %s\n", indent, flow(k, entry))
		}
		return nested(k, lines.String(), indent)
	}
	shown := w.show(k, value)
	switch {
	case w.template:
		return fmt.Sprintf("%s# %s\n", indent, strings.TrimSpace(k.Name()+": "+shown))
	case shown == "":
		return ""
	}
	return fmt.Sprintf("%s%s: %s\n", indent, k.Name(), shown)
}

func nested(k schema.Key, lines, indent string) string {
	if lines == "" {
		return ""
	}
	return indent + k.Name() + ":\n" + lines
}

// show returns a key's value in YAML, or nothing if it has none.
func (c *Config) show(k schema.Key, value reflect.Value) string {
	switch {
	case !isUnset(value):
		return flow(k, value)
	case c.givesAny(k.Alternatives()...):
		return ""
	}
	return k.Default()
}

func isUnset(value reflect.Value) bool {
	switch value.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.String:
		return value.IsZero()
	}
	return false
}

// flow returns a value of k as YAML on one line.
func flow(k schema.Key, value reflect.Value) string {
	value = reflect.Indirect(value)
	switch value.Kind() {
	case reflect.Slice, reflect.Array:
		return flowList(k, value)
	case reflect.Float64:
		return strconv.FormatFloat(value.Float(), 'f', -1, 64)
	case reflect.String:
		return flowText(k, value.String())
	case reflect.Struct:
		if k.HasEntries() {
			return flowEntry(k, value)
		}
	}
	return fmt.Sprint(value.Interface())
}

func flowEntry(list schema.Key, entry reflect.Value) string {
	var parts []string
	for _, k := range list.Children() {
		if field := k.In(entry); !isUnset(field) {
			parts = append(parts, k.Name()+": "+flow(k, field))
		}
	}
	return "{" + strings.Join(parts, ", ") + "}"
}

func flowList(k schema.Key, list reflect.Value) string {
	if list.Len() == 1 && list.Index(0).Equal(reflect.ValueOf(all)) {
		return string(all)
	}
	var parts []string
	for _, element := range list.Seq2() {
		parts = append(parts, flow(k, element))
	}
	return "[" + strings.Join(parts, ", ") + "]"
}

// plainWord matches text that needs no quotes, unless it is a keyword.
var (
	plainWord = regexp.MustCompile(`^[A-Za-z/][\w>./-]*$`)
	keyword   = regexp.MustCompile(`(?i)^(y|n|yes|no|on|off|true|false|null)$`)
)

func flowText(k schema.Key, text string) string {
	isPath := k.Is("path") || k.Name() == "path"
	switch {
	case isPath && read.IsURL(text):
		return strconv.Quote(read.RedactURL(text)) // a run folder gets shared
	case !plainWord.MatchString(text) || keyword.MatchString(text):
		return strconv.Quote(text) // YAML has all of Go's escapes
	}
	return text
}

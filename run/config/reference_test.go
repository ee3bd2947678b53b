package config

import (
	"flag"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/tolk-mt/tolk/internal/schema"
)

var update = flag.Bool("update", false, "rewrite the key tables of docs/configuration.md")

const (
	referencePath = "../../docs/configuration.md"
	referenceMark = "<!-- The rest is generated: go test ./run/config -run Reference -update -->\n"
)

func reference(c *Config) string {
	var text strings.Builder
	text.WriteString("\n| Key | Default | Meaning |\n| --- | --- | --- |\n")
	lists := map[reflect.Type][]schema.Key{}
	var order []reflect.Type
	for k, value := range keys.Leaves(c) {
		shown := c.show(k, value)
		if shown != "" {
			shown = "`" + shown + "`"
		}
		fmt.Fprintf(&text, "| `%s` | %s | %s |\n", k.Path, shown, k.Explain())
		if k.HasEntries() {
			entry := k.Type().Elem()
			if lists[entry] == nil {
				order = append(order, entry)
			}
			lists[entry] = append(lists[entry], k)
		}
	}
	for _, entry := range order {
		var paths []string
		for _, k := range lists[entry] {
			paths = append(paths, "`"+k.Path+"`")
		}
		fmt.Fprintf(&text, "\n### Entries of %s\n\n| Key | Meaning |\n| --- | --- |\n", strings.Join(paths, ", "))
		for _, k := range lists[entry][0].Children() {
			fmt.Fprintf(&text, "| `%s` | %s |\n", k.Name(), k.Explain())
		}
	}
	return text.String()
}

func TestReferenceIsCurrent(t *testing.T) {
	c, err := shownDefaults()
	if err != nil {
		t.Fatal(err)
	}
	page, err := os.ReadFile(referencePath)
	if err != nil {
		t.Fatal(err)
	}
	prose, tables, _ := strings.Cut(strings.ReplaceAll(string(page), "\r\n", "\n"), referenceMark)
	if *update {
		if err := os.WriteFile(referencePath, []byte(prose+referenceMark+reference(c)), 0o666); err != nil {
			t.Fatal(err)
		}
	} else if tables != reference(c) {
		t.Errorf("%s is out of date; run this test with -update", referencePath)
	}
}

func TestEveryKeyIsDescribed(t *testing.T) {
	paths := map[string]bool{}
	for _, k := range keys.Top().Descendants() {
		paths[k.Path] = true
	}
	for _, k := range keys.Top().Descendants() {
		if k.Description() == "" {
			t.Errorf("%s has no description", k.Path)
		}
		isNumber := k.Type().Kind() == reflect.Int || k.Type().Kind() == reflect.Float64
		if isNumber && k.Tag("range") == "" {
			t.Errorf("%s has no range tag", k.Path)
		}
		if k.Tag("resets") != "" && len(k.Resets()) == 0 {
			t.Errorf("%s resets no key", k.Path)
		}
		for _, other := range k.Alternatives() {
			if !paths[other] {
				t.Errorf("%s names %s, which is no key", k.Path, other)
			}
		}
	}
}

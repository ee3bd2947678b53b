package config

import (
	"flag"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the key tables of docs/configuration.md")

const (
	referencePath = "../../docs/configuration.md"
	referenceMark = "<!-- The rest is generated: go test ./run/config -run Reference -update -->\n"
)

func reference(c *Config) string {
	var text strings.Builder
	text.WriteString("\n| Key | Default | Meaning |\n| --- | --- | --- |\n")
	lists := map[reflect.Type][]key{}
	var order []reflect.Type
	for k, value := range leaves(top, reflect.ValueOf(*c)) {
		shown := c.show(k, value)
		if shown != "" {
			shown = "`" + shown + "`"
		}
		fmt.Fprintf(&text, "| `%s` | %s | %s |\n", k.path, shown, k.explain())
		if entry := k.entry(); entry != nil {
			if lists[entry] == nil {
				order = append(order, entry)
			}
			lists[entry] = append(lists[entry], k)
		}
	}
	for _, entry := range order {
		var paths []string
		for _, k := range lists[entry] {
			paths = append(paths, "`"+k.path+"`")
		}
		fmt.Fprintf(&text, "\n### Entries of %s\n\n| Key | Meaning |\n| --- | --- |\n", strings.Join(paths, ", "))
		for _, k := range lists[entry][0].children() {
			fmt.Fprintf(&text, "| `%s` | %s |\n", k.name(), k.explain())
		}
	}
	return text.String()
}

func TestReferenceIsCurrent(t *testing.T) {
	c, err := defaults()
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
	for _, k := range descendants(top) {
		paths[k.path] = true
	}
	for _, k := range descendants(top) {
		if k.tag("doc") == "" {
			t.Errorf("%s has no doc tag", k.path)
		}
		if kind := pointee(k.field.Type).Kind(); (kind == reflect.Int || kind == reflect.Float64) && k.tag("range") == "" {
			t.Errorf("%s has no range tag", k.path)
		}
		for _, other := range append(k.siblings("or"), k.siblings("resets")...) {
			if !paths[other] {
				t.Errorf("%s names %s, which is no key", k.path, other)
			}
		}
	}
}

package config

import (
	"encoding"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/tolk-mt/tolk/data"
)

// maxValues bounds the values of one configuration, counting an alias as all that it stands for.
const maxValues = 100_000

// setting is a checked value and the place that gave it, such as "run.yaml:12".
type setting struct {
	value any
	place string
}

// layer holds the settings of one source (the defaults, the file, a --set) by the path of their key.
type layer map[string]setting

// checker reads a YAML tree against the schema. Viper alone would fold the case of keys, accept
// unknown ones and report no line, so it is handed only what has passed here.
type checker struct {
	place       func(*yaml.Node) string
	fromWorkDir bool // paths are relative to the working folder
	values      int
}

func (c *checker) errorf(node *yaml.Node, format string, args ...any) error {
	return fmt.Errorf("%s: %s", c.place(node), fmt.Sprintf(format, args...))
}

// read adds what node says of k, a section or a single key, to a layer.
func (c *checker) read(k key, node *yaml.Node, into layer) error {
	if k.isSection() {
		return c.mapping(k, node, into)
	}
	if earlier, repeated := into[k.path]; repeated { // once dotted and once nested
		return c.errorf(node, "duplicate key %s, first given at %s; keep one", k.path, earlier.place)
	}
	var value any
	if k.tag("default") != auto || resolve(node).Value != auto {
		var err error
		if value, err = c.value(k, k.field.Type, node); err != nil {
			return err
		}
	}
	for _, other := range k.siblings("or") {
		if given := into[other]; given.value != nil && value != nil {
			return c.errorf(node, "%s and %s (%s) are alternatives; keep one", k.path, other, given.place)
		}
	}
	into[k.path] = setting{value, c.place(node)}
	return nil
}

func (c *checker) mapping(holder key, node *yaml.Node, into layer) error {
	node = resolve(node)
	if isEmpty(node) {
		return nil
	}
	if node.Kind != yaml.MappingNode {
		example := holder.children()[0].name()
		return c.errorf(node, "expected keys with values %s, such as \"%s: ...\", but found %s",
			under(holder.path), example, describe(node))
	}
	seen := map[string]int{}
	for pair := range slices.Chunk(node.Content, 2) {
		name := pair[0].Value
		k, known := holder.child(name)
		if !known {
			return c.errorf(pair[0], "%s", unknownKey(holder, name))
		}
		if line, repeated := seen[name]; repeated {
			return c.errorf(pair[0], "duplicate key %s, first given on line %d; keep one", k.path, line)
		}
		seen[name] = pair[0].Line
		if err := c.read(k, pair[1], into); err != nil {
			return err
		}
	}
	return nil
}

// value returns node as a t, or as the maps and slices that viper decodes into one.
func (c *checker) value(k key, t reflect.Type, node *yaml.Node) (any, error) {
	if c.values++; c.values > maxValues {
		return nil, c.errorf(node, "more than %d values, with aliases expanded; shorten the configuration", maxValues)
	}
	t, node = pointee(t), resolve(node)
	switch {
	case isEmpty(node):
		return nil, c.errorf(node, "%s has no value; give one or remove the key", k.path)
	case t == reflect.TypeFor[yaml.Node]():
		return node, nil
	case isMapping(t):
		return c.listEntry(k, node)
	case t.Kind() == reflect.Slice || t.Kind() == reflect.Array:
		return c.list(k, t, node)
	case node.Kind != yaml.ScalarNode:
		return nil, c.errorf(node, "%s takes one value, but found %s; put text that has braces or brackets in quotes",
			k.path, describe(node))
	}
	value, err := c.scalar(k, t, node.Value)
	if err != nil {
		return nil, c.errorf(node, "%s: %v", k.path, err)
	}
	return value, nil
}

func (c *checker) listEntry(k key, node *yaml.Node) (any, error) {
	settings := layer{}
	if err := c.mapping(k, node, settings); err != nil {
		return nil, err
	}
	entry := map[string]any{"place": c.place(node)}
	for path, s := range settings {
		entry[strings.TrimPrefix(path, k.path+".")] = s.value
	}
	return entry, nil
}

func (c *checker) list(k key, t reflect.Type, node *yaml.Node) (any, error) {
	elements := node.Content
	if node.Kind == yaml.ScalarNode && t.Elem() == reflect.TypeFor[direction]() {
		elements = []*yaml.Node{node}
	} else if node.Kind != yaml.SequenceNode {
		return nil, c.errorf(node, "%s takes a list, written [a, b] or with a dash before each entry, but found %s",
			k.path, describe(node))
	}
	if t.Kind() == reflect.Array && len(elements) != t.Len() {
		return nil, c.errorf(node, "%s takes %d values here, but found %d", k.path, t.Len(), len(elements))
	}
	values := make([]any, len(elements))
	for i, element := range elements {
		var err error
		if values[i], err = c.value(k, t.Elem(), element); err != nil {
			return nil, err
		}
	}
	return values, nil
}

func (c *checker) scalar(k key, t reflect.Type, text string) (any, error) {
	if isText(t) {
		value := reflect.New(t)
		err := value.Interface().(encoding.TextUnmarshaler).UnmarshalText([]byte(text))
		return value.Elem().Interface(), err
	}
	switch t.Kind() {
	case reflect.Bool:
		switch strings.ToLower(text) {
		case "true", "yes", "on":
			return true, nil
		case "false", "no", "off":
			return false, nil
		}
		return nil, fmt.Errorf("expected true or false, but found %q", clip(text))
	case reflect.Int, reflect.Uint64, reflect.Float64:
		return number(k, t, text)
	}
	if choices := k.choices(); len(choices) > 0 {
		if text = strings.ToLower(text); !slices.Contains(choices, text) {
			return nil, fmt.Errorf("unknown choice %q; choose one of %s", clip(text), strings.Join(choices, ", "))
		}
	}
	if k.is("path") {
		return c.path(text)
	}
	return text, nil
}

// number reads decimal digits whatever their leading zeros, where YAML would read 010 as eight.
func number(k key, t reflect.Type, text string) (any, error) {
	digits := strings.ReplaceAll(text, "_", "")
	if seed, err := strconv.ParseUint(digits, 10, 64); err == nil && t.Kind() == reflect.Uint64 {
		return seed, nil
	}
	x, err := strconv.ParseFloat(digits, 64)
	if err != nil || math.IsNaN(x) || math.IsInf(x, 0) {
		return nil, fmt.Errorf("expected a number such as 4000 or 0.3, but found %q", clip(text))
	}
	if bounds := k.tag("range"); !within(x, bounds) {
		return nil, fmt.Errorf("%s is out of range; it must be %s", clip(text), describeRange(bounds))
	}
	if t.Kind() == reflect.Float64 {
		return x, nil
	}
	if x != math.Trunc(x) || math.Abs(x) > math.MaxInt32 {
		return nil, fmt.Errorf("expected a whole number below two billion, but found %s", clip(text))
	}
	return int(x), nil
}

// splitRange parses an interval such as "[0,1)" or "(0,)", where a missing end is no limit.
func splitRange(bounds string) (low, high string, openLow, openHigh bool) {
	low, high, _ = strings.Cut(bounds[1:len(bounds)-1], ",")
	return low, high, bounds[0] == '(', bounds[len(bounds)-1] == ')'
}

func within(x float64, bounds string) bool {
	lowText, highText, openLow, openHigh := splitRange(bounds)
	low, _ := strconv.ParseFloat(lowText, 64)
	high, err := strconv.ParseFloat(highText, 64)
	return (x > low || x == low && !openLow) && (err != nil || x < high || x == high && !openHigh)
}

func describeRange(bounds string) string {
	low, high, openLow, openHigh := splitRange(bounds)
	text := "at least " + low
	if openLow {
		text = "above " + low
	}
	switch {
	case high == "":
		return text
	case openHigh:
		return text + " and below " + high
	default:
		return text + " and at most " + high
	}
}

// path expands a leading ~, which no shell does inside a file or after an equals sign.
func (c *checker) path(text string) (string, error) {
	if rest, ok := strings.CutPrefix(text, "~/"); ok {
		home, err := os.UserHomeDir()
		return filepath.Join(home, rest), err
	}
	if c.fromWorkDir && !isLocated(text) {
		return filepath.Abs(text)
	}
	return text, nil
}

// isLocated reports whether a path means the same from any folder.
func isLocated(path string) bool {
	return filepath.IsAbs(path) || data.IsURL(path) || strings.HasPrefix(path, "builtin:")
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// isEmpty reports a key with nothing after it. A word that YAML reads as null stays that word.
func isEmpty(node *yaml.Node) bool {
	return node.Kind == yaml.ScalarNode && node.Value == "" && node.Style == 0
}

func describe(node *yaml.Node) string {
	switch node.Kind {
	case yaml.MappingNode:
		return "keys with values"
	case yaml.SequenceNode:
		return "a list"
	default:
		return strconv.Quote(clip(node.Value))
	}
}

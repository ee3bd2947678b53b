package schema

import (
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// maxValues bounds the values of one file, counting an alias as all that it stands for.
const maxValues = 100_000

// placeField holds the place of a list's entry, beside its keys.
const placeField = "place"

// Reader checks the YAML of one file or flag against keys. A decoder alone would fold the case of
// keys, accept unknown ones and report no line, so it should be handed only what has passed here.
type Reader struct {
	place       Place
	hasLines    bool // each node is at its own line of the place
	fromWorkDir bool // paths are relative to the working folder
	values      int
}

// NewReader returns a reader for the nodes of a file.
func NewReader(file string) *Reader { return &Reader{place: Place{Source: file}, hasLines: true} }

// Place returns where a node is.
func (r *Reader) Place(node *yaml.Node) Place {
	if r.hasLines {
		return Place{Source: r.place.Source, Line: node.Line}
	}
	return r.place
}

func (r *Reader) errorf(k Key, node *yaml.Node, format string, args ...any) error {
	return r.Place(node).Errorf(k.Path, format, args...)
}

// Read adds what node says of k, a section or a single key, to a layer.
func (r *Reader) Read(k Key, node *yaml.Node, into Layer) error {
	if k.IsSection() {
		return r.mapping(k, node, into)
	}
	if earlier, repeated := into[k.Path]; repeated { // once dotted and once nested
		return r.errorf(k, node, "duplicate key %s, first given at %s; keep one", k.Path, earlier.Place)
	}
	if k.Default() == Auto && Resolve(node).Value == Auto {
		into[k.Path] = Setting{Key: k, Place: r.Place(node)}
		return nil
	}

	value, err := r.value(k, k.Type(), node)
	if err != nil {
		return err
	}
	for _, other := range k.Alternatives() {
		if into.GivesAny(other) {
			return r.errorf(k, node, "%s and %s (%s) are alternatives; keep one", k.Path, other, into[other].Place)
		}
	}
	into[k.Path] = Setting{Key: k, Value: value, Place: r.Place(node)}
	return nil
}

func (r *Reader) mapping(holder Key, node *yaml.Node, into Layer) error {
	node = Resolve(node)
	if isEmpty(node) {
		return nil
	}
	if node.Kind != yaml.MappingNode {
		example := holder.Children()[0].Name()
		return r.errorf(holder, node, `expected keys with values %s, such as "%s: ...", but found %s`,
			under(holder.Path), example, Describe(node))
	}
	lines := map[string]int{} // of the keys so far
	for pair := range slices.Chunk(node.Content, 2) {
		name, value := pair[0], pair[1]
		k, known := holder.Child(name.Value)
		if !known {
			return r.errorf(holder, name, "%s", unknownKey(holder, name.Value))
		}
		if line, repeated := lines[k.Path]; repeated {
			return r.errorf(k, name, "duplicate key %s, first given on line %d; keep one", k.Path, line)
		}
		lines[k.Path] = name.Line
		if err := r.Read(k, value, into); err != nil {
			return err
		}
	}
	return nil
}

// value returns node as a t, or as the maps and slices that decode into one.
func (r *Reader) value(k Key, t reflect.Type, node *yaml.Node) (any, error) {
	r.values++
	if r.values > maxValues {
		return nil, r.errorf(k, node, "more than %d values, with aliases expanded; shorten the configuration", maxValues)
	}
	node = Resolve(node)
	switch {
	case isEmpty(node):
		return nil, r.errorf(k, node, "%s has no value; give one or remove the key", k.Path)
	case t == reflect.TypeFor[yaml.Node]():
		return node, nil
	case isMapping(t):
		return r.entry(k, node)
	case isList(t):
		return r.list(k, t, node)
	case node.Kind != yaml.ScalarNode:
		const advice = "put text that has braces or brackets in quotes"
		return nil, r.errorf(k, node, "%s takes one value, but found %s; %s", k.Path, Describe(node), advice)
	}
	value, err := r.scalar(k, t, node.Value)
	if err != nil {
		return nil, r.errorf(k, node, "%s: %w", k.Path, err)
	}
	return value, nil
}

func (r *Reader) entry(list Key, node *yaml.Node) (any, error) {
	settings := Layer{}
	if err := r.mapping(list, node, settings); err != nil {
		return nil, err
	}
	entry := map[string]any{placeField: r.Place(node)}
	for path, setting := range settings {
		entry[strings.TrimPrefix(path, list.Path+".")] = setting.Value
	}
	return entry, nil
}

func (r *Reader) list(k Key, t reflect.Type, node *yaml.Node) (any, error) {
	elements := node.Content
	if node.Kind == yaml.ScalarNode && needsNoBrackets(t) {
		elements = []*yaml.Node{node}
	} else if node.Kind != yaml.SequenceNode {
		const form = "written [a, b] or with a dash before each entry"
		return nil, r.errorf(k, node, "%s takes a list, %s, but found %s", k.Path, form, Describe(node))
	}
	if t.Kind() == reflect.Array && len(elements) != t.Len() {
		return nil, r.errorf(k, node, "%s takes %d values here, but found %d", k.Path, t.Len(), len(elements))
	}
	values := make([]any, len(elements))
	for i, element := range elements {
		value, err := r.value(k, t.Elem(), element)
		if err != nil {
			return nil, err
		}
		values[i] = value
	}
	return values, nil
}

// needsNoBrackets reports whether one element may stand for a list of this type.
func needsNoBrackets(list reflect.Type) bool { return isText(list.Elem()) }

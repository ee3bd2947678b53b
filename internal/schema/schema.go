// Package schema reads YAML against the tags of a struct, and says where each value and mistake is.
//
// A field with the tag "key" is a [Key]. Its other tags are:
//
//	default  its value, in YAML, when it is not given
//	range    the interval that a number must lie in, such as [0,1)
//	choices  the words that it may be
//	or       the keys beside it that say the same thing another way; only one may be given
//	is       its traits; "path" is a file or folder
//	resets   a trait: the keys beside it that have it lose their value when this one overrides a file
//
// An entry of a list is told where it was given, if it has a field Place.
package schema

import (
	"encoding"
	"iter"
	"reflect"
	"slices"
	"strings"
)

// Auto is the value of a key that is left to the program. Its field is nil until then.
const Auto = "auto"

// Schema describes one kind of file.
type Schema struct {
	// Type is the struct of the whole file.
	Type         reflect.Type
	Descriptions Descriptions
	// Choices has, by a key's path, the words that no tag can list.
	Choices map[string][]string
	// TextTypes has the JSON Schema of each type that is read by its UnmarshalText.
	TextTypes map[reflect.Type]Object
	// IsLocated reports whether a path means the same from any folder. Only keys that are paths need it.
	IsLocated func(path string) bool
	// Advice, unless nil, says where an unknown key belongs in place of this file's own, or returns "".
	Advice func(name string) string
}

// Descriptions says what each key means, by its struct and its name.
type Descriptions map[reflect.Type]map[string]string

// Top returns the section that holds the whole file.
func (s *Schema) Top() Key { return Key{field: reflect.StructField{Type: s.Type}, schema: s} }

// Key is a field of a schema's struct, or of a struct within it.
type Key struct {
	// Path is dotted, from the top of the file.
	Path string

	field  reflect.StructField
	holder reflect.Type
	schema *Schema
}

// Name returns the last part of the path.
func (k Key) Name() string { return k.Tag("key") }

// Type returns that of the field, or of what it points to.
func (k Key) Type() reflect.Type { return pointee(k.field.Type) }

// Tag returns one of the field's tags.
func (k Key) Tag(name string) string { return k.field.Tag.Get(name) }

// Default returns the value, in YAML, that k has when it is not given, or "".
func (k Key) Default() string { return k.Tag("default") }

// Is reports whether k has a trait.
func (k Key) Is(trait string) bool { return slices.Contains(k.words("is"), trait) }

func (k Key) words(tag string) []string { return strings.Fields(k.Tag(tag)) }

// In returns k's field in a value of the struct that holds it.
func (k Key) In(holder reflect.Value) reflect.Value { return holder.FieldByIndex(k.field.Index) }

// Choices returns the words that k may be, or nothing if it takes any text.
func (k Key) Choices() []string {
	if choices, listed := k.schema.Choices[k.Path]; listed {
		return choices
	}
	return k.words("choices")
}

// Description says what k means.
func (k Key) Description() string { return k.schema.Descriptions[k.holder][k.Name()] }

// Explain returns k's description, with its choices and alternatives.
func (k Key) Explain() string {
	text := k.Description()
	if choices := k.Choices(); len(choices) > 0 {
		text += " One of " + strings.Join(choices, ", ") + "."
	}
	if others := k.words("or"); len(others) > 0 && k.Default() == "" {
		text += " Not with " + strings.Join(others, " or ") + "."
	}
	return text
}

// Section returns the path of what holds k, which is empty at the top.
func (k Key) Section() string {
	return strings.TrimSuffix(strings.TrimSuffix(k.Path, k.Name()), ".")
}

// Alternatives returns the paths of the keys that cannot be given with k.
func (k Key) Alternatives() []string {
	var paths []string
	for _, name := range k.words("or") {
		paths = append(paths, join(k.Section(), name))
	}
	return paths
}

// Resets returns the paths of the keys that lose their value from a file when k overrides it.
func (k Key) Resets() []string {
	var paths []string
	for _, sibling := range k.schema.keysOf(k.holder, k.Section()) {
		if sibling.Is(k.Tag("resets")) {
			paths = append(paths, sibling.Path)
		}
	}
	return paths
}

// IsSection reports whether k holds other keys and no value of its own.
func (k Key) IsSection() bool { return isMapping(k.field.Type) }

// HasEntries reports whether k is a list of mappings.
func (k Key) HasEntries() bool { return k.Type().Kind() == reflect.Slice && isMapping(k.Type().Elem()) }

// Children returns the keys directly within a section, or within each entry of a list.
func (k Key) Children() []Key {
	switch {
	case k.IsSection():
		return k.schema.keysOf(k.Type(), k.Path)
	case k.HasEntries():
		return k.schema.keysOf(k.Type().Elem(), k.Path)
	}
	return nil
}

func (s *Schema) keysOf(holder reflect.Type, section string) []Key {
	var keys []Key
	for field := range holder.Fields() {
		if name := field.Tag.Get("key"); name != "" {
			keys = append(keys, Key{Path: join(section, name), field: field, holder: holder, schema: s})
		}
	}
	return keys
}

// Child finds a key directly within k.
func (k Key) Child(name string) (Key, bool) {
	for _, child := range k.Children() {
		if child.Name() == name {
			return child, true
		}
	}
	return Key{}, false
}

// Descendants returns every key below k, parents first, those of list entries included.
func (k Key) Descendants() []Key {
	var keys []Key
	for _, child := range k.Children() {
		keys = append(keys, child)
		keys = append(keys, child.Descendants()...)
	}
	return keys
}

// Leaves yields every key that has a value of its own, with its field in a value of the schema's struct.
func (s *Schema) Leaves(file any) iter.Seq2[Key, reflect.Value] {
	return func(yield func(Key, reflect.Value) bool) {
		yieldLeaves(s.Top(), reflect.Indirect(reflect.ValueOf(file)), yield)
	}
}

func yieldLeaves(k Key, value reflect.Value, yield func(Key, reflect.Value) bool) (more bool) {
	if !k.IsSection() {
		return yield(k, value)
	}
	for _, child := range k.Children() {
		if !yieldLeaves(child, child.In(value), yield) {
			return false
		}
	}
	return true
}

func isMapping(t reflect.Type) bool { return t.Kind() == reflect.Struct && !isText(t) }

func isList(t reflect.Type) bool { return t.Kind() == reflect.Slice || t.Kind() == reflect.Array }

func isText(t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
}

func pointee(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}

func join(section, name string) string {
	if section == "" {
		return name
	}
	return section + "." + name
}

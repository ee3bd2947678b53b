package config

import (
	"encoding"
	"iter"
	"reflect"
	"slices"
	"strings"

	"github.com/tolk-mt/tolk/data"
	"github.com/tolk-mt/tolk/eval"
	"github.com/tolk-mt/tolk/model"
)

// auto is the value of a key that is left for tolk to choose. Its field is nil until then.
const auto = "auto"

// key is a field of [Config], or of a struct within it, described by the field's tags:
//
//	key      its name in YAML
//	doc      what it means
//	default  its value, in YAML, when it is not given
//	was      its value in the runs that were stored before the key existed
//	range    the interval that a number must lie in, such as [0,1)
//	choices  the words that it may be
//	or       the keys beside it that say the same thing another way; only one may be given
//	resets   the keys beside it that lose their value from the file when --set gives this one
//	is       "path": a file or folder; "free": may change between runs in one folder
type key struct {
	path  string // dotted, from the top of the configuration
	field reflect.StructField
	root  reflect.Type // the struct of the whole file
}

func (k key) tag(name string) string     { return k.field.Tag.Get(name) }
func (k key) words(name string) []string { return strings.Fields(k.tag(name)) }
func (k key) is(trait string) bool       { return slices.Contains(k.words("is"), trait) }
func (k key) name() string               { return k.tag("key") }

// choices returns the words that k may be, or nothing if it takes any text.
func (k key) choices() []string {
	switch k.path {
	case "model.preset":
		return model.Presets()
	case "data.train.format", "data.dev.format", "data.test.format", "data.monolingual.format":
		return data.Formats()
	case "score.tokenizer":
		return eval.Tokenizers()
	}
	return k.words("choices")
}

// section returns the path of what holds k, which is empty at the top.
func (k key) section() string {
	return strings.TrimSuffix(strings.TrimSuffix(k.path, k.name()), ".")
}

// siblings returns the paths of the keys that a tag names.
func (k key) siblings(tag string) []string {
	paths := k.words(tag)
	for i, name := range paths {
		paths[i] = join(k.section(), name)
	}
	return paths
}

// isSection reports whether k holds other keys and no value of its own.
func (k key) isSection() bool { return isMapping(k.field.Type) }

// entry returns the struct type of k's elements if k is a list of mappings, and otherwise nil.
func (k key) entry() reflect.Type {
	if t := pointee(k.field.Type); t.Kind() == reflect.Slice && isMapping(t.Elem()) {
		return t.Elem()
	}
	return nil
}

// children returns the keys directly within a section or within each entry of a list.
func (k key) children() []key {
	holder := k.entry()
	if k.isSection() {
		holder = k.field.Type
	} else if holder == nil {
		return nil
	}
	var keys []key
	for field := range holder.Fields() {
		if name := field.Tag.Get("key"); name != "" {
			keys = append(keys, key{join(k.path, name), field, k.root})
		}
	}
	return keys
}

// child finds a key directly within k.
func (k key) child(name string) (key, bool) {
	for _, child := range k.children() {
		if child.name() == name {
			return child, true
		}
	}
	return key{}, false
}

// top is the section that holds the whole configuration.
var top = topOf(reflect.TypeFor[Config]())

func topOf(root reflect.Type) key { return key{field: reflect.StructField{Type: root}, root: root} }

// leaves yields every key below a section that has a value of its own, with its field in holder.
func leaves(section key, holder reflect.Value) iter.Seq2[key, reflect.Value] {
	return func(yield func(key, reflect.Value) bool) {
		for _, k := range section.children() {
			value := holder.FieldByIndex(k.field.Index)
			if !k.isSection() {
				if !yield(k, value) {
					return
				}
				continue
			}
			for inner, value := range leaves(k, value) {
				if !yield(inner, value) {
					return
				}
			}
		}
	}
}

// descendants returns every key below k, parents first, those of list entries included.
func descendants(k key) []key {
	var keys []key
	for _, child := range k.children() {
		keys = append(append(keys, child), descendants(child)...)
	}
	return keys
}

func isMapping(t reflect.Type) bool { return t.Kind() == reflect.Struct && !isText(t) }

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

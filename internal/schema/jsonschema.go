package schema

import (
	"maps"
	"reflect"

	"go.yaml.in/yaml/v3"
)

// Object is a JSON object.
type Object = map[string]any

// JSONSchema describes the file to an editor. It accepts what a [Reader] does, except choices in capitals.
func (s *Schema) JSONSchema() Object { return mappingSchema(s.Top()) }

// keySchema adds to the schema of a key's value its description and default.
func keySchema(k Key) Object {
	s := valueSchema(k, k.Type())
	if k.Default() == Auto {
		s = Object{"anyOf": []Object{s, {"const": Auto}}}
	}
	var value any
	err := yaml.Unmarshal([]byte(k.Default()), &value)
	if err == nil && value != nil {
		s["default"] = value
	}
	s["description"] = k.Explain()
	return s
}

// valueSchema describes a value of k, or an element of one, that has the type t.
func valueSchema(k Key, t reflect.Type) Object {
	switch {
	case t == reflect.TypeFor[yaml.Node]():
		return Object{}
	case isText(t):
		return maps.Clone(k.schema.TextTypes[t])
	case isMapping(t):
		return mappingSchema(k)
	case isList(t):
		return listSchema(k, t)
	}
	switch t.Kind() {
	case reflect.Bool:
		return Object{"enum": []any{true, false, "yes", "no", "on", "off"}}
	case reflect.Int, reflect.Uint64:
		return numberSchema("integer", k.bounds())
	case reflect.Float64:
		return numberSchema("number", k.bounds())
	}
	if choices := k.Choices(); len(choices) > 0 {
		return Object{"enum": choices}
	}
	return Object{"type": []string{"string", "number", "boolean"}} // 2016 and no are kept as they are typed
}

func listSchema(k Key, t reflect.Type) Object {
	element := valueSchema(k, t.Elem())
	list := Object{"type": "array", "items": element}
	if t.Kind() == reflect.Array {
		list["minItems"], list["maxItems"] = t.Len(), t.Len()
	}
	if needsNoBrackets(t) {
		return Object{"anyOf": []Object{list, element}}
	}
	return list
}

func mappingSchema(holder Key) Object {
	properties := Object{}
	var rules []Object
	for _, k := range holder.Children() {
		properties[k.Name()] = keySchema(k)
		for _, other := range k.words("or") {
			if properties[other] != nil { // each pair once
				rules = append(rules, notBoth(other, k.Name()))
			}
		}
	}
	// A section whose keys are all commented out is null.
	s := Object{"type": []string{"object", "null"}, "properties": properties, "additionalProperties": false}
	if rules != nil {
		s["allOf"] = rules
	}
	return s
}

func notBoth(first, second string) Object {
	given := Object{"not": Object{"const": Auto}}
	both := Object{
		"type":       "object",
		"required":   []string{first, second},
		"properties": Object{first: given, second: given},
	}
	return Object{"not": both, "errorMessage": first + " and " + second + " are alternatives; keep one"}
}

func numberSchema(kind string, b bounds) Object {
	lowest, highest := "minimum", "maximum"
	if b.openLow {
		lowest = "exclusiveMinimum"
	}
	if b.openHigh {
		highest = "exclusiveMaximum"
	}
	s := Object{"type": kind, lowest: b.low}
	if b.hasHigh() {
		s[highest] = b.high
	}
	return s
}

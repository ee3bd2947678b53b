package config

import (
	"reflect"
	"strconv"

	"go.yaml.in/yaml/v3"

	"github.com/tolk-mt/tolk/train"
)

type object = map[string]any

// JSONSchema describes the file of a run or of an experiment to an editor. It accepts what tolk does,
// except choices in capitals; it cannot know of mistakes that take several keys or the corpus to see.
func JSONSchema() map[string]any {
	run := object{"$ref": "#/definitions/run"}
	experiment := schemaOf(experimentTop, experimentTop.field.Type)
	experiment["required"] = []string{"base", "variants"}
	keys := experiment["properties"].(object)
	keys["base"].(object)["anyOf"] = []object{{"type": "string"}, run}
	return object{
		"$schema":     "http://json-schema.org/draft-07/schema#", // which more editors know than any later draft
		"title":       "tolk configuration",
		"if":          object{"type": "object", "anyOf": []object{{"required": []string{"base"}}, {"required": []string{"variants"}}}},
		"then":        object{"$ref": "#/definitions/experiment"},
		"else":        run,
		"definitions": object{"run": schemaOf(top, top.field.Type), "experiment": experiment},
	}
}

// keySchema adds to the schema of a key's value its description and default.
func keySchema(k key) object {
	s := schemaOf(k, k.field.Type)
	if k.tag("default") == auto {
		s = object{"anyOf": []object{s, {"const": auto}}}
	}
	var value any
	if err := yaml.Unmarshal([]byte(k.tag("default")), &value); err == nil && value != nil {
		s["default"] = value
	}
	s["description"] = k.explain()
	return s
}

// schemaOf describes a value of k, or an element of one, that has the type t.
func schemaOf(k key, t reflect.Type) object {
	switch t = pointee(t); {
	case t == reflect.TypeFor[yaml.Node]():
		return object{}
	case t == reflect.TypeFor[direction]():
		return object{"type": "string", "pattern": `^(all|[^>]+>[^>]+)$`}
	case t == reflect.TypeFor[train.Interval]():
		return object{"type": []string{"integer", "string"}, "minimum": 1, "pattern": `^([0-9]+|([0-9.]+(h|m|s|ms|us|ns))+)$`}
	case isMapping(t):
		return mappingSchema(k)
	}
	switch t.Kind() {
	case reflect.Slice, reflect.Array:
		list := object{"type": "array", "items": schemaOf(k, t.Elem())}
		if t.Kind() == reflect.Array {
			list["minItems"], list["maxItems"] = t.Len(), t.Len()
		}
		if t.Elem() == reflect.TypeFor[direction]() { // one needs no brackets
			return object{"anyOf": []any{list, list["items"]}}
		}
		return list
	case reflect.Bool:
		return object{"enum": []any{true, false, "yes", "no", "on", "off"}}
	case reflect.Int, reflect.Uint64:
		return numberSchema("integer", k.tag("range"))
	case reflect.Float64:
		return numberSchema("number", k.tag("range"))
	}
	if choices := k.choices(); len(choices) > 0 {
		return object{"enum": choices}
	}
	return object{"type": []string{"string", "number", "boolean"}} // tolk keeps 2016 and no as they are typed
}

func mappingSchema(holder key) object {
	properties := object{}
	var rules []object
	for _, k := range holder.children() {
		properties[k.name()] = keySchema(k)
		for _, other := range k.words("or") {
			if properties[other] != nil { // each pair once
				chosen := object{"not": object{"const": auto}}
				both := object{"type": "object", "required": []string{other, k.name()}, "properties": object{other: chosen, k.name(): chosen}}
				rules = append(rules, object{"not": both, "errorMessage": other + " and " + k.name() + " are alternatives; keep one"})
			}
		}
	}
	// A section whose keys are all commented out is null.
	s := object{"type": []string{"object", "null"}, "properties": properties, "additionalProperties": false}
	if rules != nil {
		s["allOf"] = rules
	}
	return s
}

func numberSchema(kind, bounds string) object {
	s := object{"type": kind}
	bound := func(text string, open bool, inclusive, exclusive string) {
		if x, err := strconv.ParseFloat(text, 64); err == nil && open {
			s[exclusive] = x
		} else if err == nil {
			s[inclusive] = x
		}
	}
	low, high, openLow, openHigh := splitRange(bounds)
	bound(low, openLow, "minimum", "exclusiveMinimum")
	bound(high, openHigh, "maximum", "exclusiveMaximum")
	return s
}

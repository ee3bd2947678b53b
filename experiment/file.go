package experiment

import (
	"reflect"

	"go.yaml.in/yaml/v3"

	"github.com/tolk-mt/tolk/internal/schema"
	"github.com/tolk-mt/tolk/run/config"
)

// file is the YAML of an experiment. Its nodes are read against a run's keys afterwards.
type file struct {
	Base     *yaml.Node     `key:"base"`
	Seeds    []uint64       `key:"seeds" range:"[0,)"`
	Variants []variantEntry `key:"variants"`
	Rows     []rowEntry     `key:"rows"`
}

type variantEntry struct {
	Name  string     `key:"name"`
	Set   *yaml.Node `key:"set"`
	Place schema.Place
}

type rowEntry struct {
	Name     string   `key:"name"`
	Variants []string `key:"variants"`
	Route    string   `key:"route" or:"pivot" choices:"direct zero-shot pivot"`
	Pivot    string   `key:"pivot" or:"route"`
	Place    schema.Place
}

var keys = &schema.Schema{Type: reflect.TypeFor[file](), Descriptions: descriptions, Advice: adviseOnRunKey}

var descriptions = schema.Descriptions{
	reflect.TypeFor[file](): {
		"base": "The configuration that all variants share: a run's keys, or the name of its file or " +
			"recipe.",
		"seeds":    "Each variant is trained with each. By default the base's seed.",
		"variants": "The configurations to compare.",
		"rows":     "The rows of the comparison; by default one for each variant and route.",
	},
	reflect.TypeFor[variantEntry](): {
		"name": "Its name, which is also that of its folder.",
		"set": "What it changes in the base: keys, dotted or nested, with values; or a list of " +
			"key=value.",
	},
	reflect.TypeFor[rowEntry](): {
		"name":     "What the comparison calls it; by default the names of its variants.",
		"variants": "The names of the variants whose models it shows.",
		"route":    "Take the directions that each variant translates in this way; direct by default.",
		"pivot": "Join each variant that was trained into this language to each other one that was " +
			"trained out of it.",
	},
}

func adviseOnRunKey(name string) string {
	if _, ofRun := config.Schema().Top().Child(name); ofRun {
		return "the keys of a run belong under base, or under a variant's set"
	}
	return ""
}

// JSONSchema describes the file of a run or of an experiment to an editor. It accepts what tolk does,
// except choices in capitals; it cannot know of mistakes that take several keys or the corpus to see.
func JSONSchema() map[string]any {
	type object = schema.Object
	oneRun := object{"$ref": "#/definitions/run"}
	experiment := keys.JSONSchema()
	experiment["required"] = []string{"base", "variants"}
	base := experiment["properties"].(object)["base"].(object)
	base["anyOf"] = []object{{"type": "string"}, oneRun}

	eitherKey := []object{{"required": []string{"base"}}, {"required": []string{"variants"}}}
	return object{
		"$schema":     "http://json-schema.org/draft-07/schema#", // which more editors know than any later draft
		"title":       "tolk configuration",
		"if":          object{"type": "object", "anyOf": eitherKey},
		"then":        object{"$ref": "#/definitions/experiment"},
		"else":        oneRun,
		"definitions": object{"run": config.Schema().JSONSchema(), "experiment": experiment},
	}
}

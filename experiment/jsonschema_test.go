package experiment_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"

	"github.com/tolk-mt/tolk/configs"
	"github.com/tolk-mt/tolk/experiment"
	"github.com/tolk-mt/tolk/run/config"
)

// validator returns a function that checks YAML as an editor would.
func validator(t *testing.T) func(text string) error {
	t.Helper()
	asJSON := func(value any) any {
		encoded, err := json.Marshal(value)
		if err == nil {
			value, err = jsonschema.UnmarshalJSON(strings.NewReader(string(encoded)))
		}
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("tolk.schema.json", asJSON(experiment.JSONSchema())); err != nil {
		t.Fatal(err)
	}
	schema := compiler.MustCompile("tolk.schema.json")
	return func(text string) error {
		var value any
		if err := yaml.Unmarshal([]byte(text), &value); err != nil {
			t.Fatal(err)
		}
		return schema.Validate(asJSON(value))
	}
}

func TestTheSchemaAcceptsAllThatTolkWrites(t *testing.T) {
	validate := validator(t)
	template, err := config.Template()
	if err != nil {
		t.Fatal(err)
	}
	files := map[string][]byte{"the template": template}
	for _, name := range configs.Names() {
		files[name], _ = configs.Recipe(name)
		if c, err := config.Load(name, nil); err == nil { // or it is an experiment
			files[name+", filled in"] = c.YAML()
		}
	}
	for name, content := range files {
		if err := validate(string(content)); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestTheSchemaAgreesWithTolk(t *testing.T) {
	const corpus = "data: {train: [{name: 2016, languages: [no, en], path: \"t.{lang}\"}]}\n"
	validate, path := validator(t), filepath.Join(t.TempDir(), "c.yaml")
	for text, sound := range map[string]bool{
		"directions: all": true, "directions: [no>en]": true, "directions: [no-en]": false,
		"model: {dropout: 0}": true, "model: {dropout: 1}": false, "model: {dropuot: 0}": false,
		"dropout: 0":           false,
		"model: {preset: gru}": true, "model: {preset: cnn}": false,
		"model: {width: auto}": true, "model: {width: 1.5}": false,
		"train: {max_steps: 5, max_epochs: auto}": true, "train: {max_steps: 5, max_epochs: 2}": false,
		"train: {max_epochs: 0}":           false,
		"train: {checkpoint_every: 1h30m}": true, "train: {checkpoint_every: 50}": true,
		"train: {checkpoint_every: often}": false,
		"train: {betas: [0.9]}":            false, "score: {lowercase: yes}": true, "score: {lowercase: 2}": false,
		"bpe:": true,
	} {
		if err := os.WriteFile(path, []byte(corpus+text), 0o666); err != nil {
			t.Fatal(err)
		}
		_, ours := config.Load(path, nil)
		if theirs := validate(corpus + text); (ours == nil) != sound || (theirs == nil) != sound {
			t.Errorf("%s: tolk says %v, and the schema %v", text, ours, theirs)
		}
	}
	mistakes := []string{"base: quickstart", "{base: {sed: 1}, variants: []}", "{base: b, variants: [{nam: a}]}"}
	for _, text := range mistakes {
		if validate(text) == nil {
			t.Errorf("the schema accepts %s", text)
		}
	}
}

package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	_ "github.com/tolk-mt/tolk/internal/seeded"

	"github.com/tolk-mt/tolk/configs"
	"github.com/tolk-mt/tolk/data"
	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/model"
)

// minimal takes lines 1 to 3.
const minimal = "data:\n  train:\n    - {languages: [en, de], path: \"train.{lang}\"}\n"

// captions is about the size of Multi30k.
var captions = data.Size{Directions: 1, Pairs: 29_000, Tokens: 400_000, Text: 800_000}

// load saves text as run.yaml in a folder and reads it as `tolk train` does.
func load(dir, text string, sets ...string) (Options, error) {
	o, err := loadFor(captions, dir, text, sets...)
	o.Chosen, o.Defaults = nil, nil
	return o, err
}

func loadFor(size data.Size, dir, text string, sets ...string) (Options, error) {
	c, err := loadOpen(dir, text, sets...)
	if err != nil {
		return Options{}, err
	}
	c, err = c.Choose(size)
	if err != nil {
		return Options{}, err
	}
	return c.Options()
}

func loadOpen(dir, text string, sets ...string) (*Config, error) {
	path := filepath.Join(dir, "run.yaml")
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		return nil, err
	}
	return Load(path, sets)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func mustLoad(t *testing.T, dir, text string, sets ...string) Options {
	t.Helper()
	o, err := load(dir, text, sets...)
	if err != nil {
		t.Fatal(err)
	}
	return o
}

func equal(t *testing.T, what string, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func TestDefaults(t *testing.T) {
	dir := t.TempDir()
	o := mustLoad(t, dir, minimal)
	mini, _ := model.Preset("transformer-mini")
	equal(t, "folder", DefaultFolder(filepath.Join(dir, "run.yaml")), filepath.Join("runs", "run"))
	equal(t, "root", o.Data.Root, dir)
	equal(t, "dev", o.Data.Dev, []data.Corpus(nil))
	equal(t, "architecture", o.Architecture, mini)
	equal(t, "search", o.Search, model.DefaultSearch())
	equal(t, "no dev", mustLoad(t, dir, minimal+"  dev: []\n").Data.Dev, []data.Corpus{})

	narrow, wide := o.Training, mustLoad(t, dir, minimal, "model.preset=transformer-base").Training
	slowerAdam := wide.Optimizer.LearningRate < narrow.Optimizer.LearningRate
	slowerMuon := wide.Optimizer.MuonLearningRate < narrow.Optimizer.MuonLearningRate
	if !slowerAdam || !slowerMuon || wide.Schedule.WarmupSteps <= narrow.Schedule.WarmupSteps {
		t.Errorf("a wide model has %+v and %+v, no gentler than a narrow one", wide.Optimizer, wide.Schedule)
	}
}

func TestMistakes(t *testing.T) {
	dir := t.TempDir()
	anchored := "&c {languages: [" + strings.Repeat("a,", 1000) + "]}"
	bomb := minimal + "  test: [" + anchored + strings.Repeat(", *c", 1000) + "]"
	for _, test := range []struct{ text, set, want string }{
		{minimal + "model:\n  dropuot: 0.3", "", `run.yaml:5: unknown key "dropuot" under model; did you mean dropout\?`},
		{minimal + "model:\n  max_steps: 3", "", `run.yaml:5: .*belongs under train, as train.max_steps`},
		{minimal + "train:\n  seed: 3", "", `run.yaml:5: .*belongs at the top level`},
		{minimal + "train:\n  dropout: 0.3", "", `run.yaml:5: .*model.dropout`},
		{minimal + "train.max_steps: 3", "", `run.yaml:4: .*belongs under train`},
		{minimal + "train: {epochs: 3}", "", `did you mean max_epochs\?`},
		{minimal + "Seed: 3", "", `run.yaml:4: .*did you mean seed\?`},
		{minimal + "    - {langauges: [en, de]}", "", `run.yaml:4: .*did you mean languages\?`},
		{minimal + "backtranslation: {rounds: 2}", "", `run.yaml:4: backtranslation.rounds: .*data.monolingual`},
		{minimal + "seed: 1\nseed: 2", "", `run.yaml:5: duplicate key seed, first given on line 4`},
		{minimal + minimal, "", `run.yaml:4: duplicate key data`},
		{minimal + "train:\n  max_steps: 3\n  max_epochs: 2", "",
			`run.yaml:6: .*train.max_steps \(.*run.yaml:5\) are alternatives`},
		{minimal + "model: {dropout: 1}", "", `run.yaml:4: model.dropout: .*at least 0 and below 1`},
		{minimal + "model:\n  dropout: 0,3", "", `run.yaml:5: .*expected a number`},
		{minimal + "model: {dropout: nan}", "", `expected a number`},
		{minimal + "model:\n  dropout:", "", `run.yaml:5: model.dropout has no value`},
		{minimal + "model: tiny", "", `run.yaml:4: .*"preset: ..."`},
		{minimal + "model: {preset: huge}", "", `choose one of .*transformer-tiny`},
		{minimal + "model: {heads: 7}", "", `run.yaml:4: model.heads: `},
		{minimal + "model: {tied_embeddings: 2}", "", `true or false`},
		{minimal + "train: {max_steps: 2.5}", "", `whole number`},
		{minimal + "train: {max_steps: [2]}", "", `takes one value`},
		{minimal + "train: {betas: [0.9]}", "", `takes 2 values`},
		{minimal + "train: {checkpoint_every: 10 minutes}", "", `run.yaml:4: .*such as 30s`},
		{minimal + "seed: -1", "", `at least 0`},
		{minimal + "directions: [en-de]", "", `run.yaml:4: .*like en>de`},
		{minimal + "directions: [all, en>de]", "", `run.yaml:4: directions: give either`},
		{minimal + "directions: [en>fr]", "", `run.yaml:4: directions: no training corpus has en>fr`},
		{minimal + "text: {replace: [['', a]]}", "", `run.yaml:4: text.replace`},
		{minimal + "    - {languages: [en], path: 'a.{lang}'}", "", `run.yaml:4: data.train, entry 2: `},
		{minimal + "    - {languages: [en, de], path: a.{lang}}", "", `run.yaml:[34]: not valid YAML.*in quotes`},
		{minimal + "model:\n\twidth: 3", "", `run.yaml:5: not valid YAML.*spaces`},
		{minimal + "---\nseed: 1", "", `run.yaml:4: .*second document`},
		{minimal + "# caf\xe9", "", `run.yaml:4: the line is not UTF-8`},
		{"", "", `run.yaml: data.train lists no corpus`},
		{"a line of a corpus", "", `run.yaml:1: expected keys`},
		{"data: &a {train: [*a]}", "", `run.yaml:1: unknown key`},
		{bomb, "", `more than 100000 values`},
		{strings.Repeat("#", maxFileBytes+1), "", `larger than 1 MiB`},
		{minimal, "model.dropuot=0.3", `--set model.dropuot: .*did you mean dropout\?`},
		{minimal, "max_steps=3", `as train.max_steps`},
		{minimal, "seed", `write key=value`},
		{minimal, "seed=x", `--set seed: .*expected a number`},
		{minimal, "data.root=", `has no value`},
		{minimal, "directions=[en>de", `--set directions: not valid YAML`},
		{minimal, "data.train.0.path=x", `only be set as a whole`},
	} {
		_, err := load(dir, test.text, strings.Fields(test.set)...)
		if err == nil || !regexp.MustCompile(test.want).MatchString(err.Error()) {
			t.Errorf("%.200q with %q:\n got %v\nwant %s", strings.TrimPrefix(test.text, minimal), test.set, err, test.want)
		}
	}
}

func TestAMistakeHasItsPlaceAndKey(t *testing.T) {
	dir := t.TempDir()
	file := filepath.Join(dir, "run.yaml")
	for _, test := range []struct {
		text, set string
		place     Place
		key       string
	}{
		{"model:\n  dropout: 2", "", Place{Source: file, Line: 5}, "model.dropout"},
		{"model:\n  dropuot: 0", "", Place{Source: file, Line: 5}, "model"},
		{"model:\n  width: 64\n  heads: 7", "", Place{Source: file, Line: 6}, "model.heads"},
		{"    - {languages: [en], path: a}", "", Place{Source: file, Line: 4}, "data.train"},
		{"  monolingual:\n    - {language: de}", "train.denoising=0.1", Place{Source: file, Line: 5}, "data.monolingual"},
		{"directions: [en>fr]", "", Place{Source: file, Line: 4}, "directions"},
		{"", "seed=x", Place{Source: "--set seed"}, "seed"},
	} {
		_, err := load(dir, minimal+test.text, strings.Fields(test.set)...)
		mistake, typed := errors.AsType[*Error](err)
		if !typed || mistake.Place != test.place || mistake.Key != test.key {
			t.Errorf("%q with %q gives %#v", test.text, test.set, err)
		}
	}
}

func TestCodesAndNamesAreKeptAsTyped(t *testing.T) {
	o := mustLoad(t, t.TempDir(), "directions: no>pt-BR\ndata:\n  train:\n"+
		"    - {name: 2016.10, languages: [no, pt-BR, zh-Hant, eng_Latn, nan, null], path: 'Train.{lang}'}")
	equal(t, "corpus", o.Data.Train, []data.Corpus{{
		Name: "2016.10", Languages: []string{"no", "pt-BR", "zh-Hant", "eng_Latn", "nan", "null"}, Path: "Train.{lang}",
	}})
	equal(t, "directions", o.Data.Directions, []lang.Direction{{From: "no", To: "pt-BR"}})
}

func TestFilesAsEditorsSaveThem(t *testing.T) {
	dir := t.TempDir()
	text := minimal + "text: {replace: [[ş, ș]]}\ntrain:\n  max_steps: 10000\n"
	crlf := strings.ReplaceAll(text, "\n", "\r\n")
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	want := mustLoad(t, dir, text)
	for name, variant := range map[string]string{
		"CRLF":               crlf,
		"BOM":                "\ufeff" + text,
		"UTF-16":             utf16,
		"no final line feed": strings.TrimSpace(text),
		"document marks":     "---\n" + text + "---\n",
		"empty section":      text + "model:\n",
		"exponent":           strings.Replace(text, "10000", "1e4", 1),
		"grouped":            strings.Replace(text, "10000", "010_000", 1),
	} {
		equal(t, name, mustLoad(t, dir, variant), want)
	}
}

func TestSet(t *testing.T) {
	dir, work := t.TempDir(), t.TempDir()
	t.Chdir(work)
	text := minimal + "  sampling: {alpha: 0}\nbpe: {size: 500}\n" +
		"train: {max_epochs: 3}\nmodel: {encoder_layers: 3, width: 64}\n"
	o := mustLoad(t, dir, text, "train.max_steps=7", "train.max_steps=8", "train.batch_sentences=5", "bpe={merges: 9}",
		"data.sampling.temperature=2", "model.layers=1", "data.root=my #1: corpus", "directions=all",
		"data.test=[{languages: [en, de], path: 'test.{lang}'}]")
	equal(t, "budget", o.Training.Budget, data.Budget{Steps: 8, BatchSentences: 5})
	equal(t, "bpe", o.Data.BPE, data.BPEOptions{Merges: 9})
	equal(t, "sampling", o.Data.Sampling, data.Sampling{Temperature: 2})
	shape := o.Architecture
	equal(t, "shape", []int{shape.EncoderLayers, shape.DecoderLayers, shape.Width}, []int{1, 1, 64})
	equal(t, "root", o.Data.Root, filepath.Join(work, "my #1: corpus"))
	equal(t, "a path of the file", o.Data.Train[0].Path, "train.{lang}")
	equal(t, "a path of a flag", o.Data.Test[0].Path, filepath.Join(work, "test.{lang}"))
	equal(t, "all", o.Data.AllDirections, true)

	base, _ := model.Preset("transformer-base")
	base.Heads = 2
	equal(t, "preset", mustLoad(t, dir, text, "model.heads=2", "model.preset=transformer-base").Architecture, base)
}

func TestOnlyPathsAndBudgetAreFreeToChange(t *testing.T) {
	dir := t.TempDir()
	was := mustLoad(t, dir, minimal).Settings
	moved := strings.Replace(minimal, "train.{", "moved.{", 1)
	equal(t, "settings", mustLoad(t, dir, moved, "data.root=x", "train.max_epochs=51").Settings, was)
	for set, key := range map[string]string{
		"seed=2": "seed", "train.batch_sentences=4": "train.batch_tokens",
		"data.dev=[]": "data.dev", "bpe.from=x": "bpe.size",
		"data.train=[{languages: [de, en], path: 'train.{lang}'}]": "data.train[0].languages",
	} {
		if now, known := mustLoad(t, dir, minimal, set).Settings[key]; !known || now == was[key] {
			t.Errorf("--set %s leaves %s at %q", set, key, was[key])
		}
	}
}

func TestWrittenConfigurationLoadsTheSame(t *testing.T) {
	first, second := t.TempDir(), t.TempDir()
	sets := []string{
		"seed=18446744073709551615", "directions=all", "directions=[de>en]", "data.dev=[]", "data.dev=[{holdout: 5}]",
		"data.sampling.alpha=0", "bpe.merges=10", "bpe.from=b.model", "model.layers=2", "model.tied_embeddings=no",
		"train.max_steps=5", "train.max_epochs=0.5", "train.max_epochs=auto", "train.batch_sentences=3", "train.patience=0",
		"train.learning_rate=1e-7", "train.checkpoint_every=7", "train.select.directions=en>de", "score.tokenizer=13a",
	}
	for _, preset := range model.Presets() {
		sets = append(sets, "model.preset="+preset)
	}
	rapid.Check(t, func(t *rapid.T) {
		old, replacement := rapid.StringN(1, 9, -1).Draw(t, "old"), rapid.String().Draw(t, "new")
		rule := fmt.Sprintf("text.replace=[[%q, %q]]", old, replacement)
		some := rapid.SliceOfN(rapid.SampledFrom(sets), 0, 6).Draw(t, "sets")
		want, err := load(first, minimal, append(some, rule)...)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := load(second, string(want.YAML)); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%v\nwrote\n%s\nread\n%s", err, want.YAML, got.YAML)
		}
	})
}

func TestTemplateShowsTheDefaults(t *testing.T) {
	dir := t.TempDir()
	template, err := Template()
	if err != nil {
		t.Fatal(err)
	}
	want := mustLoad(t, dir, minimal)
	equal(t, "as printed", mustLoad(t, dir, string(template)), want)
	uncommented := regexp.MustCompile(`(?m)^( *)# (\w+: )`).ReplaceAllString(string(template), "$1$2")
	if !strings.Contains(uncommented, "\n  dropout: ") {
		t.Fatalf("nothing was uncommented:\n%s", uncommented)
	}
	equal(t, "uncommented", mustLoad(t, dir, uncommented), want)
}

func TestRecipes(t *testing.T) {
	t.Chdir(t.TempDir())
	if !slices.Contains(configs.Names(), "quickstart") {
		t.Fatalf("the recipes are %v", configs.Names())
	}
	for _, name := range configs.Names() {
		if err := os.Mkdir(name, 0o777); err != nil { // a folder of that name must not hide the recipe
			t.Fatal(err)
		}
		if text, _ := configs.Recipe(name); strings.Contains(string(text), "\nvariants:") {
			continue // package experiment tests those
		}
		c, err := Load(name, nil)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := c.Options(); err != nil || c.DefaultFolder() != filepath.Join("runs", name) {
			t.Errorf("%s: folder %s, %v", name, c.DefaultFolder(), err)
		}
	}
}

func TestTheStoredConfigurationHoldsNoCredentials(t *testing.T) {
	const url = "http://me:secret@127.0.0.1/corpora?token=secret"
	c := mustLoad(t, t.TempDir(), minimal, "data.root="+url,
		`data.test=[{languages: [en, de], paths: ["`+url+`", b]}]`,
		`data.checksums=[{path: "`+url+`", sha256: `+strings.Repeat("a", 64)+`}]`)
	stored := string(c.YAML) + fmt.Sprint(c.Settings)
	if strings.Contains(stored, "secret") || strings.Count(stored, "127.0.0.1/corpora") != 3 {
		t.Error(stored)
	}
}

package config

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"testing"

	"github.com/tolk-mt/tolk/data"
)

const (
	storedBase = "../testdata/formats/transformer-model1-checkpoint1-run1"
	storedRun  = "testdata/tuned-run1"
)

// tuning returns the options of testdata/tuned.yaml, which fine-tunes a stored model of English and Italian.
func tuning(t *testing.T, sets ...string) Options {
	t.Helper()
	c, err := Load("testdata/tuned.yaml", append(sets, "model.from="+storedBase))
	check(t, err)
	return mustOptions(t, c)
}

func mustOptions(t *testing.T, c *Config) Options {
	t.Helper()
	o, err := c.Options()
	check(t, err)
	return o
}

func TestFineTuningLowersTheRates(t *testing.T) {
	french := `data.train=[{languages: [en, fr], path: "dev.{lang}"}]`
	for _, c := range []struct {
		sets []string
		want [4]float64 // of Adam and Muon, and then those of the rounds
	}{
		{nil, [4]float64{0.00012, 0.003, 0.004, 0.01}},
		{[]string{"train.optimizer=adamw"}, [4]float64{0.0004, 0.003, 0.004, 0.01}},
		{[]string{"train.learning_rate=0.02"}, [4]float64{0.02, 0.003, 0, 0.01}},
		{[]string{french, "directions=[en>fr]", "backtranslation.rounds=0"}, [4]float64{0.004, 0.01, 0, 0}},
	} {
		o := tuning(t, c.sets...)
		own, rounds := o.Training.Optimizer, o.Backtranslation
		got := [4]float64{own.LearningRate, own.MuonLearningRate, rounds.LearningRate, rounds.MuonLearningRate}
		equal(t, fmt.Sprint(c.sets), got, c.want)
	}
}

func TestANewDirectionHasRoomForBytes(t *testing.T) {
	georgian := `data.train=[{languages: [en, ka], path: "dev.{lang}"}]`
	o := tuning(t, georgian, "directions=[en>ka]", "backtranslation.rounds=0")
	equal(t, "new", o.Data.Filter.MaxLength, 1024)
	equal(t, "known", tuning(t).Data.Filter.MaxLength, 256)
}

func TestARunIsEvaluatedWithItsOwnDefaults(t *testing.T) {
	dir := t.TempDir()
	manifest := `{"run_version": 2, "defaults": {"data.max_length": "99", "data.drop_duplicates": "false"}}`
	check(t, os.WriteFile(filepath.Join(dir, "manifest.json"), []byte(manifest), 0o666))
	check(t, os.CopyFS(filepath.Join(dir, "model"), os.DirFS(filepath.Join(storedBase, "model"))))
	c, err := LoadToEvaluate("quickstart", []string{"data.max_ratio=5"}, dir)
	check(t, err)
	equal(t, "filter", c.dataOptions().Filter, data.Filter{MaxLength: 99, MaxRatio: 5, KeepDuplicates: true})
}

func TestEveryDefaultCanBeRestored(t *testing.T) {
	c, err := loadOpen(t.TempDir(), minimal)
	check(t, err)
	c, err = c.Choose(captions)
	check(t, err)
	current := mustOptions(t, c)
	earlier := map[string]string{
		"train.label_smoothing": "0.2", "train.betas": "[0.8, 0.9]", "train.select.metric": "loss",
		"train.patience":       "4",
		"data.drop_duplicates": "false", "translate.alpha": "0.6", "model.heads": "3", "noise.drop": "0.3",
	}
	c, err = c.Restore(earlier)
	check(t, err)
	restored := mustOptions(t, c)
	for key, now := range current.Settings {
		want, changed := earlier[key]
		if !changed {
			want = now
		}
		equal(t, key, restored.Settings[key], want)
	}
	equal(t, "label smoothing", restored.Training.LabelSmoothing, 0.2)
}

// A new key would otherwise give its default to the runs that began without it.
func TestEachNewKeySaysWhatOlderRunsHad(t *testing.T) {
	content, err := os.ReadFile(filepath.Join(storedRun, "manifest.json"))
	check(t, err)
	var stored struct{ Settings map[string]string }
	check(t, json.Unmarshal(content, &stored))
	for k := range keys.Leaves(Config{}) {
		_, old := stored.Settings[k.Path]
		if !old && new(Config).isDefault(k) && k.Tag("was") == "" {
			t.Errorf("%s needs the tag was, with the value that stands for its absence", k.Path)
		}
	}
}

func TestRestoreThenChoose(t *testing.T) {
	c, err := loadOpen(t.TempDir(), minimal)
	check(t, err)
	c = c.WithSeed(7)
	first, err := c.Choose(captions)
	check(t, err)
	began := mustOptions(t, first).Defaults
	maps.Copy(began, mustOptions(t, first).Chosen)
	began["train.label_smoothing"] = "0.2"
	notices := []string{"train.label_smoothing stays 0.2, as the run began; the default is 0.1"}

	restored, err := c.Restore(began)
	check(t, err)
	equal(t, "open", []bool{c.IsOpen(), first.IsOpen(), restored.IsOpen()}, []bool{true, false, false})
	o := mustOptions(t, restored)
	equal(t, "chosen", o.Chosen, mustOptions(t, first).Chosen)
	equal(t, "notices", o.Notices, notices)

	// The run was given its budget, which is now left open; and the corpus seems larger.
	delete(began, "train.max_epochs")
	restored, err = c.Restore(began)
	check(t, err)
	equal(t, "open without a budget", restored.IsOpen(), true)
	restored, err = restored.Choose(pairsOf(1e6))
	check(t, err)
	o = mustOptions(t, restored)
	equal(t, "budget", o.Training.Budget, data.Budget{Epochs: 12, BatchTokens: 3072})
	equal(t, "architecture", o.Architecture, mustOptions(t, first).Architecture)
	equal(t, "later notices", o.Notices, notices)
	equal(t, "seed", []uint64{o.Training.Seed, o.Data.Seed}, []uint64{7, 7})
}

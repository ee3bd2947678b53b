package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/tolk-mt/tolk/data"
	"github.com/tolk-mt/tolk/internal/progress"
	"github.com/tolk-mt/tolk/run"
	"github.com/tolk-mt/tolk/train"
)

const (
	storedBase = "../testdata/formats/transformer-model1-checkpoint1-run1"
	storedRun  = "testdata/tuned-run1"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// tuning returns the options of testdata/tuned.yaml, which fine-tunes a stored model of English and Italian.
func tuning(t *testing.T, folder string, sets ...string) run.Options {
	t.Helper()
	c, err := Load("testdata/tuned.yaml", append(sets, "model.from="+storedBase))
	check(t, err)
	o, err := c.TrainOptions(folder)
	check(t, err)
	o.Machine = train.Machine{Device: "cpu", Threads: 1}
	return o
}

// peakRates returns those of Adam and Muon behind the last update that a folder has logged, in a warm-up of 100.
func peakRates(t *testing.T, folder ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(filepath.Join(folder...), "metrics.jsonl"))
	check(t, err)
	rates := ""
	for line := range strings.Lines(string(content)) {
		var row struct {
			Step float64
			Adam float64 `json:"learning_rate"`
			Muon float64 `json:"muon_learning_rate"`
		}
		check(t, json.Unmarshal([]byte(line), &row))
		if row.Adam > 0 {
			rates = fmt.Sprintf("%.2g %.2g", row.Adam*100/row.Step, row.Muon*100/row.Step)
		}
	}
	return rates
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
		o := tuning(t, "", c.sets...)
		own, rounds := o.Optimizer, o.Backtranslation
		got := [4]float64{own.LearningRate, own.MuonLearningRate, rounds.LearningRate, rounds.MuonLearningRate}
		equal(t, fmt.Sprint(c.sets), got, c.want)
	}
}

func TestANewDirectionHasRoomForBytes(t *testing.T) {
	georgian := `data.train=[{languages: [en, ka], path: "dev.{lang}"}]`
	o := tuning(t, "", georgian, "directions=[en>ka]", "backtranslation.rounds=0")
	equal(t, "new", o.Data.Filter.MaxLength, 1024)
	equal(t, "known", tuning(t, "").Data.Filter.MaxLength, 256)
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

func TestRoundsKeepTheUsualRates(t *testing.T) {
	t.Setenv("TOLK_CACHE", t.TempDir())
	dir := t.TempDir()
	_, err := run.Run(t.Context(), tuning(t, dir))
	check(t, err)
	equal(t, "round 0", peakRates(t, dir), "0.00012 0.003")
	equal(t, "round 1", peakRates(t, dir, "rounds", "1"), "0.004 0.01")
}

func TestARunOfVersion1KeepsItsRates(t *testing.T) {
	t.Setenv("TOLK_CACHE", t.TempDir())
	dir := t.TempDir()
	check(t, os.CopyFS(dir, os.DirFS(storedRun)))
	o := tuning(t, dir)
	o.StopAfter = time.Nanosecond // so that the manifest of today's version is read too
	if _, err := run.Run(t.Context(), o); !errors.Is(err, run.Stopped{Step: 2, Budget: 3}) {
		t.Fatal(err)
	}
	var said strings.Builder
	o.StopAfter, o.Progress = 0, progress.New(&said)
	_, err := run.Run(t.Context(), o)
	check(t, err)
	equal(t, "round 0", peakRates(t, dir), "0.004 0.01")
	equal(t, "round 1", peakRates(t, dir, "rounds", "1"), "0.004 0.01")
	if !strings.Contains(said.String(), "train.learning_rate stays 0.004") {
		t.Errorf("it said:\n%s", &said)
	}
}

func TestEveryDefaultCanBeRestored(t *testing.T) {
	o := mustLoad(t, t.TempDir(), minimal)
	c, err := Load(filepath.Join(o.Data.Root, "run.yaml"), nil)
	check(t, err)
	current, err := c.optionsWith(c.sized(captions))
	check(t, err)
	earlier := map[string]string{
		"train.label_smoothing": "0.2", "train.betas": "[0.8, 0.9]", "train.select.metric": "loss",
		"train.patience":       "4",
		"data.drop_duplicates": "false", "translate.alpha": "0.6", "model.heads": "3", "noise.drop": "0.3",
	}
	restored := current.Restore(earlier)
	for key, now := range current.Settings {
		want, changed := earlier[key]
		if !changed {
			want = now
		}
		equal(t, key, restored.Settings[key], want)
	}
	equal(t, "label smoothing", restored.LabelSmoothing, 0.2)
}

// A new key would otherwise give its default to the runs that began without it.
func TestEachNewKeySaysWhatOlderRunsHad(t *testing.T) {
	content, err := os.ReadFile(filepath.Join(storedRun, "manifest.json"))
	check(t, err)
	var stored struct{ Settings map[string]string }
	check(t, json.Unmarshal(content, &stored))
	for k := range leaves(top, reflect.ValueOf(Config{})) {
		if _, old := stored.Settings[k.path]; !old && new(Config).isDefault(k) && k.tag("was") == "" {
			t.Errorf("%s needs the tag was, with the value that stands for its absence", k.path)
		}
	}
}

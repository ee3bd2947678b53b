// Package toy gives tests a run that takes milliseconds, and checks of its folder.
package toy

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tolk-mt/tolk/data"
	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/run"
	"github.com/tolk-mt/tolk/run/backtranslate"
	"github.com/tolk-mt/tolk/run/folder"
	"github.com/tolk-mt/tolk/train"
)

// Machine is the one that the toy trains on.
var Machine = train.Machine{Device: "cpu", Threads: 1}

var numbers = map[string][]string{
	"en": strings.Fields("one two three four five six seven eight"),
	"it": strings.Fields("uno due tre quattro cinque sei sette otto"),
}

// writeCorpus writes a set in both languages, and returns its entry.
func writeCorpus(t *testing.T, dir, role string, lines int) []data.Corpus {
	t.Helper()
	for code, words := range numbers {
		random := rand.New(rand.NewPCG(uint64(lines), 0))
		var text strings.Builder
		for range lines {
			order := random.Perm(len(words))
			fmt.Fprintf(&text, "%s %s, %s %s.\n", words[order[0]], words[order[1]], words[order[2]], words[order[3]])
		}
		Must(t, os.WriteFile(filepath.Join(dir, role+"."+code), []byte(text.String()), 0o666))
	}
	return []data.Corpus{{Languages: []string{"en", "it"}, Path: role + ".{lang}"}}
}

// Options trains a very small model to count in Italian.
func Options(t *testing.T) run.Options {
	t.Helper()
	dir := t.TempDir()
	a, err := model.Preset("transformer-tiny")
	Must(t, err)
	a.EncoderLayers, a.DecoderLayers, a.Width, a.FeedForward, a.Heads = 1, 1, 32, 32, 2

	o := run.Options{Call: run.Call{Folder: filepath.Join(dir, "run"), Machine: Machine}}
	o.Architecture, o.Search, o.Settings = a, model.DefaultSearch(), map[string]string{"seed": "1"}
	o.Data = data.Options{
		Root:     dir,
		Train:    writeCorpus(t, dir, "train", 400),
		Dev:      writeCorpus(t, dir, "dev", 12),
		Test:     writeCorpus(t, dir, "test", 13),
		CacheDir: filepath.Join(dir, "cache"),
	}
	o.Training = train.Options{
		Seed:   1,
		Budget: data.Budget{Steps: 12, BatchTokens: 128},
		Optimizer: train.Optimizer{
			Name: "muon", LearningRate: 0.01, MuonLearningRate: 0.02, Betas: [2]float64{0.9, 0.98}, ClipNorm: 1,
		},
		Schedule:        train.Schedule{Kind: train.Linear, WarmupSteps: 5, DecayFraction: 0.6},
		Regularization:  model.Regularization{Dropout: 0.1, LabelSmoothing: 0.1},
		ValidateEvery:   5,
		Select:          train.Select{Metric: train.Loss},
		CheckpointEvery: train.Interval{Steps: 4},
		LogEvery:        3,
	}
	return o
}

// SetSteps gives some options a budget and an interval of validation, with no checkpoint before the end.
func SetSteps(o *run.Options, steps, validateEvery int) {
	o.Training.Budget.Steps, o.Training.ValidateEvery = steps, validateEvery
	o.Training.CheckpointEvery = train.Interval{}
}

// WithRound trains round 0 so briefly that round 1 is far better.
func WithRound(t *testing.T) run.Options {
	t.Helper()
	o := Options(t)
	o.Data.AllDirections, o.Data.Backtranslation = true, &data.Backtranslation{Ratio: 9}
	o.Data.Monolingual = []data.Monolingual{{Language: "it", Path: "train.it", MaxLines: 5}}
	o.Backtranslation, o.Search.Beam = backtranslate.Options{Rounds: 1, Steps: 20}, 1
	o.Data.Test, o.Search.MaxLengthRatio = o.Data.Dev, 0.5
	SetSteps(&o, 4, 40)
	return o
}

// WeightsOf returns the content of a run folder's weights.
func WeightsOf(t *testing.T, dir ...string) string {
	t.Helper()
	return TextOf(t, filepath.Join(dir...), folder.ModelDir, model.WeightsFile)
}

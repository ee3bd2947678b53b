package run

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/tolk-mt/tolk/data"
	"github.com/tolk-mt/tolk/model"
)

// withRound trains round 0 so briefly that round 1 is far better.
func withRound(t *testing.T) Options {
	t.Helper()
	o := toyOptions(t)
	o.Data.AllDirections, o.Data.Backtranslation = true, &data.Backtranslation{Ratio: 9}
	o.Data.Monolingual = []data.Monolingual{{Language: "it", Path: "train.it", MaxLines: 5}}
	o.Backtranslation, o.Search.Beam = Backtranslation{Rounds: 1, Steps: 20}, 1
	o.Data.Test, o.Search.MaxLengthRatio = o.Data.Dev, 0.5
	o.Budget.Steps, o.ValidateEvery, o.CheckpointEvery = 4, 40, Interval{}
	return o
}

func weightsOf(t *testing.T, dir ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(filepath.Join(dir...), modelFolder, model.WeightsFile))
	must(t, err)
	return string(content)
}

func TestALargerBudgetKeepsTheBestRoundUntilItIsBeaten(t *testing.T) {
	for name, dev := range map[string]bool{"with a dev set": true, "without": false} {
		t.Run(name, func(t *testing.T) {
			o := withRound(t)
			if !dev {
				o.Data.Dev = []data.Corpus{}
			}
			mustRun(t, o)
			best := weightsOf(t, o.Folder, "rounds", "1")

			// The fourth call is in the new round 1.
			o.Budget.Steps, o.StopAfter = 7, time.Nanosecond
			for call := range 4 {
				if err := runError(t, o); !errors.As(err, new(Stopped)) {
					t.Fatal(err)
				}
				if weightsOf(t, o.Folder) != best {
					t.Fatalf("after call %d the model is not the best round's", call+1)
				}
			}
			o.StopAfter = 0
			results := mustRun(t, o)
			kept := filepath.Join(o.Folder, "rounds", "1")
			if dev && summedLoss(t, o.Folder, "rounds-4", "1") < summedLoss(t, kept) {
				kept = filepath.Join(o.Folder, "rounds-4", "1")
			}
			if weightsOf(t, o.Folder) != weightsOf(t, kept) {
				t.Errorf("the model is not that of %s:\n%s", kept, results)
			}
		})
	}
}

func summedLoss(t *testing.T, dir ...string) (sum float64) {
	t.Helper()
	results, err := readOptional[Results](&folder{dir: filepath.Join(dir...)}, resultsFile)
	must(t, err)
	for _, set := range results.Dev {
		sum += set.Loss
	}
	return sum
}

func TestAnUnbeatenRoundIsTheResultAndIsReproduced(t *testing.T) {
	// At such a rate a round is mostly chance, so one more update in round 0 often makes it worse.
	for seed := range uint64(12) {
		o := withRound(t)
		o.Seed, o.Backtranslation.LearningRate, o.Backtranslation.MuonLearningRate = seed, 0.2, 0.2
		first := mustRun(t, o)
		o.Budget.Steps++
		results := mustRun(t, o)
		if results.KeptFrom == "" {
			continue
		}
		if results.KeptFrom != "rounds-4/1" || len(results.Rounds) != 2 || results.bestRound() >= 0 {
			t.Fatalf("kept %q of %+v", results.KeptFrom, results.Rounds)
		}
		sameModel := weightsOf(t, o.Folder) == weightsOf(t, o.Folder, "rounds-4", "1")
		if !sameModel || results.Tests[0].ChrF != first.Tests[0].ChrF {
			t.Errorf("the results were\n%s\nand are now\n%s", first, results)
		}
		verdict, err := Reproduce(t.Context(), o.Folder, elsewhere(t, o))
		must(t, err)
		if !verdict.Identical() {
			t.Error(verdict)
		}
		return
	}
	t.Error("the earlier round was never kept")
}

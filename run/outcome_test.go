package run_test

import (
	"errors"
	"path/filepath"
	"testing"
	"time"

	"github.com/tolk-mt/tolk/data"
	"github.com/tolk-mt/tolk/run"
	"github.com/tolk-mt/tolk/run/folder"
	"github.com/tolk-mt/tolk/run/internal/toy"
	"github.com/tolk-mt/tolk/run/report"
)

func TestALargerBudgetKeepsTheBestRoundUntilItIsBeaten(t *testing.T) {
	for name, dev := range map[string]bool{"with a dev set": true, "without": false} {
		t.Run(name, func(t *testing.T) {
			o := toy.WithRound(t)
			if !dev {
				o.Data.Dev = []data.Corpus{}
			}
			mustRun(t, o)
			best := toy.WeightsOf(t, o.Folder, "rounds", "1")

			// The fourth call is in the new round 1.
			o.Training.Budget.Steps, o.StopAfter = 7, time.Nanosecond
			for call := range 4 {
				if err := runError(t, o); !errors.As(err, new(run.Stopped)) {
					t.Fatal(err)
				}
				if toy.WeightsOf(t, o.Folder) != best {
					t.Fatalf("after call %d the model is not the best round's", call+1)
				}
			}
			o.StopAfter = 0
			results := mustRun(t, o)
			kept := filepath.Join(o.Folder, "rounds", "1")
			if dev && summedLoss(t, o.Folder, "rounds-4", "1") < summedLoss(t, kept) {
				kept = filepath.Join(o.Folder, "rounds-4", "1")
			}
			if toy.WeightsOf(t, o.Folder) != toy.WeightsOf(t, kept) {
				t.Errorf("the model is not that of %s:\n%s", kept, report.Summary(results))
			}
		})
	}
}

func summedLoss(t *testing.T, dir ...string) (sum float64) {
	t.Helper()
	record, err := folder.Read(filepath.Join(dir...))
	must(t, err)
	for _, set := range record.Results.Dev {
		sum += set.Loss
	}
	return sum
}

package reproduce

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tolk-mt/tolk/run"
	"github.com/tolk-mt/tolk/run/folder"
	"github.com/tolk-mt/tolk/run/internal/toy"
	"github.com/tolk-mt/tolk/run/report"
)

var (
	must          = toy.Must
	wantError     = toy.WantError
	wantWords     = toy.WantWords
	textOf        = toy.TextOf
	snapshot      = toy.Snapshot
	wantUntouched = toy.WantUntouched
	mustRun       = toy.MustRun
	runError      = toy.RunError
	elsewhere     = toy.Elsewhere
)

// again reproduces the run in dir with final options.
func again(t *testing.T, dir string, o run.Options) (*Verdict, error) {
	t.Helper()
	original, err := readFinished(dir)
	must(t, err)
	return reproduce(t.Context(), original, o)
}

func mustReproduce(t *testing.T, o run.Options) *Verdict {
	t.Helper()
	dir := o.Folder
	o.Folder = ""
	verdict, err := again(t, dir, o)
	must(t, err)
	return verdict
}

func TestEachBudgetIsReplayed(t *testing.T) {
	o := toy.Options(t)
	o.Training.Schedule.WarmupSteps, o.Training.Budget.Steps, o.StopAfter = 1, 5, time.Nanosecond
	for range 4 { // the first budget is left unspent, and the second is finished
		wantError(t, runError(t, o), "stopped")
	}
	o.Training.Budget.Steps, o.StopAfter, o.Threads = 8, 0, 2
	mustRun(t, o)
	o.Training.Budget.Steps = 12
	mustRun(t, o)
	before := snapshot(t, o.Folder)
	if verdict := mustReproduce(t, o); !verdict.Identical() || verdict.Folder != o.Folder+"-reproduced" {
		t.Error(verdict)
	}

	stopping := elsewhere(t, o)
	stopping.StopAfter = time.Nanosecond
	for calls := 1; ; calls++ {
		verdict, err := again(t, o.Folder, stopping)
		if errors.As(err, new(run.Stopped)) && calls < 12 {
			continue
		}
		must(t, err)
		if !verdict.Identical() || calls < 10 {
			t.Errorf("after %d calls: %s", calls, verdict)
		}
		break
	}
	wantUntouched(t, o.Folder, before)

	straight := elsewhere(t, o)
	mustRun(t, straight)
	if textOf(t, straight.Folder, "model/model.safetensors") == before["model/model.safetensors"] {
		t.Error("the earlier budgets made no difference, so this shows nothing")
	}
}

func TestADifferenceIsPlacedAndExplained(t *testing.T) {
	o := toy.Options(t)
	mustRun(t, o)
	rewrite := func(name, old, replacement string) {
		t.Helper()
		text := strings.ReplaceAll(textOf(t, o.Folder, name), old, replacement)
		must(t, os.WriteFile(filepath.Join(o.Folder, name), []byte(text), 0o666))
	}
	rewrite("translations/test.en-it.direct.txt", "\n", "!\n")
	wantWords(t, mustReproduce(t, o).String(),
		"every logged step is the same, but translations/test.en-it.direct.txt is not")

	rewrite(folder.LogFile, `"validation","step":10,"loss":`, `"validation","step":10,"loss":1`)
	rewrite(folder.ManifestFile, `"cpu (`, `"cpu (MMX `)
	rewrite(folder.ManifestFile, `"go": "`, `"go": "old-`)
	verdict := mustReproduce(t, o)
	wantWords(t, verdict.String(), "differs is step 10, where dev/loss was 1", "at step 9, is the same",
		"the device was cpu (MMX ", "(old-go", "Mean test BLEU")
	wantWords(t, verdict.Folder, "-reproduced-2")
}

func TestAnUnbeatenRoundIsTheResultAndIsReproduced(t *testing.T) {
	// At such a rate a round is mostly chance, so one more update in round 0 often makes it worse.
	for seed := range uint64(12) {
		o := toy.WithRound(t)
		o.Training.Seed, o.Backtranslation.LearningRate, o.Backtranslation.MuonLearningRate = seed, 0.2, 0.2
		first := mustRun(t, o)
		o.Training.Budget.Steps++
		results := mustRun(t, o)
		if results.KeptFrom == "" {
			continue
		}
		if results.KeptFrom != "rounds-4/1" || len(results.Rounds) != 2 || results.BestRound() >= 0 {
			t.Fatalf("kept %q of %+v", results.KeptFrom, results.Rounds)
		}
		sameModel := toy.WeightsOf(t, o.Folder) == toy.WeightsOf(t, o.Folder, "rounds-4", "1")
		if !sameModel || results.Tests[0].Value("chrf") != first.Tests[0].Value("chrf") {
			t.Errorf("the results were\n%s\nand are now\n%s", report.Summary(first), report.Summary(results))
		}
		verdict, err := again(t, o.Folder, elsewhere(t, o))
		must(t, err)
		if !verdict.Identical() {
			t.Error(verdict)
		}
		return
	}
	t.Error("the earlier round was never kept")
}

package run_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tolk-mt/tolk/data"
	"github.com/tolk-mt/tolk/internal/testenv"
	"github.com/tolk-mt/tolk/internal/textio"
	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/run"
	"github.com/tolk-mt/tolk/run/folder"
	"github.com/tolk-mt/tolk/run/internal/toy"
	"github.com/tolk-mt/tolk/run/report"
	"github.com/tolk-mt/tolk/train"
)

func wantSameModel(t *testing.T, a, b run.Options) {
	t.Helper()
	wantUntouched(t, filepath.Join(a.Folder, folder.ModelDir), snapshot(t, filepath.Join(b.Folder, folder.ModelDir)))
}

func TestEachOptimizerLearns(t *testing.T) {
	for name, rate := range map[string]float64{"muon": 0.004, "adamw": 0.004, "adagrad": 0.03} {
		o := toy.Options(t)
		o.Training.Optimizer.Name, o.Training.Optimizer.LearningRate, o.Training.Dropout = name, rate, 0
		toy.SetSteps(&o, 600, 300)
		results := mustRun(t, o)
		if results.Tests[0].Value("bleu") < 60 {
			t.Errorf("%s: %s", name, report.Summary(results))
		}
		scores, err := evaluate(t, o.Folder, o.Data)
		must(t, err)
		wantEqual(t, "scores of Evaluate", scores, results.Tests)
	}
}

func TestValidationScoresEqualSacreBLEU(t *testing.T) {
	sacrebleu := testenv.Peer(t, "sacrebleu")
	o := toy.Options(t)
	// The rule changes what the model writes, and must not reach the references.
	o.Data.Text = lang.Rules{Replace: [][2]string{{"otto", "8"}}}
	o.Data.Test, o.Search.Beam = o.Data.Dev, 1
	toy.SetSteps(&o, 100, 100)
	dev := mustRun(t, o).Dev[0]
	output, err := exec.Command(sacrebleu, filepath.Join(o.Data.Root, "dev.it"), "-m", "bleu", "chrf", "-b", "-w", "4",
		"-i", filepath.Join(o.Folder, folder.TranslationsDir, "dev.en-it.direct.txt")).Output()
	must(t, err)
	var want [2]float64
	must(t, json.Unmarshal(output, &want))
	got := fmt.Sprintf("%.4f", [2]float64{dev.Value("bleu"), dev.Value("chrf")})
	if got != fmt.Sprintf("%.4f", want) || dev.Value("bleu") == 0 {
		t.Errorf("got %s, want %v", got, want)
	}
}

func TestStoppingAtEveryStepChangesNothing(t *testing.T) {
	for name, change := range map[string]func(*run.Options){
		"muon": func(*run.Options) {},
		"a batch that is split": func(o *run.Options) {
			o.Training.Budget = data.Budget{Steps: 3, BatchTokens: 1 << 24}
		},
		"adamw, averaged, no dev": func(o *run.Options) {
			o.Training.Optimizer.Name, o.Training.Optimizer.AverageDecay, o.Data.Dev = "adamw", 0.9, []data.Corpus{}
		},
		"adagrad, both ways, BPE-dropout": func(o *run.Options) {
			o.Training.Optimizer.Name, o.Data.AllDirections, o.Training.BPEDropout = "adagrad", true, 0.1
			o.Training.Budget = data.Budget{Epochs: 0.1, BatchSentences: 9}
		},
	} {
		t.Run(name, func(t *testing.T) {
			straight := toy.Options(t)
			change(&straight)
			steps := mustRun(t, straight).Train.Steps
			broken := elsewhere(t, straight)
			broken.StopAfter = time.Nanosecond
			for step := 1; step < steps; step++ {
				broken.Threads = 1 + step%3
				if err := runError(t, broken); !errors.Is(err, run.Stopped{Step: step, Budget: steps}) {
					t.Fatalf("call %d: %v", step, err)
				}
			}
			mustRun(t, broken)
			wantSameModel(t, broken, straight)
			wantEqual(t, "rows", untimedRows(t, broken), untimedRows(t, straight))
		})
	}
}

func untimedRows(t *testing.T, o run.Options) []string {
	t.Helper()
	rows, err := textio.ReadLines(filepath.Join(o.Folder, folder.LogFile))
	must(t, err)
	for i, row := range rows {
		rows[i], _, _ = strings.Cut(row, `"seconds"`)
	}
	return rows
}

func TestALargerBudgetContinues(t *testing.T) {
	straight := toy.Options(t)
	straight.Training.Schedule.Kind = train.Constant
	mustRun(t, straight)
	grown := elsewhere(t, straight)
	grown.Training.Budget.Steps = 6
	mustRun(t, grown)
	grown.Training.Budget.Steps = 12
	if steps := mustRun(t, grown).Train.Steps; steps != 12 {
		t.Errorf("ended at step %d", steps)
	}
	wantSameModel(t, grown, straight)
}

func TestALargerBudgetRenewsPatience(t *testing.T) {
	o := toy.Options(t)
	// Updates too small to change a weight never improve on the first validation.
	// Patience counts after the warm-up of 5.
	o.Training.Optimizer.LearningRate, o.Training.Optimizer.MuonLearningRate = 1e-30, 1e-30
	o.Training.ValidateEvery, o.Training.Patience = 2, new(2)
	for budget, want := range []int{8, 12} {
		o.Training.Budget.Steps = 20 + budget
		if got := mustRun(t, o).Train; got.Steps != want || got.BestStep != 2 || !got.StoppedEarly {
			t.Errorf("got %+v, want an early stop at step %d", got, want)
		}
	}
}

func TestAFinishedRunIsNeverOverwritten(t *testing.T) {
	o := toy.Options(t)
	first := mustRun(t, o)
	before := snapshot(t, o.Folder)

	moved := o
	moved.Data.Root, moved.Threads = toy.Options(t).Data.Root, 3
	if again := mustRun(t, moved); report.Summary(again) != report.Summary(first) {
		t.Errorf("printed\n%s\nand then\n%s", report.Summary(first), report.Summary(again))
	}
	changed := o
	changed.Settings = map[string]string{"seed": "2"}
	wantError(t, runError(t, changed), "seed was 1 and is now 2")
	changed = o
	changed.Training.Budget.Steps = 11
	wantError(t, runError(t, changed), "was 12 steps and is now 11")
	must(t, os.WriteFile(filepath.Join(moved.Data.Root, "dev.it"), []byte(strings.Repeat("uno\n", 12)), 0o666))
	wantError(t, runError(t, moved), "dev.it has changed")
	wantUntouched(t, o.Folder, before)

	must(t, os.RemoveAll(filepath.Join(o.Folder, folder.CheckpointsDir)))
	before = snapshot(t, o.Folder)
	mustRun(t, o)
	o.Training.Budget.Steps++
	wantError(t, runError(t, o), "checkpoints are gone")
	wantUntouched(t, o.Folder, before)
}

func TestADamagedCheckpointAndALostModelAreMadeAgain(t *testing.T) {
	want := toy.Options(t)
	mustRun(t, want)
	got := elsewhere(t, want)
	must(t, os.CopyFS(got.Folder, os.DirFS(want.Folder)))
	must(t, os.Truncate(filepath.Join(got.Folder, folder.CheckpointsDir, "step-000000012.safetensors"), 9000))
	must(t, os.RemoveAll(filepath.Join(got.Folder, folder.ModelDir)))
	mustRun(t, got)
	wantSameModel(t, got, want)
	wantEqual(t, "rows", untimedRows(t, got), untimedRows(t, want))
}

func TestFoldersThatAreRefused(t *testing.T) {
	o := toy.Options(t)
	other, err := folder.Open(o.Folder, nil)
	must(t, err)
	wantError(t, runError(t, o), "in use by another")
	must(t, other.Close())

	for _, test := range [][3]string{
		{"thesis.tex", "", "is not a run folder"},
		{folder.ManifestFile, `{"name": "an app"}`, "not tolk's"},
		{folder.ManifestFile, `{"run_version": 9}`, "newer tolk"},
	} {
		o.Folder = t.TempDir()
		must(t, os.WriteFile(filepath.Join(o.Folder, test[0]), []byte(test[1]), 0o666))
		wantError(t, runError(t, o), test[2])
		wantUntouched(t, o.Folder, map[string]string{test[0]: test[1]})
	}
}

func TestAFailureBeforeTheFirstStepDoesNotClaimTheFolder(t *testing.T) {
	o := toy.Options(t)
	for want, spoil := range map[string]func(*run.Options){
		"does not exist": func(o *run.Options) { o.Data.Root = t.TempDir() },
		"no dev set has it>en": func(o *run.Options) {
			o.Training.Select.Directions = []lang.Direction{{From: "it", To: "en"}}
		},
		"would fit": func(o *run.Options) {
			o.Architecture.EncoderLayers, o.Architecture.Width, o.Architecture.FeedForward = 100, 65536, 65536
		},
	} {
		wrong := o
		wrong.Settings = map[string]string{"seed": "2"}
		spoil(&wrong)
		wantError(t, runError(t, wrong), want)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := o.Train(ctx); !errors.As(err, new(run.Stopped)) {
		t.Errorf("a cancelled run returned %v", err)
	}
	mustRun(t, o)
}

func TestDivergenceStopsTheRun(t *testing.T) {
	o := toy.Options(t)
	o.Training.Optimizer.LearningRate, o.Training.LogEvery = 1e30, 1
	toy.SetSteps(&o, 100, 100)
	wantError(t, runError(t, o), "diverged", "in a row")
	if _, err := os.Stat(filepath.Join(o.Folder, folder.ModelDir)); err == nil {
		t.Error("a model was saved")
	}
}

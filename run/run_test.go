package run

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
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
	"github.com/tolk-mt/tolk/model"
)

// toyOptions trains a very small model to count in Italian.
func toyOptions(t *testing.T) Options {
	t.Helper()
	dir := t.TempDir()
	words := map[string][]string{
		"en": strings.Fields("one two three four five six seven eight"), "it": strings.Fields("uno due tre quattro cinque sei sette otto"),
	}
	for role, lines := range map[string]int{"train": 400, "dev": 12, "test": 13} {
		for code, numbers := range words {
			random := rand.New(rand.NewPCG(uint64(lines), 0))
			var text strings.Builder
			for range lines {
				order := random.Perm(len(numbers))
				fmt.Fprintf(&text, "%s %s, %s %s.\n", numbers[order[0]], numbers[order[1]], numbers[order[2]], numbers[order[3]])
			}
			must(t, os.WriteFile(filepath.Join(dir, role+"."+code), []byte(text.String()), 0o666))
		}
	}
	corpus := func(role string) []data.Corpus {
		return []data.Corpus{{Languages: []string{"en", "it"}, Path: role + ".{lang}"}}
	}
	architecture, err := model.Preset("transformer-tiny")
	must(t, err)
	architecture.EncoderLayers, architecture.DecoderLayers, architecture.Width, architecture.FeedForward, architecture.Heads = 1, 1, 32, 32, 2
	return Options{
		Folder: filepath.Join(dir, "run"), Seed: 1,
		Data:         data.Options{Root: dir, Train: corpus("train"), Dev: corpus("dev"), Test: corpus("test"), CacheDir: filepath.Join(dir, "cache")},
		Architecture: architecture, Search: model.DefaultSearch(),
		Budget:    data.Budget{Steps: 12, BatchTokens: 128},
		Optimizer: Optimizer{Name: "muon", LearningRate: 0.01, MuonLearningRate: 0.02, Betas: [2]float64{0.9, 0.98}, ClipNorm: 1},
		Schedule:  Schedule{Kind: Linear, WarmupSteps: 5, DecayFraction: 0.6}, Regularization: model.Regularization{Dropout: 0.1, LabelSmoothing: 0.1},
		ValidateEvery: 5, Select: Select{Metric: "loss"}, CheckpointEvery: Interval{Steps: 4}, LogEvery: 3,
		Settings: map[string]string{"seed": "1"}, Machine: Machine{Device: "cpu", Threads: 1},
	}
}

func mustRun(t *testing.T, o Options) *Results {
	t.Helper()
	results, err := Run(t.Context(), o)
	must(t, err)
	return results
}

func runError(t *testing.T, o Options) error {
	t.Helper()
	_, err := Run(t.Context(), o)
	return err
}

// snapshot returns the content of every file below a folder.
func snapshot(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || path == lockFile {
			return err
		}
		content, err := os.ReadFile(filepath.Join(dir, path))
		files[path] = string(content)
		return err
	}))
	return files
}

func wantUntouched(t *testing.T, dir string, before map[string]string) {
	t.Helper()
	if !maps.Equal(snapshot(t, dir), before) {
		t.Errorf("the files of %s have changed", dir)
	}
}

func wantSameModel(t *testing.T, a, b Options) {
	t.Helper()
	wantUntouched(t, filepath.Join(a.Folder, modelFolder), snapshot(t, filepath.Join(b.Folder, modelFolder)))
}

func elsewhere(t *testing.T, o Options) Options {
	t.Helper()
	o.Folder = t.TempDir()
	return o
}

func TestEachOptimizerLearns(t *testing.T) {
	for name, rate := range map[string]float64{"muon": 0.004, "adamw": 0.004, "adagrad": 0.03} {
		o := toyOptions(t)
		o.Optimizer.Name, o.Optimizer.LearningRate, o.Dropout = name, rate, 0
		o.Budget.Steps, o.ValidateEvery, o.CheckpointEvery = 600, 300, Interval{}
		results := mustRun(t, o)
		if results.Tests[0].BLEU < 60 {
			t.Errorf("%s: %s", name, results)
		}
		scores, err := Evaluate(t.Context(), o.Folder, EvaluateOptions{Data: o.Data, Machine: o.Machine})
		must(t, err)
		wantSlice(t, "scores of Evaluate", scores, results.Tests...)
	}
}

func TestValidationScoresEqualSacreBLEU(t *testing.T) {
	sacrebleu := testenv.Peer(t, "sacrebleu")
	o := toyOptions(t)
	// The rule changes what the model writes, and must not reach the references.
	o.Data.Text = lang.Rules{Replace: [][2]string{{"otto", "8"}}}
	o.Data.Test, o.Search.Beam, o.Budget.Steps, o.ValidateEvery, o.CheckpointEvery = o.Data.Dev, 1, 100, 100, Interval{}
	dev := mustRun(t, o).Dev[0]
	output, err := exec.Command(sacrebleu, filepath.Join(o.Data.Root, "dev.it"), "-m", "bleu", "chrf", "-b", "-w", "4",
		"-i", filepath.Join(o.Folder, translationsFolder, "dev.en-it.direct.txt")).Output()
	must(t, err)
	var want [2]float64
	must(t, json.Unmarshal(output, &want))
	if got := fmt.Sprintf("%.4f", [2]float64{dev.BLEU, dev.ChrF}); got != fmt.Sprintf("%.4f", want) || dev.BLEU == 0 {
		t.Errorf("got %s, want %v", got, want)
	}
}

func TestStoppingAtEveryStepChangesNothing(t *testing.T) {
	for name, change := range map[string]func(*Options){
		"muon":                  func(*Options) {},
		"a batch that is split": func(o *Options) { o.Budget = data.Budget{Steps: 3, BatchTokens: 1 << 24} },
		"adamw, averaged, no dev": func(o *Options) {
			o.Optimizer.Name, o.Optimizer.AverageDecay, o.Data.Dev = "adamw", 0.9, []data.Corpus{}
		},
		"adagrad, both ways, BPE-dropout": func(o *Options) {
			o.Optimizer.Name, o.Data.AllDirections, o.BPEDropout, o.Budget = "adagrad", true, 0.1, data.Budget{Epochs: 0.1, BatchSentences: 9}
		},
	} {
		t.Run(name, func(t *testing.T) {
			straight := toyOptions(t)
			change(&straight)
			steps := mustRun(t, straight).Train.Steps
			broken := elsewhere(t, straight)
			broken.StopAfter = time.Nanosecond
			for step := 1; step < steps; step++ {
				broken.Threads = 1 + step%3
				if err := runError(t, broken); !errors.Is(err, Stopped{Step: step, Budget: steps}) {
					t.Fatalf("call %d: %v", step, err)
				}
			}
			mustRun(t, broken)
			wantSameModel(t, broken, straight)
			wantSlice(t, "rows", untimedRows(t, broken), untimedRows(t, straight)...)
		})
	}
}

func untimedRows(t *testing.T, o Options) []string {
	t.Helper()
	rows, err := textio.ReadLines(filepath.Join(o.Folder, metricsFile))
	must(t, err)
	for i, row := range rows {
		rows[i], _, _ = strings.Cut(row, `"seconds"`)
	}
	return rows
}

func TestALargerBudgetContinues(t *testing.T) {
	straight := toyOptions(t)
	straight.Schedule.Kind = Constant
	mustRun(t, straight)
	grown := elsewhere(t, straight)
	grown.Budget.Steps = 6
	mustRun(t, grown)
	grown.Budget.Steps = 12
	if steps := mustRun(t, grown).Train.Steps; steps != 12 {
		t.Errorf("ended at step %d", steps)
	}
	wantSameModel(t, grown, straight)
}

func TestALargerBudgetRenewsPatience(t *testing.T) {
	o := toyOptions(t)
	// Updates too small to change a weight never improve on the first validation. Patience counts after the warm-up of 5.
	o.Optimizer.LearningRate, o.Optimizer.MuonLearningRate, o.ValidateEvery, o.Patience = 1e-30, 1e-30, 2, new(2)
	for budget, want := range []int{8, 12} {
		o.Budget.Steps = 20 + budget
		if got := mustRun(t, o).Train; got.Steps != want || got.BestStep != 2 || !got.StoppedEarly {
			t.Errorf("got %+v, want an early stop at step %d", got, want)
		}
	}
}

func TestAFinishedRunIsNeverOverwritten(t *testing.T) {
	o := toyOptions(t)
	first := mustRun(t, o)
	before := snapshot(t, o.Folder)

	moved := o
	moved.Data.Root, moved.Threads = toyOptions(t).Data.Root, 3
	if again := mustRun(t, moved); again.String() != first.String() {
		t.Errorf("printed\n%s\nand then\n%s", first, again)
	}
	changed := o
	changed.Settings = map[string]string{"seed": "2"}
	wantError(t, runError(t, changed), "seed was 1 and is now 2")
	changed = o
	changed.Budget.Steps = 11
	wantError(t, runError(t, changed), "was 12 steps and is now 11")
	must(t, os.WriteFile(filepath.Join(moved.Data.Root, "dev.it"), []byte(strings.Repeat("uno\n", 12)), 0o666))
	wantError(t, runError(t, moved), "dev.it has changed")
	wantUntouched(t, o.Folder, before)

	must(t, os.RemoveAll(filepath.Join(o.Folder, checkpointsFolder)))
	before = snapshot(t, o.Folder)
	mustRun(t, o)
	o.Budget.Steps++
	wantError(t, runError(t, o), "checkpoints are gone")
	wantUntouched(t, o.Folder, before)
}

func TestADamagedCheckpointAndALostModelAreMadeAgain(t *testing.T) {
	want := toyOptions(t)
	mustRun(t, want)
	got := elsewhere(t, want)
	must(t, os.CopyFS(got.Folder, os.DirFS(want.Folder)))
	must(t, os.Truncate(filepath.Join(got.Folder, checkpointsFolder, "step-000000012.safetensors"), 9000))
	must(t, os.RemoveAll(filepath.Join(got.Folder, modelFolder)))
	mustRun(t, got)
	wantSameModel(t, got, want)
	wantSlice(t, "rows", untimedRows(t, got), untimedRows(t, want)...)
}

func TestFoldersThatAreRefused(t *testing.T) {
	o := toyOptions(t)
	other, err := openFolder(o.Folder, nil)
	must(t, err)
	wantError(t, runError(t, o), "in use by another")
	must(t, other.close())

	for _, test := range [][3]string{
		{"thesis.tex", "", "is not a run folder"}, {manifestFile, `{"name": "an app"}`, "not tolk's"}, {manifestFile, `{"run_version": 9}`, "newer tolk"},
	} {
		o.Folder = t.TempDir()
		must(t, os.WriteFile(filepath.Join(o.Folder, test[0]), []byte(test[1]), 0o666))
		wantError(t, runError(t, o), test[2])
		wantUntouched(t, o.Folder, map[string]string{test[0]: test[1]})
	}
}

func TestAFailureBeforeTheFirstStepDoesNotClaimTheFolder(t *testing.T) {
	o := toyOptions(t)
	for want, spoil := range map[string]func(*Options){
		"does not exist":       func(o *Options) { o.Data.Root = t.TempDir() },
		"no dev set has it>en": func(o *Options) { o.Select.Directions = []lang.Direction{{From: "it", To: "en"}} },
		"would fit": func(o *Options) {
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
	if _, err := Run(ctx, o); !errors.As(err, new(Stopped)) {
		t.Errorf("a cancelled run returned %v", err)
	}
	mustRun(t, o)
}

func TestDivergenceStopsTheRun(t *testing.T) {
	o := toyOptions(t)
	o.Optimizer.LearningRate, o.Budget.Steps, o.ValidateEvery, o.CheckpointEvery, o.LogEvery = 1e30, 100, 100, Interval{}, 1
	wantError(t, runError(t, o), "diverged", "in a row")
	if _, err := os.Stat(filepath.Join(o.Folder, modelFolder)); err == nil {
		t.Error("a model was saved")
	}
}

package run

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func mustReproduce(t *testing.T, o Options) *Verdict {
	t.Helper()
	dir := o.Folder
	o.Folder = ""
	verdict, err := Reproduce(t.Context(), dir, o)
	must(t, err)
	return verdict
}

func TestEachBudgetIsReplayed(t *testing.T) {
	o := toyOptions(t)
	o.Schedule.WarmupSteps, o.Budget.Steps, o.StopAfter = 1, 5, time.Nanosecond
	for range 4 { // the first budget is left unspent, and the second is finished
		wantError(t, runError(t, o), "stopped")
	}
	o.Budget.Steps, o.StopAfter, o.Threads = 8, 0, 2
	mustRun(t, o)
	o.Budget.Steps = 12
	mustRun(t, o)
	before := snapshot(t, o.Folder)
	if verdict := mustReproduce(t, o); !verdict.Identical() || verdict.Folder != o.Folder+"-reproduced" {
		t.Error(verdict)
	}

	stopping := elsewhere(t, o)
	stopping.StopAfter = time.Nanosecond
	for calls := 1; ; calls++ {
		verdict, err := Reproduce(t.Context(), o.Folder, stopping)
		if errors.As(err, new(Stopped)) && calls < 12 {
			continue
		}
		if must(t, err); !verdict.Identical() || calls < 10 {
			t.Errorf("after %d calls: %s", calls, verdict)
		}
		break
	}
	wantUntouched(t, o.Folder, before)

	straight := elsewhere(t, o)
	if mustRun(t, straight); textOf(t, straight.Folder, "model/model.safetensors") == before["model/model.safetensors"] {
		t.Error("the earlier budgets made no difference, so this shows nothing")
	}
}

func TestADifferenceIsPlacedAndExplained(t *testing.T) {
	o := toyOptions(t)
	mustRun(t, o)
	rewrite := func(name, old, replacement string) {
		t.Helper()
		must(t, os.WriteFile(filepath.Join(o.Folder, name), []byte(strings.ReplaceAll(textOf(t, o.Folder, name), old, replacement)), 0o666))
	}
	rewrite("translations/test.en-it.direct.txt", "\n", "!\n")
	wantWords(t, mustReproduce(t, o).String(), "every logged step is the same, but translations/test.en-it.direct.txt is not")

	rewrite(metricsFile, `"validation","step":10,"loss":`, `"validation","step":10,"loss":1`)
	rewrite(manifestFile, `"cpu (`, `"cpu (MMX `)
	rewrite(manifestFile, `"go": "`, `"go": "old-`)
	verdict := mustReproduce(t, o)
	wantWords(t, verdict.String(), "differs is step 10, where dev/loss was 1", "at step 9, is the same", "the device was cpu (MMX ", "(old-go", "Mean test BLEU")
	wantWords(t, verdict.Folder, "-reproduced-2")
}

func TestOnlyWhatChangesArithmeticIsBlamed(t *testing.T) {
	on := func(devices ...string) (stretches []stretch) {
		for _, device := range devices {
			stretches = append(stretches, stretch{Device: device})
		}
		return stretches
	}
	const narrow, wide = "cpu (AVX2, 1 thread, float32)", "cpu (AVX-512, 2 threads, float32)"
	wantSlice(t, "causes", otherArithmetic(on(narrow, "cpu (AVX2, 16 threads, float32)"), on(narrow)))
	wantSlice(t, "causes", otherArithmetic(on("cuda:0 (T4, fp16)"), on("cuda:1 (T4, fp16)")))
	wantWords(t, otherArithmetic(on(narrow), on(wide))[0], "GODEBUG=cpu.avx512f=off")
	wantWords(t, otherArithmetic(on(wide), on(narrow))[0], "Only a processor with AVX-512")
	moved := otherArithmetic(on(narrow, wide), on(wide))[0]
	if wantWords(t, moved, "was cpu (AVX2, float32), then cpu (AVX-512, float32) and"); strings.Contains(moved, "GODEBUG") {
		t.Error("no one instruction set repeats a run that used two")
	}
	wantWords(t, otherArithmetic([]stretch{{Ranks: 2}}, []stretch{{Ranks: 1}})[0], "ranks was 2 and is now 1")
}

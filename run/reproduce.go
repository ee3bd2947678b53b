package run

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tolk-mt/tolk/internal/build"
	"github.com/tolk-mt/tolk/translate"
)

// Reproduce trains a finished run again with the options of its config.yaml, and compares the two.
// The new run goes into [Options.Folder], or beside the original if that is empty. It stops and
// continues as [Run] does.
func Reproduce(ctx context.Context, dir string, o Options) (*Verdict, error) {
	started := time.Now()
	original, err := ReadRecord(dir)
	if err != nil {
		return nil, err
	}
	if !original.Finished() {
		return nil, fmt.Errorf("%s is %s; continue it with: tolk train %s --out %s",
			dir, original.State(), shellQuote(filepath.Join(dir, configFile)), shellQuote(dir))
	}
	if _, err := translate.Load(dir); err != nil { // there would be nothing to compare with
		return nil, err
	}
	if o.Folder, err = reproductionFolder(dir, o.Folder); err != nil {
		return nil, err
	}
	o.Machine = original.manifest.nearest(o.Machine)
	if o, err = o.tailored(ctx, original.manifest); err != nil {
		return nil, err
	}
	if err := original.checkRepeatable(ctx, o); ctx.Err() != nil {
		return nil, Stopped{}
	} else if err != nil {
		return nil, err
	}
	if err := replay(ctx, original, o, started); err != nil {
		return nil, err
	}
	again, err := ReadRecord(o.Folder)
	if err != nil {
		return nil, err
	}
	return compareRuns(original, again)
}

// reproductionFolder never returns a finished run, which would be compared without any training.
func reproductionFolder(original, chosen string) (string, error) {
	if chosen != "" {
		if Status(chosen) == "finished" {
			return "", fmt.Errorf("%s already holds a finished run; choose another folder with --out", chosen)
		}
		return chosen, nil
	}
	if name := filepath.Base(original); name == "." || name == ".." {
		working, err := os.Getwd()
		if err != nil {
			return "", err
		}
		original = filepath.Join(working, original)
	}
	first := filepath.Clean(original) + "-reproduced"
	chosen = first
	for n := 2; Status(chosen) == "finished"; n++ {
		chosen = fmt.Sprint(first, "-", n)
	}
	return chosen, nil
}

// nearest gives the choices that were left to tolk the values that the run had. Several ranks have made theirs already.
func (m *manifest) nearest(machine Machine) Machine {
	if machine.Team != nil {
		return machine
	}
	conditions := m.conditions()
	last := conditions[len(conditions)-1]
	open := func(choice string) bool { return choice == "" || choice == "auto" }
	if open(machine.Device) && last.onCPU() {
		machine.Device = "cpu"
	}
	if open(machine.Precision) && last.Precision != "" && (machine.Device != "cpu" || last.onCPU()) {
		machine.Precision = last.Precision
	}
	if open(machine.Precision) && machine.Device == "cpu" && last.onCPU() && strings.HasSuffix(last.Device, "float32)") {
		machine.Precision = "float32" // though this processor may have a faster one
	}
	return machine
}

// checkRepeatable refuses other inputs or settings, and warns of other arithmetic before any time is spent.
func (r *Record) checkRepeatable(ctx context.Context, o Options) error {
	was := r.manifest
	refuse := func(changes []string) error {
		return fmt.Errorf("%s cannot be reproduced: %s. Restore that, or say where the original now is with --set", r.dir, strings.Join(changes, "; "))
	}
	if changes := was.changedSettings(o.boundSettings()); len(changes) > 0 {
		return refuse(changes)
	}
	inputs, err := o.inputs(ctx)
	if err != nil {
		return fmt.Errorf("%s cannot be reproduced: %w. If its corpus is now elsewhere, add --set data.root=FOLDER", r.dir, err)
	}
	if changes := was.changedInputs(inputs); len(changes) > 0 {
		return refuse(changes)
	}
	conditions := was.conditions()
	if last := conditions[len(conditions)-1]; o.Backtranslation.Rounds != was.Rounds ||
		len(was.Stretches) > 0 && (last.MaxEpochs != o.Budget.Epochs || last.MaxSteps != o.Budget.Steps) {
		return fmt.Errorf("%s cannot be reproduced with another budget or number of rounds than its own", r.dir)
	}
	quiet := o.Machine
	quiet.Progress = nil
	device, err := quiet.OpenDevice()
	if err != nil {
		return err
	}
	now := stretch{Build: build.Current(), Device: device.Name(), Ranks: o.Team.Size()}
	for _, cause := range otherArithmetic(r.allConditions(), []stretch{now}) {
		o.Progress.Printf("the result may differ: %s", cause)
	}
	return device.Close()
}

// replay trains under each budget that the run had, for as long as it had it, since the schedule follows the budget.
// It makes the rounds of a smaller budget only if the run's model is one of them.
func replay(ctx context.Context, original *Record, o Options, started time.Time) error {
	kept, _ := parseEarlierRound(original.results.KeptFrom)
	budgets := slices.CompactFunc(slices.Clone(original.manifest.Stretches), func(a, b stretch) bool {
		return a.MaxEpochs == b.MaxEpochs && a.MaxSteps == b.MaxSteps
	})
	for i := 1; i < len(budgets); i++ {
		earlier, end := budgets[i-1], budgets[i].From
		rounds := 0
		if earlier.Budget >= kept.budget { // their number may only grow
			rounds = kept.round
		}
		lacksKept := earlier.Budget == kept.budget && !(&folder{dir: o.Folder}).has(kept.name)
		if savedStep(o.Folder) >= end && !lacksKept {
			continue
		}
		o.Progress.Printf("the run's budget was %d steps until step %d, and is so again", earlier.Budget, end)
		part := o
		part.Budget.Epochs, part.Budget.Steps, part.pauseAt = earlier.MaxEpochs, earlier.MaxSteps, end
		part.Backtranslation.Rounds, part.Config = rounds, nil
		_, err := runSince(ctx, part, started)
		if stopped, ok := errors.AsType[Stopped](err); err != nil && (!ok || stopped.Step != end) {
			return err
		}
		// Until the last budget is spent, the folder must not pass for a finished reproduction.
		if err := (&folder{dir: o.Folder}).setAside(resultsFile, "results-%d.json", end); err != nil {
			return err
		}
	}
	_, err := runSince(ctx, o, started)
	return err
}

// savedStep returns that of a run folder's newest checkpoint, or 0.
func savedStep(dir string) (step int) {
	if names := (&folder{dir: dir}).checkpointNames(); len(names) > 0 {
		_, _ = fmt.Sscanf(names[len(names)-1], "step-%d", &step) // a name without a number is no checkpoint
	}
	return step
}

// Package reproduce trains a finished run again, and says whether it came out the same, bit for bit.
//
// The original is never changed. Its inputs and settings are checked before any time is spent, and each budget that
// it had is replayed for as long as it had it, since the schedule follows the budget.
package reproduce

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
	"github.com/tolk-mt/tolk/internal/shell"
	"github.com/tolk-mt/tolk/run"
	"github.com/tolk-mt/tolk/run/folder"
	"github.com/tolk-mt/tolk/run/report"
	"github.com/tolk-mt/tolk/train"
	"github.com/tolk-mt/tolk/translate"
)

// Run trains the run in dir again and compares the two. The configuration of r is that of the run's config.yaml.
// The new run goes into r's folder, or beside the original if that is empty. It stops and continues as any run does.
func Run(ctx context.Context, dir string, r run.Run) (*Verdict, error) {
	started := time.Now()
	original, err := readFinished(dir)
	if err != nil {
		return nil, err
	}
	o, err := r.Resolve(ctx, original.Manifest)
	if err != nil {
		return nil, err
	}
	o.Started = started
	return reproduce(ctx, original, o)
}

// readFinished refuses a run with which there would be nothing to compare.
func readFinished(dir string) (*folder.Record, error) {
	original, err := report.Read(dir)
	if err != nil {
		return nil, err
	}
	if !original.Finished() {
		return nil, fmt.Errorf("%s is %s; continue it with: tolk train %s --out %s",
			dir, original.State(), shell.Quote(filepath.Join(dir, folder.ConfigFile)), shell.Quote(dir))
	}
	_, err = translate.Load(dir)
	return original.Record, err
}

func reproduce(ctx context.Context, original *folder.Record, o run.Options) (v *Verdict, err error) {
	o.Folder, err = chooseFolder(original.Dir, o.Folder)
	if err != nil {
		return nil, err
	}
	o.Machine = original.Manifest.Nearest(o.Machine)
	o, err = o.Continuing(original.Manifest)
	if err != nil {
		return nil, err
	}
	err = checkRepeatable(ctx, original, o)
	if ctx.Err() != nil {
		return nil, run.Stopped{}
	}
	if err != nil {
		return nil, err
	}
	if err := warnOfArithmetic(original, o.Machine); err != nil {
		return nil, err
	}
	if err := replay(ctx, original, o); err != nil {
		return nil, err
	}
	again, err := folder.Read(o.Folder)
	if err != nil {
		return nil, err
	}
	return compareRuns(original, again)
}

// chooseFolder never returns a finished run, which would be compared without any training.
func chooseFolder(original, chosen string) (string, error) {
	if chosen != "" {
		if folder.Status(chosen) == folder.Finished {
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
	for n := 2; folder.Status(chosen) == folder.Finished; n++ {
		chosen = fmt.Sprint(first, "-", n)
	}
	return chosen, nil
}

// checkRepeatable refuses other settings, other inputs and another length.
func checkRepeatable(ctx context.Context, original *folder.Record, o run.Options) error {
	was := original.Manifest
	refuse := func(changes []string) error {
		return fmt.Errorf("%s cannot be reproduced: %s. Restore that, or say where the original now is with --set",
			original.Dir, strings.Join(changes, "; "))
	}
	if changes := was.ChangedSettings(o.BoundSettings()); len(changes) > 0 {
		return refuse(changes)
	}
	inputs, err := o.Inputs(ctx)
	if err != nil {
		return fmt.Errorf("%s cannot be reproduced: %w. If its corpus is now elsewhere, add --set data.root=FOLDER",
			original.Dir, err)
	}
	if changes := was.ChangedInputs(inputs); len(changes) > 0 {
		return refuse(changes)
	}
	asked := folder.Phase{MaxEpochs: o.Training.Budget.Epochs, MaxSteps: o.Training.Budget.Steps}
	otherBudget := len(was.Phases) > 0 && !sameBudget(was.LastPhase(), asked)
	if otherBudget || o.Backtranslation.Rounds != was.Rounds {
		return fmt.Errorf("%s cannot be reproduced with another budget or number of rounds than its own", original.Dir)
	}
	return nil
}

func sameBudget(a, b folder.Phase) bool {
	return a.MaxEpochs == b.MaxEpochs && a.MaxSteps == b.MaxSteps
}

// warnOfArithmetic says how a machine computes otherwise than the run's did.
func warnOfArithmetic(original *folder.Record, machine train.Machine) error {
	quiet := machine
	quiet.Progress = nil
	device, err := quiet.OpenDevice()
	if err != nil {
		return err
	}
	now := folder.Phase{Build: build.Current(), Device: device.Name(), Ranks: machine.Team.Size()}
	for _, cause := range folder.ArithmeticChanges(original.Phases(), []folder.Phase{now}) {
		machine.Progress.Printf("the result may differ: %s", cause)
	}
	return device.Close()
}

// replay trains under each budget that the run had.
func replay(ctx context.Context, original *folder.Record, o run.Options) error {
	kept, _ := folder.ParseEarlierRound(original.Results.KeptFrom)
	budgets := slices.CompactFunc(slices.Clone(original.Manifest.Phases), sameBudget)
	for i := 1; i < len(budgets); i++ {
		if err := replayBudget(ctx, o, budgets[i-1], budgets[i].From, kept); err != nil {
			return err
		}
	}
	_, err := o.Train(ctx)
	return err
}

// replayBudget trains under an earlier budget up to the step at which it grew, unless that is done.
// It makes that budget's rounds only if they lead to the one that the run kept.
func replayBudget(ctx context.Context, o run.Options, earlier folder.Phase, end int, kept folder.EarlierRound) error {
	f := folder.At(o.Folder)
	lacksKept := earlier.Budget == kept.Budget && !f.Has(kept.Name)
	if f.Checkpoints().LatestStep() >= end && !lacksKept {
		return nil
	}
	o.Progress.Printf("the run's budget was %d steps until step %d, and is so again", earlier.Budget, end)
	o.Training.Budget.Epochs, o.Training.Budget.Steps = earlier.MaxEpochs, earlier.MaxSteps
	o.PauseAt, o.YAML, o.Backtranslation.Rounds = end, nil, 0
	if earlier.Budget >= kept.Budget { // their number may only grow
		o.Backtranslation.Rounds = kept.Round
	}
	_, err := o.Train(ctx)
	stopped, isStopped := errors.AsType[run.Stopped](err)
	pausedAtEnd := isStopped && stopped.Step == end
	if err != nil && !pausedAtEnd {
		return err
	}
	// Until the last budget is spent, the folder must not pass for a finished reproduction.
	return f.SetResultsAside(end)
}

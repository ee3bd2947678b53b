package folder

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// These end the names of a round's other folders: that of its reverse model, and that of a model's synthetic pairs.
const (
	ReverseSuffix   = "-reverse"
	SyntheticSuffix = "-synthetic"
)

// RoundDir returns the name of a round's folder within its run's.
func RoundDir(round int, suffix string) string {
	return filepath.Join(roundsDir, fmt.Sprint(round, suffix))
}

// FirstRound returns the folder that keeps the outcome of round 0.
func (f *Folder) FirstRound() *Folder { return f.Within(RoundDir(0, "")) }

// KeepFirstRound sets aside the outcome of round 0, since later rounds replace it.
func (f *Folder) KeepFirstRound(results *Results) error {
	first := f.FirstRound()
	if results.Dir != first.Dir {
		if err := first.CopyOutcome(results); err != nil {
			return err
		}
	}
	results.Dir = first.Dir
	return first.WriteJSON(ResultsFile, results)
}

// SetRoundsAside keeps any rounds under the budget that they were made with.
func (f *Folder) SetRoundsAside(budget int) error {
	return f.setAside(roundsDir, fmt.Sprint(roundsDir, "-", budget))
}

// EarlierRound is a finished round that was made under a smaller budget.
type EarlierRound struct {
	// Name is within the run folder, with slashes.
	Name          string
	Budget, Round int
}

// ParseEarlierRound reads a name such as "rounds-1200/2".
func ParseEarlierRound(name string) (EarlierRound, bool) {
	e := EarlierRound{Name: name}
	_, err := fmt.Sscanf(name+"\n", roundsDir+"-%d/%d\n", &e.Budget, &e.Round)
	return e, err == nil && e.Round > 0 // the checkpoints have what round 0 came to
}

// EarlierRounds lists them oldest first.
func (f *Folder) EarlierRounds() []EarlierRound {
	names, _ := fs.Glob(os.DirFS(f.Dir), roundsDir+"-*/*") // the pattern is valid
	var rounds []EarlierRound
	for _, name := range names {
		e, ok := ParseEarlierRound(name)
		if ok && f.Has(filepath.Join(name, ResultsFile)) {
			rounds = append(rounds, e)
		}
	}
	slices.SortFunc(rounds, func(a, b EarlierRound) int { return cmp.Or(a.Budget-b.Budget, a.Round-b.Round) })
	return rounds
}

// KeptTraining returns the folder whose checkpoints are behind the run's model, which may be a later round's.
func (f *Folder) KeptTraining() *Folder {
	results := f.FinishedResults()
	switch {
	case results == nil:
		return f
	case results.KeptFrom != "":
		return f.Within(results.KeptFrom)
	case results.BestRound() > 0:
		return f.Within(RoundDir(results.BestRound(), ""))
	}
	return f
}

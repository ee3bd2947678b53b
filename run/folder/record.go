package folder

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/train"
)

// Record is what a run folder says of its run, finished or not.
type Record struct {
	// Name is what pages call the run. It starts as that of its folder.
	Name string
	Dir  string

	Manifest *Manifest
	Rows     []train.Row
	// Model is nil until one is saved, and the next two until the run is finished.
	Model    *model.Config
	Results  *Results
	Analysis *Analysis

	// First is what round 0 came to, and Rounds are the later trainings in the order in which they were made.
	First  *Results
	Rounds []*Record
	// Round and Reverse place one of those.
	Round   int
	Reverse bool
}

// Read reads a run folder.
func Read(dir string) (*Record, error) {
	f := At(dir)
	r, err := f.readTraining()
	if err != nil {
		return nil, err
	}
	r.First, err = readOptional[Results](f.FirstRound(), ResultsFile)
	if err != nil {
		return nil, err
	}
	entries, _ := os.ReadDir(f.Path(roundsDir)) // most runs have none
	for _, entry := range entries {
		number, reverse := strings.CutSuffix(entry.Name(), ReverseSuffix)
		round, notRound := strconv.Atoi(number)
		inner := f.Within(roundsDir).Within(entry.Name())
		if notRound != nil || !inner.Has(ManifestFile) {
			continue
		}
		training, err := inner.readTraining()
		if err != nil {
			return nil, err
		}
		training.Round, training.Reverse = round, reverse
		r.Rounds = append(r.Rounds, training)
	}
	// A round's reverse model comes first, and has the longer name.
	slices.SortFunc(r.Rounds, func(a, b *Record) int { return cmp.Or(a.Round-b.Round, len(b.Dir)-len(a.Dir)) })
	return r, nil
}

// readTraining reads all but the rounds.
func (f *Folder) readTraining() (r *Record, err error) {
	r = &Record{Name: NameOf(f.Dir), Dir: f.Dir}
	r.Manifest, err = f.RequireManifest()
	if err != nil {
		return nil, err
	}
	r.Rows, err = f.ReadRows()
	if err != nil {
		return nil, err
	}
	r.Model, err = readOptional[model.Config](f, modelConfigFile)
	if err != nil {
		return nil, err
	}
	r.Results, err = readOptional[Results](f, ResultsFile)
	if err != nil || r.Results == nil {
		return r, err
	}
	r.Analysis, err = readOptional[Analysis](f, AnalysisFile)
	return r, err
}

// NameOf returns a folder's name, with those above it where it says too little: "wide/seed-1", "my/rounds/2".
func NameOf(dir string) string {
	if absolute, err := filepath.Abs(dir); err == nil {
		dir = absolute
	}
	names := strings.Split(filepath.ToSlash(dir), "/")
	last, shown := len(names)-1, 1
	if strings.HasPrefix(names[last], "seed-") {
		shown = 2
	} else if last > 0 && names[last-1] == roundsDir {
		shown = 3
	}
	return strings.Join(names[max(0, len(names)-shown):], "/")
}

// Finished reports whether the run has its results.
func (r *Record) Finished() bool { return r.Results != nil }

// TestScores returns none until the run is finished.
func (r *Record) TestScores() train.Scores {
	if !r.Finished() {
		return nil
	}
	return r.Results.Tests
}

// LastStep is that of the latest row of the run's own training.
func (r *Record) LastStep() int {
	if len(r.Rows) == 0 {
		return 0
	}
	return r.Rows[len(r.Rows)-1].Updates()
}

// Validations returns the rows of that kind.
func (r *Record) Validations() []train.ValidationRow {
	var validations []train.ValidationRow
	for _, row := range r.Rows {
		if v, ok := row.(train.ValidationRow); ok {
			validations = append(validations, v)
		}
	}
	return validations
}

// Best returns the validation of the kept model, or nil.
func (r *Record) Best() *train.ValidationRow {
	for _, v := range slices.Backward(r.Validations()) {
		if v.Best {
			return &v
		}
	}
	return nil
}

// Trainings returns the run and all of its rounds.
func (r *Record) Trainings() []*Record { return append([]*Record{r}, r.Rounds...) }

// Lineage returns the run and then those of its rounds that trained its own model.
func (r *Record) Lineage() []*Record {
	return slices.DeleteFunc(r.Trainings(), func(training *Record) bool { return training.Reverse })
}

// RoundName returns "2", or "2, reverse model".
func (r *Record) RoundName() string {
	if r.Reverse {
		return fmt.Sprintf("%d, reverse model", r.Round)
	}
	return fmt.Sprint(r.Round)
}

// Phases returns those of all the trainings.
func (r *Record) Phases() []Phase {
	var all []Phase
	for _, training := range r.Trainings() {
		all = append(all, training.Manifest.AllPhases()...)
	}
	return all
}

// LastActive returns when training last wrote to the run folder. Making the report again does not count.
func (r *Record) LastActive() time.Time {
	var last time.Time
	for _, training := range r.Trainings() {
		for _, name := range []string{ManifestFile, LogFile, ResultsFile} {
			info, err := os.Stat(filepath.Join(training.Dir, name))
			if err == nil && info.ModTime().After(last) {
				last = info.ModTime()
			}
		}
	}
	return last
}

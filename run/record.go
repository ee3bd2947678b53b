package run

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tolk-mt/tolk/model"
)

const reverseSuffix = "-reverse"

// Record is what a run folder says of its run, finished or not.
type Record struct {
	// Name is what pages call the run. It starts as that of its folder.
	Name string

	dir      string
	manifest *manifest
	rows     []row
	model    *model.Config // nil until one is saved
	// These two are nil until the run is finished.
	results  *Results
	analysis *analysis

	// first is what round 0 came to, and rounds are the later trainings of back-translation in the order they were made.
	first  *Results
	rounds []*Record
	// round and reverse place one of those.
	round   int
	reverse bool
}

// ReadRecord reads a run folder. It writes nothing and needs no lock.
func ReadRecord(dir string) (*Record, error) {
	r, err := readTraining(dir)
	if err != nil {
		return nil, err
	}
	f := &folder{dir: dir}
	if r.first, err = readOptional[Results](f, filepath.Join(roundFolder(0, ""), resultsFile)); err != nil {
		return nil, err
	}
	entries, _ := os.ReadDir(f.path(roundsFolder)) // most runs have none
	for _, entry := range entries {
		number, reverse := strings.CutSuffix(entry.Name(), reverseSuffix)
		round, notRound := strconv.Atoi(number)
		if notRound != nil || !f.has(filepath.Join(roundsFolder, entry.Name(), manifestFile)) {
			continue
		}
		nested, err := readTraining(f.path(roundsFolder, entry.Name()))
		if err != nil {
			return nil, err
		}
		nested.round, nested.reverse = round, reverse
		r.rounds = append(r.rounds, nested)
	}
	// A round's reverse model comes first, and has the longer name.
	slices.SortFunc(r.rounds, func(a, b *Record) int { return cmp.Or(a.round-b.round, len(b.dir)-len(a.dir)) })
	return r, nil
}

// readTraining reads all but the rounds.
func readTraining(dir string) (r *Record, err error) {
	f := &folder{dir: dir}
	r = &Record{Name: folderName(dir), dir: dir}
	if r.manifest, err = f.requireManifest(); err != nil {
		return nil, err
	}
	content, err := os.ReadFile(f.path(metricsFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if r.rows, err = f.parseRows(content); err != nil {
		return nil, err
	}
	if r.model, err = readOptional[model.Config](f, filepath.Join(modelFolder, model.ConfigFile)); err != nil {
		return nil, err
	}
	if r.results, err = readOptional[Results](f, resultsFile); err != nil || r.results == nil {
		return r, err
	}
	r.analysis, err = readOptional[analysis](f, analysisFile)
	return r, err
}

// readOptional returns nil for a file that is absent.
func readOptional[T any](f *folder, name string) (*T, error) {
	value := new(T)
	switch found, err := f.readJSON(name, value); {
	case !found:
		return nil, err
	case err != nil:
		return nil, fmt.Errorf("%s is damaged (%w); restore it, or remove it and repeat the run's command", f.path(name), err)
	}
	return value, nil
}

// folderName adds the folders above where the last says too little, as in "wide/seed-1" and "my/rounds/2".
func folderName(dir string) string {
	if absolute, err := filepath.Abs(dir); err == nil {
		dir = absolute
	}
	names, shown := strings.Split(filepath.ToSlash(dir), "/"), 1
	if last := len(names) - 1; strings.HasPrefix(names[last], "seed-") {
		shown = 2
	} else if last > 0 && names[last-1] == roundsFolder {
		shown = 3
	}
	return strings.Join(names[max(0, len(names)-shown):], "/")
}

// Finished reports whether the run has its results.
func (r *Record) Finished() bool { return r.results != nil }

// Dir returns the run folder.
func (r *Record) Dir() string { return r.dir }

// lastStep is that of the latest row of the run's own training.
func (r *Record) lastStep() int {
	if len(r.rows) == 0 {
		return 0
	}
	return r.rows[len(r.rows)-1].step()
}

// best returns the validation of the kept model, or nil.
func (r *Record) best() *validationRow {
	for _, row := range slices.Backward(r.rows) {
		if v, ok := row.(validationRow); ok && v.Best {
			return &v
		}
	}
	return nil
}

// lineage returns the run and then those of its rounds that trained its own model.
func (r *Record) lineage() []*Record {
	return slices.DeleteFunc(append([]*Record{r}, r.rounds...), func(round *Record) bool { return round.reverse })
}

package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/tolk-mt/tolk/bpe"
	"github.com/tolk-mt/tolk/internal/atomicfile"
	"github.com/tolk-mt/tolk/langid"
	"github.com/tolk-mt/tolk/model"
)

// outcomeFiles are those of a finished training, beside its translations. The model's configuration
// goes last, so that a model folder which has one is complete.
var outcomeFiles = []string{
	analysisFile,
	filepath.Join(modelFolder, langid.FileName),
	filepath.Join(modelFolder, bpe.FileName),
	filepath.Join(modelFolder, model.WeightsFile),
	modelConfigFile,
}

// copyOutcome gives f the model, the translations and the analysis behind some results. Other files stay.
func (f *folder) copyOutcome(results *Results) error {
	if err := f.removeTranslationsBut(results.Tests); err != nil {
		return err
	}
	from := folder{dir: results.folder}
	for _, test := range results.Tests {
		name := test.TranslationFile()
		content, err := os.ReadFile(from.path(name))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return err
		}
		if err := f.writeEditable(name, content); err != nil {
			return err
		}
	}
	for _, name := range outcomeFiles {
		if !from.has(name) {
			continue
		}
		copyTo := func(path string) error { return atomicfile.Copy(path, from.path(name)) }
		if err := f.replace(name, copyTo); err != nil {
			return err
		}
	}
	return nil
}

// keepFirstRound sets aside the outcome of round 0, since later rounds replace it.
func (f *folder) keepFirstRound(results *Results) error {
	first := f.within(roundFolder(0, ""))
	if results.folder != first.dir {
		if err := first.copyOutcome(results); err != nil {
			return err
		}
	}
	results.folder = first.dir
	return first.writeJSON(resultsFile, results)
}

// earlierRound is a finished round that was made under a smaller budget.
type earlierRound struct {
	name          string // within the run folder, with slashes
	budget, round int
}

func parseEarlierRound(name string) (earlierRound, bool) {
	e := earlierRound{name: name}
	_, err := fmt.Sscanf(name+"\n", roundsFolder+"-%d/%d\n", &e.budget, &e.round)
	return e, err == nil && e.round > 0 // the checkpoints have what round 0 came to
}

// earlierRounds lists them oldest first.
func (f *folder) earlierRounds() []earlierRound {
	names, _ := fs.Glob(os.DirFS(f.dir), roundsFolder+"-*/*") // the pattern is valid
	var rounds []earlierRound
	for _, name := range names {
		if e, ok := parseEarlierRound(name); ok && f.has(filepath.Join(name, resultsFile)) {
			rounds = append(rounds, e)
		}
	}
	slices.SortFunc(rounds, func(a, b earlierRound) int { return cmp.Or(a.budget-b.budget, a.round-b.round) })
	return rounds
}

// incumbent returns the best round that smaller budgets came to, or nil. It stays the run's model until it is beaten.
func (r *run) incumbent(ctx context.Context) (*Results, error) {
	earlier, name := lineage{options: r.Options}, ""
	for _, e := range r.folder.earlierRounds() {
		if results := r.folder.within(e.name).finishedResults(); results != nil && earlier.consider(results) {
			name = e.name
		}
	}
	if name == "" {
		return nil, nil
	}
	results, err := r.finishedRound(ctx, name)
	if results != nil {
		results.KeptFrom = name
	}
	return results, err
}

package run

import (
	"context"
	"errors"
	"maps"
	"os"
	"strings"

	"github.com/tolk-mt/tolk/langid"
	"github.com/tolk-mt/tolk/model"
)

// searchChanged reports whether a finished run is asked for another search than its tests were scored with.
func (f *folder) searchChanged(earlier *manifest, o Options) bool {
	if len(o.Settings) == 0 {
		return f.searchesOtherwise(o.Search)
	}
	search := maps.Clone(o.Settings)
	maps.DeleteFunc(search, func(key, _ string) bool { return !strings.HasPrefix(key, searchKeys) })
	return len(earlier.changedSettings(search)) > 0
}

// searchesOtherwise reports whether the folder's model has another search.
func (f *folder) searchesOtherwise(search model.Search) bool {
	config, _ := readOptional[model.Config](f, modelConfigFile) // whoever loads the model reports any damage
	return config != nil && withSearch(&model.Model{Config: *config}, search).Search != config.Search
}

// rescore gives the finished model in f the run's search, and scores the tests again. It needs no checkpoint.
func (r *run) rescore(ctx context.Context, f *folder, results *Results) error {
	m, err := model.Load(os.DirFS(f.path(modelFolder)))
	if err != nil {
		return err
	}
	m = withSearch(m, r.Search)
	r.Progress.Printf("the search has changed: scoring the tests of %s again", f.dir)
	s := scorer{Machine: r.Machine, bleu: r.BLEU}
	if m.Tagged {
		if s.identifier, err = langid.Load(f.path(modelFolder)); err != nil {
			return err
		}
	}
	translator, err := r.NewTranslator(m)
	if err != nil {
		return err
	}
	err = r.testing(f, m).scoreTests(ctx, s, translator, results)
	if err := errors.Join(err, translator.Close()); err != nil {
		return err
	}
	if err := f.writeJSON(resultsFile, results); err != nil {
		return err
	}
	return f.saveModel(m) // last, since its search marks the work as done
}

// finishedRound returns the results of a round with the run's search, or nil if it is not finished.
func (r *run) finishedRound(ctx context.Context, name string) (*Results, error) {
	f := r.folder.within(name)
	results := f.finishedResults()
	if results == nil || !f.searchesOtherwise(r.Search) {
		return results, nil
	}
	return results, r.rescore(ctx, f, results)
}

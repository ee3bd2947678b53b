package run

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/tolk-mt/tolk/data"
	"github.com/tolk-mt/tolk/langid"
	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/run/folder"
	"github.com/tolk-mt/tolk/train"
	"github.com/tolk-mt/tolk/train/team"
	"github.com/tolk-mt/tolk/translate"
)

// tester scores a finished model, and writes what comes of that into the model's run folder.
type tester struct {
	folder     *folder.Folder
	translator *team.Translator
	scorer     train.Scorer
	// These are the corpus's sets whose languages the model has.
	dev, untrainedDev, tests []data.Set
}

// newTester takes an identifier for a model that writes several languages. The caller closes the translator.
func (j *job) newTester(f *folder.Folder, m *model.Model, identifier *langid.Identifier) (*tester, error) {
	translator, err := j.NewTranslator(m)
	if err != nil {
		return nil, err
	}
	known := func(sets []data.Set) []data.Set {
		isUnknown := func(set data.Set) bool { return !translator.Describe().Directions.Reach(set.Direction) }
		return slices.DeleteFunc(slices.Clone(sets), isUnknown)
	}
	t := &tester{folder: f, translator: translator, scorer: train.Scorer{Machine: j.Machine, Settings: j.Training.Scoring}}
	t.dev, t.untrainedDev, t.tests = known(j.corpus.Dev), known(j.corpus.UntrainedDev), known(j.corpus.Test)
	if translator.Describe().Multilingual {
		t.scorer.Identifier = identifier
	}
	return t, nil
}

// test saves a model that training has kept, with its routes and its identifier, and completes its results.
func (j *job) test(ctx context.Context, f *folder.Folder, m *model.Model, results *folder.Results) (err error) {
	if err := f.SaveModel(m); err != nil {
		return err
	}
	identifier := j.identifier()
	if err := f.SaveIdentifier(identifier); err != nil {
		return err
	}
	t, err := j.newTester(f, m, identifier)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, t.translator.Close()) }()
	routeScores, err := t.chooseRoutes(ctx, m, j.Training.Select)
	if err != nil {
		return err
	}
	results.Dev = append(slices.Clip(results.Dev), routeScores...)
	return t.scoreTests(ctx, results)
}

// rescore gives the finished model in f the run's search, and scores the tests again. It needs no checkpoint.
func (j *job) rescore(ctx context.Context, f *folder.Folder, results *folder.Results) error {
	m, err := f.LoadModel()
	if err != nil {
		return err
	}
	m = m.WithSearch(j.Search)
	j.Progress.Printf("the search has changed: scoring the tests of %s again", f.Dir)
	var identifier *langid.Identifier
	if m.Tagged {
		identifier, err = langid.Load(f.Path(folder.ModelDir))
		if err != nil {
			return err
		}
	}
	t, err := j.newTester(f, m, identifier)
	if err != nil {
		return err
	}
	if err := errors.Join(t.scoreTests(ctx, results), t.translator.Close()); err != nil {
		return err
	}
	if err := f.WriteJSON(folder.ResultsFile, results); err != nil {
		return err
	}
	return f.SaveModel(m) // last, since its search marks the work as done
}

// greedy is the search for dev sets, as in validation.
var greedy = translate.Options{Beam: 1}

// chooseRoutes scores the dev sets of untrained directions, and saves the better route of each with the model.
func (t *tester) chooseRoutes(ctx context.Context, m *model.Model, by train.Select) (train.Scores, error) {
	scored, err := t.scorer.Score(ctx, t.translator, t.untrainedDev, greedy)
	if err != nil || len(scored) == 0 {
		return nil, err
	}
	scores := t.scorer.WithWarnings(scored)
	routed := m.With(m.Weights)
	routed.Routes = by.Routes(scores)
	return scores, t.folder.SaveModel(routed)
}

// scoreTests sets the results' tests and samples, and writes the translations and their analysis.
func (t *tester) scoreTests(ctx context.Context, results *folder.Results) error {
	tests, err := t.scorer.Score(ctx, t.translator, t.tests, translate.Options{})
	if err != nil {
		return err
	}
	results.Tests = t.scorer.WithWarnings(tests)
	results.Samples, err = samples(ctx, t.translator.Translator, slices.Concat(t.tests, t.dev, t.untrainedDev))
	if err != nil {
		return err
	}
	if err := t.writeAnalysis(ctx, tests); err != nil {
		return err
	}
	for _, test := range tests {
		text := strings.Join(test.Translations, "\n") + "\n"
		if err := t.folder.WriteEditable(folder.TranslationFile(test.SetScore), []byte(text)); err != nil {
			return err
		}
	}
	return t.folder.RemoveTranslationsBut(results.Tests)
}

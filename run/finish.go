package run

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/tolk-mt/tolk/data"
	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/train/team"
	"github.com/tolk-mt/tolk/translate"
)

const (
	sampleCount = 3
	// longestSample is in bytes.
	longestSample = 300
)

// test saves the kept model, scores it and writes its translations.
func (r *run) test(ctx context.Context, end ending) (results *Results, err error) {
	f := r.folder.within(r.folder.modelIn)
	results = end.results()
	results.Synthetic, results.folder = r.corpus.Synthetic, f.dir
	m, err := end.claimed(ctx, results)
	if err != nil {
		return nil, err
	}
	if err := f.saveModel(m); err != nil {
		return nil, err
	}
	translator, err := r.NewTranslator(m)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, translator.Close()) }()
	t, s := r.testing(f, m), scorer{Machine: r.Machine, bleu: r.BLEU}
	if s.identifier, err = t.learnIdentifier(); err != nil {
		return nil, err
	}
	routeScores, err := t.chooseRoutes(ctx, s, translator, m)
	if err != nil {
		return nil, err
	}
	results.Dev = append(slices.Clip(results.Dev), routeScores...)
	return results, t.scoreTests(ctx, s, translator, results)
}

// results holds what is known before the tests.
func (e ending) results() *Results {
	results := &Results{
		Train: Summary{
			Steps: e.Step, Epochs: e.Epochs, BestStep: e.Step, StoppedEarly: e.Step < e.Plan.Budget,
			Seconds: e.Work.Seconds, TargetTokens: e.Work.Tokens, TargetTokensPerSecond: e.Work.speedSince(work{}),
			Parameters: e.model.Parameters(),
		},
		Dev: Scores{},
	}
	if e.Best != nil {
		results.Train.BestStep, results.Dev = e.Best.Step, e.Best.Sets
	}
	return results
}

// claimed returns the model with only the directions that it translates, and notes the others in results.
func (e ending) claimed(ctx context.Context, results *Results) (m *model.Model, err error) {
	if results.Unlearned, err = e.claims.unlearned(ctx, e.model, results.Train.BestStep); err != nil {
		return nil, err
	}
	if results.Forgotten, err = e.claims.forgotten(ctx, e.model); err != nil {
		return nil, err
	}
	m = e.claims.withdraw(e.model, slices.Concat(results.Unlearned, results.Forgotten))
	results.Forgotten = without(results.Forgotten, m.Directions) // the base, if that is what is left, has them
	results.directions = m.Directions
	return m, nil
}

// testing returns the run as it scores a model: writing into f, and with only the sets whose languages the model has.
func (r *run) testing(f *folder, m *model.Model) *run {
	known := func(sets []data.Set) []data.Set {
		return slices.DeleteFunc(slices.Clone(sets), func(set data.Set) bool { return !m.Translates(set.Direction) })
	}
	t, corpus, prepared := *r, *r.corpus, *r.corpus.Prepared
	prepared.Dev, prepared.UntrainedDev = known(prepared.Dev), known(prepared.UntrainedDev)
	prepared.Test = known(prepared.Test)
	corpus.Prepared = &prepared
	t.folder, t.corpus = f, &corpus
	return &t
}

// scoreTests sets the results' tests and samples, and writes the translations and their analysis.
func (r *run) scoreTests(ctx context.Context, s scorer, translator *team.Translator, results *Results) error {
	tests, err := s.scoreSets(ctx, translator, r.corpus.Test, translate.Options{})
	if err != nil {
		return err
	}
	results.Tests = s.report(tests)
	sets := slices.Concat(r.corpus.Test, r.corpus.Dev, r.corpus.UntrainedDev)
	if results.Samples, err = samples(ctx, translator.Translator, sets); err != nil {
		return err
	}
	if err := r.analyse(ctx, s, translator.Translator, tests); err != nil {
		return err
	}
	for _, t := range tests {
		text := strings.Join(t.translations, "\n") + "\n"
		if err := r.folder.writeEditable(t.TranslationFile(), []byte(text)); err != nil {
			return err
		}
	}
	return r.folder.removeTranslationsBut(results.Tests)
}

// samples translates a few lines of the first set in a trained direction, then one of the first that needs a pivot.
func samples(ctx context.Context, translator *translate.Translator, sets []data.Set) ([]Sample, error) {
	trained := translator.Model().Directions
	var direct, pivoted []Sample
	for _, set := range sets {
		if slices.Contains(trained, set.Direction) {
			if len(direct) == 0 {
				direct = printable(set, "", sampleCount)
			}
		} else if pivot := lang.PivotFor(trained, set.Direction); pivot != "" && len(pivoted) == 0 {
			pivoted = printable(set, pivot, 1)
		}
	}
	chosen := append(append([]Sample{}, direct...), pivoted...)
	for i, s := range chosen {
		translations, err := translator.Translate(ctx, []string{s.Source}, translate.Options{From: s.Direction.From, To: s.Direction.To, Pivot: s.Pivot})
		if err != nil {
			return nil, err
		}
		chosen[i].Translation = translations[0]
	}
	return chosen, nil
}

// printable returns the first lines of a set that are fit to print, untranslated.
func printable(set data.Set, pivot string, count int) []Sample {
	var lines []Sample
	for i := 0; i < len(set.Sources) && len(lines) < count; i++ {
		if source := set.Sources[i]; strings.TrimSpace(source) != "" && len(source) <= longestSample {
			lines = append(lines, Sample{Direction: set.Direction, Pivot: pivot, Source: source, Reference: set.References[i]})
		}
	}
	return lines
}

// Finished returns the results that [Run] would return at once, or nil if it has work to do.
// It writes nothing in the run folder and needs no lock on it.
func Finished(ctx context.Context, o Options) (*Results, error) {
	f := &folder{dir: o.Folder}
	// The manifest is read first: a larger budget removes the old results before it replaces that.
	earlier, err := f.readManifest()
	if earlier == nil {
		return nil, err
	}
	if o, err = o.tailored(ctx, earlier); err != nil {
		return nil, err
	}
	if err := f.refuse(earlier.forbiddenChanges(o)); err != nil {
		return nil, err
	}
	results := f.finishedResults()
	if results == nil {
		return nil, nil
	}
	c, now, closeData, err := openData(ctx, o)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(f.refuse(earlier.changedData(now)), closeData()); err != nil {
		return nil, err
	}
	if !earlier.sameLength(now) || f.searchChanged(earlier, o) {
		return nil, nil
	}
	results.selection = Select{Metric: o.Select.Metric, Directions: c.spelled(o.Select.Directions)}
	return results, nil
}

// Status says whether a run folder is "new", "started" or "finished", whatever its settings and budget were.
func Status(dir string) string {
	switch f := (&folder{dir: dir}); {
	case f.has(resultsFile):
		return "finished"
	case f.has(manifestFile):
		return "started"
	}
	return "new"
}

// finishedResults returns nil unless the results and the model are there. A checkpoint gives both again.
func (f *folder) finishedResults() *Results {
	var results Results
	if found, err := f.readJSON(resultsFile, &results); !found || err != nil {
		return nil
	}
	m, err := model.Load(os.DirFS(f.path(modelFolder)))
	if err != nil {
		return nil
	}
	results.folder, results.directions = f.dir, m.Directions
	return &results
}

package run

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/tolk-mt/tolk/data"
	"github.com/tolk-mt/tolk/eval"
	"github.com/tolk-mt/tolk/langid"
	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/translate"
)

// EvaluateOptions names test sets and says how to score them.
type EvaluateOptions struct {
	// Data's training files are read only for a held-out test set that the run folder does not store.
	Data data.Options
	// Base is that of the run which held such a set out.
	Base *model.Model
	BLEU eval.BLEUOptions
	// Search changes the model's own settings. Its languages are set for each test set.
	Search translate.Options
	// Ensemble holds further models that translate together with the first.
	Ensemble []string

	Machine
}

// Evaluate scores a model folder or run folder on each test set and route that it can take, as [Run] does.
func Evaluate(ctx context.Context, dir string, o EvaluateOptions) (scores Scores, err error) {
	if err := o.Check(); err != nil {
		return nil, err
	}
	dirs := append([]string{dir}, o.Ensemble...)
	translator, err := o.OpenModels(dirs...)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, translator.Close()) }()
	m := translator.Model()
	o.Data.Base, o.Data.Threads, o.Data.Progress = baseOf(o.Base), o.Threads, o.Progress
	sets, err := unseenSets(ctx, dirs, o.Data)
	if err != nil {
		return nil, err
	}
	for i := range sets {
		sets[i].Direction = spelledAs(m.Directions, sets[i].Direction)
	}
	sets = slices.DeleteFunc(sets, func(set data.Set) bool {
		unknown := !m.Translates(set.Direction)
		if unknown {
			o.Progress.Printf("skipping %s %s, a direction that the model cannot translate", set.Name, set.Direction)
		}
		return unknown
	})
	if len(sets) == 0 {
		return nil, fmt.Errorf("no test set is in a direction of %s, which translates %v; check directions and data.test", dir, m.Directions)
	}
	s := scorer{Machine: o.Machine, bleu: o.BLEU}
	if m.Tagged {
		if s.identifier, err = langid.Load(translate.ModelDir(dir)); err != nil {
			return nil, err
		}
	}
	results, err := s.scoreSets(ctx, translator, sets, o.Search)
	return s.report(results), err
}

// unseenSets returns the test sets for some models, none of which was trained on a held-out one.
func unseenSets(ctx context.Context, dirs []string, o data.Options) ([]data.Set, error) {
	sets, err := testSetsFor(ctx, dirs[0], o)
	if err != nil || !o.HoldsOutTests() {
		return sets, err
	}
	for _, dir := range dirs[1:] {
		others, err := testSetsFor(ctx, dir, o)
		if err != nil {
			return nil, err
		}
		if !reflect.DeepEqual(others, sets) {
			return nil, fmt.Errorf("%s and %s held out different lines, so each may have been trained on the other's; "+
				"give the test set as files", dirs[0], dir)
		}
	}
	return sets, nil
}

// testSetsFor returns the test sets as the run of the model in dir has them, if it lies in one.
func testSetsFor(ctx context.Context, dir string, o data.Options) ([]data.Set, error) {
	run := folder{dir: filepath.Join(translate.ModelDir(dir), "..")}
	m, _ := run.readManifest() // a model needs no run around it
	switch {
	case m != nil && (o.HoldsOutTests() || m.hasTestFiles(ctx, o)):
		return m.testSets(ctx, o)
	case o.HoldsOutTests():
		return nil, fmt.Errorf("a test set is held out of the training text, and only the run folder of %s can show "+
			"that it was not trained on; name the run folder, or give the test set as files", dir)
	}
	return data.TestSets(ctx, o)
}

// hasTestFiles reports whether the run read o's test files under rules that are no longer the newest.
// Other files are read as well as tolk now can.
func (m *manifest) hasTestFiles(ctx context.Context, o data.Options) bool {
	if m.DataVersion == data.Version {
		return false
	}
	files := o.TestFiles(nil)
	files.Test, files.Base, files.BPE, files.Progress = nil, nil, data.BPEOptions{}, nil
	inputs, err := data.Inputs(ctx, files) // reading them reports any error
	isNew := func(now data.Input) bool {
		return !slices.ContainsFunc(m.Inputs, func(was data.Input) bool { return was.SHA256 == now.SHA256 })
	}
	return err == nil && !slices.ContainsFunc(inputs, isNew)
}

// testSets reads o's test sets by the run's rules. A held-out one is the run's stored one, or else is
// drawn again from a corpus that must be the run's.
func (m *manifest) testSets(ctx context.Context, o data.Options) (sets []data.Set, err error) {
	o = m.withVocabulary(o)
	if o.Pinned, err = m.pin(m.dir, o.Pinned); err != nil {
		return nil, err
	}
	draws, err := o.DrawsTests()
	if err != nil {
		return nil, err
	}
	if !draws {
		if o.HoldsOutTests() {
			o.Progress.Printf("the held-out lines are those in %s", filepath.Join(m.dir, heldOutFolder))
		}
		return data.TestSets(ctx, o)
	}
	corpus, err := data.Prepare(ctx, o)
	if err != nil {
		return nil, err
	}
	if corpus.Fingerprint != m.Corpus || len(m.changedHeldOut(newDataRecord(corpus))) > 0 {
		err = fmt.Errorf("this seed or data section holds out other lines than the run did, "+
			"and the model may have been trained on them; use %s", filepath.Join(m.dir, configFile))
	}
	return corpus.Test, errors.Join(err, corpus.Close())
}

// TestSets returns those of the run that o has made.
func TestSets(ctx context.Context, o Options) ([]data.Set, error) {
	m, err := (&folder{dir: o.Folder}).requireManifest()
	if err != nil {
		return nil, err
	}
	return m.testSets(ctx, o.DataWithBase())
}

package run

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/tolk-mt/tolk/data"
	"github.com/tolk-mt/tolk/run/folder"
)

// TestSets reads o's test sets as the run in a folder has them.
func TestSets(ctx context.Context, dir string, o data.Options) ([]data.Set, error) {
	m, err := folder.At(dir).RequireManifest()
	if err != nil {
		return nil, err
	}
	return testSetsOf(ctx, m, o)
}

// unseenSets returns the test sets for the models in some folders, none of which was trained on a held-out one.
func unseenSets(ctx context.Context, dirs []string, o data.Options) ([]data.Set, error) {
	if len(dirs) == 0 {
		return data.TestSets(ctx, o)
	}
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
	m := folder.ManifestAround(dir)
	switch {
	case m != nil && (o.HoldsOutTests() || readUnderOlderRules(ctx, m, o)):
		return testSetsOf(ctx, m, o)
	case o.HoldsOutTests():
		return nil, fmt.Errorf("a test set is held out of the training text, and only the run folder of %s can show "+
			"that it was not trained on; name the run folder, or give the test set as files", dir)
	}
	return data.TestSets(ctx, o)
}

// readUnderOlderRules reports whether a run read o's test files under rules that are no longer the newest.
// Other files are read as well as tolk now can.
func readUnderOlderRules(ctx context.Context, m *folder.Manifest, o data.Options) bool {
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

// testSetsOf reads o's test sets by a run's rules. A held-out one is the run's stored one, or else is
// drawn again from a corpus that must be the run's.
func testSetsOf(ctx context.Context, m *folder.Manifest, o data.Options) (sets []data.Set, err error) {
	o = m.WithVocabulary(o)
	o.Pinned, err = m.Pin(o.Pinned)
	if err != nil {
		return nil, err
	}
	draws, err := o.DrawsTests()
	if err != nil {
		return nil, err
	}
	if !draws {
		if o.HoldsOutTests() {
			o.Progress.Printf("the held-out lines are those in %s", filepath.Join(m.Dir, folder.HeldOutDir))
		}
		return data.TestSets(ctx, o)
	}
	prepared, err := data.Prepare(ctx, o)
	if err != nil {
		return nil, err
	}
	sameLines := prepared.Fingerprint == m.Corpus && len(m.ChangedHeldOut(folder.NewDataRecord(prepared))) == 0
	if !sameLines {
		err = fmt.Errorf("this seed or data section holds out other lines than the run did, "+
			"and the model may have been trained on them; use %s", filepath.Join(m.Dir, folder.ConfigFile))
	}
	return prepared.Test, errors.Join(err, prepared.Close())
}

package train

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/tolk-mt/tolk/data"
)

func TestAHeldOutSetIsScoredOnlyAsTheRunDrewIt(t *testing.T) {
	o := toyOptions(t)
	o.Data.Test, o.Data.Seed = []data.Corpus{{Holdout: 10}}, 1
	results, err := Run(t.Context(), o)
	must(t, err)
	again := EvaluateOptions{Data: o.Data, Machine: o.Machine}
	if scores, err := Evaluate(t.Context(), o.Folder, again); err != nil || !slices.Equal(scores, results.Tests) {
		t.Errorf("got %v, %v; want %v", scores, err, results.Tests)
	}
}

func TestAHeldOutSetIsFoundWithTheVocabularyThatTheRunChose(t *testing.T) {
	open := toyOptions(t)
	open.Data.Test = []data.Corpus{{Holdout: 10}}
	settled := open
	settled.Data.BPE.Size, settled.Settings = 330, map[string]string{"bpe.size": "330"}
	results := mustRun(t, settled)
	corpora := os.DirFS(filepath.Join(open.Data.CacheDir, "corpora"))
	before, _ := fs.Glob(corpora, "*")

	scores, err := Evaluate(t.Context(), open.Folder, EvaluateOptions{Data: open.Data, Machine: open.Machine})
	if err != nil || !slices.Equal(scores, results.Tests) {
		t.Errorf("got %v, %v; want %v", scores, err, results.Tests)
	}
	if sets, err := TestSets(t.Context(), open); err != nil || len(sets) != 1 {
		t.Errorf("got %d sets, %v", len(sets), err)
	}
	if after, _ := fs.Glob(corpora, "*"); len(before) == 0 || !slices.Equal(after, before) {
		t.Errorf("the cache held %v, and now holds %v", before, after)
	}
}

package run

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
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
	again.Data.Test = []data.Corpus{{Holdout: 11}}
	_, err = Evaluate(t.Context(), o.Folder, again)
	wantError(t, err, "may have been trained on")

	again.Data.Test, again.Data.Seed, again.Data.Root = o.Data.Test, 2, t.TempDir()
	if scores, err := Evaluate(t.Context(), o.Folder, again); err != nil || !slices.Equal(scores, results.Tests) {
		t.Errorf("with another seed and no corpus: got %v, %v; want %v", scores, err, results.Tests)
	}
}

func TestStoredHeldOutLinesAreChecked(t *testing.T) {
	o := toyOptions(t)
	o.Data.Dev, o.Data.Test = nil, []data.Corpus{{Holdout: 10}}
	mustRun(t, o)
	path := filepath.Join(o.Folder, heldOutFolder, "test.test.it")
	stored := textOf(t, path)
	must(t, os.WriteFile(path, []byte("uno\n"+stored), 0o666))
	o.Budget.Steps++
	wantError(t, runError(t, o), "test.test.it is not as the run wrote it")
	must(t, os.Remove(path))
	mustRun(t, o)
	if again := textOf(t, path); again != stored {
		t.Errorf("the lines were %q, and are now %q", stored, again)
	}
}

func TestADefaultThatDropsMostPairsIsRefused(t *testing.T) {
	o := toyOptions(t)
	for _, code := range []string{"en", "it"} {
		path := filepath.Join(o.Data.Root, "train."+code)
		text := textOf(t, path) + strings.Repeat(strings.Repeat(code+" ", 300)+"\n", 500)
		must(t, os.WriteFile(path, []byte(text), 0o666))
	}
	wantError(t, runError(t, o), "raise data.max_length")
	o.Data.Filter.MaxLength = 100
	mustRun(t, o)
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

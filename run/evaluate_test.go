package run_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/tolk-mt/tolk/data"
	"github.com/tolk-mt/tolk/run"
	"github.com/tolk-mt/tolk/run/folder"
	"github.com/tolk-mt/tolk/run/internal/toy"
)

func TestAHeldOutSetIsScoredOnlyAsTheRunDrewIt(t *testing.T) {
	o := toy.Options(t)
	o.Data.Test, o.Data.Seed = []data.Corpus{{Holdout: 10}}, 1
	results, err := o.Train(t.Context())
	must(t, err)
	again := o.Data
	if scores, err := evaluate(t, o.Folder, again); err != nil || !reflect.DeepEqual(scores, results.Tests) {
		t.Errorf("got %v, %v; want %v", scores, err, results.Tests)
	}
	again.Test = []data.Corpus{{Holdout: 11}}
	_, err = evaluate(t, o.Folder, again)
	wantError(t, err, "may have been trained on")

	again.Test, again.Seed, again.Root = o.Data.Test, 2, t.TempDir()
	if scores, err := evaluate(t, o.Folder, again); err != nil || !reflect.DeepEqual(scores, results.Tests) {
		t.Errorf("with another seed and no corpus: got %v, %v; want %v", scores, err, results.Tests)
	}
}

func TestStoredHeldOutLinesAreChecked(t *testing.T) {
	o := toy.Options(t)
	o.Data.Dev, o.Data.Test = nil, []data.Corpus{{Holdout: 10}}
	mustRun(t, o)
	path := filepath.Join(o.Folder, folder.HeldOutDir, "test.test.it")
	stored := textOf(t, path)
	must(t, os.WriteFile(path, []byte("uno\n"+stored), 0o666))
	o.Training.Budget.Steps++
	wantError(t, runError(t, o), "test.test.it is not as the run wrote it")
	must(t, os.Remove(path))
	mustRun(t, o)
	if again := textOf(t, path); again != stored {
		t.Errorf("the lines were %q, and are now %q", stored, again)
	}
}

func TestADefaultThatDropsMostPairsIsRefused(t *testing.T) {
	o := toy.Options(t)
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
	open := toy.Options(t)
	open.Data.Test = []data.Corpus{{Holdout: 10}}
	settled := open
	settled.Data.BPE.Size, settled.Settings = 330, map[string]string{"bpe.size": "330"}
	results := mustRun(t, settled)
	corpora := os.DirFS(filepath.Join(open.Data.CacheDir, "corpora"))
	before, _ := fs.Glob(corpora, "*")

	scores, err := evaluate(t, open.Folder, open.Data)
	if err != nil || !reflect.DeepEqual(scores, results.Tests) {
		t.Errorf("got %v, %v; want %v", scores, err, results.Tests)
	}
	if sets, err := run.TestSets(t.Context(), open.Folder, open.Data); err != nil || len(sets) != 1 {
		t.Errorf("got %d sets, %v", len(sets), err)
	}
	if after, _ := fs.Glob(corpora, "*"); len(before) == 0 || !slices.Equal(after, before) {
		t.Errorf("the cache held %v, and now holds %v", before, after)
	}
}

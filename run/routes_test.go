package run_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/tolk-mt/tolk/data"
	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/run"
	"github.com/tolk-mt/tolk/run/folder"
	"github.com/tolk-mt/tolk/run/internal/toy"
	"github.com/tolk-mt/tolk/train"
)

// multilingualOptions trains en<>it and en<>ro, on two corpora of unlike size.
func multilingualOptions(t *testing.T) run.Options {
	t.Helper()
	o, all := toy.Options(t), []string{"en", "it", "ro"}
	o.Data.Root, o.Data.AllDirections = data.QuickstartRoot, true
	o.Data.BPE.Merges, o.Data.Sampling.Temperature = 100, 2
	o.Data.Train = []data.Corpus{
		{Languages: []string{"en", "it"}, Path: "dev.{lang}", MaxLines: 60},
		{Languages: []string{"en", "ro"}, Path: "train.{lang}", MaxLines: 9},
	}
	o.Data.Dev = []data.Corpus{{Languages: all, Path: "test.{lang}", MaxLines: 3}}
	o.Data.Test = []data.Corpus{{Languages: all, Path: "test.{lang}", MaxLines: 5}}
	o.Training.Budget.Steps, o.Training.BPEDropout, o.Search.Beam, o.Search.MaxLengthRatio = 7, 0.1, 2, 0.2
	return o
}

func TestResumeIsExactWithSeveralCorporaAndDirections(t *testing.T) {
	straight := multilingualOptions(t)
	want := mustRun(t, straight)
	broken := elsewhere(t, straight)
	broken.StopAfter = time.Nanosecond
	for step := 1; step < want.Train.Steps; step++ {
		if err := runError(t, broken); !errors.Is(err, run.Stopped{Step: step, Budget: want.Train.Steps}) {
			t.Fatalf("call %d: %v", step, err)
		}
	}
	got := mustRun(t, broken)
	wantEqual(t, "scores", []train.Scores{got.Dev, got.Tests}, []train.Scores{want.Dev, want.Tests})
	wantSameModel(t, broken, straight)
	wantEqual(t, "rows", untimedRows(t, broken), untimedRows(t, straight))
}

func TestUntrainedDirectionsAreScoredOnBothRoutes(t *testing.T) {
	o := multilingualOptions(t)
	results := mustRun(t, o)
	var files []string
	for _, s := range results.Tests {
		if _, err := os.Stat(filepath.Join(o.Folder, folder.TranslationFile(s))); err != nil || s.WrongLanguage == nil {
			t.Errorf("%+v: %v", s, err)
		}
		files = append(files, filepath.Base(folder.TranslationFile(s)))
	}
	wantEqual(t, "files", files[4:], []string{
		"test.it-ro.zero-shot.txt", "test.it-ro.pivot.txt", "test.ro-it.zero-shot.txt", "test.ro-it.pivot.txt",
	})
	m, err := model.Load(os.DirFS(filepath.Join(o.Folder, folder.ModelDir)))
	must(t, err)
	if len(m.Routes) != 2 {
		t.Errorf("the routes are %v", m.Routes)
	}
	wantEqual(t, "routes", m.Routes, o.Training.Select.Routes(results.Dev[4:]))

	scores, err := evaluate(t, o.Folder, o.Data.TestFiles(m.Directions))
	must(t, err)
	wantEqual(t, "the scores of Evaluate", scores, results.Tests)

	// Without them in the dev set, training and validation are the same, and no route is kept.
	without := elsewhere(t, o)
	without.Data.Dev[0].Directions = m.Directions
	mustRun(t, without)
	wantEqual(t, "rows", untimedRows(t, without), untimedRows(t, o))
	m, err = model.Load(os.DirFS(filepath.Join(without.Folder, folder.ModelDir)))
	must(t, err)
	wantEqual(t, "routes", len(m.Routes), 0)
}

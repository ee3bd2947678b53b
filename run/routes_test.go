package run

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"github.com/tolk-mt/tolk/data"
	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/model"
)

// multilingualOptions trains en<>it and en<>ro, on two corpora of unlike size.
func multilingualOptions(t *testing.T) Options {
	t.Helper()
	o, all := toyOptions(t), []string{"en", "it", "ro"}
	o.Data.Root, o.Data.AllDirections, o.Data.BPE.Merges, o.Data.Sampling.Temperature = data.QuickstartRoot, true, 100, 2
	o.Data.Train = []data.Corpus{
		{Languages: []string{"en", "it"}, Path: "dev.{lang}", MaxLines: 60}, {Languages: []string{"en", "ro"}, Path: "train.{lang}", MaxLines: 9},
	}
	o.Data.Dev = []data.Corpus{{Languages: all, Path: "test.{lang}", MaxLines: 3}}
	o.Data.Test = []data.Corpus{{Languages: all, Path: "test.{lang}", MaxLines: 5}}
	o.Budget.Steps, o.BPEDropout, o.Search.Beam, o.Search.MaxLengthRatio = 7, 0.1, 2, 0.2
	return o
}

func TestResumeIsExactWithSeveralCorporaAndDirections(t *testing.T) {
	straight := multilingualOptions(t)
	want := mustRun(t, straight)
	broken := elsewhere(t, straight)
	broken.StopAfter = time.Nanosecond
	for step := 1; step < want.Train.Steps; step++ {
		if err := runError(t, broken); !errors.Is(err, Stopped{Step: step, Budget: want.Train.Steps}) {
			t.Fatalf("call %d: %v", step, err)
		}
	}
	if got := mustRun(t, broken); !reflect.DeepEqual([]Scores{got.Dev, got.Tests}, []Scores{want.Dev, want.Tests}) {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	wantSameModel(t, broken, straight)
	wantSlice(t, "rows", untimedRows(t, broken), untimedRows(t, straight)...)
}

func TestUntrainedDirectionsAreScoredOnBothRoutes(t *testing.T) {
	o := multilingualOptions(t)
	results := mustRun(t, o)
	var files []string
	for _, s := range results.Tests {
		if _, err := os.Stat(filepath.Join(o.Folder, s.TranslationFile())); err != nil || s.WrongLanguage == nil {
			t.Errorf("%+v: %v", s, err)
		}
		files = append(files, filepath.Base(s.TranslationFile()))
	}
	wantSlice(t, "files", files[4:], "test.it-ro.zero-shot.txt", "test.it-ro.pivot.txt", "test.ro-it.zero-shot.txt", "test.ro-it.pivot.txt")
	m, err := model.Load(os.DirFS(filepath.Join(o.Folder, modelFolder)))
	must(t, err)
	if len(m.Routes) != 2 {
		t.Errorf("the routes are %v", m.Routes)
	}
	wantSlice(t, "routes", m.Routes, betterRoutes(results.Dev[4:], "chrf")...)

	scores, err := Evaluate(t.Context(), o.Folder, EvaluateOptions{Data: o.Data.TestFiles(m.Directions), Machine: o.Machine})
	if must(t, err); !reflect.DeepEqual(scores, results.Tests) {
		t.Errorf("Evaluate gave\n%s\nwant\n%s", scores, results.Tests)
	}

	// Without them in the dev set, training and validation are the same, and no route is kept.
	without := elsewhere(t, o)
	without.Data.Dev[0].Directions = m.Directions
	mustRun(t, without)
	wantSlice(t, "rows", untimedRows(t, without), untimedRows(t, o)...)
	m, err = model.Load(os.DirFS(filepath.Join(without.Folder, modelFolder)))
	must(t, err)
	wantSlice(t, "routes", m.Routes)
}

func TestTheBetterRouteIsSummedOverSetsAndThePivotWinsATie(t *testing.T) {
	d := lang.Direction{From: "it", To: "ro"}
	scores := Scores{
		{Direction: d, Route: lang.ZeroShot, BLEU: 10, ChrF: 50}, {Direction: d, Route: lang.Pivot, Pivot: "en", BLEU: 5, ChrF: 40},
		{Direction: d, Route: lang.ZeroShot, BLEU: 5, ChrF: 30}, {Direction: d, Route: lang.Pivot, Pivot: "en", BLEU: 10, ChrF: 35},
	}
	wantSlice(t, "by chrF", betterRoutes(scores, "loss"), model.Route{Direction: d, Kind: lang.ZeroShot})
	wantSlice(t, "by BLEU", betterRoutes(scores, "bleu"), model.Route{Direction: d, Kind: lang.Pivot, Pivot: "en"})
}

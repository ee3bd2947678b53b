package report

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/tolk-mt/tolk/data"
	"github.com/tolk-mt/tolk/data/clean"
	"github.com/tolk-mt/tolk/eval"
	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/run/folder"
	"github.com/tolk-mt/tolk/run/report/layout"
	"github.com/tolk-mt/tolk/train"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantWords(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("no %q in %.2000s", word, text)
		}
	}
}

func chrF(value float64) eval.ByMetric[float64] {
	return eval.ByMetric[float64]{{Key: "chrf", Value: value}}
}

func TestTheReportFollowsEachValidation(t *testing.T) {
	f := folder.At(t.TempDir())
	must(t, f.WriteJSON(folder.ManifestFile, folder.Manifest{Version: folder.Version, Budget: 30}))
	l, _, err := f.OpenLog(0)
	must(t, err)
	v := Views{Folder: f}
	v.Begin()
	for _, step := range []int{10, 20} {
		v.cost = 0 // as on an idle machine
		set := train.SetScore{Name: "val", Direction: lang.Direction{From: "en", To: "it"}, Metrics: chrF(float64(step))}
		row := train.ValidationRow{Validation: train.Validation{Step: step, Sets: train.Scores{set}}, Best: true}
		must(t, l.Append(row))
		v.Show(row)
		page, err := os.ReadFile(f.Path(layout.FileName))
		must(t, err)
		wantWords(t, string(page), fmt.Sprintf("not finished: %d of 30", step), fmt.Sprintf(">%d.00<", step))
	}
	must(t, errors.Join(v.Close(), l.Close()))
}

func pageOf(t *testing.T, r *Run) string {
	t.Helper()
	page, err := r.Page().HTML()
	must(t, err)
	return string(page)
}

func TestThePageSaysWhetherTrainingStillHelped(t *testing.T) {
	for want, scores := range map[string][]float64{
		"yes: dev chrF went from 41.00 to 43.50 between updates 200 and 300, so a larger": {30, 41, 43.5},
		"no: dev chrF was best at update 200 with 41.00, and is 40.00 at update 400":      {30, 41, 39, 40},
		"unknown after one validation":    {30},
		"unknown, as there is no dev set": {},
	} {
		r, best := &Run{&folder.Record{Manifest: &folder.Manifest{}, Results: &folder.Results{}}}, 0.0
		for i, score := range scores {
			v := train.Validation{Step: 100 * (i + 1), Metrics: chrF(score)}
			r.Rows = append(r.Rows, train.ValidationRow{Validation: v, Best: score > best})
			best = max(best, score)
		}
		wantWords(t, pageOf(t, r), "Still improving</dt><dd>"+want)
	}
}

func TestScoresComeFirstAndReasonsAreExplained(t *testing.T) {
	r, err := Read("../testdata/formats/transformer-model1-checkpoint1-run2")
	must(t, err)
	r.Manifest.Settings["data.train"] = "a list of 1"
	r.Manifest.Data[0].Dropped = map[clean.Reason]int{clean.Overlap: 2, clean.LengthRatio: 1}
	page := pageOf(t, r)
	if strings.Index(page, "<h2>") != strings.Index(page, "<h2>Scores") || strings.Contains(page, "a list of") {
		t.Errorf("the page is %s", page)
	}
	wantWords(t, page, "Budget</dt><dd>400 updates",
		"“overlap”: a side is also in a dev or test", "“length ratio”: one side")
}

func TestTheRoundsShowTheScoreThatChose(t *testing.T) {
	enDe, frDe := lang.Direction{From: "en", To: "de"}, lang.Direction{From: "fr", To: "de"}
	// The second round has the lower mean.
	results := func(score, loss, otherScore, otherLoss float64) *folder.Results {
		return &folder.Results{Dev: train.Scores{
			{Direction: enDe, Metrics: chrF(score), Loss: loss},
			{Direction: frDe, Metrics: chrF(otherScore), Loss: otherLoss},
		}}
	}
	first, second := results(50, 2.5, 11, 4), results(40, 2.25, 17, 5)
	for _, c := range []struct {
		by                     train.Select
		stored                 string
		heading, first, second string
	}{
		{
			train.Select{Metric: "chrf", Directions: []lang.Direction{frDe}},
			"[fr>de]", "chosen by dev chrF fr", "11.00", "17.00",
		},
		{
			train.Select{Metric: "loss", Directions: []lang.Direction{enDe}},
			"[EN>deu]", "chosen by dev loss", "2.500", "2.250",
		},
	} {
		results := second.WithRounds([]folder.Round{first.AsRound(0, nil), second.AsRound(1, nil)}, 1)
		results.Select = c.by
		wantWords(t, roundsText(results), c.heading, c.first+"\n", c.second+"  kept")

		version1 := &folder.Manifest{Settings: map[string]string{
			"train.select.metric": c.by.Metric, "train.select.directions": c.stored,
		}}
		for _, m := range []*folder.Manifest{version1, {Select: &c.by}} {
			r := &Run{&folder.Record{Manifest: m, Results: results, First: first}}
			r.Rounds = []*folder.Record{{Manifest: m, Results: second, Round: 1}}
			wantWords(t, r.roundsSection().Markdown(), c.heading, c.first+" |  |", c.second+" | kept |")
		}
	}
}

func TestCommandsFollowTheRunsHistory(t *testing.T) {
	m := &folder.Manifest{
		Rounds: 1, Ranks: 2,
		Settings: map[string]string{"translate.alpha": "1.5", "data.monolingual[0].language": "de"},
		Phases:   []folder.Phase{{MaxEpochs: 0.5, Budget: 10, Device: "cuda:0"}, {From: 4, Budget: 20, Device: "cuda:0"}},
	}
	m.Search.Alpha, m.DataVersion = 1, data.Version
	const command = "mpirun -np 2 tolk train config.yaml --out again"
	const want = command + " --set train.max_epochs=0.5 --set translate.alpha=1 " +
		"--set 'data.monolingual=[]' --set backtranslation.rounds=0\n" + command
	r := &Run{&folder.Record{Manifest: m}}
	if got := r.repeatCommands(); got != want {
		t.Errorf("got %s", got)
	}
	wantWords(t, strings.Join(r.beyondCommands(), ""), "the stop at update 4")
}

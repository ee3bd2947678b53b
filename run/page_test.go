package run

import (
	"strings"
	"testing"

	"github.com/tolk-mt/tolk/data"
	"github.com/tolk-mt/tolk/data/clean"
	"github.com/tolk-mt/tolk/lang"
)

func pageOf(t *testing.T, r *Record) string {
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
		r, best := &Record{manifest: &manifest{}, results: &Results{}}, 0.0
		for i, score := range scores {
			v := validation{Step: 100 * (i + 1), ChrF: score}
			r.rows = append(r.rows, validationRow{validation: v, Best: score > best})
			best = max(best, score)
		}
		wantWords(t, pageOf(t, r), "Still improving</dt><dd>"+want)
	}
}

func TestScoresComeFirstAndReasonsAreExplained(t *testing.T) {
	r, err := ReadRecord(currentFixture(storedKinds[0]))
	must(t, err)
	r.manifest.Settings["data.train"] = "a list of 1"
	r.manifest.Data[0].Dropped = map[clean.Reason]int{clean.Overlap: 2, clean.LengthRatio: 1}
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
	first := &Results{Dev: Scores{{Direction: enDe, ChrF: 50, Loss: 2.5}, {Direction: frDe, ChrF: 11, Loss: 4}}}
	second := &Results{Dev: Scores{{Direction: enDe, ChrF: 40, Loss: 2.25}, {Direction: frDe, ChrF: 17, Loss: 5}}}
	for _, c := range []struct {
		by                     Select
		stored                 string
		heading, first, second string
	}{
		{Select{Metric: "chrf", Directions: []lang.Direction{frDe}}, "[fr>de]", "chosen by dev chrF fr", "11.00", "17.00"},
		{Select{Metric: "loss", Directions: []lang.Direction{enDe}}, "[EN>deu]", "chosen by dev loss", "2.500", "2.250"},
	} {
		results := second.withRounds([]Round{newRound(0, first, nil), newRound(1, second, nil)}, 1)
		results.selection = c.by
		wantWords(t, results.describeRounds(), c.heading, c.first+"\n", c.second+"  kept")

		version1 := &manifest{Settings: map[string]string{
			"train.select.metric": c.by.Metric, "train.select.directions": c.stored,
		}}
		for _, m := range []*manifest{version1, {Select: &c.by}} {
			r := &Record{manifest: m, results: results, first: first}
			r.rounds = []*Record{{manifest: m, results: second, round: 1}}
			wantWords(t, r.roundsSection().Markdown(), c.heading, c.first+" |  |", c.second+" | kept |")
		}
	}
}

func TestCommandsFollowTheRunsHistory(t *testing.T) {
	m := &manifest{
		Rounds: 1, Ranks: 2,
		Settings:  map[string]string{"translate.alpha": "1.5", "data.monolingual[0].language": "de"},
		Stretches: []stretch{{MaxEpochs: 0.5, Budget: 10, Device: "cuda:0"}, {From: 4, Budget: 20, Device: "cuda:0"}},
	}
	m.Search.Alpha, m.DataVersion = 1, data.Version
	const command = "mpirun -np 2 tolk train config.yaml --out again"
	const want = command + " --set train.max_epochs=0.5 --set translate.alpha=1 " +
		"--set 'data.monolingual=[]' --set backtranslation.rounds=0\n" + command
	r := &Record{manifest: m}
	if got := r.repeatCommands(); got != want {
		t.Errorf("got %s", got)
	}
	wantWords(t, strings.Join(r.beyondCommands(), ""), "the stop at update 4")
}

package run

import (
	"testing"

	"github.com/tolk-mt/tolk/data"
	"github.com/tolk-mt/tolk/eval"
	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/train"
)

func TestExamplesAreRankedAndTheIntervalHoldsTheScore(t *testing.T) {
	set := data.Set{
		Direction: lang.Direction{From: "en", To: "it"}, Sources: []string{"a", "", "b", "c"},
		References: []string{"uno due tre quattro", "", "cinque sei sette otto", "nove dieci undici dodici"},
	}
	lines := []string{"uno due tre quattro", "", "zzz", "nove dieci undici"}
	a, _, err := analyseSet(train.Scored{Set: set, Translations: lines}, eval.Settings{})
	if err != nil {
		t.Fatal(err)
	}
	bestAreRight := len(a.Best) == 2 && a.Best[0].Line == 1 && a.Best[0].ChrF == 100 && a.Best[1].Line == 4
	if !bestAreRight || len(a.Worst) != 1 || a.Worst[0].Line != 3 {
		t.Errorf("best %v, worst %v", a.Best, a.Worst)
	}
	score, err := eval.ChrF(lines, [][]string{set.References}, eval.ChrFOptions{})
	interval := a.Intervals.Of(eval.KeyChrF)
	if err != nil || interval[0] >= score.Score || interval[1] <= score.Score {
		t.Errorf("%v is outside %v", score.Score, interval)
	}
}

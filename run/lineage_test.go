package run

import (
	"testing"

	"github.com/tolk-mt/tolk/eval"
	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/run/folder"
	"github.com/tolk-mt/tolk/train"
)

func TestARoundMustBeatTheBetterRoute(t *testing.T) {
	enDe, frDe := lang.Direction{From: "en", To: "de"}, lang.Direction{From: "fr", To: "de"}
	bleu := func(d lang.Direction, value, loss float64) train.SetScore {
		return train.SetScore{Direction: d, Loss: loss, Metrics: eval.ByMetric[float64]{{Key: "bleu", Value: value}}}
	}
	first := &folder.Results{Dir: "first", Dev: train.Scores{bleu(enDe, 20, 2), bleu(frDe, 1, 0), bleu(frDe, 15, 0)}}
	second := &folder.Results{Dir: "second", Dev: train.Scores{bleu(enDe, 21, 1.9), bleu(frDe, 10, 3)}}
	for _, c := range []struct {
		by   train.Select
		want string
	}{
		{train.Select{Metric: "bleu"}, "first"},
		{train.Select{Metric: "bleu", Directions: []lang.Direction{enDe}}, "second"},
		{train.Select{Metric: "loss"}, "second"},
	} {
		var l lineage
		l.options.Training.Select = c.by
		l.consider(first)
		l.consider(second)
		if l.best.Dir != c.want {
			t.Errorf("by %v the %s is kept, want the %s", c.by, l.best.Dir, c.want)
		}
	}
}

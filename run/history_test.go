package run

import (
	"testing"

	"github.com/tolk-mt/tolk/lang"
)

func TestARoundMustBeatTheBetterRoute(t *testing.T) {
	enDe, frDe := lang.Direction{From: "en", To: "de"}, lang.Direction{From: "fr", To: "de"}
	first := &Results{folder: "first", Dev: Scores{{Direction: enDe, BLEU: 20, Loss: 2}, {Direction: frDe, BLEU: 1}, {Direction: frDe, BLEU: 15}}}
	second := &Results{folder: "second", Dev: Scores{{Direction: enDe, BLEU: 21, Loss: 1.9}, {Direction: frDe, BLEU: 10, Loss: 3}}}
	for _, c := range []struct {
		by   Select
		want string
	}{
		{Select{Metric: "bleu"}, "first"},
		{Select{Metric: "bleu", Directions: []lang.Direction{enDe}}, "second"},
		{Select{Metric: "loss"}, "second"},
	} {
		l := lineage{options: Options{Select: c.by}}
		l.consider(first)
		l.consider(second)
		if l.best.folder != c.want {
			t.Errorf("by %v the %s is kept, want the %s", c.by, l.best.folder, c.want)
		}
	}
}

package experiment

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/tolk-mt/tolk/data"
	"github.com/tolk-mt/tolk/eval"
	"github.com/tolk-mt/tolk/lang"
)

func TestATableHasTheMetricsThatItsRowsHave(t *testing.T) {
	set := data.Set{Name: "news", Direction: lang.Direction{From: "en", To: "it"}}
	set.Sources, set.References = []string{"the cat sees a dog"}, []string{"il gatto vede un cane"}
	c := &Comparison{Version: comparisonVersion, Seeds: []uint64{1}}
	for _, metrics := range [][]string{{eval.KeyChrF}, {eval.KeyChrF, eval.KeyBLEU}} {
		cell := &Cell{Direction: set.Direction, outputs: []output{{Set: set, lines: set.References}}}
		if err := cell.score(eval.Settings{Metrics: metrics}); err != nil {
			t.Fatal(err)
		}
		c.add(row{Row: Row{Name: strings.Join(metrics, "+"), Route: lang.Direct}}, cell)
	}
	c.Tests[0].summarize()

	const want = `test,system,route,direction,seeds,chrf,chrf_spread,chrf_p,bleu,bleu_spread,bleu_p,wrong_language
news,chrf,direct,en>it,1,100.0000,,,,,,
news,chrf,direct,mean,1,100.0000,,,,,,
news,chrf+bleu,direct,en>it,1,100.0000,,1.0000,100.0000,,,
news,chrf+bleu,direct,mean,1,100.0000,,,100.0000,,,
`
	encoded, err := c.JSON()
	if err != nil {
		t.Fatal(err)
	}
	read := &Comparison{}
	if err := json.Unmarshal([]byte(encoded), read); err != nil {
		t.Fatal(err)
	}
	if c.CSV() != want || read.CSV() != want || read.Markdown() != c.Markdown() {
		t.Errorf("wrote\n%s\nread\n%s", c.CSV(), read.CSV())
	}
	if gain := c.Tests[0].Systems[1].Gain; len(gain) != 1 || gain[0].Key != eval.KeyChrF {
		t.Errorf("the gain is %+v", gain)
	}
}

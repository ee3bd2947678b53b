package train

import (
	"strings"
	"testing"

	"github.com/tolk-mt/tolk/eval"
	"github.com/tolk-mt/tolk/internal/textio"
	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/model"
)

func both(bleu, chrf float64) eval.ByMetric[float64] {
	return eval.ByMetric[float64]{{Key: eval.KeyBLEU, Value: bleu}, {Key: eval.KeyChrF, Value: chrf}}
}

func TestTheBetterRouteIsSummedOverSetsAndThePivotWinsATie(t *testing.T) {
	d := lang.Direction{From: "it", To: "ro"}
	scores := Scores{
		{Direction: d, Route: lang.ZeroShot, Metrics: both(10, 50)},
		{Direction: d, Route: lang.Pivot, Pivot: "en", Metrics: both(5, 40)},
		{Direction: d, Route: lang.ZeroShot, Metrics: both(5, 30)},
		{Direction: d, Route: lang.Pivot, Pivot: "en", Metrics: both(10, 35)},
	}
	wantSlice(t, "by chrF", Select{Metric: Loss}.Routes(scores), model.Route{Direction: d, Kind: lang.ZeroShot})
	pivot := model.Route{Direction: d, Kind: lang.Pivot, Pivot: "en"}
	wantSlice(t, "by BLEU", Select{Metric: "bleu"}.Routes(scores), pivot)
}

func TestAStoredRowIsWrittenAsItWasRead(t *testing.T) {
	const stored = `{"kind":"validation","step":5,"loss":2.5,"bleu":1,"chrf":20,"sets":[{"name":"a&b",` +
		`"direction":"en>it","route":"pivot","pivot":"ro","loss":2.5,"bleu":1,"chrf":20,"bleu_signature":"b",` +
		`"chrf_signature":"c","wrong_language":0,"warning":"w"}],"unlearned":["en>ka"],"epoch":0.5,"best":true}` + "\n"
	row, err := ParseRow([]byte(stored))
	must(t, err)
	var written strings.Builder
	must(t, textio.NewJSONEncoder(&written, "").Encode(row))
	if written.String() != stored || row.(ValidationRow).Sets[0].Value("chrf") != 20 {
		t.Errorf("read %+v, and wrote %s", row, &written)
	}
}

package eval_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tolk-mt/tolk/eval"
)

// growth stands for a learned metric: it reads the sources, and is a mean of scores that may be negative.
type growth struct{ sources []string }

func (growth) Name() string               { return "Growth" }
func (growth) Signature() string          { return "nrefs:0|unit:bytes" }
func (growth) Warnings() []string         { return nil }
func (growth) Value(s eval.Stats) float64 { return s.Total / s.Weight }

func (g growth) Lines(hyps []string) (lines []eval.Stats, _ error) {
	for i, hyp := range hyps {
		lines = append(lines, eval.Stats{Total: float64(len(hyp) - len(g.sources[i])), Weight: 1})
	}
	return lines, nil
}

func init() {
	eval.Register("growth", eval.Kind{Title: "Growth", New: func(set eval.Set, _ eval.Settings) (eval.Metric, error) {
		if set.Sources == nil {
			return nil, errors.New("growth needs the sources")
		}
		return growth{set.Sources}, nil
	}})
}

func TestAMetricOfAnotherPackageIsComparedAndReported(t *testing.T) {
	text := func(name string, lines ...string) eval.Text {
		return eval.Text{Name: name, Lines: slices.Repeat(lines, 20)}
	}
	systems, references := []eval.Text{text("short", "a", "ab"), text("long", "abcd", "abcdef")}, text("ref", "ab", "ab")
	o := eval.Options{Settings: eval.Settings{Metrics: []string{"growth", eval.KeyChrF}}}
	if _, err := eval.Compare(systems, []eval.Text{references}, o); err == nil {
		t.Error("it scored without sources")
	}
	o.Sources = text("source", "xyz", "xyz").Lines
	report, err := eval.Compare(systems, []eval.Text{references}, o)
	if err != nil {
		t.Fatal(err)
	}
	short, long := report.Systems[0].Scores.Of("growth"), report.Systems[1].Scores.Of("growth")
	inside := short.Interval[0] < short.Score && short.Score < short.Interval[1]
	if short.Score != -1.5 || long.Score != 2 || !inside || *long.PValue > 0.01 {
		t.Errorf("got\n%s", report)
	}
	written, err := json.Marshal(report)
	const want = `{"systems":[{"name":"short","growth":{"score":-1.5,"signature":"nrefs:0|bs:1000|seed:0|unit:bytes",`
	if err != nil || !strings.HasPrefix(string(written), want) || !strings.HasPrefix(report.String(), "system  Growth") {
		t.Errorf("got %s, %v and\n%s", written, err, report)
	}
}

func TestAnUnknownMetricIsRefusedWithTheChoices(t *testing.T) {
	_, err := eval.Settings{Metrics: []string{"blue"}}.New(eval.Set{})
	if err == nil || !strings.Contains(err.Error(), `"blue"; choose from bleu, chrf`) {
		t.Errorf("got %v", err)
	}
}

func TestValuesByMetricAreReadFromAmongOtherMembers(t *testing.T) {
	object := []byte(`{"name": "test", "chrf": 2, "bleu": 1, "bleu_signature": "a"}`)
	var scores eval.ByMetric[float64]
	scoresErr := json.Unmarshal(object, &scores)
	signatures, err := eval.ReadSuffixed[string](object, "_signature")
	if err := errors.Join(scoresErr, err); err != nil {
		t.Fatal(err)
	}
	written, err := json.Marshal([]any{scores, signatures.Suffixed("_signature")})
	if want := `[{"bleu":1,"chrf":2},{"bleu_signature":"a"}]`; err != nil || string(written) != want {
		t.Errorf("got %s, %v", written, err)
	}
	if json.Unmarshal([]byte(`{"bleu": "high"}`), &scores) == nil {
		t.Errorf("a word was read as the scores %v", scores)
	}
}

func ExampleCompare() {
	reference := eval.Text{Name: "reference", Lines: []string{"The cat sat on a mat.", "It purred."}}
	output := eval.Text{Name: "ours", Lines: []string{"The cat sat on the mat.", "It purred."}}
	report, err := eval.Compare([]eval.Text{output}, []eval.Text{reference}, eval.Options{Language: "en"})
	if err != nil {
		panic(err)
	}
	for _, score := range report.Systems[0].Scores {
		fmt.Printf("%s %.1f\n", eval.Title(score.Key), score.Value.Score)
	}
	// Output:
	// BLEU 53.9
	// chrF 79.9
}

package train

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tolk-mt/tolk/eval"
	"github.com/tolk-mt/tolk/internal/textio"
	"github.com/tolk-mt/tolk/lang"
)

// Validation is how the model of one step did. Its loss and metrics are means over the selected sets.
type Validation struct {
	Step    int                    `json:"step"`
	Loss    float64                `json:"loss"`
	Metrics eval.ByMetric[float64] `json:"-"`
	Sets    Scores                 `json:"sets"`
	// Unlearned are the directions that fine-tuning adds, and in which the model does not yet write the language.
	Unlearned []lang.Direction `json:"unlearned,omitempty"`
}

// Value returns the mean of a metric, or of [Loss].
func (v Validation) Value(metric string) float64 { return v.mean().Value(metric) }

func (v Validation) mean() SetScore { return SetScore{Loss: v.Loss, Metrics: v.Metrics} }

// beats prefers the model that has learned more directions. The loss decides between equal scores,
// such as the zeros of a model that has just begun.
func (v Validation) beats(other Validation, metric string) bool {
	order := func(metric string) int {
		return cmp.Compare(sign(metric)*v.Value(metric), sign(metric)*other.Value(metric))
	}
	return cmp.Or(len(other.Unlearned)-len(v.Unlearned), order(metric), order(Loss)) > 0
}

func (v Validation) describe(epochs float64, best bool) string {
	var text strings.Builder
	fmt.Fprintf(&text, "step %d, epoch %.1f: dev %s", v.Step, epochs, describeValues(v.mean()))
	if best {
		text.WriteString(", best so far")
	}
	if len(v.Unlearned) > 0 {
		fmt.Fprintf(&text, "; not yet learned: %v", v.Unlearned)
	}
	if len(v.Sets) > 1 {
		for _, set := range v.Sets {
			fmt.Fprintf(&text, "\n  %s %s: %s", set.Name, set.Direction, describeValues(set))
		}
	}
	return text.String()
}

// describeValues returns text such as "loss 2.125, BLEU 30.50, chrF 55.25".
func describeValues(s SetScore) string {
	values := []string{Loss + " " + FormatValue(Loss, s.Loss)}
	for _, m := range s.Metrics {
		values = append(values, eval.Title(m.Key)+" "+FormatValue(m.Key, m.Value))
	}
	return strings.Join(values, ", ")
}

// MarshalJSON implements [json.Marshaler]. Each metric has its own key, after the loss.
func (v Validation) MarshalJSON() ([]byte, error) {
	head := struct {
		Step int     `json:"step"`
		Loss float64 `json:"loss"`
	}{v.Step, v.Loss}
	tail := struct {
		Sets      Scores           `json:"sets"`
		Unlearned []lang.Direction `json:"unlearned,omitempty"`
	}{v.Sets, v.Unlearned}
	return textio.JoinObjects(head, v.Metrics, tail)
}

// UnmarshalJSON implements [json.Unmarshaler].
func (v *Validation) UnmarshalJSON(text []byte) error {
	type plain Validation
	return cmp.Or(json.Unmarshal(text, (*plain)(v)), json.Unmarshal(text, &v.Metrics))
}

package train

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/tolk-mt/tolk/eval"
	"github.com/tolk-mt/tolk/internal/textio"
	"github.com/tolk-mt/tolk/lang"
)

// Loss stands beside the keys of the metrics. It comes from the learner, and lower is better.
const Loss = "loss"

// FormatValue rounds a metric's value, or a loss, as it is shown everywhere.
func FormatValue(metric string, value float64) string {
	if metric == Loss {
		return fmt.Sprintf("%.3f", value)
	}
	return fmt.Sprintf("%.2f", value)
}

// SetScore is how a model did on one set in one direction.
type SetScore struct {
	Name      string         `json:"name"`
	Direction lang.Direction `json:"direction"`
	Route     lang.Route     `json:"route"`
	// Pivot is the language that the pivot route went through.
	Pivot string `json:"pivot,omitempty"`
	// Loss is the cross-entropy per token, for dev sets only.
	Loss float64 `json:"loss,omitempty"`
	// In JSON each metric has two keys, such as "bleu" and "bleu_signature".
	Metrics    eval.ByMetric[float64] `json:"-"`
	Signatures eval.ByMetric[string]  `json:"-"`
	// WrongLanguage is the fraction of lines that came out in another language. It is measured for
	// models that write several, though not in validation.
	WrongLanguage *float64 `json:"wrong_language,omitempty"`
	// Warning holds any reasons to distrust the scores, one a line. Validation leaves it out.
	Warning string `json:"warning,omitempty"`
}

// Value returns that of a metric, or of [Loss].
func (s SetScore) Value(metric string) float64 {
	if metric == Loss {
		return s.Loss
	}
	return s.Metrics.Of(metric)
}

// plainScore is a score without its own JSON methods.
type plainScore SetScore

const signatureSuffix = "_signature"

// MarshalJSON implements [json.Marshaler].
func (s SetScore) MarshalJSON() ([]byte, error) {
	head := plainScore(s)
	head.WrongLanguage, head.Warning = nil, ""
	tail := struct {
		WrongLanguage *float64 `json:"wrong_language,omitempty"`
		Warning       string   `json:"warning,omitempty"`
	}{s.WrongLanguage, s.Warning}
	return textio.JoinObjects(head, s.Metrics, s.Signatures.Suffixed(signatureSuffix), tail)
}

// UnmarshalJSON implements [json.Unmarshaler].
func (s *SetScore) UnmarshalJSON(text []byte) error {
	var err error
	s.Signatures, err = eval.ReadSuffixed[string](text, signatureSuffix)
	return cmp.Or(json.Unmarshal(text, (*plainScore)(s)), json.Unmarshal(text, &s.Metrics), err)
}

// SetKey names a dev or test set in one direction.
type SetKey struct {
	Name      string
	Direction lang.Direction
}

// Key leaves out the route.
func (s SetScore) Key() SetKey { return SetKey{s.Name, s.Direction} }

// Scores lists sets by direction. An untrained direction is listed once for each route.
type Scores []SetScore

// Metrics returns the keys of those that were measured, or of the default ones if none was.
func (s Scores) Metrics() []string {
	var metrics []string
	for _, set := range s {
		for _, metric := range set.Metrics.Keys() {
			if !slices.Contains(metrics, metric) {
				metrics = append(metrics, metric)
			}
		}
	}
	if metrics == nil {
		return eval.Settings{}.Keys()
	}
	return metrics
}

// Mean is over sets and directions, each on its better route. It reports false if none has the metric.
func (s Scores) Mean(metric string) (float64, bool) {
	merits := s.merits(metric)
	if len(merits) == 0 {
		return 0, false
	}
	total := 0.0
	for _, merit := range slices.Sorted(maps.Values(merits)) { // so that rounding is always the same
		total += merit
	}
	return sign(metric) * total / float64(len(merits)), true
}

// merits returns a metric for each set and direction, on its better route, signed so that higher is better.
func (s Scores) merits(metric string) map[SetKey]float64 {
	best := map[SetKey]float64{}
	for _, set := range s {
		if metric == Loss && set.Loss == 0 { // only a trained direction has one
			continue
		}
		merit := sign(metric) * set.Value(metric)
		if earlier, seen := best[set.Key()]; !seen || merit > earlier {
			best[set.Key()] = merit
		}
	}
	return best
}

// sign is -1 for what is better when it is lower.
func sign(metric string) float64 {
	if metric == Loss {
		return -1
	}
	return 1
}

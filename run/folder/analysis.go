package folder

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/tolk-mt/tolk/eval"
	"github.com/tolk-mt/tolk/internal/textio"
	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/train"
)

// Analysis is what the report shows of the test sets beyond their scores. Without any, it is of the dev sets.
type Analysis struct {
	Dev       bool          `json:"dev,omitempty"`
	Sets      []SetAnalysis `json:"sets"`
	Attention []Attention   `json:"attention"`
}

// Of returns nil unless there is an analysis and it has the set.
func (a *Analysis) Of(score train.SetScore) *SetAnalysis {
	if a == nil {
		return nil
	}
	for i, set := range a.Sets {
		if set.Name == score.Name && set.Direction == score.Direction && set.Route == score.Route {
			return &a.Sets[i]
		}
	}
	return nil
}

// SetAnalysis is that of one set on one route.
type SetAnalysis struct {
	AnalysedSet
	// Intervals hold the middle 95% of the bootstrap's scores. In JSON they have keys such as "bleu_interval".
	Intervals eval.ByMetric[[2]float64]
	Extremes
}

// AnalysedSet says what a [SetAnalysis] is of.
type AnalysedSet struct {
	Name      string         `json:"name"`
	Direction lang.Direction `json:"direction"`
	Route     lang.Route     `json:"route"`
	// SHA256 is that of the set's text. Runs of version 1 lack it.
	SHA256 string `json:"sha256,omitempty"`
}

// Extremes are the lines of a set with the highest and the lowest chrF.
type Extremes struct {
	Best  []Example `json:"best"`
	Worst []Example `json:"worst"`
}

const intervalSuffix = "_interval"

// MarshalJSON implements [json.Marshaler].
func (a SetAnalysis) MarshalJSON() ([]byte, error) {
	return textio.JoinObjects(a.AnalysedSet, a.Intervals.Suffixed(intervalSuffix), a.Extremes)
}

// UnmarshalJSON implements [json.Unmarshaler].
func (a *SetAnalysis) UnmarshalJSON(text []byte) (err error) {
	a.Intervals, err = eval.ReadSuffixed[[2]float64](text, intervalSuffix)
	return cmp.Or(err, json.Unmarshal(text, &a.AnalysedSet), json.Unmarshal(text, &a.Extremes))
}

// Example is a translated line.
type Example struct {
	// Line counts from 1.
	Line        int     `json:"line"`
	ChrF        float64 `json:"chrf"`
	Source      string  `json:"source"`
	Translation string  `json:"translation"`
	Reference   string  `json:"reference"`
}

// Attention has Weights[target][source] for the subwords of a line.
type Attention struct {
	Name      string         `json:"name"`
	Direction lang.Direction `json:"direction"`
	Line      int            `json:"line"`
	Source    []string       `json:"source"`
	Target    []string       `json:"target"`
	Weights   [][]float32    `json:"weights"`
}

// Sound reports whether there is a weight for each pair of subwords.
func (a Attention) Sound() bool {
	misfits := func(row []float32) bool { return len(row) != len(a.Source) }
	return len(a.Weights) == len(a.Target) && !slices.ContainsFunc(a.Weights, misfits)
}

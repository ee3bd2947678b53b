package experiment

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/tolk-mt/tolk/eval"
	"github.com/tolk-mt/tolk/internal/textio"
	"github.com/tolk-mt/tolk/lang"
)

// comparisonVersion is the format of comparison.json.
const comparisonVersion = 1

// Comparison is the outcome of an experiment.
type Comparison struct {
	Version int      `json:"format_version"`
	Seeds   []uint64 `json:"seeds"`
	Tests   []*Table `json:"tests"`
	// LeftOut names each row and direction that has no scores because a fine-tuned model lacks the direction.
	LeftOut []string `json:"left_out,omitempty"`
	// Warnings are those of the metrics, such as that a tokenizer is not sacreBLEU's for the language.
	Warnings []string `json:"warnings,omitempty"`
}

// Table compares the systems on one test set. The first is the baseline.
type Table struct {
	Name       string           `json:"name"`
	Directions []lang.Direction `json:"directions"`
	Systems    []*System        `json:"systems"`
}

// System is a row of a [Table].
type System struct {
	Name     string     `json:"name"`
	Variants []string   `json:"variants"`
	Route    lang.Route `json:"route"`
	Cells    []*Cell    `json:"directions"`
	// Mean is over the system's own directions.
	Mean Scores `json:"mean"`
	// Gain is the mean lead over the baseline in the directions that both have, if there are any.
	Gain Scores `json:"gain,omitempty"`
}

// Cell is one system in one direction.
type Cell struct {
	Direction lang.Direction `json:"direction"`
	// Scores stand in JSON beside the other fields.
	Scores Scores `json:"-"`
	// WrongLanguage is the fraction of lines in another language, where that was measured.
	WrongLanguage *Measure `json:"wrong_language"`
	// OtherLines marks a cell whose test set has the baseline's name, but other references. It has no part in the gain.
	OtherLines bool `json:"other_lines"`

	evidence eval.ByMetric[evidence]
	outputs  []output // of each seed
}

// MarshalJSON implements [json.Marshaler].
func (c Cell) MarshalJSON() ([]byte, error) {
	head := map[string]lang.Direction{"direction": c.Direction}
	tail := struct {
		WrongLanguage *Measure `json:"wrong_language,omitempty"`
		OtherLines    bool     `json:"other_lines,omitempty"`
	}{c.WrongLanguage, c.OtherLines}
	return textio.JoinObjects(head, c.Scores, tail)
}

// UnmarshalJSON implements [json.Unmarshaler].
func (c *Cell) UnmarshalJSON(object []byte) error {
	type fields Cell // without this method
	return errors.Join(json.Unmarshal(object, (*fields)(c)), json.Unmarshal(object, &c.Scores))
}

// Scores holds a measure for each metric.
type Scores = eval.ByMetric[Measure]

// Measure is a number over the seeds.
type Measure struct {
	Mean float64 `json:"mean"`
	// Spread is the sample standard deviation, which one seed does not have.
	Spread *float64  `json:"spread,omitempty"`
	BySeed []float64 `json:"by_seed"`
	// Interval holds the middle 95% of a cell's scores on resampled test lines.
	Interval [2]float64 `json:"interval,omitzero"`
	// PValue is that of a paired bootstrap against the baseline, where both were scored alike on the same lines.
	PValue    *float64 `json:"p_value,omitempty"`
	Signature string   `json:"signature,omitempty"`
}

func newMeasure(bySeed []float64) Measure {
	m, n := Measure{BySeed: bySeed}, float64(len(bySeed))
	for _, x := range bySeed {
		m.Mean += x / n
	}
	if n > 1 {
		squares := 0.0
		for _, x := range bySeed {
			squares += (x - m.Mean) * (x - m.Mean)
		}
		m.Spread = new(math.Sqrt(squares / (n - 1)))
	}
	return m
}

// cell returns nil if the system does not have the direction.
func (s *System) cell(d lang.Direction) *Cell {
	for _, c := range s.Cells {
		if c.Direction == d {
			return c
		}
	}
	return nil
}

// cells returns those of all tables and systems.
func (c *Comparison) cells() []*Cell {
	var cells []*Cell
	for _, t := range c.Tests {
		for _, s := range t.Systems {
			cells = append(cells, s.Cells...)
		}
	}
	return cells
}

// metrics returns the key of each metric that any cell has, or the usual ones if there is no cell.
func (c *Comparison) metrics() []string {
	var found eval.Settings
	for _, cell := range c.cells() {
		for _, key := range cell.Scores.Keys() {
			if !slices.Contains(found.Metrics, key) {
				found.Metrics = append(found.Metrics, key)
			}
		}
	}
	return found.Keys()
}

// JSON returns the comparison in full.
func (c *Comparison) JSON() (string, error) {
	var text strings.Builder
	err := textio.NewJSONEncoder(&text, "  ").Encode(c)
	return text.String(), err
}

// files returns the content of the comparison's files, by extension.
func (c *Comparison) files() (map[string]string, error) {
	encoded, err := c.JSON()
	return map[string]string{".md": c.Markdown(), ".csv": c.CSV(), ".json": encoded}, err
}

// readComparison returns nil if there is none.
func readComparison(file string) (*Comparison, error) {
	content, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	c := &Comparison{}
	err = json.Unmarshal(content, c)
	switch {
	case c.Version > comparisonVersion:
		return nil, fmt.Errorf("%s was written by a newer tolk; update tolk", file)
	case err != nil || c.Version != comparisonVersion || !c.whole():
		return nil, fmt.Errorf("%s is damaged; the experiment's command writes it again", file)
	}
	return c, nil
}

// whole reports whether no list has a null in it.
func (c *Comparison) whole() bool {
	hasNull := func(s *System) bool { return s == nil || slices.Contains(s.Cells, nil) }
	return !slices.ContainsFunc(c.Tests, func(t *Table) bool {
		return t == nil || slices.ContainsFunc(t.Systems, hasNull)
	})
}

package experiment

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/tolk-mt/tolk/eval"
	"github.com/tolk-mt/tolk/lang"
)

// comparisonVersion is the format of comparison.json.
const comparisonVersion = 1

// bootstrapSeed is the default of tolk score, which so gives the same p-values for one seed.
const bootstrapSeed = 1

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
	Gain *Scores `json:"gain,omitempty"`
}

// Cell is one system in one direction.
type Cell struct {
	Direction lang.Direction `json:"direction"`
	Scores
	// WrongLanguage is the fraction of lines in another language, where that was measured.
	WrongLanguage *Measure `json:"wrong_language,omitempty"`
	// OtherLines marks a cell whose test set has the baseline's name, but other references. It has no part in the gain.
	OtherLines bool `json:"other_lines,omitempty"`

	evidence [metricCount]evidence
	outputs  []output // of each seed
}

// Scores holds both metrics.
type Scores struct {
	BLEU Measure `json:"bleu"`
	ChrF Measure `json:"chrf"`
}

const metricCount = 2

var metricNames = [metricCount]string{"BLEU", "chrF"}

// metric is indexed as metricNames.
func (s *Scores) metric(m int) *Measure { return [metricCount]*Measure{&s.BLEU, &s.ChrF}[m] }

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

// evidence is what the bootstrap draws from: each test line's counts, summed over the seeds. Seeds
// are not further lines, so more of them do not make the test set seem larger.
type evidence struct {
	metric eval.Metric
	lines  []eval.Stats
}

func (r *runner) compare(ctx context.Context) (*Comparison, error) {
	c := &Comparison{Version: comparisonVersion}
	for _, run := range r.variants[0].Runs {
		c.Seeds = append(c.Seeds, run.Seed)
	}
	g, err := r.newGatherer(ctx)
	if err != nil {
		return nil, err
	}
	for _, row := range r.shownRows() {
		filled := false
		for _, s := range row.sources {
			cells, err := g.cells(ctx, row, s)
			if errors.Is(err, errWithdrawn) {
				c.LeftOut = append(c.LeftOut, row.Name+", "+s.direction.String())
				continue
			}
			if err != nil {
				return nil, fmt.Errorf("%s, %s: %w", row.Name, s.direction, err)
			}
			for _, cell := range cells {
				c.add(row, cell)
				filled = true
			}
		}
		if !filled && len(r.rows) > 0 {
			r.Progress.Printf("the row %s is left out: no test set has any of its directions", row.Name)
		}
	}
	for _, t := range c.Tests {
		t.summarize()
	}
	return c, nil
}

// cells returns one for each test set in a source's direction.
func (g *gatherer) cells(ctx context.Context, r row, s source) ([]*Cell, error) {
	var cells []*Cell
	for seed := range s.first.Runs {
		outputs, err := g.outputs(ctx, r, s, seed)
		if err != nil {
			return nil, err
		}
		for i, out := range outputs {
			if seed == 0 {
				cells = append(cells, &Cell{Direction: s.direction})
			}
			cells[i].outputs = append(cells[i].outputs, out)
		}
	}
	for _, cell := range cells {
		if err := cell.score(s.first.Runs[0].BLEU); err != nil {
			return nil, err
		}
	}
	return cells, nil
}

func (c *Cell) score(o eval.BLEUOptions) error {
	o.Language = c.Direction.To
	var scores [metricCount][]float64
	var wrong []float64
	for _, out := range c.outputs {
		bleu, err := eval.NewBLEU([][]string{out.References}, o)
		if err != nil {
			return err
		}
		chrf, err := eval.NewChrF([][]string{out.References}, eval.ChrFOptions{Lowercase: o.Lowercase})
		if err != nil {
			return err
		}
		for m, metric := range [metricCount]eval.Metric{bleu, chrf} {
			lines, err := metric.Lines(out.lines)
			if err != nil {
				return err
			}
			scores[m] = append(scores[m], metric.Value(eval.Sum(lines)))
			for i := range c.evidence[m].lines {
				lines[i].Add(&c.evidence[m].lines[i])
			}
			c.evidence[m] = evidence{metric, lines}
		}
		if out.wrongLanguage != nil {
			wrong = append(wrong, *out.wrongLanguage)
		}
	}
	for m, bySeed := range scores {
		*c.metric(m) = newMeasure(bySeed)
		e := c.evidence[m]
		c.metric(m).Signature, c.metric(m).Interval = e.metric.Signature(), *eval.Bootstrap(e.metric, [][]eval.Stats{e.lines}, bootstrapSeed)[0].Interval
	}
	if len(wrong) == len(c.outputs) {
		c.WrongLanguage = new(newMeasure(wrong))
	}
	return nil
}

// add takes the cells row by row.
func (c *Comparison) add(r row, cell *Cell) {
	for _, e := range cell.evidence {
		c.Warnings = slices.Compact(slices.Sorted(slices.Values(append(c.Warnings, e.metric.Warnings()...))))
	}
	name := cell.outputs[0].Name
	i := slices.IndexFunc(c.Tests, func(t *Table) bool { return t.Name == name })
	if i < 0 {
		i, c.Tests = len(c.Tests), append(c.Tests, &Table{Name: name})
	}
	t := c.Tests[i]
	if last := len(t.Systems) - 1; last < 0 || t.Systems[last].Name != r.Name || t.Systems[last].Route != r.Route {
		t.Systems = append(t.Systems, &System{Name: r.Name, Variants: r.Variants, Route: r.Route})
	}
	system := t.Systems[len(t.Systems)-1]
	cell.Direction = t.column(cell.Direction, r, system)
	system.Cells = append(system.Cells, cell)
}

// column returns the table's spelling of a direction of a row, and adds it if it is new. A row that has
// both pt and pt-BR keeps them apart.
func (t *Table) column(d lang.Direction, r row, s *System) lang.Direction {
	if slices.Contains(t.Directions, d) {
		return d
	}
	matching := slices.DeleteFunc(slices.Clone(t.Directions), func(column lang.Direction) bool {
		return !sameLanguages(column, d) || r.translates(column) || s.cell(column) != nil
	})
	if len(matching) == 1 {
		return matching[0]
	}
	t.Directions = append(t.Directions, d)
	return d
}

func sameLanguages(a, b lang.Direction) bool {
	return lang.Match(a.From, b.From) && lang.Match(a.To, b.To)
}

// cell returns nil if the system does not have the direction.
func (s *System) cell(d lang.Direction) *Cell {
	if i := slices.IndexFunc(s.Cells, func(c *Cell) bool { return c.Direction == d }); i >= 0 {
		return s.Cells[i]
	}
	return nil
}

// summarize works out the means, and the gains and p-values against the baseline.
func (t *Table) summarize() {
	for i, s := range t.Systems {
		var own, baseline []*Cell
		for _, c := range s.Cells {
			base := t.Systems[0].cell(c.Direction)
			if i == 0 || base == nil {
				continue
			}
			c.OtherLines = !slices.Equal(c.outputs[0].References, base.outputs[0].References)
			if !c.OtherLines {
				own, baseline = append(own, c), append(baseline, base)
				c.testAgainst(base)
			}
		}
		if len(own) > 0 {
			s.Gain = &Scores{}
		}
		for m := range metricCount {
			*s.Mean.metric(m) = newMeasure(meanBySeed(s.Cells, m))
			if s.Gain != nil {
				gains := meanBySeed(own, m)
				for seed, mean := range meanBySeed(baseline, m) {
					gains[seed] -= mean
				}
				*s.Gain.metric(m) = newMeasure(gains)
			}
		}
	}
}

func meanBySeed(cells []*Cell, m int) []float64 {
	means := make([]float64, len(cells[0].outputs))
	for _, c := range cells {
		for seed, score := range c.metric(m).BySeed {
			means[seed] += score / float64(len(cells))
		}
	}
	return means
}

func (c *Cell) testAgainst(base *Cell) {
	for m, e := range c.evidence {
		if c.metric(m).Signature == base.metric(m).Signature {
			c.metric(m).PValue = eval.Bootstrap(e.metric, [][]eval.Stats{base.evidence[m].lines, e.lines}, bootstrapSeed)[1].PValue
		}
	}
}

package experiment

import (
	"slices"

	"github.com/tolk-mt/tolk/eval"
)

// bootstrapSeed is the default of tolk score, which so gives the same p-values for one seed.
const bootstrapSeed = 1

// evidence is what the bootstrap draws from: each test line's counts, summed over the seeds. Seeds
// are not further lines, so more of them do not make the test set seem larger.
type evidence struct {
	metric eval.Metric
	lines  []eval.Stats
}

// score measures the outputs of a cell's seeds.
func (c *Cell) score(settings eval.Settings) error {
	var bySeed eval.ByMetric[[]float64]
	var wrongLanguage []float64
	for _, out := range c.outputs {
		set := eval.Set{Language: c.Direction.To, Sources: out.Sources, References: [][]string{out.References}}
		metrics, err := settings.New(set)
		if err != nil {
			return err
		}
		for _, m := range metrics {
			score, err := c.addEvidence(m.Key, m.Value, out.lines)
			if err != nil {
				return err
			}
			bySeed.Set(m.Key, append(bySeed.Of(m.Key), score))
		}
		if out.wrongLanguage != nil {
			wrongLanguage = append(wrongLanguage, *out.wrongLanguage)
		}
	}

	for _, key := range bySeed.Keys() {
		e := c.evidence.Of(key)
		measure := newMeasure(bySeed.Of(key))
		measure.Signature = e.metric.Signature()
		measure.Interval = *eval.Bootstrap(e.metric, [][]eval.Stats{e.lines}, bootstrapSeed)[0].Interval
		c.Scores.Set(key, measure)
	}
	if len(wrongLanguage) == len(c.outputs) {
		c.WrongLanguage = new(newMeasure(wrongLanguage))
	}
	return nil
}

// addEvidence adds one seed's translations to a metric's evidence, and returns their score.
func (c *Cell) addEvidence(key string, metric eval.Metric, translations []string) (float64, error) {
	lines, err := metric.Lines(translations)
	if err != nil {
		return 0, err
	}
	score := metric.Value(eval.Sum(lines))
	earlier := c.evidence.Of(key).lines
	for i := range earlier {
		lines[i].Add(&earlier[i])
	}
	c.evidence.Set(key, evidence{metric, lines})
	return score, nil
}

// summarize works out the means, and the gains and p-values against the baseline.
func (t *Table) summarize() {
	for _, s := range t.Systems {
		for _, key := range sharedMetrics(s.Cells) {
			s.Mean.Set(key, newMeasure(meanBySeed(s.Cells, key)))
		}
	}
	for _, s := range t.Systems[1:] {
		s.compareWith(t.Systems[0])
	}
}

func (s *System) compareWith(baseline *System) {
	var own, others []*Cell // in the directions that both have, on the same lines
	for _, c := range s.Cells {
		other := baseline.cell(c.Direction)
		if other == nil {
			continue
		}
		c.OtherLines = !slices.Equal(c.outputs[0].References, other.outputs[0].References)
		if !c.OtherLines {
			own, others = append(own, c), append(others, other)
			c.testAgainst(other)
		}
	}
	for _, key := range sharedMetrics(slices.Concat(own, others)) {
		gains := meanBySeed(own, key)
		for seed, mean := range meanBySeed(others, key) {
			gains[seed] -= mean
		}
		s.Gain.Set(key, newMeasure(gains))
	}
}

// sharedMetrics returns the keys of those that every one of some cells has.
func sharedMetrics(cells []*Cell) []string {
	if len(cells) == 0 {
		return nil
	}
	shared := cells[0].Scores.Keys()
	for _, c := range cells {
		own := c.Scores.Keys()
		shared = slices.DeleteFunc(shared, func(key string) bool { return !slices.Contains(own, key) })
	}
	return shared
}

func meanBySeed(cells []*Cell, metric string) []float64 {
	means := make([]float64, len(cells[0].outputs))
	for _, c := range cells {
		for seed, score := range c.Scores.Of(metric).BySeed {
			means[seed] += score / float64(len(cells))
		}
	}
	return means
}

// testAgainst gives a p-value to each score that has the baseline's signature.
func (c *Cell) testAgainst(baseline *Cell) {
	for _, key := range sharedMetrics([]*Cell{c, baseline}) {
		measure := c.Scores.Of(key)
		if measure.Signature != baseline.Scores.Of(key).Signature {
			continue
		}
		own := c.evidence.Of(key)
		paired := [][]eval.Stats{baseline.evidence.Of(key).lines, own.lines}
		measure.PValue = eval.Bootstrap(own.metric, paired, bootstrapSeed)[1].PValue
		c.Scores.Set(key, measure)
	}
}

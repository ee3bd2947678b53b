package eval

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
)

// Resamples is the number of test sets that the bootstrap draws.
const Resamples = 1000

// Estimate is a score and, after a bootstrap, how far it can be trusted.
type Estimate struct {
	Score     float64 `json:"score"`
	Signature string  `json:"signature"`
	// Interval holds the middle 95% of the resampled scores.
	Interval *[2]float64 `json:"interval,omitempty"`
	// PValue is how often chance alone would set a system this far from the first, which has none.
	PValue *float64 `json:"p_value,omitempty"`
}

// Bootstrap compares each system with the first by paired resampling of lines (Koehn, 2004).
// systems[s] is what [Metric.Lines] returned for system s, and there is at least one.
func Bootstrap(m Metric, systems [][]Stats, seed uint64) []Estimate {
	const tail = Resamples / 40
	resampled := resample(m, systems, seed)
	// sacreBLEU puts the fields of a resampling after the first.
	signature := strings.Replace(m.Signature(), "|", fmt.Sprintf("|bs:%d|seed:%d|", Resamples, seed), 1)
	estimates := make([]Estimate, len(systems))
	for s, lines := range systems {
		sorted := slices.Sorted(slices.Values(resampled[s]))
		middle := [2]float64{sorted[tail], sorted[Resamples-1-tail]}
		estimates[s] = Estimate{Score: m.Value(Sum(lines)), Signature: signature, Interval: &middle}
		if s > 0 {
			gap := math.Abs(estimates[s].Score - estimates[0].Score)
			estimates[s].PValue = new(pValue(resampled[0], resampled[s], gap))
		}
	}
	return estimates
}

// resample returns scores[system][draw]. Every system is scored on the same drawn lines.
func resample(m Metric, systems [][]Stats, seed uint64) [][]float64 {
	scores := make([][]float64, len(systems))
	packed := make([]packedStats, len(systems))
	for s, lines := range systems {
		scores[s] = make([]float64, Resamples)
		packed[s] = pack(lines)
	}
	inParallel(Resamples, func() func(int) {
		times := make([]uint32, len(systems[0])) // that each line is drawn
		return func(draw int) {
			clear(times)
			random := rand.New(rand.NewPCG(seed, uint64(draw)))
			for range times {
				times[random.IntN(len(times))]++
			}
			for s := range systems {
				scores[s][draw] = m.Value(packed[s].weightedSum(times))
			}
		}
	})
	return scores
}

// packedStats holds each line's [Stats] small and in rows, since every draw reads them all.
// What no line has is left empty.
type packedStats struct {
	orders [len(Stats{}.NGrams)]column
	means  []struct{ total, weight float64 }
}

// column holds the [Counts] of one order for each line.
type column []struct{ hypothesis, reference, matched uint32 }

func pack(lines []Stats) (p packedStats) {
	sum := Sum(lines)
	for order, total := range sum.NGrams {
		if total == (Counts{}) {
			continue
		}
		p.orders[order] = make(column, len(lines))
		for i := range lines {
			from, to := lines[i].NGrams[order], &p.orders[order][i]
			to.hypothesis, to.reference, to.matched = uint32(from.Hypothesis), uint32(from.Reference), uint32(from.Matched)
		}
	}
	if sum.Weight > 0 {
		p.means = make([]struct{ total, weight float64 }, len(lines))
		for i := range lines {
			p.means[i].total, p.means[i].weight = lines[i].Total, lines[i].Weight
		}
	}
	return p
}

// weightedSum counts each line so many times.
func (p *packedStats) weightedSum(times []uint32) (sum Stats) {
	for order, c := range p.orders {
		sum.NGrams[order] = c.weightedSum(times)
	}
	for i, line := range p.means {
		sum.Total += float64(times[i]) * line.total
		sum.Weight += float64(times[i]) * line.weight
	}
	return sum
}

func (c column) weightedSum(times []uint32) (sum Counts) {
	for i, n := range times[:len(c)] {
		sum.Hypothesis += int64(n) * int64(c[i].hypothesis)
		sum.Reference += int64(n) * int64(c[i].reference)
		sum.Matched += int64(n) * int64(c[i].matched)
	}
	return sum
}

// pValue centres the resampled gaps on zero, as if the systems were equally good, and counts those
// that still reach the observed gap. Reaching is enough, so a system against itself gets 1.
func pValue(baseline, system []float64, observed float64) float64 {
	var sum float64
	for draw := range system {
		sum += math.Abs(system[draw] - baseline[draw])
	}
	mean, reached := sum/float64(len(system)), 0
	for draw := range system {
		if math.Abs(system[draw]-baseline[draw])-mean >= observed {
			reached++
		}
	}
	return float64(reached+1) / float64(len(system)+1)
}

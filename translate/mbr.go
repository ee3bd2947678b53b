package translate

import (
	"cmp"
	"context"
	"math"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/tolk-mt/tolk/eval"
)

// beliefPieces weighs each candidate by the probability that it would have at this length. With equal
// weights a beam's poor candidates outvote its best, and with their own probabilities the short ones do.
const beliefPieces = 10

// byRisk is minimum-Bayes-risk selection among the candidates of each source.
func byRisk(threads int) rescorer {
	return func(ctx context.Context, _ []string, candidates [][]Hypothesis) error {
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(threads)
		for _, own := range candidates {
			group.Go(func() error { return expectChrF(ctx, own) })
		}
		return group.Wait()
	}
}

// beliefs returns weights that sum to 1. They are equal for a system without probabilities.
func beliefs(candidates []Hypothesis) []float64 {
	weights, total := make([]float64, len(candidates)), 0.0
	for i, c := range candidates {
		weights[i] = beliefPieces * c.Likelihood.LogProb / float64(max(1, c.Likelihood.Pieces))
	}
	largest := slices.Max(weights)
	for i := range weights {
		weights[i] = math.Exp(weights[i] - largest)
		total += weights[i]
	}
	for i := range weights {
		weights[i] /= total
	}
	return weights
}

// expectChrF scores each candidate by its weighted mean [balanced] chrF against all of them, itself included.
func expectChrF(ctx context.Context, candidates []Hypothesis) error {
	const chunk = 16 // lines that eval counts on one thread
	texts, weights := make([]string, len(candidates)), beliefs(candidates)
	for i, c := range candidates {
		texts[i] = c.Text
		candidates[i].Score = 100 * weights[i]
	}
	for i, text := range texts {
		for first := 0; first < i; first += chunk {
			others := texts[first:min(i, first+chunk)]
			chrF, err := eval.NewChrF([][]string{others}, eval.ChrFOptions{})
			if err != nil {
				return err
			}
			lines, err := chrF.Lines(slices.Repeat([]string{text}, len(others)))
			if err := cmp.Or(err, ctx.Err()); err != nil {
				return err
			}
			for j, stats := range lines {
				likeness := balanced(chrF, stats)
				candidates[i].Score += weights[first+j] * likeness
				candidates[first+j].Score += weights[i] * likeness
			}
		}
	}
	return nil
}

// balanced returns chrF with beta 1, which is the harmonic mean of the usual one taken both ways.
// The usual one weighs recall above precision, and so would choose whatever is longest.
func balanced(chrF eval.Metric, stats eval.Stats) float64 {
	forward := chrF.Value(stats)
	for order, c := range stats.NGrams {
		stats.NGrams[order].Hypothesis, stats.NGrams[order].Reference = c.Reference, c.Hypothesis
	}
	return 2 / (1/forward + 1/chrF.Value(stats)) // 0 if nothing matches
}

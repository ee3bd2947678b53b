package batch

import (
	"cmp"
	"math"
	"slices"

	"github.com/tolk-mt/tolk/data/internal/lists"
)

// Sampling mixes corpora and directions. At most one field is set, and none beside the weights of
// corpora. The zero value draws in proportion to size.
type Sampling struct {
	// Alpha draws in proportion to size^alpha; 0 is uniform.
	Alpha *float64
	// Temperature is 1/alpha.
	Temperature float64
	// UniMaxEpochs spreads the budget evenly, with at most this many passes over any corpus.
	UniMaxEpochs float64
}

// Part is a stream of real pairs in a [Mixture].
type Part struct {
	Pairs float64
	// The streams of one Corpus divide its Weight by their sizes. Zero is unset, and counts as 1 if
	// another corpus has a weight.
	Corpus string
	Weight float64
}

// Mixture says how often each stream is drawn.
type Mixture struct {
	Real     []Part
	Sampling Sampling
	// Budget is the sentences that training draws in all. Only UniMax needs it.
	Budget float64

	// Synthetic holds the sizes of the back-translated streams, and Ratio how many real pairs are drawn
	// for each of theirs.
	Synthetic []float64
	Ratio     float64
	// Monolingual holds the sizes of the texts to denoise, and Denoising their share.
	Monolingual []float64
	Denoising   float64
}

// Shares returns each stream's probability of being drawn: the real ones, the synthetic ones and then
// the monolingual ones. Those of the last two kinds divide their kind's share by size.
func (m Mixture) Shares() []float64 {
	synthetic := 0.0
	if lists.Sum(m.Synthetic) > 0 {
		synthetic = (1 - m.Denoising) / (1 + m.Ratio)
	}
	realShare := 1 - m.Denoising - synthetic
	shares := m.realShares(realShare * m.Budget)
	for i := range shares {
		shares[i] *= realShare
	}
	return slices.Concat(shares, bySize(synthetic, m.Synthetic), bySize(m.Denoising, m.Monolingual))
}

func bySize(share float64, sizes []float64) (shares []float64) {
	total := max(1, lists.Sum(sizes))
	for _, size := range sizes {
		shares = append(shares, share*size/total)
	}
	return shares
}

// realShares mixes the real streams as if they were alone.
func (m Mixture) realShares(budget float64) []float64 {
	sizes := make([]float64, len(m.Real))
	for i, part := range m.Real {
		sizes[i] = part.Pairs
	}
	switch s := m.Sampling; {
	case slices.ContainsFunc(m.Real, func(part Part) bool { return part.Weight != 0 }):
		return weightedShares(m.Real)
	case s.UniMaxEpochs != 0:
		return uniMaxShares(sizes, budget, s.UniMaxEpochs)
	case s.Temperature != 0:
		return powerShares(sizes, 1/s.Temperature)
	case s.Alpha != nil:
		return powerShares(sizes, *s.Alpha)
	}
	return powerShares(sizes, 1)
}

func weightedShares(parts []Part) []float64 {
	totals := map[string]float64{}
	for _, part := range parts {
		totals[part.Corpus] += part.Pairs
	}
	weights := make([]float64, len(parts))
	for i, part := range parts {
		weights[i] = cmp.Or(part.Weight, 1) * (part.Pairs / totals[part.Corpus])
	}
	return normalized(weights)
}

func powerShares(sizes []float64, alpha float64) []float64 {
	largest := slices.Max(sizes)
	weights := make([]float64, len(sizes))
	for i, size := range sizes {
		weights[i] = math.Pow(size/largest, alpha)
	}
	return normalized(weights)
}

// uniMaxShares gives each stream, from the smallest up, an even part of the budget that is left, or
// maxPasses over it if that is less (Chung et al., 2023).
func uniMaxShares(sizes []float64, budget, maxPasses float64) []float64 {
	even := math.Inf(1)
	for i, size := range slices.Sorted(slices.Values(sizes)) {
		if part := budget / float64(len(sizes)-i); part < size*maxPasses {
			even = part
			break
		}
		budget -= size * maxPasses
	}
	weights := make([]float64, len(sizes))
	for i, size := range sizes {
		weights[i] = min(even, size*maxPasses)
	}
	return normalized(weights)
}

func normalized(weights []float64) []float64 {
	total := lists.Sum(weights)
	for i := range weights {
		weights[i] /= total
	}
	return weights
}

package batch

import (
	"math"
	"testing"
)

func TestSamplingTable(t *testing.T) {
	sizes := []float64{300, 100, 30, 10, 3, 1, 0.3, 0.1}
	var parts []Part
	for _, size := range sizes {
		parts = append(parts, Part{Pairs: size})
	}
	near := func(what string, got, want, tolerance float64) {
		if !(math.Abs(got-want) <= tolerance) {
			t.Errorf("%s is %v, want %v", what, got, want)
		}
	}
	const budget = 800
	for _, row := range [][5]float64{
		{1, 67.5, 0.02, 1.80, 1.8},
		{0.5, 43.8, 0.80, 1.17, 64.0},
		{0.3, 31.0, 2.80, 0.83, 224.3},
		{0, 12.5, 12.50, 0.33, 1000},
	} {
		shares := Mixture{Real: parts, Sampling: Sampling{Alpha: &row[0]}}.Shares()
		near("the largest's share", 100*shares[0], row[1], 0.05)
		near("the smallest's share", 100*shares[7], row[2], 0.005)
		near("passes over the largest", budget*shares[0]/sizes[0], row[3], 0.005)
		near("passes over the smallest", budget*shares[7]/sizes[7], row[4], 0.05)
	}
	// Six corpora reach the cap of four passes; the two largest split the rest.
	for i, share := range uniMaxShares(sizes, budget, 4) {
		near("UniMax's sentences", budget*share, []float64{311.2, 311.2, 120, 40, 12, 4, 1.2, 0.4}[i], 1e-9)
	}
}

package cpu

import (
	"cmp"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/tolk-mt/tolk/internal/seeded"

	"github.com/tolk-mt/tolk/internal/engine/cpu/vec"
	"github.com/tolk-mt/tolk/internal/engine/kernel"
)

func TestChoosingEqualsSorting(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n, k, seed := rapid.IntRange(1, 1500).Draw(t, "n"), rapid.IntRange(1, 40).Draw(t, "k"), rapid.Uint32().Draw(t, "seed")
		f := filter{classes: make([]int32, n), level: rapid.Int32Range(0, 3).Draw(t, "level")}
		f.banned = rapid.SliceOfN(rapid.Int32Range(0, int32(n-1)), 0, 20).Draw(t, "banned")
		logits, total, want := make([]float32, n), 0.0, []int32(nil)
		for j := range logits {
			random := kernel.Mix(seed + uint32(j))
			logits[j], f.classes[j] = float32(random>>24)/16, int32(random%4)
			if total += math.Exp(float64(logits[j])); f.classes[j] <= f.level && !slices.Contains(f.banned, int32(j)) {
				want = append(want, int32(j))
			}
		}
		slices.SortStableFunc(want, func(a, b int32) int { return cmp.Compare(logits[b], logits[a]) })
		want = append(want, slices.Repeat([]int32{-1}, k)...)[:k]
		for _, set := range vec.Available() {
			p, best := program{arithmetic: arithmetic{vec: set}}, ranking{make([]float32, k), make([]int32, k)}
			row := p.logitRow(&p.caller, logits, nil)
			row.choose(best, f)
			if !slices.Equal(best.pieces, want) || want[0] >= 0 &&
				!(math.Abs(float64(best.logits[0]-logits[want[0]])+math.Log(total)) < 1e-4) {
				t.Fatalf("%s chose %v, not %v", set.Name, best, want)
			}
		}
	})
}

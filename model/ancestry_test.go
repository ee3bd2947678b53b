package model

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/tolk-mt/tolk/internal/seeded"
)

// The lists are kept here as a device would keep them, and compared with the paths of the hypotheses.
func TestAncestryTakesTheLowestSlotsThatNoHypothesisNeeds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const mostRows, steps = 6, 9
		a := &ancestry{spans: &column{}, links: &column{}, half: mostRows * steps}
		lists := make([]int32, 2*a.half)
		for range 2 { // batches
			var paths [][]int32
			for position := range steps {
				rows := rapid.IntRange(1, mostRows).Draw(t, "rows")
				h := &hypotheses{position: position, sentences: make([]int32, rows)}
				next := make([][]int32, len(h.sentences))
				for row := 0; row < len(next) && position > 0; row++ {
					h.parents = append(h.parents, rapid.Int32Range(0, int32(len(paths)-1)).Draw(t, "parent"))
					next[row] = slices.Clone(paths[h.parents[row]])
				}
				a.spans.values, a.links.values = nil, nil
				a.extend(h)
				for row := range next {
					free := int32(0)
					for slices.Contains(slices.Concat(next...), free) {
						free++
					}
					next[row] = append(next[row], free)

					own := lists[a.spans.values[2*row]:][:a.spans.values[2*row+1]]
					copy(own[:position], lists[a.links.values[2*row]:])
					own[position] = a.links.values[2*row+1]
					if !slices.Equal(own, next[row]) {
						t.Fatalf("row %d of step %d has the slots %v, not %v", row, position, own, next[row])
					}
				}
				paths = next
			}
		}
	})
}

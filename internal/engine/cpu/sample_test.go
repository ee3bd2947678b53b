package cpu

import (
	"math"
	"testing"

	"github.com/tolk-mt/tolk/internal/engine/cpu/vec"
	"github.com/tolk-mt/tolk/internal/engine/kernel"
)

func TestDrawsHaveTheirProbabilities(t *testing.T) {
	const draws, columns = 20_000, 300
	places, given := []int{290, 3, 130, 128}, []float64{0.4, 0.3, 0.2, 0.1}
	for drawing, want := range map[kernel.Drawing][]float64{
		{}:                   given,
		{TopK: 2}:            {4. / 7, 3. / 7, 0, 0},
		{TopP: 0.75}:         {4. / 9, 3. / 9, 2. / 9, 0},
		{TopK: 3, TopP: 0.3}: {1, 0, 0, 0},
	} {
		p, counts, logits := &program{arithmetic: arithmetic{vec: vec.Best()}},
			make([]float64, columns), make([]float32, columns)
		for key := range int32(draws) {
			for j := range logits {
				logits[j] = float32(math.Inf(-1))
			}
			for i, j := range places {
				logits[j] = float32(math.Log(given[i]))
			}
			counts[p.draw(&kernel.Sample{Drawing: drawing}, logits, key)]++
		}
		for i, j := range places {
			if got := counts[j] / draws; math.Abs(got-want[i]) > 0.012 || want[i] == 0 && got > 0 {
				t.Errorf("%+v draws column %d with probability %.3f, want %.3f", drawing, j, got, want[i])
			}
		}
	}
}

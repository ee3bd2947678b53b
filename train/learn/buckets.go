package learn

import (
	"cmp"
	"slices"

	"github.com/tolk-mt/tolk/internal/engine/kernel"
	"github.com/tolk-mt/tolk/model"
)

// bucketsPerModel weighs an early start of the sums against their number, each being a launch and a message.
const bucketsPerModel = 6

// bucket is a piece of a pass, and the gradients that no later piece adds to.
type bucket struct {
	stage    int
	complete []*kernel.Tensor
}

// planBuckets cuts the pass wherever enough gradients are complete. The cuts follow from the model
// alone, so all ranks make the same.
func (l *Learner) planBuckets() {
	end := len(l.training.Kernels(accumulate))
	lastWrites := l.training.LastWrites(accumulate, l.gradients.Buffer)
	completeAfter := make([][]*kernel.Tensor, end)
	for _, p := range l.model.Declared() {
		gradient := l.layout.Part(l.gradients, p)
		last := lastWrites[gradient.Offset]
		if p.Role == model.Gain || p.Role == model.Bias { // these are small, and together they are one range
			last = end - 1
		}
		completeAfter[last] = append(completeAfter[last], gradient)
	}
	var complete []*kernel.Tensor
	from, size := 0, 0
	for i, gradients := range completeAfter {
		for _, gradient := range gradients {
			complete, size = append(complete, gradient), size+gradient.Size()
		}
		if size*bucketsPerModel >= l.layout.Size || i == end-1 {
			l.buckets = append(l.buckets, bucket{l.training.Piece(accumulate, from, i+1), joined(complete)})
			complete, from, size = nil, i+1, 0
		}
	}
	last := &l.buckets[len(l.buckets)-1]
	last.complete = append(last.complete, l.loss)
}

// joined covers parts of one flat tensor with the fewest ranges.
func joined(parts []*kernel.Tensor) (ranges []*kernel.Tensor) {
	slices.SortFunc(parts, func(a, b *kernel.Tensor) int { return cmp.Compare(a.Offset, b.Offset) })
	for _, part := range parts {
		if n := len(ranges); n > 0 && ranges[n-1].Offset+4*ranges[n-1].Cols == part.Offset {
			ranges[n-1].Cols += part.Size()
		} else {
			ranges = append(ranges, part.Part(0, 1, part.Size()))
		}
	}
	return ranges
}

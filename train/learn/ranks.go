package learn

import (
	"github.com/tolk-mt/tolk/internal/engine/kernel"
	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/model/weights"
)

// Ranks places a learner among those that train one model together. Each holds all of the state.
type Ranks struct {
	Rank, Size int
	// OnHost is the number of them that share this machine's memory.
	OnHost int
	Link   kernel.Link
}

// Assembler is a link over which the ranks share out Muon's work.
type Assembler interface {
	// StartAssembly gives all ranks, by the next Await, the elements from bounds[r] up to bounds[r+1] that rank r has.
	StartAssembly(t *kernel.Tensor, bounds []int) error
}

// Share is consecutive sentences of a batch, and may be none.
type Share struct {
	Source, Target [][]int32
	// First is the place of the first of them in the batch, and BatchTokens the batch's target tokens.
	First, BatchTokens int
}

// sumGradients leaves the gradients and the loss of the whole batch on every rank. In the last pass,
// each bucket is summed while the backward pass goes on to the next.
func (l *Learner) sumGradients(share model.Pass) error {
	err := l.eachPass(l.training, share, func(last bool) error {
		if last {
			return nil
		}
		return l.training.Run(accumulate)
	})
	if len(share.Target) == 0 {
		err = l.training.Run(abstain)
	}
	for _, b := range l.buckets {
		if err == nil && len(share.Target) > 0 {
			err = l.training.Run(b.stage)
		}
		if err == nil {
			err = l.ranks.Link.StartSum(b.complete...)
		}
	}
	if err != nil {
		return err
	}
	return l.ranks.Link.Await()
}

func (l *Learner) updateTogether() error {
	if err := l.training.Run(update); err != nil || len(l.directions) == 0 {
		return err
	}
	for _, d := range l.directions {
		if err := l.ranks.Link.(Assembler).StartAssembly(d.all, d.bounds); err != nil {
			return err
		}
	}
	if err := l.ranks.Link.Await(); err != nil {
		return err
	}
	return l.training.Run(descend)
}

// directions are Muon's for one group. Rank r makes those from element bounds[r] up to bounds[r+1].
type directions struct {
	all    *kernel.Tensor
	bounds []int
	rank   int
	// elementBytes is the size of an element of all on the device.
	elementBytes int
}

// declareDirections returns nil if each rank is to make all of them.
func (l *Learner) declareDirections(group weights.Group) *directions {
	if _, shared := l.ranks.Link.(Assembler); !shared {
		return nil
	}
	d := directions{
		all: l.declare(group.Size, kernel.Activation), rank: l.ranks.Rank, elementBytes: l.device.SizeOf(kernel.Activation),
	}
	matrix := group.Rows * group.Cols
	for rank := range l.ranks.Size + 1 {
		d.bounds = append(d.bounds, group.Size/matrix*rank/l.ranks.Size*matrix)
	}
	l.directions = append(l.directions, d)
	return &d
}

// own returns this rank's matrices, stacked.
func (d *directions) own(cols int) *kernel.Tensor {
	from, to := d.bounds[d.rank], d.bounds[d.rank+1]
	own := d.all.Part(0, (to-from)/cols, cols)
	own.Offset += from * d.elementBytes
	return own
}

// untilDirections parts an update into the kernels that lead to Muon's directions and the rest.
func untilDirections(kernels []kernel.Kernel) (early, late []kernel.Kernel) {
	for _, k := range kernels {
		switch k.(type) {
		case *kernel.Clip, *kernel.Nesterov, *kernel.BatchProduct:
			early = append(early, k)
		default:
			late = append(late, k)
		}
	}
	return early, late
}

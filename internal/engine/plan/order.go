package plan

import (
	"math/big"
	"slices"
)

// overlapReach is the number of kernels by which one may fall behind those that do not need it.
const overlapReach = 48

// order says which kernels are over when another starts, on a device that overlaps them. A tensor
// that took the memory of a kernel which is not would make its writer wait for that kernel.
type order struct {
	stages    []int      // of each kernel
	ancestors []*big.Int // of each kernel: the set of those whose results it needs
}

// newOrder numbers the kernels from 1, as the uses of blocks do.
func newOrder(s *schedule, blocks []*block) *order {
	o := &order{stages: []int{0}, ancestors: []*big.Int{new(big.Int)}}
	for stage, kernels := range s.stages {
		o.stages = append(o.stages, slices.Repeat([]int{stage}, len(kernels))...)
	}
	parents := make([][]int, len(o.stages))
	for _, b := range blocks {
		for i, later := range b.uses {
			for _, earlier := range b.uses[:i] {
				if earlier.time < later.time && (earlier.writes || later.writes) {
					parents[later.time] = append(parents[later.time], earlier.time)
				}
			}
		}
	}
	for _, own := range parents[1:] {
		ancestors := new(big.Int)
		for _, parent := range own {
			ancestors.Or(ancestors, o.ancestors[parent])
			ancestors.SetBit(ancestors, parent, 1)
		}
		o.ancestors = append(o.ancestors, ancestors)
	}
	return o
}

// isOver reports whether every use of a block is over when the kernel at a later time starts.
func (o *order) isOver(b *block, time int) bool {
	return !slices.ContainsFunc(b.uses, func(u use) bool {
		near := o.stages[u.time] == o.stages[time] && time-u.time <= overlapReach
		return near && o.ancestors[time].Bit(u.time) == 0
	})
}

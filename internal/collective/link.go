package collective

import (
	"slices"

	"github.com/tolk-mt/tolk/internal/engine/cpu"
	"github.com/tolk-mt/tolk/internal/engine/kernel"
)

// HostLink is the [kernel.Link] between CPUs.
type HostLink struct{ Group *Group }

// StartSum implements [kernel.Link].
func (l HostLink) StartSum(tensors ...*kernel.Tensor) error {
	mpi := l.Group.mpi
	l.Group.start(func() {
		for _, t := range tensors {
			for piece := range slices.Chunk(cpu.Memory(t), pieceBytes/4) {
				mpi.Reduce(inPlace, piece, int32(len(piece)), mpi.Float, mpi.Plus, mpi.World)
				l.Group.beat()
			}
		}
	})
	return nil
}

// Await implements [kernel.Link].
func (l HostLink) Await() error {
	l.Group.wait()
	return nil
}

// StartAssembly gives all ranks, by the next Await, the elements from bounds[r] up to bounds[r+1] that rank r has.
func (l HostLink) StartAssembly(t *kernel.Tensor, bounds []int) error {
	mpi, sizes := l.Group.mpi, make([]int32, l.Group.Size)
	for rank := range sizes {
		sizes[rank] = int32(bounds[rank+1] - bounds[rank])
	}
	l.Group.start(func() {
		mpi.Assemble(inPlace, 0, mpi.Float, cpu.Memory(t), sizes, startsOf(sizes), mpi.Float, mpi.World)
	})
	return nil
}

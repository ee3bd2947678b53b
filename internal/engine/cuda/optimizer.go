//go:build gpu

package cuda

import (
	"math"

	"github.com/tolk-mt/tolk/internal/engine/kernel"
)

// flat adds a launch over all the elements of a tensor.
func (l *lowering) flat(name string, t *kernel.Tensor, args ...any) {
	if t.Size() > math.MaxInt32 {
		l.fail("the GPU cannot train %d weights; the limit is %d", t.Size(), math.MaxInt32)
	}
	l.call(name, l.strided(t.Size(), 1), columns(t.Size()), args)
}

func (l *lowering) update(name string, k kernel.Step, args ...any) {
	l.flat(name, k.Weights, l.at(k.Settings), l.at(k.Status), l.floats(k.Weights),
		vectors(shadowOf(k.Weights)), k.Rate, k.Decay, args)
}

func (l *lowering) nesterov(k *kernel.Nesterov) {
	size := k.Direction.Size() / k.Count
	shared := []any{
		columns(size), l.floats(k.Gradients), l.at(k.Status), l.floats(k.Momentum),
		k.Beta, l.borrow(4 * (l.fullCard() + k.Count)),
	}
	// The second kernel finds the first's partial sums by the grid, so they share a module.
	m, over := l.general(shared, l.reals(k.Direction)), l.strided(size, k.Count)
	l.callIn(m, "nesterov_momentum", over, shared)
	l.callIn(m, "nesterov_direction", over, shared, l.reals(k.Direction))
}

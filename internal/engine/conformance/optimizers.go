package conformance

import (
	"math"

	"github.com/tolk-mt/tolk/internal/engine/kernel"
	"github.com/tolk-mt/tolk/internal/engine/op"
)

type lookup = func(*op.Node) *kernel.Tensor

// update runs every rule after one decision to clip or to skip.
func update(size int, overflow bool) func(*Problem) {
	return func(p *Problem) {
		flat := func(t kernel.Type, low float64) *op.Node {
			return p.uniform(kernel.Layout{Rows: 2, Cols: size, Type: t}, low, 1).Node
		}
		gradients := flat(kernel.Float, -1)
		if overflow {
			p.Inputs[0].Floats[size] = float32(math.Inf(1))
		}
		// At full backoff, a device that scales its gradients does as the others, but for counting the clean run.
		settings := p.floats(0.5, 1.5, 2, 0.25)
		status, loss := p.floats(1, 1, 3, 2, 1, 1, 1, kernel.FullBackoff, 0), p.floats(2.5)
		first, second := flat(kernel.Float, -1), flat(kernel.Float, 0)
		squares, momentum := flat(kernel.Float, 0.1), flat(kernel.Float, -1)
		weights := []*op.Node{
			flat(kernel.Weight, -1), flat(kernel.Weight, -1), flat(kernel.Weight, -1), flat(kernel.Weight, -1),
		}
		cleared := flat(kernel.Float, -1)
		p.Stateful = true
		p.unrounded = []*op.Node{status, first, second, squares, momentum, weights[0], weights[1], weights[3]}
		// The gradients are clipped to about 0.6 of themselves at any size, so that they show in the results.
		maxNorm := float32(math.Sqrt(float64(size)) / 2)
		p.kernels = func(t lookup) []kernel.Kernel {
			step := func(i int) kernel.Step {
				return kernel.Step{Settings: t(settings), Status: t(status), Weights: t(weights[i]), Rate: 0.5, Decay: 0.1}
			}
			direction := &kernel.Tensor{Layout: kernel.Layout{Rows: 2, Cols: size}}
			return []kernel.Kernel{
				&kernel.Clip{Gradients: t(gradients), Loss: t(loss), Status: t(status), MaxNorm: maxNorm},
				&kernel.Adam{
					Step: step(0), Gradients: t(gradients), First: t(first), Second: t(second), Beta1: 0.9, Beta2: 0.98, Epsilon: 0.1,
				},
				&kernel.Adagrad{Step: step(1), Gradients: t(gradients), Squares: t(squares), Epsilon: 1e-10},
				&kernel.Nesterov{
					Gradients: t(gradients), Status: t(status), Momentum: t(momentum), Direction: direction, Beta: 0.95, Count: 2,
				},
				&kernel.Descend{Step: step(2), Direction: direction, Scale: float32(math.Sqrt(float64(size)))},
				&kernel.Average{Weights: t(weights[0]), Settings: t(settings), Mean: t(weights[3])},
				&kernel.Clear{X: t(cleared)},
				&kernel.Clear{X: t(status).Part(kernel.StatusCleanRun, 1, 1)},
			}
		}
	}
}

func batchProducts(count, rows, cols int) func(*Problem) {
	return func(p *Problem) {
		stack := func(rows, cols int) *op.Node {
			return p.uniform(kernel.Layout{Rows: count * rows, Cols: cols}, -1, 1).Node
		}
		x, wide, tall := stack(rows, cols), stack(rows, rows), stack(cols, cols)
		square, mixed := stack(rows, rows), stack(rows, cols)
		p.Stateful = true
		p.kernels = func(t lookup) []kernel.Kernel {
			return []kernel.Kernel{
				&kernel.BatchProduct{A: t(x), B: t(x), TransposeB: true, Alpha: 0.1, Symmetric: true, Count: count, C: t(wide)},
				&kernel.BatchProduct{A: t(x), B: t(x), TransposeA: true, Alpha: 1, Symmetric: true, Count: count, C: t(tall)},
				&kernel.BatchProduct{
					A: t(wide), B: t(wide), Alpha: 2, Addend: t(wide), Beta: -3, Symmetric: true, Count: count, C: t(square),
				},
				&kernel.BatchProduct{A: t(square), B: t(x), Alpha: 1, Addend: t(x), Beta: 3, Count: count, C: t(mixed)},
			}
		}
	}
}

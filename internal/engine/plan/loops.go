package plan

import (
	"slices"

	"github.com/tolk-mt/tolk/internal/engine/kernel"
)

// mergeLoops makes one loop of each two that have the same steps and do not depend on each other,
// such as the directions of an encoder. It comes before any tensor is given to a second writer.
func mergeLoops(kernels []kernel.Kernel) []kernel.Kernel {
	for i := 0; i < len(kernels); i++ {
		if loop, ok := kernels[i].(*kernel.Loop); ok {
			kernels = slices.Concat(kernels[:i], mergeWithNext(loop, kernels[i+1:]))
			i = slices.Index(kernels, kernel.Kernel(loop))
		}
	}
	return kernels
}

// mergeWithNext returns a loop and the rest of its list. If the next loop can join it, the kernels
// between them go before both, but for those that need the first.
func mergeWithNext(loop *kernel.Loop, rest []kernel.Kernel) []kernel.Kernel {
	var before []kernel.Kernel
	after := []kernel.Kernel{loop}
	for i, k := range rest {
		waits := slices.ContainsFunc(after, func(earlier kernel.Kernel) bool { return shareTensor(earlier, k) })
		next, isLoop := k.(*kernel.Loop)
		if isLoop && (waits || next.Extent != loop.Extent || next.Reverse != loop.Reverse) {
			break
		}
		switch {
		case isLoop:
			loop.Body = append(loop.Body, next.Body...)
			return slices.Concat(before, after, rest[i+1:])
		case waits:
			after = append(after, k)
		default:
			before = append(before, k)
		}
	}
	return slices.Concat(after[:1], rest)
}

// shareTensor reports whether one of two kernels writes a tensor that the other touches.
func shareTensor(first, second kernel.Kernel) bool {
	others := kernel.Operands(second)
	return slices.ContainsFunc(kernel.Operands(first), func(a kernel.Operand) bool {
		return slices.ContainsFunc(others, func(b kernel.Operand) bool {
			return a.Tensor() == b.Tensor() && (a.Writes || b.Writes)
		})
	})
}

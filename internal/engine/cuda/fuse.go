//go:build gpu

package cuda

import "github.com/tolk-mt/tolk/internal/engine/kernel"

// fused returns what lowers the first two kernels of a list as one launch, if there is one that does both.
func (d *Device) fused(list []kernel.Kernel) func(l *lowering) {
	if len(list) < 2 {
		return nil
	}
	first := list[0]
	residual, _ := first.(*kernel.Residual)
	function, _ := first.(*kernel.FunctionGrad)
	switch second := list[1].(type) {
	case *kernel.ColumnSum:
		sumOf := func(x *kernel.Tensor, way onTheWay) func(l *lowering) {
			return func(l *lowering) {
				l.columnSum(l.rowsOf(way.result), way.result.Cols, l.either(x), way, second.Sum, l.addsTo(second.Sum))
			}
		}
		switch {
		case !d.apart(first, second.Sum):
		case function != nil && second.X == function.DX:
			return sumOf(function.DY, onTheWay{function: function.Function, y: function.Y, result: function.DX})
		case residual != nil && second.X == residual.Y && residual.X == nil:
			return sumOf(residual.Branch, onTheWay{dropout: residual.Dropout, result: residual.Y})
		}
	case *kernel.Sum:
		addsResidual := residual != nil && second.B == residual.Y && second.A != second.B
		if addsResidual && !second.A.Opens && d.apart(first, second.Y) {
			return func(l *lowering) { l.residual(residual, second.A, second.Y) }
		}
	}
	return nil
}

// apart reports whether t shares no memory with a kernel's operands. The planner may have given it
// that of one which dies with the kernel, and then the kernel must end before t is written.
func (d *Device) apart(k kernel.Kernel, t *kernel.Tensor) bool {
	return !conflict(d.accessesOf(k), []access{d.accessOf(t, true)})
}

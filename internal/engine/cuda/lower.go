//go:build gpu

package cuda

import (
	"fmt"

	"github.com/tolk-mt/tolk/internal/engine/kernel"
)

// lowering turns kernels into launches, for the buckets of one frame.
type lowering struct {
	*Device
	buckets *kernel.Frame // nil for full capacity
	step    *step         // of the loop being lowered
	// branch takes the next launches, and tickets are its own.
	branch  int
	tickets pointer

	launches []launch
	recorded int // events
	// capacities are those of the extents whose buckets were asked for, and opens says that Afresh was.
	capacities   map[kernel.Extent]int
	opens        bool
	scratchUsed  int
	scratchPeaks [branchCount]int
	err          error
}

func (d *Device) lower(frame *kernel.Frame, sections ...section) *lowering {
	l := &lowering{Device: d, buckets: frame, capacities: map[kernel.Extent]int{}}
	l.enter(mainBranch)
	for _, s := range sections {
		s.lower(l)
	}
	return l
}

// enter makes a branch take the next launches, with all of its scratch to spare.
func (l *lowering) enter(branch int) {
	l.branch, l.tickets, l.scratchUsed = branch, l.branches[branch].tickets, 0
}

func (l *lowering) lowerOne(k kernel.Kernel) {
	l.scratchUsed = 0
	switch k := k.(type) {
	case *kernel.Product:
		l.product(k)
	case *kernel.BatchProduct:
		l.batchProduct(k)
	case *kernel.FunctionGrad:
		l.each("function_grad", l.rowsOf(k.DX), k.DX.Cols, l.reals(k.Y, k.DY), int(k.Function), l.reals(k.DX))
	case *kernel.ColumnSum:
		l.columnSum(l.rowsOf(k.X), k.X.Cols, l.either(k.X), onTheWay{}, k.Sum, l.addsTo(k.Sum))
	case *kernel.Sum:
		if l.discards(k.A) {
			l.sum(l.rowsOf(k.Y), nil, k.B, k.Y)
		} else {
			l.sum(l.rowsOf(k.Y), k.A, k.B, k.Y)
		}
	case *kernel.FirstRows:
		l.firstRows(k)
	case *kernel.Clear:
		l.sum(l.rowsOf(k.X), nil, nil, k.X)
	case *kernel.Embed:
		l.each("embed", l.rowsOf(k.Y), k.Y.Cols, l.either(k.Table), l.at(k.IDs), k.Scale,
			l.either(k.PositionTable), l.at(k.Positions), l.reals(k.Y))
	case *kernel.EmbedGrad:
		l.embedGrad(k)
	case *kernel.Residual:
		l.residual(k, nil, nil)
	case *kernel.Norm:
		l.norm(&kernel.Residual{}, k)
	case *kernel.ResidualNorm:
		l.norm(k.Residual, k.Norm)
	case *kernel.NormGrad:
		l.normGrad(k)
	case *kernel.Concat:
		l.each("join", l.rowsOf(k.Y), k.Y.Cols, l.reals(k.Y, k.A), columns(k.A.Cols), l.reals(k.B), false)
	case *kernel.Split:
		l.each("join", l.rowsOf(k.X), k.X.Cols, l.reals(k.X, k.A), columns(k.A.Cols), l.reals(k.B), true)
	case *kernel.SpanMean:
		l.each("span_mean", l.rowsOf(k.Y), k.Y.Cols, l.reals(k.X), l.at(k.Spans), l.reals(k.Y))
	case *kernel.SpanMeanGrad:
		l.each("span_mean_grad", l.rowsOf(k.DY), k.DY.Cols, l.reals(k.DY), l.at(k.Spans), l.rowsOf(k.DX), l.reals(k.DX))

	case *kernel.Attention:
		l.attention(k)
	case *kernel.AttentionGrad:
		l.attentionGrad(k)
	case *kernel.AttentionWeights:
		l.attentionWeights(k)
	case *kernel.CachedAttention:
		l.cachedAttention(k)
	case *kernel.ExtendAncestry:
		r := l.rowsOf(k.Links)
		l.call("extend_ancestry", warps(r.padded), r, l.at(k.Spans), l.at(k.Links), l.at(k.Ancestry))
	case *kernel.AdditiveAttention:
		l.additiveAttention(k)
	case *kernel.AdditiveAttentionGrad:
		l.additiveGrad(k)
	case *memoryGrad:
		l.memoryGrad(k)
	case *kernel.CrossEntropy:
		l.crossEntropy(k)
	case *kernel.TopK:
		l.topK(k)
	case *kernel.ListedTopK:
		l.listedTopK(k)
	case *kernel.Sample:
		l.sample(k)

	case *kernel.GRU:
		l.each("gru", l.rowsOf(k.Y), k.Y.Cols, l.reals(k.X, k.H, k.State, k.Y, k.Gates))
	case *kernel.GRUGrad:
		l.each("gru_grad", l.rowsOf(k.DY), k.DY.Cols, l.reals(k.H, k.State, k.Gates, k.DY, k.DX, k.DH, k.DState))
	case *kernel.LSTM:
		l.each("lstm", l.rowsOf(k.Y), k.Y.Cols, l.reals(k.X, k.H, k.Cell, k.Y, k.NextCell, k.Gates))
	case *kernel.LSTMGrad:
		l.each("lstm_grad", l.rowsOf(k.DY), k.DY.Cols,
			l.reals(k.Cell, k.NextCell, k.Gates, k.DY, k.DNextCell, k.DGates, k.DCell))

	case *kernel.Clip:
		l.flat("clip", k.Gradients, l.floats(k.Gradients), l.at(k.Loss), k.MaxNorm,
			l.borrow(4*l.fullCard()), l.tickets, l.at(k.Status))
	case *kernel.Adam:
		l.update("adam", k.Step, l.floats(k.Gradients, k.First, k.Second), k.Beta1, k.Beta2, k.Epsilon)
	case *kernel.Adagrad:
		l.update("adagrad", k.Step, l.floats(k.Gradients, k.Squares), k.Epsilon)
	case *kernel.Descend:
		l.update("descend", k.Step, l.reals(k.Direction), k.Scale)
	case *kernel.Nesterov:
		l.nesterov(k)
	case *kernel.Average:
		l.flat("average", k.Mean, l.floats(k.Weights), l.at(k.Settings), l.floats(k.Mean), vectors(shadowOf(k.Mean)))
	default:
		l.fail("the GPU has no kernel %s", kernel.Name(k))
	}
}

func (l *lowering) fail(format string, args ...any) {
	if l.err == nil {
		l.err = fmt.Errorf(format, args...)
	}
}

// rows is the rows that a launch covers, and where it finds how many of them are real.
type rows struct {
	count  pointer // 0 if all are
	padded int
}

// rowsOf makes the launches depend on the bucket of the tensor's extent.
func (l *lowering) rowsOf(t *kernel.Tensor) rows {
	switch {
	case t.Extent == kernel.Fixed:
		return rows{padded: t.Rows}
	case l.step != nil && t.Extent == l.step.extent:
		return l.step.live
	}
	l.capacities[t.Extent] = t.Rows
	if l.buckets == nil {
		return rows{l.countOf(t.Extent), t.Rows}
	}
	return rows{l.countOf(t.Extent), rowBucket(l.buckets.Rows[t.Extent], t.Rows)}
}

// discards is [kernel.Frame.Discards], on which it makes the launches depend.
func (l *lowering) discards(t *kernel.Tensor) bool {
	l.opens = l.opens || t.Opens
	return l.buckets != nil && l.buckets.Discards(t)
}

// addsTo is the same for [kernel.Frame.AddsTo].
func (l *lowering) addsTo(t *kernel.Tensor) bool { return t.Accumulate && !l.discards(t) }

// at returns where the kernel being lowered finds a tensor.
func (l *lowering) at(t *kernel.Tensor) pointer {
	if t != nil && l.step != nil && t.Extent == l.step.extent {
		return l.step.at(t)
	}
	return addressOf(t)
}

// reals returns the arguments for activations.
func (l *lowering) reals(tensors ...*kernel.Tensor) []any { return l.typed(tensors, true) }

// floats returns the arguments for tensors that are float32 in every precision.
func (l *lowering) floats(tensors ...*kernel.Tensor) []any { return l.typed(tensors, false) }

func (l *lowering) typed(tensors []*kernel.Tensor, activations bool) []any {
	args := make([]any, len(tensors))
	for i, t := range tensors {
		if t != nil && (t.Type == kernel.Activation) != activations {
			l.fail("a kernel on the GPU cannot take its operand %v with type %d", t.Layout, t.Type)
		}
		args[i] = vectors(l.at(t))
	}
	return args
}

// either returns the arguments for a tensor of any type: its address, and whether it is float32.
func (l *lowering) either(t *kernel.Tensor) []any {
	return []any{vectors(l.at(t)), t != nil && t.Type != kernel.Activation}
}

// borrow returns scratch memory that lasts to the end of the kernel being lowered.
func (l *lowering) borrow(bytes int) pointer {
	start := l.branches[l.branch].scratch.plus(l.scratchUsed)
	l.scratchUsed += roundUp(bytes, 256)
	l.scratchPeaks[l.branch] = max(l.scratchPeaks[l.branch], l.scratchUsed)
	return start
}

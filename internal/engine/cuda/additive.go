//go:build gpu

package cuda

import "github.com/tolk-mt/tolk/internal/engine/kernel"

// additiveBlocks is about how many a launch of additive attention should have, to keep a large card busy.
const additiveBlocks = 1024

// additive shares the keys of each row among several blocks, each of which leaves so many floats in scratch.
func (l *lowering) additive(name string, a kernel.Additive, weights *kernel.Tensor, floats int, more ...any) {
	const mostShares = 8
	r := l.rowsOf(a.Queries)
	shares := max(1, min(mostShares, additiveBlocks/r.padded))
	if r.padded > maxTickets {
		l.fail("the GPU cannot attend from %d rows at once; the limit is %d", r.padded, maxTickets)
	}
	partials, logarithms := l.borrow(4*r.padded*shares*floats), l.borrow(4*r.padded*shares)
	l.call(name, blocks(r.padded, shares), r, l.additiveOperands(a, weights), partials, logarithms, l.tickets, more)
}

// additiveOperands returns the ADDITIVE_PARAMETERS.
func (l *lowering) additiveOperands(a kernel.Additive, weights *kernel.Tensor) []any {
	return []any{
		columns(a.Queries.Cols), l.reals(a.Queries, a.Keys, a.Values), columns(a.Values.Cols),
		l.floats(a.Vector), l.at(a.Spans), weights.Cols, l.at(weights),
	}
}

func (l *lowering) additiveAttention(k *kernel.AdditiveAttention) {
	l.additive("additive_attention", k.Additive, k.Weights, k.Values.Cols, l.reals(k.Y))
}

// additiveGrad computes only what the recurrence needs, and leaves the rest to a [memoryGrad].
func (l *lowering) additiveGrad(k *kernel.AdditiveAttentionGrad) {
	if l.step == nil {
		l.fail("the GPU differentiates additive attention only in a loop")
	}
	outputs := []any{l.at(k.DScores), l.reals(k.DQueries)}
	l.additive("additive_attention_grad", k.Additive, k.Weights, 2*k.Queries.Cols, l.reals(k.DY), outputs)
}

// memoryGrad is the part of a [kernel.AdditiveAttentionGrad] that waits until its loop is over. So each
// key's gradient is added up in float32, and written once.
type memoryGrad struct {
	kernel.Additive
	Weights, DScores, DY    *kernel.Tensor `use:"read"`
	DKeys, DValues, DVector *kernel.Tensor `use:"add"`
}

// deferredGradients returns the kernels that must follow a loop at once, while its tensors are still there.
func deferredGradients(loop *kernel.Loop) (list []kernel.Kernel) {
	for _, k := range loop.Body {
		if k, ok := k.(*kernel.AdditiveAttentionGrad); ok {
			list = append(list, &memoryGrad{k.Additive, k.Weights, k.DScores, k.DY, k.DKeys, k.DValues, k.DVector})
		}
	}
	return list
}

func (l *lowering) memoryGrad(k *memoryGrad) {
	l.beginSum(k.DKeys)
	l.beginSum(k.DValues)
	steps := l.stepAt(k.Queries.Extent, 0)
	inputs := []any{steps, l.additiveOperands(k.Additive, k.Weights), l.at(k.DScores), l.reals(k.DY)}
	outputs := l.reals(k.DKeys, k.DValues)
	m, cols := l.general(inputs, outputs), k.Queries.Cols
	strips := ceilDiv(max(cols, k.Values.Cols), 32*m.Lanes)
	shares := ceilDiv(l.fullCard(), strips) // of the sentences
	dVectors := l.borrow(4 * shares * cols)
	l.callIn(m, "additive_memory_grad", blocks(strips, shares), inputs, outputs, dVectors)
	l.columnSum(rows{padded: shares}, cols, []any{vectors(dVectors), true}, onTheWay{}, k.DVector, l.addsTo(k.DVector))
}

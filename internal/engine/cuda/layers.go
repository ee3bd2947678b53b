//go:build gpu

package cuda

import (
	"github.com/tolk-mt/tolk/internal/engine/cuda/kernels"
	"github.com/tolk-mt/tolk/internal/engine/kernel"
)

func (l *lowering) sum(r rows, a, b, y *kernel.Tensor) {
	differs := func(term *kernel.Tensor) bool { return term != nil && l.SizeOf(term.Type) != l.SizeOf(y.Type) }
	if y.Type == kernel.Weight || differs(a) || differs(b) {
		l.fail("the GPU cannot add into weights, or across types")
	}
	l.each("sum", r, y.Cols, y.Type != kernel.Activation, vectors(l.at(a)), vectors(l.at(b)), vectors(l.at(y)))
}

func (l *lowering) firstRows(k *kernel.FirstRows) {
	covered := k.Y
	if k.Y.Extent == kernel.Fixed && k.X.Rows == k.Y.Rows { // only X's real rows mean anything
		covered = k.X
	}
	l.sum(l.rowsOf(covered), k.X, nil, k.Y)
}

// beginSum clears a tensor that a kernel only ever adds to, unless it is meant to accumulate.
func (l *lowering) beginSum(t *kernel.Tensor) {
	if !l.addsTo(t) {
		l.sum(l.rowsOf(t), nil, nil, t)
	}
}

func (l *lowering) embedGrad(k *kernel.EmbedGrad) {
	r := l.rowsOf(k.DY)
	l.beginSum(k.DTable)
	l.call("embed_grad", blocks(r.padded, 1), r, columns(k.DY.Cols), l.reals(k.DY),
		l.at(k.IDs), k.Scale, l.floats(k.DTable))
}

func (l *lowering) dropout(d kernel.Dropout) []any {
	return []any{l.at(d.Keys), d.Site, d.Threshold(), d.Scale()}
}

// residual also computes both = term + k.Y, if it is given those.
func (l *lowering) residual(k *kernel.Residual, term, both *kernel.Tensor) {
	l.each("residual", l.rowsOf(k.Y), k.Y.Cols, l.reals(k.X, k.Branch), l.dropout(k.Dropout), l.reals(k.Y, term, both))
}

func (l *lowering) norm(before *kernel.Residual, k *kernel.Norm) {
	r := l.rowsOf(k.Y)
	l.call("norm", warps(r.padded), r, columns(k.Y.Cols), l.reals(before.X, before.Branch), l.dropout(before.Dropout),
		l.reals(k.X), l.floats(k.Gain, k.Bias), l.reals(k.Y), l.at(k.Stats))
}

// maxTickets bounds the strips of a sum over rows, each of which needs a counter.
const maxTickets = 1 << 18

// strips divides sums over rows among blocks, and returns scratch for the partial results.
func (l *lowering) strips(m kernels.Module, r rows, cols, sums int) (g grid, partials pointer) {
	const mostChunks = 64
	width, band := kernels.Strip*m.Lanes, m.Threads()/kernels.Strip
	g.x = ceilDiv(cols, width)
	g.y = min(mostChunks, ceilDiv(r.padded, 2*band), ceilDiv(l.fullCard(), g.x))
	if sums*g.x > maxTickets {
		l.fail("the GPU cannot add up rows of %d columns", cols)
	}
	return g, l.borrow(4 * sums * g.x * g.y * width)
}

func (l *lowering) normGrad(k *kernel.NormGrad) {
	r, cols := l.rowsOf(k.X), k.X.Cols
	inputs := []any{r, columns(cols), l.reals(k.X), l.floats(k.Gain), l.at(k.Stats), l.reals(k.DY)}
	outputs := []any{
		l.reals(k.DX), l.addsTo(k.DX), l.floats(k.DGain), l.addsTo(k.DGain), l.floats(k.DBias), l.addsTo(k.DBias),
	}
	m := l.general(inputs, outputs)
	g, partials := l.strips(m, r, cols, 2)
	l.callIn(m, "norm_grad", blocks(g.x*g.y+warps(r.padded)(m).x, 1), inputs, g.x, g.y, partials, l.tickets, outputs)
}

// onTheWay is a gradient that column_sum computes, and stores in result, before it adds it up.
type onTheWay struct {
	function  kernel.Function
	y, result *kernel.Tensor
	dropout   kernel.Dropout
}

// columnSum adds up x, which is as [lowering.either] returns it. Sum may leave out x's last columns.
func (l *lowering) columnSum(r rows, cols int, x []any, first onTheWay, sum *kernel.Tensor, adding bool) {
	inputs := []any{
		r, columns(cols), x, l.reals(first.y), int(first.function), l.dropout(first.dropout), l.reals(first.result),
	}
	l.floats(sum)
	m := l.general(inputs)
	g, partials := l.strips(m, r, cols, 1)
	l.callIn(m, "column_sum", blocks(g.x, g.y), inputs, partials, l.tickets, l.at(sum), sum.Size(), adding)
}

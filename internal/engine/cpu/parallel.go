package cpu

import (
	"github.com/tolk-mt/tolk/internal/engine/cpu/vec"
	"github.com/tolk-mt/tolk/internal/engine/kernel"
)

func (p *program) threads() int {
	if p.pool == nil {
		return 1
	}
	return p.pool.size()
}

func (p *program) parallel(count int, t task) {
	if p.pool != nil && count > 1 {
		p.pool.run(count, t)
		return
	}
	for i := range count {
		t(&p.caller, i)
	}
}

// rangeTask works on the rows or elements from lo up to hi.
type rangeTask func(w *worker, lo, hi int)

// ranges returns a function that covers [0, n) in parallel, in pieces of the given size.
func (p *program) ranges(size int, body rangeTask) func(n int) {
	var total int
	piece := func(w *worker, i int) { body(w, i*size, min(total, (i+1)*size)) }
	return func(n int) {
		total = n
		p.parallel(ceilDiv(n, size), piece)
	}
}

// taskElements is enough element-wise work to be worth handing to another thread.
const taskElements = 4096

// eachRow returns the step that covers the rows of t.
func (p *program) eachRow(t *kernel.Tensor, body rangeTask) step {
	cover := p.ranges(ceilDiv(taskElements, t.Cols), body)
	return func() { cover(p.matrix(t).rows) }
}

// summedRows is the rows in one task of a light sum.
const summedRows = 64

// sumOverRows returns the step that covers the rows of t, has body add what they contribute to
// sums, and leaves the total in the outputs, which sums holds one after another.
func (p *program) sumOverRows(
	t *kernel.Tensor, pieceRows int, body func(w *worker, sums []float32, lo, hi int), outputs ...*kernel.Tensor,
) step {
	width := 0
	for _, output := range outputs {
		width += output.Size()
	}
	partials := matrix{cols: roundUp(width, vec.Lanes)}
	cover := p.ranges(pieceRows, func(w *worker, lo, hi int) {
		sums := partials.row(lo / pieceRows)[:width]
		clear(sums)
		body(w, sums, lo, hi)
	})
	return func() {
		rows := p.matrix(t).rows
		partials.rows = ceilDiv(rows, pieceRows)
		partials.data = p.shared.take(partials.rows * partials.cols)
		cover(rows)
		column := 0
		for _, output := range outputs {
			total := p.accumulator(output).data
			for i := range partials.rows {
				p.vec.Combine(total, partials.row(i)[column:], total, 1, 1)
			}
			column += len(total)
		}
	}
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

func roundUp(a, b int) int { return ceilDiv(a, b) * b }

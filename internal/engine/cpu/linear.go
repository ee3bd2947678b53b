package cpu

import (
	"github.com/tolk-mt/tolk/internal/engine/cpu/vec"
	"github.com/tolk-mt/tolk/internal/engine/kernel"
)

func (p *program) product(k *kernel.Product) step {
	packed := p.packedFor(k.B, k.TransposeB)
	tanh := p.eachRow(k.C, func(_ *worker, lo, hi int) {
		c := p.matrix(k.C).span(lo, hi)
		p.vec.Tanh(c, c)
	})
	return func() {
		job := multiplication{
			a: operand{p.matrix(k.A), k.TransposeA}, packed: packed,
			c: p.matrix(k.C), init: p.matrix(k.Bias).data, relu: k.Function == kernel.ReLU,
		}
		if packed == nil {
			job.b = operand{p.matrix(k.B), k.TransposeB}
		}
		if p.frame.AddsTo(k.C) {
			job.addTo(job.c)
		}
		p.products.run(job)
		if k.Function == kernel.Tanh {
			tanh()
		}
	}
}

func (p *program) functionGrad(k *kernel.FunctionGrad) step {
	gradient := p.vec.ReLUGrad
	if k.Function == kernel.Tanh {
		gradient = p.vec.TanhGrad
	}
	return p.eachRow(k.DX, func(_ *worker, lo, hi int) {
		gradient(p.matrix(k.DX).span(lo, hi), p.matrix(k.Y).span(lo, hi), p.matrix(k.DY).span(lo, hi))
	})
}

func (p *program) columnSum(k *kernel.ColumnSum) step {
	return p.sumOverRows(k.X, summedRows, func(_ *worker, sums []float32, lo, hi int) {
		x := p.matrix(k.X)
		for i := lo; i < hi; i++ {
			p.vec.Combine(sums, x.row(i), sums, 1, 1)
		}
	}, k.Sum)
}

func (p *program) sum(k *kernel.Sum) step {
	return p.eachRow(k.Y, func(_ *worker, lo, hi int) {
		y, a, b := p.matrix(k.Y).span(lo, hi), p.matrix(k.A).span(lo, hi), p.matrix(k.B).span(lo, hi)
		if p.frame.Discards(k.A) {
			copy(y, b)
		} else {
			p.vec.Combine(y, a, b, 1, 1)
		}
	})
}

// batchProduct gives each thread whole matrices, or bands of them where there are too few.
func (p *program) batchProduct(k *kernel.BatchProduct) step {
	const bandRows = scratchWidth
	nth := func(t *kernel.Tensor, i int) matrix {
		rows := t.Rows / k.Count
		return p.matrix(t).slice(i*rows, (i+1)*rows)
	}
	height := k.C.Rows / k.Count
	bands, symmetric := ceilDiv(height, bandRows), k.Symmetric && height%vec.Lanes == 0
	band := func(w *worker, index int) {
		i, top := index/bands, index%bands*bandRows
		job := multiplication{
			a: operand{nth(k.A, i), k.TransposeA}, b: operand{nth(k.B, i), k.TransposeB}, c: nth(k.C, i), upper: symmetric,
		}
		b := job.whole()
		b.i, b.rows = top, min(bandRows, height-top)
		if symmetric {
			b.j = top
		}
		for ; b.j < job.c.cols; b.j += scratchWidth {
			b.cols = min(scratchWidth, job.c.cols-b.j)
			job.compute(p.arithmetic, w, b)
		}
		for row := top; row < top+b.rows; row++ {
			left := 0
			if symmetric {
				left = row / vec.Lanes * vec.Lanes
			}
			if c := job.c.row(row)[left:]; k.Addend != nil {
				p.vec.Combine(c, c, nth(k.Addend, i).row(row)[left:], k.Alpha, k.Beta)
			} else if k.Alpha != 1 {
				p.vec.Affine(c, c, k.Alpha, 0)
			}
		}
		for row := top; symmetric && row < min(top+b.rows, height-vec.Lanes); row += vec.Lanes {
			next := row + vec.Lanes
			p.vec.Transpose(job.c.data[next*height+row:], height, job.c.data[row*height+next:], height, vec.Lanes, height-next)
		}
	}
	return func() { p.parallel(k.Count*bands, band) }
}

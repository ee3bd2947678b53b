package cpu

import (
	"math"

	"github.com/tolk-mt/tolk/internal/engine/kernel"
)

func (p *program) residualRows(k *kernel.Residual) rangeTask {
	threshold, scale := k.Threshold(), k.Scale()
	return func(_ *worker, lo, hi int) {
		y, branch := p.matrix(k.Y), p.matrix(k.Branch)
		if k.Keys != nil {
			keys := p.ints(k.Keys)
			for i := lo; i < hi; i++ {
				p.vec.Dropout(y.row(i), branch.row(i), kernel.RowSeed(keys[i], k.Site), threshold, scale)
			}
			branch = y
		}
		if k.X != nil {
			p.vec.Combine(y.span(lo, hi), p.matrix(k.X).span(lo, hi), branch.span(lo, hi), 1, 1)
		}
	}
}

func (p *program) normRows(k *kernel.Norm) rangeTask {
	return func(_ *worker, lo, hi int) {
		x, y, stats := p.matrix(k.X), p.matrix(k.Y), p.matrix(k.Stats)
		gain, bias := elements(k.Gain), elements(k.Bias)
		for i := lo; i < hi; i++ {
			row := x.row(i)
			_, sum := p.vec.MaxSum(row)
			mean := sum / float32(x.cols)
			variance := p.vec.Spread(row, mean) / float32(x.cols)
			scale := 1 / float32(math.Sqrt(float64(variance+kernel.NormEpsilon)))
			p.vec.Normalize(y.row(i), row, gain, bias, mean, scale)
			if k.Stats != nil {
				stats.data[2*i], stats.data[2*i+1] = mean, scale
			}
		}
	}
}

func (p *program) residualNorm(k *kernel.ResidualNorm) step {
	residual, norm := p.residualRows(k.Residual), p.normRows(k.Norm)
	return p.eachRow(k.Norm.Y, func(w *worker, lo, hi int) {
		residual(w, lo, hi)
		norm(w, lo, hi)
	})
}

func (p *program) normGrad(k *kernel.NormGrad) step {
	return p.sumOverRows(k.X, summedRows, func(_ *worker, sums []float32, lo, hi int) {
		x, dx, dy, stats, gain := p.matrix(k.X), p.matrix(k.DX), p.matrix(k.DY), p.matrix(k.Stats), elements(k.Gain)
		if !p.frame.AddsTo(k.DX) {
			clear(dx.span(lo, hi))
		}
		for i := lo; i < hi; i++ {
			p.vec.NormalizeGrad(dx.row(i), sums, sums[x.cols:], x.row(i), gain, dy.row(i), stats.data[2*i], stats.data[2*i+1])
		}
	}, k.DGain, k.DBias)
}

package cpu

import "github.com/tolk-mt/tolk/internal/engine/kernel"

func (p *program) additiveAttention(k *kernel.AdditiveAttention) step {
	one := func(_ *worker, i int) {
		spans, query, y := p.ints(k.Spans), p.matrix(k.Queries).row(i), p.matrix(k.Y).row(i)
		keys, values := p.matrix(k.Keys).spanOf(spans, i), p.matrix(k.Values).spanOf(spans, i)
		weights := p.matrix(k.Weights).row(i)[:keys.rows]
		for j := range weights {
			weights[j] = p.vec.Score(query, keys.row(j), elements(k.Vector))
		}
		largest, _ := p.vec.MaxSum(weights)
		p.vec.Affine(weights, weights, 1/p.vec.Exp(weights, weights, largest), 0)
		clear(y)
		for j, weight := range weights {
			p.vec.Combine(y, values.row(j), y, weight, 1)
		}
	}
	return func() { p.parallel(p.matrix(k.Y).rows, one) }
}

func (p *program) additiveAttentionGrad(k *kernel.AdditiveAttentionGrad) step {
	const pieceRows = 2
	var dKeys, dValues matrix
	cover := p.sumOverRows(k.DY, pieceRows, func(_ *worker, dVector []float32, lo, hi int) {
		spans := p.ints(k.Spans)
		for i := lo; i < hi; i++ {
			query, dQuery, dy := p.matrix(k.Queries).row(i), p.matrix(k.DQueries).row(i), p.matrix(k.DY).row(i)
			keys, values := p.matrix(k.Keys).spanOf(spans, i), p.matrix(k.Values).spanOf(spans, i)
			weights, dScores := p.matrix(k.Weights).row(i)[:keys.rows], p.matrix(k.DScores).row(i)[:keys.rows]
			for j, weight := range weights {
				dValue := dValues.spanOf(spans, i).row(j)
				dScores[j] = p.vec.Dot(dy, values.row(j))
				p.vec.Combine(dValue, dy, dValue, weight, 1)
			}
			mean := p.vec.Dot(weights, dScores)
			clear(dQuery)
			for j, weight := range weights {
				dScores[j] = weight * (dScores[j] - mean)
				dKey := dKeys.spanOf(spans, i).row(j)
				p.vec.ScoreGrad(dQuery, dKey, dVector, query, keys.row(j), elements(k.Vector), dScores[j])
			}
		}
	}, k.DVector)
	return func() {
		dKeys, dValues = p.accumulator(k.DKeys), p.accumulator(k.DValues)
		cover()
	}
}

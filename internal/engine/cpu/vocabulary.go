package cpu

import (
	"math"

	"github.com/tolk-mt/tolk/internal/engine/kernel"
)

// logitRows is the most rows whose logits exist at once.
const logitRows = 288

func (p *program) crossEntropy(k *kernel.CrossEntropy) step {
	var (
		pieces   = k.Table.Rows
		forward  = p.packedFor(k.Table, true)
		backward = p.packedFor(k.Table, false)
		memory   scratch
		logits   matrix
		first    int // the row of X that logits starts at
		losses   = make([]float32, logitRows)
	)
	// The rows of logits become the gradients of their losses.
	softmax := p.ranges(roundUp(ceilDiv(taskElements, pieces), 2), func(w *worker, lo, hi int) {
		targets, weights := p.ints(k.Targets)[first:], p.matrix(k.RowWeights).data[first:]
		uniform := k.Smoothing / float32(pieces)
		// exponentiate leaves a multiple of the prediction in a row, and returns the row's sum.
		exponentiate := func(i int) float32 {
			row := logits.row(i)
			largest, sum := p.vec.MaxSum(row)
			expected := (1-k.Smoothing)*row[targets[i]] + uniform*sum
			total := p.vec.Exp(row, row, largest)
			losses[i] = largest - expected + float32(math.Log(float64(total)))
			return total
		}
		subtractLabel := func(i int, row []float32, total float32) {
			p.vec.Affine(logits.row(i), row, weights[i]/total, -weights[i]*uniform)
			logits.row(i)[targets[i]] -= weights[i] * (1 - k.Smoothing)
		}
		if k.Consistency == 0 {
			for i := lo; i < hi; i++ {
				subtractLabel(i, logits.row(i), exponentiate(i))
			}
			return
		}
		for i := lo; i < hi; i += 2 {
			rows, pulled := logits.slice(i, i+2), matrix{w.memory.take(2 * pieces), 2, pieces}
			p.vec.Combine(pulled.row(1), rows.row(0), rows.row(1), 1, -1)
			totals := [2]float32{exponentiate(i), exponentiate(i + 1)}
			divergence := p.pullTogether(pulled, rows, totals, k.Consistency)
			for twin, total := range totals {
				losses[i+twin] += k.Consistency / 2 * divergence
				subtractLabel(i+twin, pulled.row(twin), total)
			}
		}
	})
	addToBias := p.ranges(taskElements/4, func(_ *worker, lo, hi int) {
		sums := elements(k.DBias)[lo:hi]
		for i := range logits.rows {
			p.vec.Combine(sums, logits.row(i)[lo:], sums, 1, 1)
		}
	})
	return func() {
		p.accumulator(k.DBias)
		x, table, weights := p.matrix(k.X), p.matrix(k.Table), p.matrix(k.RowWeights).data
		dTable, loss := p.accumulator(k.DTable), 0.0
		blockRows := min(logitRows, roundUp(ceilDiv(x.rows, ceilDiv(x.rows, logitRows)), 12))
		for first = 0; first < x.rows; first += blockRows {
			last := min(x.rows, first+blockRows)
			logits = matrix{memory.take((last - first) * pieces), last - first, pieces}
			inputs := operand{matrix: x.slice(first, last)}
			p.products.run(multiplication{
				a: inputs, b: operand{table, true}, packed: forward, c: logits, init: p.matrix(k.Bias).data,
			})
			softmax(logits.rows)
			for i, rowLoss := range losses[:logits.rows] {
				loss += float64(weights[first+i] * rowLoss)
			}
			if k.RowLosses != nil {
				copy(p.matrix(k.RowLosses).span(first, last), losses)
			}
			if k.DX != nil {
				p.products.run(multiplication{
					a: operand{matrix: logits}, b: operand{matrix: table}, packed: backward, c: p.matrix(k.DX).slice(first, last),
				})
			}
			if k.DBias != nil {
				addToBias(pieces)
			}
			if k.DTable != nil {
				job := multiplication{a: operand{logits, true}, b: inputs, c: dTable}
				job.addTo(dTable)
				p.products.run(job)
			}
		}
		p.accumulator(k.Loss).data[0] += float32(loss)
	}
}

// pullTogether returns J = KL(p‖q) + KL(q‖p) for two rows that are p and q times their totals. It takes
// the difference d of their logits from the second row of dst, and gives each row of dst its total times
// its prediction plus strength times the gradient of J, which for p is p*(d - p·d) + p - q.
func (p *program) pullTogether(dst, rows matrix, totals [2]float32, strength float32) float32 {
	difference := dst.row(1)
	means := [2]float32{p.vec.Dot(rows.row(0), difference) / totals[0], p.vec.Dot(rows.row(1), difference) / totals[1]}
	for twin, slope := range [2]float32{strength, -strength} {
		pulled := dst.row(twin)
		p.vec.Affine(pulled, difference, slope, 1+strength-slope*means[twin])
		p.vec.Mul(pulled, pulled, rows.row(twin))
		p.vec.Combine(pulled, pulled, rows.row(1-twin), 1, -strength*totals[twin]/totals[1-twin])
	}
	return means[0] - means[1]
}

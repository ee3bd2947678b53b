package cpu

import "github.com/tolk-mt/tolk/internal/engine/kernel"

func (p *program) embed(k *kernel.Embed) step {
	zeros := make([]float32, k.Y.Cols)
	return p.eachRow(k.Y, func(_ *worker, lo, hi int) {
		y, table, ids := p.matrix(k.Y), p.matrix(k.Table), p.ints(k.IDs)
		positionTable, positions := p.matrix(k.PositionTable), p.ints(k.Positions)
		for i := lo; i < hi; i++ {
			piece, position := zeros, zeros
			if ids[i] >= 0 {
				piece = table.row(int(ids[i]))
			}
			if k.Positions != nil {
				position = positionTable.row(int(positions[i]))
			}
			p.vec.Combine(y.row(i), piece, position, k.Scale, 1)
		}
	})
}

// embedGrad gives each thread its own rows of the table.
func (p *program) embedGrad(k *kernel.EmbedGrad) step {
	share := func(_ *worker, thread int) {
		dy, table, threads := p.matrix(k.DY), p.matrix(k.DTable), p.threads()
		for i, id := range p.ints(k.IDs) {
			if id >= 0 && int(id)%threads == thread {
				row := table.row(int(id))
				p.vec.Combine(row, dy.row(i), row, k.Scale, 1)
			}
		}
	}
	return func() {
		p.accumulator(k.DTable)
		p.parallel(p.threads(), share)
	}
}

func (p *program) concat(k *kernel.Concat) step {
	return p.eachRow(k.Y, func(_ *worker, lo, hi int) {
		a, b, y := p.matrix(k.A), p.matrix(k.B), p.matrix(k.Y)
		for i := lo; i < hi; i++ {
			copy(y.row(i)[copy(y.row(i), a.row(i)):], b.row(i))
		}
	})
}

func (p *program) split(k *kernel.Split) step {
	return p.eachRow(k.X, func(_ *worker, lo, hi int) {
		a, b, x := p.matrix(k.A), p.matrix(k.B), p.matrix(k.X)
		for i := lo; i < hi; i++ {
			copy(b.row(i), x.row(i)[copy(a.row(i), x.row(i)):])
		}
	})
}

func (p *program) spanMean(k *kernel.SpanMean) step {
	return p.eachRow(k.Y, func(_ *worker, lo, hi int) {
		for i := lo; i < hi; i++ {
			x, mean := p.matrix(k.X).spanOf(p.ints(k.Spans), i), p.matrix(k.Y).row(i)
			clear(mean)
			for j := range x.rows {
				p.vec.Combine(mean, x.row(j), mean, 1/float32(x.rows), 1)
			}
		}
	})
}

func (p *program) spanMeanGrad(k *kernel.SpanMeanGrad) step {
	return p.eachRow(k.DY, func(_ *worker, lo, hi int) {
		for i := lo; i < hi; i++ {
			dx := p.matrix(k.DX).spanOf(p.ints(k.Spans), i)
			for j := range dx.rows {
				p.vec.Affine(dx.row(j), p.matrix(k.DY).row(i), 1/float32(dx.rows), 0)
			}
		}
	})
}

//go:build gpu

package cuda

import "github.com/tolk-mt/tolk/internal/engine/kernel"

// logitBytes bounds the logits that exist at once. Blocks this large keep the products at full speed.
const logitBytes = 256 << 20

func (l *lowering) crossEntropy(k *kernel.CrossEntropy) {
	r, x, table := l.rowsOf(k.X), l.input(k.X, false), l.input(k.Table, false)
	most := max(rowGrain, l.logitLimit/(table.rows*x.size)/rowGrain*rowGrain)
	height := min(r.padded, roundUp(ceilDiv(r.padded, ceilDiv(r.padded, most)), rowGrain))
	// Room for the tallest block of any bucket, so that a smaller bucket never needs more scratch.
	block, weighted := l.borrowMatrix(min(r.padded, most), table.rows, x.size), l.borrow(4*min(r.padded, most))
	l.floats(k.Bias, k.DTable, k.RowWeights)
	name, twins := "cross_entropy", 1
	if k.Consistency > 0 {
		name, twins = "twin_cross_entropy", 2
	}
	differentiate := k.DX != nil || k.DTable != nil || k.DBias != nil
	for first := 0; first < r.padded; first += height {
		last := min(r.padded, first+height)
		logits := block.rowRange(0, last-first)
		l.project(x.rowRange(first, last), table, logits)
		l.call(name, blocks(ceilDiv(logits.rows, twins), 1), r, first, logits.start, logits.cols, logits.stride,
			l.at(k.Bias), l.at(k.Targets), l.at(k.RowWeights), k.Smoothing, k.Consistency, l.at(k.Status),
			differentiate, l.at(k.RowLosses), weighted, l.tickets, l.at(k.Loss), first > 0 || l.addsTo(k.Loss))
		l.backFromLogits(k, logits, first)
	}
}

// backFromLogits takes the gradients of a block of logits, which starts at a row of k.X, to k's own.
func (l *lowering) backFromLogits(k *kernel.CrossEntropy, logits matrix, first int) {
	last, later := first+logits.rows, first > 0
	inputs, table := l.input(k.X, false).rowRange(first, last), l.input(k.Table, false)
	for i, part := range alignedParts(logits.cols) {
		from, to := part[0], part[1]
		gradients := logits.colRange(from, to)
		if k.DX != nil {
			l.multiply(gradients, table.rowRange(from, to), l.output(k.DX).rowRange(first, last), i > 0)
		}
		if k.DTable != nil {
			l.multiply(gradients.t(), inputs, l.output(k.DTable).rowRange(from, to), later || l.addsTo(k.DTable))
		}
	}
	if k.DBias != nil {
		held, all := l.scratchUsed, []any{vectors(logits.start), false}
		l.columnSum(rows{padded: logits.rows}, logits.stride, all, onTheWay{}, k.DBias, later || l.addsTo(k.DBias))
		l.scratchUsed = held
	}
}

func (l *lowering) filter(f kernel.Filter) []any {
	return []any{l.at(f.Classes), l.at(f.Levels), l.at(f.Banned), l.at(f.BannedSpans)}
}

func (l *lowering) topK(k *kernel.TopK) {
	r := l.rowsOf(k.Logits)
	l.call("top_k", blocks(r.padded, 1), r, columns(k.Logits.Cols), l.reals(k.Logits),
		l.filter(k.Filter), k.IDs.Cols, l.at(k.LogProbs), l.at(k.IDs))
}

// listedTopK computes all logits, as the tensor cores do that sooner than any kernel could pick the listed ones.
func (l *lowering) listedTopK(k *kernel.ListedTopK) {
	r, x, table := l.rowsOf(k.X), l.input(k.X, false), l.input(k.Table, false)
	logits := l.borrowMatrix(r.padded, table.rows, x.size)
	l.project(x, table, logits)
	l.call("listed_top_k", blocks(r.padded, 1), r, logits.start, logits.stride, l.at(k.Bias), l.at(k.Lists),
		l.at(k.ListSpans), l.at(k.RowLists), l.filter(k.Filter), k.IDs.Cols, l.at(k.LogProbs), l.at(k.IDs))
}

func (l *lowering) sample(k *kernel.Sample) {
	r := l.rowsOf(k.Logits)
	l.call("sample", blocks(r.padded, 1), r, columns(k.Logits.Cols), l.reals(k.Logits), l.filter(k.Filter),
		l.at(k.Keys), k.Temperature, k.TopK, k.TopP, l.at(k.LogProbs), l.at(k.IDs))
}

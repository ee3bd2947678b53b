package cpu

import (
	"math"
	"slices"
	"sort"

	"github.com/tolk-mt/tolk/internal/engine/cpu/vec"
	"github.com/tolk-mt/tolk/internal/engine/kernel"
)

var minusInfinity = float32(math.Inf(-1))

// filter is one row's part of a [kernel.Filter].
type filter struct {
	classes, banned []int32
	level           int32
	ascending       bool // of banned
}

func (p *program) filter(f *kernel.Filter, row int) filter {
	of := filter{classes: p.ints(f.Classes), level: p.ints(f.Levels)[row]}
	if f.Banned != nil {
		of.banned = listed(p.ints(f.Banned), p.ints(f.BannedSpans), row)
		of.ascending = slices.IsSorted(of.banned)
	}
	return of
}

// allows is for a level that is not negative.
func (f *filter) allows(piece int32) bool {
	return f.classes[piece] <= f.level && !f.bans(piece)
}

func (f *filter) bans(piece int32) bool {
	if !f.ascending {
		return slices.Contains(f.banned, piece)
	}
	_, found := slices.BinarySearch(f.banned, piece)
	return found
}

// listed returns the values in the i-th of the spans.
func listed(values, spans []int32, i int) []int32 { return values[spans[2*i]:][:spans[2*i+1]] }

// ranking is a list of logits in falling order, and their pieces.
type ranking struct {
	logits []float32
	pieces []int32
}

func (p *program) ranking(logProbs, ids *kernel.Tensor, row int) ranking {
	return ranking{p.matrix(logProbs).row(row), p.ints(ids)[row*ids.Cols:][:ids.Cols]}
}

// reset empties the list, and admits only what lies above floor.
func (r ranking) reset(floor float32) {
	for i := range r.logits {
		r.logits[i], r.pieces[i] = floor, -1
	}
}

func (r ranking) floor() float32 { return r.logits[len(r.logits)-1] }

// insert takes a logit above the floor.
func (r ranking) insert(logit float32, piece int32) {
	at := sort.Search(len(r.logits)-1, func(i int) bool { return r.logits[i] < logit })
	copy(r.logits[at+1:], r.logits[at:])
	copy(r.pieces[at+1:], r.pieces[at:])
	r.logits[at], r.pieces[at] = logit, piece
}

// logitRow is a row of logits, cut into blocks whose maxima show where the best can lie.
type logitRow struct {
	vec    *vec.Set
	logits []float32
	pieces []int32 // of the columns; nil if they are the columns themselves
	maxima []float32
	size   int // of a block
}

const logitBlocks = 32

func (p *program) logitRow(w *worker, logits []float32, pieces []int32) logitRow {
	size := roundUp(ceilDiv(len(logits), logitBlocks), 2*vec.Lanes)
	row := logitRow{p.vec, logits, pieces, w.maxima[:ceilDiv(len(logits), size)], size}
	p.vec.Maxima(row.maxima, logits, size)
	return row
}

func (row *logitRow) logSumExp() float32 {
	largest, _ := row.vec.MaxSum(row.maxima)
	return largest + float32(math.Log(float64(row.vec.SumExp(row.logits, largest))))
}

// choose gives best the log-probabilities of the likeliest pieces that are allowed.
func (row *logitRow) choose(best ranking, f filter) {
	best.reset(minusInfinity)
	if f.level < 0 {
		row.only(best, kernel.Only(f.level))
	} else {
		// The k-th greatest maximum is a floor for the k best, unless the filter drops some of those.
		for _, largest := range row.maxima {
			if largest > best.floor() {
				best.insert(largest, 0)
			}
		}
		floor := math.Nextafter32(best.floor(), minusInfinity)
		if row.scan(best, &f, floor); best.pieces[len(best.pieces)-1] < 0 && floor > minusInfinity {
			row.scan(best, &f, minusInfinity)
		}
	}
	normalizer := row.logSumExp()
	for i := range best.logits {
		best.logits[i] -= normalizer
	}
}

func (row *logitRow) only(best ranking, piece int32) {
	column, found := int(piece), true
	if row.pieces != nil {
		column, found = slices.BinarySearch(row.pieces, piece)
	}
	if found && row.logits[column] > minusInfinity {
		best.insert(row.logits[column], piece)
	}
}

// scan skips at vector speed over whatever cannot enter the list.
func (row *logitRow) scan(best ranking, f *filter, floor float32) {
	best.reset(floor)
	for block, largest := range row.maxima {
		end := min(len(row.logits), (block+1)*row.size)
		for j := block * row.size; largest > best.floor(); j++ {
			if j += row.vec.FirstAbove(row.logits[j:end], best.floor()); j == end {
				break
			}
			piece := int32(j)
			if row.pieces != nil {
				piece = row.pieces[j]
			}
			if f.allows(piece) {
				best.insert(row.logits[j], piece)
			}
		}
	}
}

func (p *program) topK(k *kernel.TopK) step {
	return p.eachRow(k.Logits, func(w *worker, lo, hi int) {
		for i := lo; i < hi; i++ {
			row := p.logitRow(w, p.matrix(k.Logits).row(i), nil)
			row.choose(p.ranking(k.LogProbs, k.IDs, i), p.filter(&k.Filter, i))
		}
	})
}

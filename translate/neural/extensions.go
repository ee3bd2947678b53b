package neural

import (
	"container/heap"
	"math"
)

// extensions merges the sorted choices of a beam's rows, best first. Ties go to the earlier row.
type extensions struct {
	live     []hypothesis
	offered  choices
	firstRow int
	// heads is a heap of each row's best choice that is left.
	heads []head
}

// head is the choice of some rank for one of the live hypotheses.
type head struct {
	live, rank int
	logProb    float64
}

func newExtensions(live []hypothesis, offered choices, firstRow int) *extensions {
	e := &extensions{live: live, offered: offered, firstRow: firstRow, heads: make([]head, len(live))}
	for i := range live {
		e.heads[i] = e.head(i, 0)
	}
	heap.Init(e)
	return e
}

func (e *extensions) index(live, rank int) int { return (e.firstRow+live)*e.offered.each + rank }

// head gives no probability to a choice that a row lacks, or whose own is not a number.
func (e *extensions) head(live, rank int) head {
	at := e.index(live, rank)
	if rank == e.offered.each || e.offered.pieces[at] < 0 || math.IsNaN(float64(e.offered.logProbs[at])) {
		return head{live, rank, math.Inf(-1)}
	}
	return head{live, rank, e.live[live].logProb + float64(e.offered.logProbs[at])}
}

// next returns the best extension that is left.
func (e *extensions) next() (h hypothesis, found bool) {
	best := e.heads[0]
	if math.IsInf(best.logProb, -1) {
		return h, false
	}
	e.heads[0] = e.head(best.live, best.rank+1)
	heap.Fix(e, 0)
	piece := e.offered.pieces[e.index(best.live, best.rank)]
	row := e.firstRow + best.live
	return hypothesis{before: &e.live[best.live], row: row, piece: piece, logProb: best.logProb}, true
}

func (e *extensions) Len() int      { return len(e.heads) }
func (e *extensions) Swap(i, j int) { e.heads[i], e.heads[j] = e.heads[j], e.heads[i] }
func (e *extensions) Push(x any)    { e.heads = append(e.heads, x.(head)) }

func (e *extensions) Less(i, j int) bool {
	a, b := e.heads[i], e.heads[j]
	if a.logProb == b.logProb {
		return a.live < b.live
	}
	return a.logProb > b.logProb
}

func (e *extensions) Pop() any {
	last := e.heads[len(e.heads)-1]
	e.heads = e.heads[:len(e.heads)-1]
	return last
}

package cpu

import (
	"slices"

	"github.com/tolk-mt/tolk/internal/engine/cpu/vec"
	"github.com/tolk-mt/tolk/internal/engine/kernel"
)

// shortTable is the listed rows of a table, packed. It serves for as long as its list stays the same.
type shortTable struct {
	pieces       []int32
	version      int
	panels, bias []float32
	memory       scratch
}

// listedTopK gives a task to the rows of each list.
func (p *program) listedTopK(k *kernel.ListedTopK) step {
	const stripRows = 12
	var (
		tables  = make([]shortTable, k.ListSpans.Rows)
		starts  = make([]int, 0, k.X.Rows+1) // the first row of each task, and the end
		depth   = p.words(k.X.Cols)
		version int
	)
	group := func(w *worker, index int) {
		list := int(p.ints(k.RowLists)[starts[index]])
		t := &tables[list]
		pieces := listed(p.ints(k.Lists), p.ints(k.ListSpans), list)
		if t.version != version || !slices.Equal(t.pieces, pieces) {
			t.pieces, t.version = append(t.pieces[:0], pieces...), version
			p.packListed(w, t, k)
		}
		width := roundUp(len(t.pieces), vec.Lanes)
		for first := starts[index]; first < starts[index+1]; first += stripRows {
			x := p.matrix(k.X).slice(first, min(starts[index+1], first+stripRows))
			left, logits := p.rounded(&w.roundedRows, x, 0, x.cols, leftSide), w.memory.take(x.rows*width)
			w.product = vec.Product{
				M: x.rows, N: len(t.pieces), K: depth, A: left.data, ARow: left.stride, AStep: 1,
				B: t.panels, BPanel: depth * vec.Lanes, BStep: vec.Lanes, Init: t.bias, C: logits, CRow: width,
			}
			p.multiply(&w.product)
			for i := range x.rows {
				row := p.logitRow(w, logits[i*width:][:len(t.pieces)], t.pieces)
				row.choose(p.ranking(k.LogProbs, k.IDs, first+i), p.filter(&k.Filter, first+i))
			}
		}
	}
	return func() {
		lists := p.ints(k.RowLists)
		starts, version = starts[:0], versionOf(k.Table)+versionOf(k.Bias)
		for i := range lists {
			if i == 0 || lists[i] != lists[i-1] {
				starts = append(starts, i)
			}
		}
		starts = append(starts, len(lists))
		p.parallel(len(starts)-1, group)
	}
}

func (p *program) packListed(w *worker, t *shortTable, k *kernel.ListedTopK) {
	table, depth, width := p.matrix(k.Table), p.words(k.Table.Cols), roundUp(len(t.pieces), vec.Lanes)
	t.panels = t.memory.take(width * (depth + 1))
	gathered := operand{matrix{w.memory.take(vec.Lanes * table.cols), vec.Lanes, table.cols}, true}
	for first := 0; first < len(t.pieces); first += vec.Lanes {
		pieces := t.pieces[first:min(len(t.pieces), first+vec.Lanes)]
		for i, piece := range pieces {
			copy(gathered.row(i), table.row(int(piece)))
		}
		p.pack(w, t.panels[first*depth:], 0, gathered, 0, table.cols, 0, len(pieces))
	}
	if k.Bias != nil {
		t.bias = t.panels[width*depth:]
		for j, piece := range t.pieces {
			t.bias[j] = elements(k.Bias)[piece]
		}
	}
}

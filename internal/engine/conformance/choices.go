package conformance

import (
	"math"
	"slices"

	"github.com/tolk-mt/tolk/internal/engine/kernel"
	"github.com/tolk-mt/tolk/internal/engine/op"
)

// eighths returns numbers that are exact in every precision, and often tied.
func (p *Problem) eighths(layout kernel.Layout, spread float64) *op.Node {
	return p.multiples(0.125, layout, spread)
}

func (p *Problem) multiples(unit float64, layout kernel.Layout, spread float64) *op.Node {
	in := p.uniform(layout, -spread, spread)
	for i, value := range in.Floats {
		in.Floats[i] = float32(math.Round(float64(value)/unit) * unit)
	}
	return in.Node
}

func (p *Problem) logits(rows kernel.Layout, pieces int) *op.Node {
	return p.eighths(rows.With(pieces, kernel.Activation), 4)
}

func (p *Problem) classes(rows kernel.Layout, pieces int) op.Filter {
	return op.Filter{Classes: p.below(kernel.Layout{Rows: pieces}, 3), Levels: p.below(rows, 3)}
}

// filter adds to classes a forced piece in every third row, and bans up to half of the pieces.
func (p *Problem) filter(rows kernel.Layout, pieces int) op.Filter {
	f := p.classes(rows, pieces)
	levels := p.Inputs[len(p.Inputs)-1].Ints
	lengths := make([]int32, len(levels))
	for i := range levels {
		if lengths[i] = int32((i + 1) * 7 % (pieces/2 + 2)); i%3 == 1 {
			levels[i] = kernel.Only(p.random.Int32N(int32(pieces)))
		}
	}
	lengths[0]++
	banned, spans := p.sentences(rows, lengths)
	f.Banned, f.BannedSpans = p.below(banned, pieces), spans
	return f
}

func (p *Problem) offer(logProbs, ids *op.Node) { p.Outputs = []*op.Node{logProbs, ids} }

func topK(rows, pieces, k int) func(*Problem) {
	return func(p *Problem) {
		r := p.rows(rows)
		p.offer(p.TopK(p.logits(r, pieces), p.classes(r, pieces), k))
	}
}

func filteredTopK(rows, pieces, k int) func(*Problem) {
	return func(p *Problem) {
		r := p.rows(rows)
		p.offer(p.TopK(p.logits(r, pieces), p.filter(r, pieces), k))
	}
}

// listedTopK has lists of one piece up to all of them, the first of which no row has. Odd widths have a bias.
func listedTopK(rows, width, k int) func(*Problem) {
	return func(p *Problem) {
		const pieces = 300
		r, ofRows, listed := p.rows(rows), make([]int32, rows), []int32(nil)
		for i := range ofRows {
			ofRows[i] = 1 + int32(math.Sqrt(float64(i)))
		}
		lengths := make([]int32, ofRows[rows-1]+1)
		for i := range lengths {
			lengths[i] = []int32{7, pieces, 1, 37, 160}[i%5]
			for _, piece := range slices.Sorted(slices.Values(p.random.Perm(pieces)[:lengths[i]])) {
				listed = append(listed, int32(piece))
			}
		}
		all, spans := p.sentences(p.rows(len(lengths)), lengths)
		lists := op.Lists{Pieces: p.ints(all, 1, listed), Spans: spans, OfRows: p.ints(r, 1, ofRows)}
		output := op.Output{Table: p.eighths(kernel.Layout{Rows: pieces, Cols: width, Type: kernel.Weight}, 0.5)}
		if width%2 == 1 {
			output.Bias = p.eighths(kernel.Layout{Rows: 1, Cols: pieces, Type: kernel.Weight}, 1)
		}
		// Whole numbers make the logits eighths too, which bf16 holds exactly up to 32.
		x := p.multiples(1, r.With(width, kernel.Activation), 1)
		p.offer(p.ListedTopK(x, output, lists, p.filter(r, pieces), k))
	}
}

func sample(rows, pieces int, d kernel.Drawing) func(*Problem) {
	return func(p *Problem) {
		r := p.rows(rows)
		p.offer(p.Sample(p.logits(r, pieces), p.classes(r, pieces), p.below(r, math.MaxInt32), d))
	}
}

func filteredSample(rows, pieces int) func(*Problem) {
	return func(p *Problem) {
		r := p.rows(rows)
		p.offer(p.Sample(p.logits(r, pieces), p.filter(r, pieces), p.below(r, math.MaxInt32),
			kernel.Drawing{Temperature: 1, TopK: 9}))
	}
}

// ascendingBans bans most of the pieces, by lists that a device may bisect.
func ascendingBans(rows, pieces int) func(*Problem) {
	return func(p *Problem) {
		r := p.rows(rows)
		lengths, banned := make([]int32, rows), []int32(nil)
		for i := range lengths {
			lengths[i] = int32(pieces - 1 - i%7)
			for _, piece := range slices.Sorted(slices.Values(p.random.Perm(pieces)[:lengths[i]])) {
				banned = append(banned, int32(piece))
			}
		}
		f := p.classes(r, pieces)
		all, spans := p.sentences(r, lengths)
		f.Banned, f.BannedSpans = p.ints(all, 1, banned), spans
		p.offer(p.TopK(p.logits(r, pieces), f, 4))
	}
}

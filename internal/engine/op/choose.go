package op

import "github.com/tolk-mt/tolk/internal/engine/kernel"

// Filter says which pieces each row may take; see [kernel.Filter].
type Filter struct{ Classes, Levels, Banned, BannedSpans *Node }

// Lists gives each row its own few pieces; see [kernel.ListedTopK].
type Lists struct{ Pieces, Spans, OfRows *Node }

// choice is the operands that every way of choosing has, and then its own.
type choice struct {
	kernel.Filter
	logProbs, ids *kernel.Tensor
	in            []*kernel.Tensor
}

// choose adds an operation that offers k of so many pieces to each row of its first input.
func (g *Graph) choose(
	name string, f Filter, pieces, k int, inputs []*Node, forward func(c choice) kernel.Kernel,
) (logProbs, ids *Node) {
	rows := g.Layout(inputs[0])
	g.expect("the classes", f.Classes, kernel.Layout{Rows: pieces, Cols: 1})
	g.expect("the levels", f.Levels, rows.With(1, kernel.Int))
	g.expect("the spans of banned pieces", f.BannedSpans, rows.With(2, kernel.Int))
	outputs := g.apply(definition{
		name: name, inputs: append([]*Node{f.Classes, f.Levels, f.Banned, f.BannedSpans}, inputs...),
		outputs: layouts(rows.With(k, kernel.Float), rows.With(k, kernel.Int)),
		forward: func(t tensors) []kernel.Kernel {
			filter := kernel.Filter{Classes: t.in[0], Levels: t.in[1], Banned: t.in[2], BannedSpans: t.in[3]}
			return kernels(forward(choice{filter, t.out[0], t.out[1], t.in[4:]}))
		},
	})
	return outputs[0], outputs[1]
}

// TopK returns the k best log-probabilities of each row and their columns; see [kernel.TopK].
func (g *Graph) TopK(logits *Node, f Filter, k int) (logProbs, ids *Node) {
	return g.choose("top-k", f, g.Layout(logits).Cols, k, []*Node{logits}, func(c choice) kernel.Kernel {
		return &kernel.TopK{Logits: c.in[0], Filter: c.Filter, LogProbs: c.logProbs, IDs: c.ids}
	})
}

// ListedTopK is [Graph.TopK] of the logits of x, of which it computes only the listed ones.
func (g *Graph) ListedTopK(x *Node, output Output, lists Lists, f Filter, k int) (logProbs, ids *Node) {
	in, pieces := g.Layout(x), g.Layout(output.Table).Rows
	g.expect("the output table", output.Table, kernel.Layout{Rows: pieces, Cols: in.Cols})
	g.expect("the output bias", output.Bias, row(pieces))
	g.expect("the lists of the rows", lists.OfRows, in.With(1, kernel.Int))
	inputs := []*Node{x, output.Table, output.Bias, lists.Pieces, lists.Spans, lists.OfRows}
	return g.choose("listed top-k", f, pieces, k, inputs, func(c choice) kernel.Kernel {
		return &kernel.ListedTopK{
			X: c.in[0], Table: c.in[1], Bias: c.in[2], Lists: c.in[3], ListSpans: c.in[4], RowLists: c.in[5],
			Filter: c.Filter, LogProbs: c.logProbs, IDs: c.ids,
		}
	})
}

// Sample is [Graph.TopK] with one column, drawn by each row's key; see [kernel.Sample].
func (g *Graph) Sample(logits *Node, f Filter, keys *Node, d kernel.Drawing) (logProbs, ids *Node) {
	g.expect("the keys", keys, g.Layout(logits).With(1, kernel.Int))
	return g.choose("sample", f, g.Layout(logits).Cols, 1, []*Node{logits, keys}, func(c choice) kernel.Kernel {
		return &kernel.Sample{Logits: c.in[0], Keys: c.in[1], Filter: c.Filter, LogProbs: c.logProbs, IDs: c.ids, Drawing: d}
	})
}

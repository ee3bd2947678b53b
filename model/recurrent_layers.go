package model

import (
	"github.com/tolk-mt/tolk/internal/engine/kernel"
	"github.com/tolk-mt/tolk/internal/engine/op"
)

// recurrentGraph is a recurrent network in one graph, for training and for decoding alike.
type recurrentGraph struct {
	recurrent
	root          scope
	noise         Regularization
	longestSource int
	// attention holds the weights of the last step that was built, [rows, longest source].
	attention *op.Node
}

// state is what a cell carries, each [rows, state]: its output and, for an LSTM, its memory cell.
type state []*op.Node

// recurrence applies a step: over all of time in training, and once in decoding. The step returns
// the next state followed by any other results, and so does the recurrence.
type recurrence func(s scope, initial state, step func(s scope, previous state) []*op.Node) []*op.Node

// overTime is the recurrence over the time-major rows of a node.
func overTime(rows *op.Node) recurrence {
	return func(s scope, initial state, step func(s scope, previous state) []*op.Node) []*op.Node {
		return s.Scan(s.Layout(rows), initial, func(g *op.Graph, previous []*op.Node) []*op.Node {
			s.Graph = g
			return step(s, previous)
		})
	}
}

// annotations are the source as the decoder sees it, one sentence after another.
type annotations struct {
	values, keys *op.Node // [source tokens, 2*state]
	starts       []state  // of each decoder layer, [sentences, state]
}

// encode returns the states of the source, [source tokens, 2*state], one sentence after another.
func (r *recurrentGraph) encode(source *sequences) *op.Node {
	x := r.embed(r.tables.source, source.ids.node)
	zeros := r.root.Input(r.root.prefix+"zeros", r.root.Layout(source.spans.node).With(r.State, kernel.Activation))
	reversed := func(x *op.Node) *op.Node { return r.root.Gather(x, source.reverse.node, source.reverse.node) }
	initial, keys := state{zeros, zeros}[:r.carried()], source.keys.node
	for i := range r.EncoderLayers {
		s := r.root.in("encoder", i)
		forward := r.layer(s.in("forward"), overTime(x), x, initial, keys)
		backward := r.layer(s.in("backward"), overTime(x), reversed(x), initial, keys)
		both := s.Concat(forward, reversed(backward))
		if i > 0 {
			both = s.Residual(x, both, nil, 0)
		}
		x = both
	}
	return r.root.Gather(x, source.bySentence.node, source.byTime.node)
}

// annotate prepares the states of the source for the decoder.
func (r *recurrentGraph) annotate(states *op.Node, source *sequences) annotations {
	s, a := r.root.in("encoder"), annotations{values: states}
	a.keys = s.in("keys").dense(r.drop(s, a.values, source.tokenKeys.node), 2*r.State, kernel.Identity)
	mean := r.drop(s, s.SpanMean(a.values, source.spans.node), source.sentenceKeys.node)
	for i := range r.DecoderLayers {
		start := make(state, r.carried())
		for j := range start {
			start[j] = r.root.in("decoder", i, "start", j).dense(mean, r.State, kernel.Tanh)
		}
		a.starts = append(a.starts, start)
	}
	return a
}

// decode maps the piece before each target position to [target tokens, width].
func (r *recurrentGraph) decode(target *targets, source annotations, recur recurrence) *op.Node {
	e, keys := r.embed(r.tables.target, target.ids.node), target.keys.node
	results := recur(r.root.in("decoder", 0), source.starts[0], func(s scope, previous state) []*op.Node {
		q := r.cell(s.in("first"), e, previous, keys, false)
		context := r.attend(s.in("attention"), r.drop(s, q[0], keys), source, target.spans.node)
		return append(r.cell(s.in("second"), context, q, keys, true), context)
	})
	y, context := results[0], results[r.carried()]
	for i := 1; i < r.DecoderLayers; i++ {
		y = r.root.Residual(y, r.layer(r.root.in("decoder", i), recur, y, source.starts[i], keys), nil, 0)
	}
	s := r.root.in("decoder", "readout")
	all := r.drop(s, s.Concat(s.Concat(y, e), context), keys)
	return r.drop(s, s.dense(all, r.Width, kernel.Tanh), keys)
}

// attend returns the context of each query, [rows, 2*state].
func (r *recurrentGraph) attend(s scope, q *op.Node, source annotations, spans *op.Node) (context *op.Node) {
	weight := s.parameter(Parameter{Name: "query.weight", Rows: 2 * r.State, Cols: r.State, Stacked: 1})
	queries := s.Linear(q, weight, nil, kernel.Identity)
	vector := s.vector("vector", 2*r.State, Table)
	context, r.attention = s.AdditiveAttention(queries, source.keys, source.values, vector, spans, r.longestSource)
	return context
}

// layer returns the outputs of one cell that reads x.
func (r *recurrentGraph) layer(s scope, recur recurrence, x *op.Node, initial state, keys *op.Node) *op.Node {
	step := func(s scope, previous state) []*op.Node { return r.cell(s, x, previous, keys, false) }
	return recur(s, initial, step)[0]
}

// cell returns the next state. A GRU's candidate bias lies inside the reset product if it goes with the state.
func (r *recurrentGraph) cell(s scope, x *op.Node, previous state, keys *op.Node, biasWithState bool) state {
	fromInput := r.gates(s.in("input"), r.drop(s, x, keys), false, !biasWithState)
	fromState := r.gates(s.in("state"), r.drop(s, previous[0], keys), true, biasWithState)
	if r.Cell == LSTM {
		output, cell := s.LSTM(fromInput, fromState, previous[1])
		return state{output, cell}
	}
	return state{s.GRU(fromInput, fromState, previous[0])}
}

// gates projects x into all the gates of a cell.
func (r *recurrentGraph) gates(s scope, x *op.Node, orthogonal, biased bool) *op.Node {
	count := 2 + r.carried()
	weight := s.parameter(Parameter{
		Name: "weight", Rows: count * r.State, Cols: s.Layout(x).Cols, Stacked: count, Orthogonal: orthogonal,
	})
	switch {
	case r.LayerNorm:
		return layerNorm(s.in("norm"), s.Linear(x, weight, nil, kernel.Identity))
	case biased:
		return s.Linear(x, weight, s.vector("bias", count*r.State, Bias), kernel.Identity)
	}
	return s.Linear(x, weight, nil, kernel.Identity)
}

// carried returns the length of a [state].
func (r *recurrentGraph) carried() int {
	if r.Cell == LSTM {
		return 2
	}
	return 1
}

func (r *recurrentGraph) drop(s scope, x, keys *op.Node) *op.Node {
	return s.Dropout(x, keys, r.noise.Dropout)
}

func (r *recurrentGraph) embed(table Parameter, ids *op.Node) *op.Node {
	return r.root.Embed(r.root.parameter(table), ids, 1/(1-r.noise.WordDropout), nil, nil)
}

func (r *recurrentGraph) output() op.Output {
	table := r.tables.output
	return op.Output{Table: r.root.parameter(table), Bias: r.root.vector(outputBias, table.Rows, Bias)}
}

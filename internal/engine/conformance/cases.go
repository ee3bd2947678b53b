package conformance

import (
	"math"
	"slices"

	"github.com/tolk-mt/tolk/internal/engine/kernel"
	"github.com/tolk-mt/tolk/internal/engine/op"
)

func linear(rows, inputs, outputs int, f kernel.Function) func(*Problem) {
	return func(p *Problem) {
		x, w := p.activations(p.rows(rows), inputs), p.weights(outputs, inputs)
		// Two uses of x and w make their gradients sums.
		p.differentiate(p.Linear(x, w, p.weights(1, outputs), f), p.Linear(x, w, nil, kernel.Identity))
	}
}

func crossEntropy(rows, width, pieces int, biased bool, consistency float32) func(*Problem) {
	return func(p *Problem) {
		tokens, table := p.rows(rows), p.weights(pieces, width)
		x := p.Residual(p.activations(tokens, width), p.Embed(table, p.below(tokens, pieces), 1, nil, nil), nil, 0)
		// A large vocabulary's gradients are scaled up, as in training, so that fp16 holds them.
		scale := float64(max(1, pieces/4000*rows))
		weights := p.uniform(tokens.With(1, kernel.Float), 0, scale*2/float64(rows))
		for i := 1; i < rows && consistency > 0; i += 2 {
			weights.Floats[i] = weights.Floats[i-1]
		}
		output := op.Output{Table: table}
		if biased {
			output.Bias = p.weights(1, pieces)
		}
		objective := kernel.Objective{Smoothing: 0.1, Consistency: consistency}
		cost, rowLosses := p.CrossEntropy(x, output, p.below(tokens, pieces), weights.Node, nil, objective)
		p.Outputs, p.Gradients = []*op.Node{cost, rowLosses}, p.Grad(cost, p.variableNodes()...)
	}
}

func embed(rows, width int) func(*Problem) {
	return func(p *Problem) {
		tokens, pieces := p.rows(rows), (rows+1)/2
		positions := p.uniform(kernel.Layout{Rows: 4, Cols: width, Type: kernel.Float}, -1, 1)
		ids := p.below(tokens, pieces)
		if rows > 2 {
			p.Inputs[len(p.Inputs)-1].Ints[2] = -1
		}
		x := p.Embed(p.weights(pieces, width), ids, 1.5, positions.Node, p.below(tokens, 4))
		p.differentiate(p.Dropout(x, p.below(tokens, math.MaxInt32), 0.25))
	}
}

func residualNorm(rows, width int, rate float64) func(*Problem) {
	return func(p *Problem) {
		tokens := p.rows(rows)
		keys := p.below(tokens, math.MaxInt32)
		norm := func(x *op.Node) *op.Node { return p.Norm(x, p.weights(1, width), p.weights(1, width)) }
		x := p.Residual(p.activations(tokens, width), p.activations(tokens, width), keys, rate)
		x = p.Residual(x, norm(x), keys, rate)
		p.differentiate(norm(p.Residual(x, x, keys, rate)))
	}
}

func gru(rows, width int) func(*Problem) {
	return func(p *Problem) {
		r := p.rows(rows)
		p.differentiate(p.GRU(p.activations(r, 3*width), p.activations(r, 3*width), p.activations(r, width)))
	}
}

func lstm(rows, width int) func(*Problem) {
	return func(p *Problem) {
		r := p.rows(rows)
		x, h := p.activations(r, 4*width), p.activations(r, 4*width)
		first, cell := p.LSTM(x, h, p.activations(r, width))
		second, _ := p.LSTM(h, h, cell)
		p.differentiate(first, second)
	}
}

func gatherConcat(rows, width int) func(*Problem) {
	return func(p *Problem) {
		from, to := p.rows(rows), p.rows(rows)
		index, inverse := make([]int32, rows), make([]int32, rows)
		for i, j := range p.random.Perm(rows) {
			index[i], inverse[j] = int32(j), int32(i)
		}
		gathered := p.Gather(p.activations(from, width), p.ints(to, 1, index), p.ints(from, 1, inverse))
		p.differentiate(p.Concat(gathered, p.activations(to, 2*width)))
	}
}

type attentionSize struct {
	heads, headSize int
	queries, keys   []int32 // the lengths of the sentences
}

func selfAttention(size attentionSize, causal bool) func(*Problem) {
	return func(p *Problem) {
		tokens, spans := p.sentences(p.rows(len(size.queries)), size.queries)
		p.differentiate(p.SelfAttention(p.activations(tokens, 3*size.heads*size.headSize), spans, size.heads, causal))
	}
}

func (p *Problem) twoSides(size attentionSize) (q, kv, querySpans, keySpans *op.Node) {
	count, width := p.rows(len(size.queries)), size.heads*size.headSize
	queries, querySpans := p.sentences(count, size.queries)
	keys, keySpans := p.sentences(count, size.keys)
	return p.activations(queries, width), p.activations(keys, 2*width), querySpans, keySpans
}

func crossAttention(size attentionSize) func(*Problem) {
	return func(p *Problem) {
		q, kv, querySpans, keySpans := p.twoSides(size)
		p.differentiate(p.CrossAttention(q, kv, querySpans, keySpans, size.heads))
	}
}

func attentionWeights(size attentionSize) func(*Problem) {
	return func(p *Problem) {
		q, kv, querySpans, keySpans := p.twoSides(size)
		p.Outputs = []*op.Node{p.CrossAttentionWeights(q, kv, querySpans, keySpans, size.heads, int(slices.Max(size.keys))+2)}
	}
}

func cachedAttention(size attentionSize) func(*Problem) {
	return func(p *Problem) {
		const shared = 11 // slots that hold the past
		hypotheses, width := p.rows(len(size.keys)), size.heads*size.headSize
		positions, spans := p.sentences(hypotheses, size.keys)
		var ancestry []int32
		for i, length := range size.keys {
			for range length - 1 {
				ancestry = append(ancestry, p.random.Int32N(shared))
			}
			ancestry = append(ancestry, int32(shared+i))
		}
		cache := p.uniform(kernel.Layout{Rows: shared + len(size.keys), Cols: 2 * width}, -1, 1)
		y := p.CachedAttention(p.activations(hypotheses, 3*width), cache.Node,
			p.ints(positions, 1, ancestry), spans, size.heads)
		p.Outputs, p.Stateful = []*op.Node{y}, true
	}
}

type scanSize struct {
	width int
	steps []int // the rows of each
}

// time returns the rows of all steps, and those of the first.
func (p *Problem) time(steps []int) (all, first kernel.Layout) {
	total := 0
	for _, rows := range steps {
		total += rows
	}
	all = p.rows(total)
	p.Frame().Steps[all.Extent] = slices.Clone(steps)
	return all, p.rows(steps[0])
}

func scanGRU(size scanSize) func(*Problem) {
	return func(p *Problem) {
		time, sentences := p.time(size.steps)
		x, initial := p.activations(time, 7), p.activations(sentences, size.width)
		w, u, b := p.weights(3*size.width, 7), p.weights(3*size.width, size.width), p.weights(1, 3*size.width)
		p.differentiate(p.Scan(time, []*op.Node{initial}, func(g *op.Graph, previous []*op.Node) []*op.Node {
			return []*op.Node{
				g.GRU(g.Linear(x, w, b, kernel.Identity), g.Linear(previous[0], u, nil, kernel.Identity), previous[0]),
			}
		})...)
	}
}

// scanTwoStates has a state that is used only inside, a result that is no state, dropout, and a
// gain whose gradient is summed in the loop.
func scanTwoStates(size scanSize) func(*Problem) {
	return func(p *Problem) {
		time, sentences := p.time(size.steps)
		x, keys := p.activations(time, size.width), p.below(time, math.MaxInt32)
		w, gain, bias := p.weights(size.width, size.width), p.weights(1, size.width), p.weights(1, size.width)
		initial := []*op.Node{p.activations(sentences, size.width), p.activations(sentences, size.width)}
		results := p.Scan(time, initial, func(g *op.Graph, previous []*op.Node) []*op.Node {
			middle := g.Norm(g.Residual(previous[1], g.Residual(x, previous[0], keys, 0.2), nil, 0), gain, bias)
			return []*op.Node{g.Linear(middle, w, nil, kernel.Tanh), g.Linear(previous[0], w, bias, kernel.Tanh), middle}
		})
		p.differentiate(results[0], results[2])
	}
}

// scanAttention starts from the mean of a memory, and attends to it at every step.
func scanAttention(size scanSize, longest int) func(*Problem) {
	return func(p *Problem) {
		time, sentences := p.time(size.steps)
		lengths := make([]int32, size.steps[0])
		for i := range lengths {
			lengths[i] = int32(longest - i*12%longest)
		}
		tokens, spans := p.sentences(sentences, lengths)
		var rowSpans []int32
		for _, rows := range size.steps {
			rowSpans = append(rowSpans, p.Inputs[len(p.Inputs)-1].Ints[:2*rows]...)
		}
		keys, values := p.activations(tokens, 2*size.width), p.activations(tokens, size.width)
		stepSpans := p.ints(time, 2, rowSpans)
		w := p.weights(2*size.width, size.width)
		// Scores of about 1 give every key a share of the attention, and so a gradient above the rounding.
		spread := 1 / math.Sqrt(float64(size.width))
		vector := p.variable(kernel.Layout{Rows: 1, Cols: 2 * size.width, Type: kernel.Weight}, spread)
		initial := []*op.Node{p.SpanMean(values, spans)}
		p.differentiate(p.Scan(time, initial, func(g *op.Graph, previous []*op.Node) []*op.Node {
			queries := g.Linear(previous[0], w, nil, kernel.Identity)
			context, _ := g.AdditiveAttention(queries, keys, values, vector, stepSpans, longest)
			return []*op.Node{context}
		})...)
	}
}

// stepGradients is a layer of a transformer's decoder, between its embeddings and its loss.
func stepGradients(targetLengths, sourceLengths []int32) func(*Problem) {
	return func(p *Problem) {
		const width, pieces, dropout = 64, 72, 0.1
		sentences := p.rows(len(targetLengths))
		tokens, spans := p.sentences(sentences, targetLengths)
		sources, sourceSpans := p.sentences(sentences, sourceLengths)
		table, keys := p.weights(pieces, width), p.below(tokens, math.MaxInt32)
		dense := func(x *op.Node, outputs int, f kernel.Function) *op.Node {
			return p.Linear(x, p.weights(outputs, p.Layout(x).Cols), p.weights(1, outputs), f)
		}
		// ReLU comes first, while its inputs are still exact.
		x := dense(p.Embed(table, p.below(tokens, pieces), 8, nil, nil), width, kernel.ReLU)
		layer := func(branch func(normalized *op.Node) *op.Node) {
			normalized := p.Norm(x, p.weights(1, width), p.weights(1, width))
			x = p.Residual(x, dense(branch(normalized), width, kernel.Identity), keys, dropout)
		}
		layer(func(x *op.Node) *op.Node {
			return p.SelfAttention(dense(x, 3*width, kernel.Identity), spans, 2, true)
		})
		layer(func(x *op.Node) *op.Node {
			return p.CrossAttention(x, p.activations(sources, 2*width), spans, sourceSpans, 1)
		})
		weights := p.uniform(tokens.With(1, kernel.Float), 0, 0.2)
		targets, objective := p.below(tokens, pieces), kernel.Objective{Smoothing: 0.1}
		cost, _ := p.CrossEntropy(x, op.Output{Table: table}, targets, weights.Node, nil, objective)
		p.Outputs, p.Gradients = []*op.Node{cost}, p.Grad(cost, p.variableNodes()...)
	}
}

// extendAncestry copies lists of the given lengths from the first half of a table into the second.
func extendAncestry(lengths []int32) func(*Problem) {
	return func(p *Problem) {
		half := int32(len(lengths)) * slices.Max(lengths)
		var spans, links []int32
		first := half
		for i, length := range lengths {
			spans = append(spans, first, length)
			links = append(links, p.random.Int32N(half-length+1), int32(1000+i))
			first += length
		}
		rows, table := p.rows(len(lengths)), p.below(kernel.Layout{Rows: int(2 * half)}, 1000)
		p.Outputs = []*op.Node{p.ExtendAncestry(table, p.ints(rows, 2, spans), p.ints(rows, 2, links))}
		p.Stateful = true
	}
}

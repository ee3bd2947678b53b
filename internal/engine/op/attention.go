package op

import "github.com/tolk-mt/tolk/internal/engine/kernel"

// SelfAttention attends within each sentence, from qkv [tokens, 3*width]. Spans are
// [sentences, 2]: each sentence's first row and its number of rows.
func (g *Graph) SelfAttention(qkv, spans *Node, heads int, causal bool) *Node {
	return g.attention(qkv, nil, spans, spans, kernel.Heads{Width: g.Layout(qkv).Cols / 3, Count: heads, Causal: causal})
}

// CrossAttention attends from each span of q [tokens, width] to a span of kv [other tokens, 2*width].
func (g *Graph) CrossAttention(q, kv, querySpans, keySpans *Node, heads int) *Node {
	width := g.Layout(q).Cols
	g.expect("the keys and values", kv, g.Layout(kv).With(2*width, kernel.Activation))
	return g.attention(q, kv, querySpans, keySpans, kernel.Heads{Width: width, Count: heads})
}

// CrossAttentionWeights returns the weights of [Graph.CrossAttention], averaged over the heads, for
// key spans of at most longest rows. They have no gradient.
func (g *Graph) CrossAttentionWeights(q, kv, querySpans, keySpans *Node, heads, longest int) *Node {
	in := g.Layout(q)
	return g.apply(definition{
		name: "attention weights", inputs: []*Node{q, kv, querySpans, keySpans},
		outputs: layouts(in.With(longest, kernel.Float)),
		forward: func(t tensors) []kernel.Kernel {
			h := kernel.Heads{Q: t.in[0], KV: t.in[1], QuerySpans: t.in[2], KeySpans: t.in[3], Width: in.Cols, Count: heads}
			return kernels(&kernel.AttentionWeights{Heads: h, Weights: t.out[0]})
		},
	})[0]
}

// attention takes its keys and values from q if kv is nil.
func (g *Graph) attention(q, kv, querySpans, keySpans *Node, shape kernel.Heads) *Node {
	check(shape.Width%shape.Count == 0, "%d heads do not divide a width of %d", shape.Count, shape.Width)
	g.expect("the key spans", keySpans, g.Layout(querySpans).With(2, kernel.Int))
	keys := 1
	if kv == nil {
		keys = 0
	}
	heads := func(t tensors) kernel.Heads {
		h := shape
		h.Q, h.KV, h.QuerySpans, h.KeySpans = t.in[0], t.in[keys], t.in[2], t.in[3]
		return h
	}
	return g.apply(definition{
		name: "attention", inputs: []*Node{q, kv, querySpans, keySpans}, differentiable: 2,
		outputs: layouts(g.Layout(q).With(shape.Width, kernel.Activation), g.Layout(q).With(shape.Count, kernel.Float)),
		forward: func(t tensors) []kernel.Kernel {
			return kernels(&kernel.Attention{Heads: heads(t), Y: t.out[0], LogSums: t.out[1]})
		},
		backward: func(t tensors) []kernel.Kernel {
			return kernels(&kernel.AttentionGrad{
				Heads: heads(t), Y: t.out[0], LogSums: t.out[1], DY: t.dOut[0], DQ: t.dIn[0], DKV: t.dIn[keys],
			})
		},
	})[0]
}

// CachedAttention is one decoding step of causal self-attention; see [kernel.CachedAttention].
// It writes to cache, so it needs a plan: the tape machine would work on a copy.
func (g *Graph) CachedAttention(qkv, cache, ancestry, spans *Node, heads int) *Node {
	in := g.Layout(qkv)
	g.expect("the cache", cache, g.Layout(cache).With(in.Cols/3*2, kernel.Activation))
	g.expect("the ancestry spans", spans, in.With(2, kernel.Int))
	return g.apply(definition{
		name: "cached attention", inputs: []*Node{qkv, cache, ancestry, spans},
		outputs: layouts(in.With(in.Cols/3, kernel.Activation)),
		forward: func(t tensors) []kernel.Kernel {
			return kernels(&kernel.CachedAttention{
				QKV: t.in[0], Cache: t.in[1], Ancestry: t.in[2], Spans: t.in[3], Heads: heads, Y: t.out[0],
			})
		},
	})[0]
}

// ExtendAncestry returns an input of fixed size, after changing it; see [kernel.ExtendAncestry].
// The next run of the plan finds the change.
func (g *Graph) ExtendAncestry(ancestry, spans, links *Node) *Node {
	g.expect("the links", links, g.Layout(spans).With(2, kernel.Int))
	return g.apply(definition{
		name: "extend ancestry", inputs: []*Node{ancestry, spans, links}, outputs: layouts(g.Layout(ancestry)),
		forward: func(t tensors) []kernel.Kernel {
			t.out[0] = t.in[0]
			return kernels(&kernel.ExtendAncestry{Ancestry: t.in[0], Spans: t.in[1], Links: t.in[2]})
		},
	})[0]
}

// AdditiveAttention attends from each row of queries to its own span, of at most longest rows, of
// keys and values; see [kernel.Additive]. Only the context has a gradient, in a [Graph.Scan].
func (g *Graph) AdditiveAttention(queries, keys, values, vector, spans *Node, longest int) (context, weights *Node) {
	in, memory := g.Layout(queries), g.Layout(values)
	g.expect("the keys", keys, memory.With(in.Cols, kernel.Activation))
	g.expect("the scoring vector", vector, row(in.Cols))
	g.expect("the spans", spans, in.With(2, kernel.Int))
	operands := func(t tensors) kernel.Additive {
		return kernel.Additive{Queries: t.in[0], Keys: t.in[1], Values: t.in[2], Vector: t.in[3], Spans: t.in[4]}
	}
	outputs := g.apply(definition{
		name: "additive attention", inputs: []*Node{queries, keys, values, vector, spans}, differentiable: 4,
		outputs: layouts(in.With(memory.Cols, kernel.Activation), in.With(longest, kernel.Float)),
		forward: func(t tensors) []kernel.Kernel {
			return kernels(&kernel.AdditiveAttention{Additive: operands(t), Y: t.out[0], Weights: t.out[1]})
		},
		backward: func(t tensors) []kernel.Kernel {
			return kernels(&kernel.AdditiveAttentionGrad{
				Additive: operands(t), Weights: t.out[1], DY: t.dOut[0],
				DScores:  &kernel.Tensor{Layout: t.out[1].Layout},
				DQueries: t.dIn[0], DKeys: t.dIn[1], DValues: t.dIn[2], DVector: t.dIn[3],
			})
		},
	})
	return outputs[0], outputs[1]
}

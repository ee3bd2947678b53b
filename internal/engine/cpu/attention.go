package cpu

import (
	"math"

	"github.com/tolk-mt/tolk/internal/engine/cpu/vec"
	"github.com/tolk-mt/tolk/internal/engine/kernel"
)

// Attention weights are held transposed, [keys, Lanes queries], so that a softmax runs down the
// lanes with no sums across a vector, and so that only the queries need transposing.

// causalMask is added to the scores of a group of queries with their own keys.
var causalMask = func() (mask [vec.Lanes * vec.Lanes]float32) {
	for key := range vec.Lanes {
		for query := range key {
			mask[key*vec.Lanes+query] = float32(math.Inf(-1))
		}
	}
	return mask
}()

// group is up to Lanes consecutive queries of a sentence, and the keys that they see.
type group struct {
	vec            *vec.Set
	product        *vec.Product
	heads          *kernel.Heads
	size           int // of a head
	scale          float32
	query, queries int // first row and count
	key, keys      int
	first          bool // of its sentence's groups to be visited; it sees all the keys
}

// eachGroup returns the step that visits every group, one sentence to a task.
func (p *program) eachGroup(h *kernel.Heads, visit func(w *worker, g group)) step {
	size := h.Width / h.Count
	sentence := func(w *worker, i int) {
		queries, keys := p.ints(h.QuerySpans)[2*i:], p.ints(h.KeySpans)[2*i:]
		g := group{
			vec: p.vec, product: &w.product, heads: h, size: size, scale: headScale(size),
			key: int(keys[0]), keys: int(keys[1]), first: true,
		}
		for offset := int(queries[1]-1) / vec.Lanes * vec.Lanes; offset >= 0; offset -= vec.Lanes {
			g.query, g.queries = int(queries[0])+offset, min(vec.Lanes, int(queries[1])-offset)
			if h.Causal {
				g.keys = offset + g.queries
			}
			visit(w, g)
			g.first = false
		}
	}
	return func() { p.parallel(p.matrix(h.QuerySpans).rows, sentence) }
}

func headScale(size int) float32 { return float32(1 / math.Sqrt(float64(size))) }

// transpose copies the group's rows of m to dst, [Width, Lanes].
func (g *group) transpose(dst []float32, m matrix) {
	g.vec.Transpose(dst, vec.Lanes, m.data[g.query*m.cols:], m.cols, g.queries, g.heads.Width)
}

// multiply computes c = init + a·b, whose sizes are m, n and k. The rows of b are dense, and those of a
// have their elements step apart. Filling the product field by field is much faster than copying one in.
func (g *group) multiply(m, n, k int, a view, step int, b, init, c view) {
	p := g.product
	p.M, p.N, p.K, p.ReLU = m, n, k, false
	p.A, p.ARow, p.AStep = a.data, a.stride, step
	p.B, p.BPanel, p.BStep = b.data, vec.Lanes, b.stride
	p.Init, p.InitRow, p.C, p.CRow = init.data, init.stride, c.data, c.stride
	g.vec.Multiply(p)
}

// dots computes s = init + the dot products of count rows with each of a head's transposed queries.
func (g *group) dots(s []float32, rows view, count int, transposed, init []float32) {
	g.multiply(count, vec.Lanes, g.size, rows, 1, view{transposed, vec.Lanes}, view{init, vec.Lanes}, view{s, vec.Lanes})
}

// weigh computes one head's attention weights.
func (g *group) weigh(weights []float32, keys view, transposed []float32) {
	open := g.keys
	if g.heads.Causal {
		open -= g.queries
		g.dots(weights[open*vec.Lanes:], view{keys.data[open*keys.stride:], keys.stride},
			g.queries, transposed, causalMask[:])
	}
	if open > 0 {
		g.dots(weights, keys, open, transposed, nil)
	}
	g.vec.Softmax(weights, g.scale)
}

// mixKeys gives each query's row of dst the sum of the keys' rows, weighted by s.
func (g *group) mixKeys(dst view, s []float32, rows view) {
	g.multiply(g.queries, g.size, g.keys, view{s, 1}, vec.Lanes, rows, view{}, dst)
}

// mixQueries adds to each key's row of dst the sum of the queries' rows, weighted by s.
func (g *group) mixQueries(dst view, s []float32, rows view) {
	var init view
	if !g.first {
		init = dst
	}
	g.multiply(g.keys, g.size, g.queries, view{s, vec.Lanes}, 1, rows, init, dst)
}

func (p *program) attention(k *kernel.Attention) step {
	keyAt, valueAt, panel := k.KV.Cols-2*k.Width, k.KV.Cols-k.Width, k.Width*vec.Lanes
	return p.eachGroup(&k.Heads, func(w *worker, g group) {
		q, kv, y := p.matrix(k.Q), p.matrix(k.KV), p.matrix(k.Y)
		scratch := w.memory.take(panel + g.keys*vec.Lanes)
		queries, weights := scratch[:panel], scratch[panel:]
		g.transpose(queries, q)
		for head := 0; head < k.Width; head += g.size {
			g.weigh(weights, kv.view(g.key, keyAt+head), queries[head*vec.Lanes:])
			g.mixKeys(y.view(g.query, head), weights, kv.view(g.key, valueAt+head))
		}
	})
}

func (p *program) attentionWeights(k *kernel.AttentionWeights) step {
	keyAt, panel := k.KV.Cols-2*k.Width, k.Width*vec.Lanes
	return p.eachGroup(&k.Heads, func(w *worker, g group) {
		scratch, means := w.memory.take(panel+g.keys*vec.Lanes), p.matrix(k.Weights).slice(g.query, g.query+g.queries)
		queries, weights := scratch[:panel], scratch[panel:]
		g.transpose(queries, p.matrix(k.Q))
		clear(means.data)
		for head := 0; head < k.Width; head += g.size {
			g.weigh(weights, p.matrix(k.KV).view(g.key, keyAt+head), queries[head*vec.Lanes:])
			for i := range g.queries {
				for j := range g.keys {
					means.row(i)[j] += weights[j*vec.Lanes+i] / float32(k.Count)
				}
			}
		}
	})
}

func (p *program) attentionGrad(k *kernel.AttentionGrad) step {
	keyAt, valueAt, panel := k.KV.Cols-2*k.Width, k.KV.Cols-k.Width, k.Width*vec.Lanes
	return p.eachGroup(&k.Heads, func(w *worker, g group) {
		q, kv, dy, dq, dkv := p.matrix(k.Q), p.matrix(k.KV), p.matrix(k.DY), p.matrix(k.DQ), p.matrix(k.DKV)
		scratch := w.memory.take(2*panel + 2*g.keys*vec.Lanes)
		queries, gradients := scratch[:panel], scratch[panel:2*panel]
		weights, dWeights := scratch[2*panel:][:g.keys*vec.Lanes], scratch[2*panel+g.keys*vec.Lanes:]
		g.transpose(queries, q)
		g.transpose(gradients, dy)
		for head := 0; head < k.Width; head += g.size {
			keys := kv.view(g.key, keyAt+head)
			g.weigh(weights, keys, queries[head*vec.Lanes:])
			g.mixQueries(dkv.view(g.key, valueAt+head), weights, dy.view(g.query, head))
			g.dots(dWeights, kv.view(g.key, valueAt+head), g.keys, gradients[head*vec.Lanes:], nil)
			p.vec.SoftmaxGrad(dWeights, weights, g.scale)
			g.mixKeys(dq.view(g.query, head), dWeights, keys)
			g.mixQueries(dkv.view(g.key, keyAt+head), dWeights, q.view(g.query, head))
		}
	})
}

// cachedAttention has one query a row, so it puts the heads in the lanes.
func (p *program) cachedAttention(k *kernel.CachedAttention) step {
	width := k.Y.Cols
	size := width / k.Heads
	scale := headScale(size)
	return p.eachRow(k.QKV, func(w *worker, lo, hi int) {
		qkv, y, cache := p.matrix(k.QKV), p.matrix(k.Y), p.matrix(k.Cache)
		ancestry, spans := p.ints(k.Ancestry), p.ints(k.Spans)
		for i := lo; i < hi; i++ {
			slots := listed(ancestry, spans, i)
			copy(cache.row(int(slots[len(slots)-1])), qkv.row(i)[width:])
			weights := w.memory.take(len(slots) * vec.Lanes)
			for at := 0; at < width; at += vec.Lanes * size {
				end := min(width, at+vec.Lanes*size)
				clear(weights)
				p.vec.GatherDots(qkv.row(i)[at:end], weights, cache.data[at:], slots, cache.cols, size)
				p.vec.Softmax(weights, scale)
				p.vec.GatherSum(y.row(i)[at:end], weights, cache.data[width+at:], slots, cache.cols, size)
			}
		}
	})
}

func (p *program) extendAncestry(k *kernel.ExtendAncestry) step {
	return func() {
		ancestry, spans, links := p.ints(k.Ancestry), p.ints(k.Spans), p.ints(k.Links)
		for row := range len(links) / 2 {
			own := listed(ancestry, spans, row)
			last := len(own) - 1
			copy(own[:last], ancestry[links[2*row]:])
			own[last] = links[2*row+1]
		}
	}
}

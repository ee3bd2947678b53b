package model

import (
	"github.com/tolk-mt/tolk/internal/engine/kernel"
	"github.com/tolk-mt/tolk/internal/engine/op"
)

// block maps [tokens, width] to the same shape, with the parameters of its scope.
type block func(s scope, x *op.Node) *op.Node

// layerNorm is the block of Ba et al. (2016).
func layerNorm(s scope, x *op.Node) *op.Node {
	width := s.Layout(x).Cols
	return s.Norm(x, s.vector("weight", width, Gain), s.vector("bias", width, Bias))
}

// feedForward returns the block of two dense layers, with an activation on the inner units between them.
func feedForward(inner int, activation kernel.Function) block {
	return func(s scope, x *op.Node) *op.Node {
		hidden := s.in("in").dense(x, inner, activation)
		return s.in("out").dense(hidden, s.Layout(x).Cols, kernel.Identity)
	}
}

// attention makes the blocks of multi-head attention.
type attention struct{ width, heads int }

// attender maps queries, keys and values [tokens, 3*width] to [tokens, width]. It decides what each token sees.
type attender func(s scope, qkv *op.Node) *op.Node

// whole lets each token see all of its sentence.
func (a attention) whole(spans *op.Node) attender {
	return func(s scope, qkv *op.Node) *op.Node { return s.SelfAttention(qkv, spans, a.heads, false) }
}

// causal lets each token see itself and those before it.
func (a attention) causal(spans *op.Node) attender {
	return func(s scope, qkv *op.Node) *op.Node { return s.SelfAttention(qkv, spans, a.heads, true) }
}

// cached is causal for one step of decoding. The tokens before lie in a cache of so many slots.
func (a attention) cached(past *ancestry, slots int) attender {
	return func(s scope, qkv *op.Node) *op.Node {
		cache := s.Input(s.prefix+"cache", kernel.Layout{Rows: slots, Cols: 2 * a.width})
		return s.CachedAttention(qkv, cache, past.slots, past.spans.node, a.heads)
	}
}

// self returns the block in which tokens attend to their own sentence.
func (a attention) self(attend attender) block {
	return func(s scope, x *op.Node) *op.Node {
		qkv := s.in("qkv").stacked(x, 3, a.width, kernel.Identity)
		return s.in("out").dense(attend(s, qkv), a.width, kernel.Identity)
	}
}

// memory is the source as one layer of a decoder sees it.
type memory struct {
	keysAndValues *op.Node // [source tokens, 2*width]
	spans         *op.Node // of the source, for each span of the target
	queries       *op.Node // [target tokens, width], once the layer has been built
}

// remember returns the memory of an encoder's states.
func (a attention) remember(s scope, states, spans *op.Node) *memory {
	return &memory{keysAndValues: s.in("kv").stacked(states, 2, a.width, kernel.Identity), spans: spans}
}

// cross returns the block in which each span of the target attends to its source.
func (a attention) cross(targetSpans *op.Node, source *memory) block {
	return func(s scope, y *op.Node) *op.Node {
		source.queries = s.in("q").dense(y, a.width, kernel.Identity)
		context := s.CrossAttention(source.queries, source.keysAndValues, targetSpans, source.spans, a.heads)
		return s.in("out").dense(context, a.width, kernel.Identity)
	}
}

// weights returns what the cross block of a memory attended to, [target tokens, longest], as the mean of its heads.
func (a attention) weights(s scope, targetSpans *op.Node, source *memory, longest int) *op.Node {
	return s.CrossAttentionWeights(source.queries, source.keysAndValues, targetSpans, source.spans, a.heads, longest)
}

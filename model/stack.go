package model

import "github.com/tolk-mt/tolk/internal/engine/op"

// stack specifies a transformer's encoder or decoder. An encoder needs no decoder to be built.
type stack struct {
	name   string // with which the names of its layers' parameters start
	table  Parameter
	scale  float64 // of the embeddings
	layers int
	// preNorm normalises the input of each branch and the output of the stack, and not each residual sum.
	preNorm bool

	norm, feedForward block
	attention         attention
}

// input is what a stack reads in one graph.
type input struct {
	tokens    *side
	positions *op.Node // [longest sentence, width]
	noise     Regularization
}

// encode maps a source to its states, [source tokens, width].
func (k stack) encode(root scope, in input) *op.Node {
	x := k.embed(root, in)
	for i := range k.layers {
		s := root.in(k.name, i)
		x = k.residual(s.in("self"), x, in, k.attention.self(k.attention.whole(in.tokens.spans.node)))
		x = k.residual(s.in("ffn"), x, in, k.feedForward)
	}
	return k.finish(root.in(k.name), x)
}

// remember returns what each layer of a decoder keeps of an encoder's states.
func (k stack) remember(root scope, states, spans *op.Node) []*memory {
	source := make([]*memory, k.layers)
	for i := range source {
		source[i] = k.attention.remember(root.in(k.name, i, "cross"), states, spans)
	}
	return source
}

// decode maps the pieces before each target position to [target tokens, width].
func (k stack) decode(root scope, in input, source []*memory, past attender) *op.Node {
	y := k.embed(root, in)
	for i := range k.layers {
		s := root.in(k.name, i)
		y = k.residual(s.in("self"), y, in, k.attention.self(past))
		y = k.residual(s.in("cross"), y, in, k.attention.cross(in.tokens.spans.node, source[i]))
		y = k.residual(s.in("ffn"), y, in, k.feedForward)
	}
	return k.finish(root.in(k.name), y)
}

func (k stack) embed(root scope, in input) *op.Node {
	scale := k.scale / (1 - in.noise.WordDropout)
	x := root.Embed(root.parameter(k.table), in.tokens.ids.node, scale, in.positions, in.tokens.positions.node)
	return root.Dropout(x, in.tokens.keys.node, in.noise.Dropout)
}

func (k stack) residual(s scope, x *op.Node, in input, branch block) *op.Node {
	keys, dropout := in.tokens.keys.node, in.noise.Dropout
	if k.preNorm {
		return s.Residual(x, branch(s, k.norm(s.in("norm"), x)), keys, dropout)
	}
	return k.norm(s.in("norm"), s.Residual(x, branch(s, x), keys, dropout))
}

// finish normalises the output of a stack, unless its last layer has.
func (k stack) finish(s scope, x *op.Node) *op.Node {
	if k.preNorm {
		return k.norm(s.in("norm"), x)
	}
	return x
}

package model

import (
	"github.com/tolk-mt/tolk/internal/engine/kernel"
	"github.com/tolk-mt/tolk/internal/engine/op"
)

// Feeder gives the inputs of a graph their content.
type Feeder interface {
	// SetInts and SetFloats copy what they are given.
	SetInts(input *op.Node, values []int32)
	SetFloats(input *op.Node, values []float32)
	// SetSteps says how many rows of a time-major input each time step has.
	SetSteps(input *op.Node, steps []int)
}

// column is an input of integers, and its next content.
type column struct {
	node   *op.Node
	values []int32
}

func (s scope) column(name string, rows kernel.Layout, cols int) *column {
	return &column{node: s.ints(name, rows, cols)}
}

func (c *column) add(values ...int32) { c.values = append(c.values, values...) }

// send gives each column's content to its input, and empties it.
func send(f Feeder, columns ...*column) {
	for _, c := range columns {
		f.SetInts(c.node, c.values)
		c.values = c.values[:0]
	}
}

// noPiece is the id whose embedding is zero.
const noPiece = -1

// text is one side of a pass, as a network reads it.
type text struct {
	sentences [][]int32
	noise     uint64
	first     int
	// A target is shifted: it reads each piece one position after it predicts it, and start before that.
	shifted     bool
	start       int32
	wordDropout float64
	// tags is how many first pieces are spared from word dropout, since nothing else names the direction.
	tags int
}

// source returns the source of a pass.
func (p Pass) source(r Regularization, tags int) text {
	return text{sentences: p.Source, noise: Noise(p.Noise, 0), first: p.First, wordDropout: r.WordDropout, tags: tags}
}

// target returns the target of a pass, for a decoder that reads start first.
func (p Pass) target(r Regularization, start int32) text {
	return text{
		sentences: p.Target, noise: Noise(p.Noise, 1), first: p.First, wordDropout: r.WordDropout,
		shifted: true, start: start,
	}
}

// random returns the bits of one position. Dropout keys take the low half, and word dropout the high.
func (t *text) random(sentence, position int) uint64 {
	return Noise(t.noise, uint64(t.first+sentence)<<32|uint64(position))
}

// dropped reports whether word dropout removes the piece at a position.
func (t *text) dropped(sentence, position int) bool {
	if t.wordDropout == 0 || position < t.tags {
		return false
	}
	return float64(t.random(sentence, position)>>32) < t.wordDropout*(1<<32)
}

// piece returns what the network reads at a position.
func (t *text) piece(sentence, position int) int32 {
	switch {
	case t.shifted && position == 0:
		return t.start
	case t.dropped(sentence, position):
		return noPiece
	case t.shifted:
		return t.sentences[sentence][position-1]
	}
	return t.sentences[sentence][position]
}

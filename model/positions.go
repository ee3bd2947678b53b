package model

import (
	"math"

	"github.com/tolk-mt/tolk/internal/engine/op"
)

// positions returns what is added to the embedding at each position of a sentence, [longest, width].
type positions func(s scope, longest int) *op.Node

// sinusoidal returns the fixed positions of Vaswani et al. (2017).
func sinusoidal(width int) positions {
	return func(s scope, longest int) *op.Node {
		return op.Constant(s.Graph, s.prefix+"positions", width, sinusoids(longest, width))
	}
}

// Positions returns what a transformer adds to the embeddings of its first positions, [length, width].
func (a Architecture) Positions(length int) Matrix {
	return Matrix{length, a.Width, sinusoids(length, a.Width)}
}

// sinusoids returns [length, width]: for each position from 0, all the sines and then all the cosines.
func sinusoids(length, width int) []float32 {
	table, half := make([]float32, length*width), width/2
	for i := range half {
		frequency := math.Pow(1e4, -float64(i)/float64(half))
		for position := range length {
			sin, cos := math.Sincos(float64(position) * frequency)
			table[position*width+i], table[position*width+half+i] = float32(sin), float32(cos)
		}
	}
	return table
}

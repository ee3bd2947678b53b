package model

import (
	"hash/fnv"
	"math"
	"math/bits"
	"math/rand/v2"

	"github.com/tolk-mt/tolk/internal/shuffle"
)

// Role says what a parameter is for, which decides how it starts and how it is optimised.
type Role int

// The roles of parameters.
const (
	Projection Role = iota // the matrix of a layer
	Table                  // rows that are looked up or scored against
	Gain
	Bias
)

// Parameter declares one weight matrix.
type Parameter struct {
	Name       string
	Rows, Cols int
	Role       Role
	// Stacked is the number of separate projections, such as queries, keys and values, whose rows it holds.
	Stacked int
	// Orthogonal makes each of those, which must be square, start as a rotation.
	Orthogonal bool
}

// draw returns starting values that depend only on the seed and the parameter.
func (p Parameter) draw(seed uint64) Matrix {
	name := fnv.New64a()
	name.Write([]byte(p.Name))
	random := rand.New(rand.NewPCG(seed, name.Sum64()))
	spread := 1 / math.Sqrt(float64(p.Cols))
	m := Matrix{p.Rows, p.Cols, make([]float32, p.Rows*p.Cols)}
	if p.Orthogonal {
		for i := range p.Stacked {
			drawRotation(m.Data[i*p.Cols*p.Cols:], p.Cols, random)
		}
		return m
	}
	for i := range m.Data {
		switch p.Role {
		case Projection:
			m.Data[i] = float32((2*random.Float64() - 1) * spread)
		case Table:
			m.Data[i] = float32(random.NormFloat64() * spread)
		case Gain:
			m.Data[i] = 1
		case Bias:
		}
	}
	return m
}

// drawRotation turns random pairs of the identity's rows by random angles until all have mixed,
// which takes n² log n steps where orthogonalising a random matrix takes n³.
func drawRotation(matrix []float32, n int, random *rand.Rand) {
	for i := range n {
		matrix[i*n+i] = 1
	}
	for range 3 * bits.Len(uint(n)) {
		for order := random.Perm(n); len(order) > 1; order = order[2:] {
			a, b := matrix[order[0]*n:][:n], matrix[order[1]*n:][:n]
			sin64, cos64 := math.Sincos(2 * math.Pi * random.Float64())
			sin, cos := float32(sin64), float32(cos64)
			for j := range a {
				a[j], b[j] = cos*a[j]-sin*b[j], sin*a[j]+cos*b[j]
			}
		}
	}
}

// Noise derives independent random bits from a seed and a place.
func Noise(seed, place uint64) uint64 {
	return shuffle.Finalize(shuffle.Finalize(seed+shuffle.Golden) + place)
}

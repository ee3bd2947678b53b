package op

import (
	"strings"
	"testing"

	"github.com/tolk-mt/tolk/internal/engine/kernel"
)

func TestMistakesBecomeErrors(t *testing.T) {
	square := kernel.Layout{Rows: 2, Cols: 2}
	for want, describe := range map[string]func(g *Graph, x *Node){
		"two inputs are named x": func(g *Graph, _ *Node) { g.Input("x", square) },
		"the weight is [2, 3], not [2, 2]": func(g *Graph, x *Node) {
			g.Linear(x, g.Input("w", square.With(3, kernel.Weight)), nil, kernel.Identity)
		},
		"listed twice": func(g *Graph, x *Node) {
			y := g.Residual(x, x, nil, 0)
			g.Backpropagate([]*Node{y, y}, []*Node{x, x}, []*Node{x})
		},
		"already differentiated": func(g *Graph, x *Node) {
			y, seed := g.Residual(x, x, nil, 0), g.Input("seed", square)
			for range 2 {
				g.Backpropagate([]*Node{y}, []*Node{seed}, []*Node{x})
			}
		},
		"only the cost": func(g *Graph, x *Node) {
			weights := g.Input("weights", square.With(1, kernel.Float))
			_, rowLosses := g.CrossEntropy(x, Output{Table: x}, g.Input("ids", square.With(1, kernel.Int)),
				weights, nil, kernel.Objective{})
			g.Backpropagate([]*Node{rowLosses}, []*Node{weights}, []*Node{x})
		},
		"was lost": func(g *Graph, x *Node) {
			g.Backpropagate([]*Node{g.Residual(nil, x, nil, 0)}, []*Node{g.Input("seed", square)}, []*Node{x})
			g.checkNoneLost(nil)
		},
	} {
		_, err := Build(func(g *Graph) { describe(g, g.Input("x", square)) })
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

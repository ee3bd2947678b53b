package conformance

import (
	"math"

	"github.com/tolk-mt/tolk/internal/engine/kernel"
	"github.com/tolk-mt/tolk/internal/engine/op"
)

// scanBothWays is two cells that do not depend on each other, with dropout on their states. A device may
// run them as one loop, and all that lies between their products as one kernel.
func scanBothWays(size scanSize) func(*Problem) {
	return func(p *Problem) {
		time, sentences := p.time(size.steps)
		keys, width := p.below(time, math.MaxInt32), size.width
		project := func(g *op.Graph, x, weight *op.Node) *op.Node {
			return g.Linear(g.Dropout(x, keys, 0.25), weight, nil, kernel.Identity)
		}
		initial := []*op.Node{p.activations(sentences, width), p.activations(sentences, width)}
		x, u := p.activations(time, 3*width), p.weights(3*width, width)
		gru := p.Scan(time, initial[:1], func(g *op.Graph, previous []*op.Node) []*op.Node {
			return []*op.Node{g.GRU(x, project(g, previous[0], u), previous[0])}
		})
		y, v := p.activations(time, 4*width), p.weights(4*width, width)
		lstm := p.Scan(time, initial, func(g *op.Graph, previous []*op.Node) []*op.Node {
			output, cell := g.LSTM(y, project(g, previous[0], v), previous[1])
			return []*op.Node{output, cell}
		})
		p.differentiate(p.Concat(gru[0], lstm[0]))
	}
}

package op

import "github.com/tolk-mt/tolk/internal/engine/kernel"

// GRU returns the next state of a gated recurrent unit; see [kernel.GRU].
func (g *Graph) GRU(x, h, state *Node) *Node {
	out := g.Layout(state)
	gates := out.With(3*out.Cols, kernel.Activation)
	g.expect("the projected input", x, gates)
	g.expect("the projected state", h, gates)
	return g.apply(definition{
		name: "gru", inputs: []*Node{x, h, state}, differentiable: 3, outputs: layouts(out, gates),
		forward: func(t tensors) []kernel.Kernel {
			return kernels(&kernel.GRU{X: t.in[0], H: t.in[1], State: t.in[2], Y: t.out[0], Gates: t.out[1]})
		},
		backward: func(t tensors) []kernel.Kernel {
			return kernels(&kernel.GRUGrad{
				H: t.in[1], State: t.in[2], Gates: t.out[1], DY: t.dOut[0], DX: t.dIn[0], DH: t.dIn[1], DState: t.dIn[2],
			})
		},
	})[0]
}

// LSTM returns the output and the next cell of a long short-term memory; see [kernel.LSTM].
func (g *Graph) LSTM(x, h, cell *Node) (output, nextCell *Node) {
	out := g.Layout(cell)
	gates := out.With(4*out.Cols, kernel.Activation)
	g.expect("the projected input", x, gates)
	g.expect("the projected output", h, gates)
	outputs := g.apply(definition{
		name: "lstm", inputs: []*Node{x, h, cell}, differentiable: 3, outputs: layouts(out, out, gates),
		forward: func(t tensors) []kernel.Kernel {
			return kernels(&kernel.LSTM{X: t.in[0], H: t.in[1], Cell: t.in[2], Y: t.out[0], NextCell: t.out[1], Gates: t.out[2]})
		},
		backward: func(t tensors) []kernel.Kernel {
			t.dIn[1] = t.dIn[0]
			return kernels(&kernel.LSTMGrad{
				Cell: t.in[2], NextCell: t.out[1], Gates: t.out[2], DY: t.dOut[0],
				DNextCell: t.dOut[1], DGates: t.dIn[0], DCell: t.dIn[2],
			})
		},
	})
	return outputs[0], outputs[1]
}

package op

import "github.com/tolk-mt/tolk/internal/engine/kernel"

// Gather returns the rows of x that index lists. It has a gradient if inverse, the inverse
// permutation, is given.
func (g *Graph) Gather(x, index, inverse *Node) *Node {
	in := g.Layout(x)
	g.expect("the inverse permutation", inverse, in.With(1, kernel.Int))
	d := definition{
		name: "gather", inputs: []*Node{x, index, inverse},
		outputs: layouts(g.Layout(index).With(in.Cols, kernel.Activation)),
		forward: func(t tensors) []kernel.Kernel {
			return kernels(&kernel.Embed{Table: t.in[0], IDs: t.in[1], Scale: 1, Y: t.out[0]})
		},
		backward: func(t tensors) []kernel.Kernel {
			return kernels(&kernel.Embed{Table: t.dOut[0], IDs: t.in[2], Scale: 1, Y: t.dIn[0]})
		},
	}
	if inverse != nil {
		d.differentiable = 1
	}
	return g.apply(d)[0]
}

// Concat returns the columns of a and then those of b.
func (g *Graph) Concat(a, b *Node) *Node {
	left, right := g.Layout(a), g.Layout(b)
	g.expect("the right side", b, left.With(right.Cols, kernel.Activation))
	return g.apply(definition{
		name: "concat", inputs: []*Node{a, b}, differentiable: 2,
		outputs:  layouts(left.With(left.Cols+right.Cols, kernel.Activation)),
		forward:  func(t tensors) []kernel.Kernel { return kernels(&kernel.Concat{A: t.in[0], B: t.in[1], Y: t.out[0]}) },
		backward: func(t tensors) []kernel.Kernel { return kernels(&kernel.Split{X: t.dOut[0], A: t.dIn[0], B: t.dIn[1]}) },
	})[0]
}

// SpanMean returns the mean of the rows of each sentence, [sentences, columns].
func (g *Graph) SpanMean(x, spans *Node) *Node {
	return g.apply(definition{
		name: "span mean", inputs: []*Node{x, spans}, differentiable: 1,
		outputs: layouts(g.Layout(spans).With(g.Layout(x).Cols, kernel.Activation)),
		forward: func(t tensors) []kernel.Kernel {
			return kernels(&kernel.SpanMean{X: t.in[0], Spans: t.in[1], Y: t.out[0]})
		},
		backward: func(t tensors) []kernel.Kernel {
			return kernels(&kernel.SpanMeanGrad{DY: t.dOut[0], Spans: t.in[1], DX: t.dIn[0]})
		},
	})[0]
}

// Store copies x into an input of fixed size, where the next run of the plan finds it. It takes
// effect if its result is an output, after every operation that was made before it.
func (g *Graph) Store(x, into *Node) *Node {
	in := g.Layout(x)
	g.expect("the store", into, kernel.Layout{Rows: in.Rows, Cols: in.Cols})
	return g.apply(definition{
		name: "store", inputs: []*Node{x, into}, outputs: layouts(g.Layout(into)),
		forward: func(t tensors) []kernel.Kernel {
			t.out[0] = t.in[1]
			return kernels(&kernel.FirstRows{X: t.in[0], Y: t.in[1]})
		},
	})[0]
}

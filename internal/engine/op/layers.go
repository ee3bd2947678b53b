package op

import "github.com/tolk-mt/tolk/internal/engine/kernel"

func kernels(list ...kernel.Kernel) []kernel.Kernel { return list }

func layouts(list ...kernel.Layout) []kernel.Layout { return list }

// expect checks that an operand, if present, has the given rows and columns.
func (g *Graph) expect(name string, n *Node, want kernel.Layout) {
	if n != nil {
		got := g.Layout(n)
		fits := got.Rows == want.Rows && got.Cols == want.Cols && got.Extent == want.Extent
		check(fits, "%s is %v, not %v", name, got, want)
	}
}

func row(cols int) kernel.Layout { return kernel.Layout{Rows: 1, Cols: cols} }

// Linear returns f(x·weightᵀ + bias), for weight [outputs, inputs] and bias [1, outputs] or nil.
func (g *Graph) Linear(x, weight, bias *Node, f kernel.Function) *Node {
	in, outputs := g.Layout(x), g.Layout(weight).Rows
	g.expect("the weight", weight, kernel.Layout{Rows: outputs, Cols: in.Cols})
	g.expect("the bias", bias, row(outputs))
	return g.apply(definition{
		name: "linear", inputs: []*Node{x, weight, bias}, differentiable: 3,
		outputs: layouts(in.With(outputs, kernel.Activation)),
		forward: func(t tensors) []kernel.Kernel {
			return kernels(&kernel.Product{A: t.in[0], B: t.in[1], TransposeB: true, Bias: t.in[2], Function: f, C: t.out[0]})
		},
		backward: func(t tensors) (list []kernel.Kernel) {
			dy := t.dOut[0]
			if f != kernel.Identity {
				dy = &kernel.Tensor{Layout: dy.Layout}
				list = append(list, &kernel.FunctionGrad{Function: f, Y: t.out[0], DY: t.dOut[0], DX: dy})
			}
			if bias != nil {
				list = append(list, &kernel.ColumnSum{X: dy, Sum: t.dIn[2]})
			}
			return append(list,
				&kernel.Product{A: dy, TransposeA: true, B: t.in[0], C: t.dIn[1]},
				&kernel.Product{A: dy, B: t.in[1], C: t.dIn[0]})
		},
	})[0]
}

// Embed returns scale * table[ids] + positionTable[positions]. The last two may be nil.
func (g *Graph) Embed(table, ids *Node, scale float64, positionTable, positions *Node) *Node {
	rows := g.Layout(ids)
	g.expect("the positions", positions, rows)
	return g.apply(definition{
		name: "embed", inputs: []*Node{table, ids, positionTable, positions}, differentiable: 1,
		outputs: layouts(rows.With(g.Layout(table).Cols, kernel.Activation)),
		forward: func(t tensors) []kernel.Kernel {
			return kernels(&kernel.Embed{
				Table: t.in[0], IDs: t.in[1], PositionTable: t.in[2], Positions: t.in[3], Scale: float32(scale), Y: t.out[0],
			})
		},
		backward: func(t tensors) []kernel.Kernel {
			return kernels(&kernel.EmbedGrad{DY: t.dOut[0], IDs: t.in[1], Scale: float32(scale), DTable: t.dIn[0]})
		},
	})[0]
}

// Dropout zeroes a share of x and scales up the rest. The mask of a row follows from its key, so
// rows with equal keys share one. Without keys it returns x.
func (g *Graph) Dropout(x, keys *Node, rate float64) *Node {
	if keys == nil || rate == 0 {
		return x
	}
	return g.Residual(nil, x, keys, rate)
}

// Residual returns x + Dropout(branch, keys, rate).
func (g *Graph) Residual(x, branch, keys *Node, rate float64) *Node {
	out := g.Layout(branch)
	g.expect("the residual stream", x, out)
	g.expect("the dropout keys", keys, out.With(1, kernel.Int))
	if rate == 0 {
		keys = nil
	}
	g.sites++
	site := g.sites
	mask := func(t tensors) kernel.Dropout { return kernel.Dropout{Keys: t.in[2], Site: site, Rate: float32(rate)} }
	return g.apply(definition{
		name: "residual", inputs: []*Node{x, branch, keys}, differentiable: 2, outputs: layouts(out),
		forward: func(t tensors) []kernel.Kernel {
			return kernels(&kernel.Residual{X: t.in[0], Branch: t.in[1], Dropout: mask(t), Y: t.out[0]})
		},
		backward: func(t tensors) []kernel.Kernel {
			if x != nil {
				t.dIn[0] = t.dOut[0]
			}
			if keys == nil {
				t.dIn[1] = t.dOut[0]
				return nil
			}
			return kernels(&kernel.Residual{Branch: t.dOut[0], Dropout: mask(t), Y: t.dIn[1]})
		},
	})[0]
}

// Norm returns the layer normalisation of each row of x, for gain and bias [1, columns].
func (g *Graph) Norm(x, gain, bias *Node) *Node {
	out := g.Layout(x)
	g.expect("the gain", gain, row(out.Cols))
	g.expect("the bias", bias, row(out.Cols))
	return g.apply(definition{
		name: "norm", inputs: []*Node{x, gain, bias}, differentiable: 3, outputs: layouts(out, out.With(2, kernel.Float)),
		forward: func(t tensors) []kernel.Kernel {
			return kernels(&kernel.Norm{X: t.in[0], Gain: t.in[1], Bias: t.in[2], Y: t.out[0], Stats: t.out[1]})
		},
		backward: func(t tensors) []kernel.Kernel {
			return kernels(&kernel.NormGrad{
				X: t.in[0], Gain: t.in[1], Stats: t.out[1], DY: t.dOut[0], DX: t.dIn[0], DGain: t.dIn[1], DBias: t.dIn[2],
			})
		},
	})[0]
}

// Output is the layer that scores every piece: Table [pieces, width], and Bias [1, pieces] or nil.
type Output struct{ Table, Bias *Node }

// CrossEntropy returns the cost that training minimises, a scalar that no operation may follow,
// and the loss of each row; see [kernel.CrossEntropy].
func (g *Graph) CrossEntropy(
	x *Node, output Output, targets, rowWeights, status *Node, objective kernel.Objective,
) (cost, rowLosses *Node) {
	in, pieces := g.Layout(x), g.Layout(output.Table)
	g.expect("the output table", output.Table, kernel.Layout{Rows: pieces.Rows, Cols: in.Cols})
	g.expect("the output bias", output.Bias, row(pieces.Rows))
	g.expect("the targets", targets, in.With(1, kernel.Int))
	g.expect("the row weights", rowWeights, in.With(1, kernel.Float))
	d := definition{
		name: "cross-entropy", inputs: []*Node{x, output.Table, output.Bias, targets, rowWeights, status},
		differentiable: 3, terminal: true,
		outputs: layouts(row(1).With(1, kernel.Float), in.With(1, kernel.Float), in, gradientLayout(pieces)),
		forward: func(t tensors) []kernel.Kernel {
			k := &kernel.CrossEntropy{
				X: t.in[0], Table: t.in[1], Bias: t.in[2], Targets: t.in[3], RowWeights: t.in[4], Status: t.in[5],
				Objective: objective, Loss: t.out[0], RowLosses: t.out[1], DX: t.out[2], DTable: t.out[3],
			}
			if output.Bias != nil {
				k.DBias = t.out[4]
			}
			return kernels(k)
		},
		backward: func(t tensors) []kernel.Kernel {
			copy(t.dIn, t.out[2:])
			return nil
		},
	}
	if output.Bias != nil {
		d.outputs = append(d.outputs, gradientLayout(g.Layout(output.Bias)))
	}
	outputs := g.apply(d)
	return outputs[0], outputs[1]
}

package model

import (
	"fmt"

	"github.com/tolk-mt/tolk/internal/engine/kernel"
	"github.com/tolk-mt/tolk/internal/engine/op"
)

// Network is a graph and the nodes that its weights are to be bound to.
type Network struct {
	Graph *op.Graph
	// Weights holds the input node of each parameter, by name.
	Weights  map[string]*op.Node
	declared []Parameter
}

// build makes the graph that describe adds to the root scope.
func (n *Network) build(describe func(s scope)) (err error) {
	n.Weights = map[string]*op.Node{}
	_, err = op.Build(func(g *op.Graph) {
		n.Graph = g
		describe(scope{Graph: g, network: n})
	})
	return err
}

// scope is a place in a network, which names the parameters made in it.
type scope struct {
	*op.Graph // the network's, or that of a scan's step
	network   *Network
	prefix    string
}

// in returns the scope of a component, such as in("encoder", 3).
func (s scope) in(path ...any) scope {
	for _, name := range path {
		s.prefix += fmt.Sprint(name) + "."
	}
	return s
}

// parameter returns the node of a weight matrix, the same one each time that it is named.
func (s scope) parameter(p Parameter) *op.Node {
	p.Name = s.prefix + p.Name
	if s.network.Weights[p.Name] == nil {
		layout := kernel.Layout{Rows: p.Rows, Cols: p.Cols, Type: kernel.Weight}
		s.network.Weights[p.Name] = s.network.Graph.Input(p.Name, layout)
		s.network.declared = append(s.network.declared, p)
	}
	return s.network.Weights[p.Name]
}

// dense maps x [rows, inputs] to f of an affine function of it, [rows, outputs].
func (s scope) dense(x *op.Node, outputs int, f kernel.Function) *op.Node {
	return s.stacked(x, 1, outputs, f)
}

// stacked is count dense layers side by side, as one product.
func (s scope) stacked(x *op.Node, count, outputs int, f kernel.Function) *op.Node {
	weight := s.parameter(Parameter{Name: "weight", Rows: count * outputs, Cols: s.Layout(x).Cols, Stacked: count})
	return s.Linear(x, weight, s.vector("bias", count*outputs, Bias), f)
}

func (s scope) vector(name string, size int, role Role) *op.Node {
	return s.parameter(Parameter{Name: name, Rows: 1, Cols: size, Role: role})
}

// ints returns an input of integers with the given rows.
func (s scope) ints(name string, rows kernel.Layout, cols int) *op.Node {
	return s.Input(s.prefix+name, rows.With(cols, kernel.Int))
}

package op

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash"
	"math"
	"slices"

	"github.com/chewxy/hm"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/tolk-mt/tolk/internal/engine/kernel"
)

// tensors are the operands of an operation as its kernels see them. An absent input is nil, and so
// is the gradient of an input that has none. A rule may put a tensor it has been given in place of
// one it is to write.
type tensors struct{ in, out, dOut, dIn []*kernel.Tensor }

// rule returns the kernels of one direction of an operation.
type rule func(t tensors) []kernel.Kernel

// definition is what each operation states about itself.
type definition struct {
	name string
	// inputs start with the differentiable ones. Any may be nil.
	inputs         []*Node
	differentiable int
	// outputs are the results, then the state that backward needs.
	outputs           []kernel.Layout
	forward, backward rule
	// terminal marks a scalar cost whose forward pass already computes the gradients.
	terminal bool
	// prepare, if set, learns which outputs have gradients before backward is first used.
	prepare func(seeds []*Node)
}

// operation is a Gorgonia node whose value is a flat bundle of all its outputs, since a node has
// only one value. The outputs are read through parts.
type operation struct {
	identity
	definition
	graph *Graph
	rank  int // orders operations: forward as they were made, then backward in reverse
	parts []*Node
	seeds []*Node // the gradient of each part, if it has one
	// gradientOf is set on a backward operation: the input whose gradient each part is.
	gradientOf []*Node
}

// apply adds an operation to the graph and returns its outputs.
func (g *Graph) apply(d definition) []*Node {
	d.inputs = slices.Clone(d.inputs)
	for i, n := range d.inputs {
		if n != nil && n.Graph() != g.expr {
			d.inputs[i] = g.capture(n)
		}
	}
	return g.add(&operation{definition: d, rank: g.operations})
}

func (g *Graph) add(o *operation) []*Node {
	o.identity, o.graph, o.seeds = g.identify(o.name), g, make([]*Node, len(o.outputs))
	bundle := must(gorgonia.ApplyOp(o, present(o.inputs)...))
	for i, layout := range o.outputs {
		n := must(gorgonia.ApplyOp(&part{g.identify(fmt.Sprintf("%s.%d", o.name, i)), o, i}, bundle))
		g.layouts[n] = layout
		o.parts = append(o.parts, n)
	}
	return o.parts
}

func present[T any](values []*T) []*T {
	return slices.DeleteFunc(slices.Clone(values), func(v *T) bool { return v == nil })
}

// Arity implements [gorgonia.Op].
func (o *operation) Arity() int { return len(present(o.inputs)) }

// Type implements [gorgonia.Op].
func (o *operation) Type() hm.Type {
	var types []hm.Type
	for _, n := range present(o.inputs) {
		types = append(types, n.Type())
	}
	return hm.NewFnType(append(types, bundleType)...)
}

var bundleType = gorgonia.TensorType{Dims: 1, Of: tensor.Float32}

// InferShape implements [gorgonia.Op].
func (o *operation) InferShape(...gorgonia.DimSizer) (tensor.Shape, error) {
	return tensor.Shape{o.offset(len(o.outputs))}, nil
}

// offset returns where an output starts in the bundle.
func (o *operation) offset(index int) int {
	offset := 0
	for _, layout := range o.outputs[:index] {
		offset += layout.Size()
	}
	return offset
}

// DiffWRT implements [gorgonia.SDOp].
func (o *operation) DiffWRT(int) []bool {
	var flags []bool
	for i, n := range o.inputs {
		if n != nil {
			flags = append(flags, i < o.differentiable)
		}
	}
	return flags
}

// SymDiff implements [gorgonia.SDOp]. All the gradients come from one backward operation, whose
// inputs are this one's inputs, outputs and output gradients.
func (o *operation) SymDiff(gorgonia.Nodes, *Node, *Node) (gorgonia.Nodes, error) {
	seeds := o.seeds
	if o.terminal {
		if one := seeds[0]; one == nil || one.Op() == nil || one.Op().Arity() > 0 || len(present(seeds)) > 1 {
			return nil, errors.New("only the cost of " + o.name + " has a gradient, and nothing may follow it")
		}
		seeds = make([]*Node, len(seeds))
	}
	if o.prepare != nil {
		o.prepare(seeds)
	}
	backward := &operation{rank: math.MaxInt - o.rank, gradientOf: present(o.inputs[:o.differentiable])}
	backward.definition = definition{
		name: "∂" + o.name, inputs: slices.Concat(o.inputs, o.parts, seeds), forward: o.lowerBackward,
	}
	for _, n := range backward.gradientOf {
		backward.outputs = append(backward.outputs, gradientLayout(o.graph.Layout(n)))
	}
	return append(slices.Clone(o.graph.add(backward)), make([]*Node, o.Arity()-len(backward.outputs))...), nil
}

func gradientLayout(of kernel.Layout) kernel.Layout {
	if of.Type == kernel.Weight {
		of.Type = kernel.Float
	}
	return of
}

// lowerBackward is the forward rule of the backward operation.
func (o *operation) lowerBackward(all tensors) []kernel.Kernel {
	inputs, outputs := len(o.inputs), len(o.outputs)
	t := tensors{
		in: all.in[:inputs], out: all.in[inputs:][:outputs], dOut: all.in[inputs+outputs:],
		dIn: make([]*kernel.Tensor, inputs),
	}
	fresh := all.out
	for i, n := range o.inputs[:o.differentiable] {
		if n != nil {
			t.dIn[i], fresh = fresh[0], fresh[1:]
		}
	}
	kernels := o.backward(t)
	copy(all.out, present(t.dIn))
	return kernels
}

// part reads one output from a bundle.
type part struct {
	identity
	of    *operation
	index int
}

func (p *part) isScalar() bool { return p.of.terminal && p.index == 0 }

// Arity implements [gorgonia.Op].
func (p *part) Arity() int { return 1 }

// Type implements [gorgonia.Op].
func (p *part) Type() hm.Type {
	if p.isScalar() {
		return hm.NewFnType(bundleType, tensor.Float32)
	}
	return hm.NewFnType(bundleType, gorgonia.TensorType{Dims: 2, Of: dtypeOf(p.of.outputs[p.index])})
}

// InferShape implements [gorgonia.Op].
func (p *part) InferShape(...gorgonia.DimSizer) (tensor.Shape, error) {
	if p.isScalar() {
		return tensor.ScalarShape(), nil
	}
	layout := p.of.outputs[p.index]
	return tensor.Shape{layout.Rows, layout.Cols}, nil
}

// DiffWRT implements [gorgonia.SDOp].
func (p *part) DiffWRT(int) []bool { return []bool{true} }

// SymDiff implements [gorgonia.SDOp]. The gradient of a bundle is never built: each part hands its
// own to the operation, which Gorgonia visits after all its parts.
func (p *part) SymDiff(_ gorgonia.Nodes, _, gradient *Node) (gorgonia.Nodes, error) {
	p.of.seeds[p.index] = gradient
	return gorgonia.Nodes{p.of.graph.placeholder}, nil
}

// identity makes every operation distinct, since Gorgonia merges nodes that hash alike.
type identity struct {
	label string
	id    uint32
}

func (g *Graph) identify(label string) identity {
	g.operations++
	return identity{label, uint32(g.operations)}
}

func (i identity) String() string        { return fmt.Sprintf("%s#%d", i.label, i.id) }
func (i identity) Hashcode() uint32      { return i.id }
func (i identity) WriteHash(h hash.Hash) { h.Write(binary.LittleEndian.AppendUint32(nil, i.id)) }
func (identity) ReturnsPtr() bool        { return false }
func (identity) CallsExtern() bool       { return false }
func (identity) OverwritesInput() int    { return -1 }

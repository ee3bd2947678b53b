// Package op holds the coarse, fused Gorgonia operations that models are written in.
//
// Gorgonia records and differentiates a [Graph]; a [Lowering] turns its nodes into kernels. Each
// operation states its forward and backward kernels once, and both the planner and Gorgonia's own
// tape machine run those.
//
// Graph methods panic on operands that do not fit, so that model code reads as formulas; [Build]
// turns that into an error.
package op

import (
	"fmt"
	"sync"

	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/tolk-mt/tolk/internal/engine/kernel"
)

// Node is a matrix in a graph.
type Node = gorgonia.Node

// Graph is a Gorgonia graph whose nodes have layouts.
type Graph struct {
	*shared
	expr    *gorgonia.ExprGraph
	layouts map[*Node]kernel.Layout
	// placeholder stands for the gradient of a bundle; see [part.SymDiff].
	placeholder    *Node
	differentiated bool
	body           *body // set if this is the step of a scan
}

// shared is common to a graph and the steps of its scans.
type shared struct {
	frame      kernel.Frame
	constants  map[*Node][]byte
	operations int
	sites      uint32
}

// mistake is what graph methods panic with.
type mistake struct{ error }

func check(ok bool, format string, args ...any) {
	if !ok {
		panic(mistake{fmt.Errorf(format, args...)})
	}
}

func must[T any](value T, err error) T {
	check(err == nil, "%w", err)
	return value
}

// building serialises graph construction, because Gorgonia recycles nodes and types through globals.
var building sync.Mutex

// Build returns the graph that describe adds nodes to.
func Build(describe func(g *Graph)) (g *Graph, err error) {
	building.Lock()
	defer building.Unlock()
	defer func() {
		if r := recover(); r != nil {
			m, ok := r.(mistake)
			if !ok {
				panic(r)
			}
			g, err = nil, fmt.Errorf("building the graph: %w", m.error)
		}
	}()
	g = newGraph(&shared{frame: kernel.Frame{Rows: []int{0}, Steps: [][]int{nil}}, constants: map[*Node][]byte{}})
	describe(g)
	return g, nil
}

func newGraph(s *shared) *Graph {
	g := &Graph{shared: s, expr: gorgonia.NewGraph(), layouts: map[*Node]kernel.Layout{}}
	g.placeholder = gorgonia.NewScalar(g.expr, tensor.Float32, gorgonia.WithName("∂bundle"),
		gorgonia.WithValue(float32(0)))
	return g
}

// Expr returns the Gorgonia graph.
func (g *Graph) Expr() *gorgonia.ExprGraph { return g.expr }

// Frame returns the row counts that the tape machine runs with. They start at capacity.
func (g *Graph) Frame() *kernel.Frame { return &g.frame }

// Rows returns a new row count that may vary up to a capacity, as a layout with no columns yet.
func (g *Graph) Rows(capacity int) kernel.Layout {
	g.frame.Rows, g.frame.Steps = append(g.frame.Rows, capacity), append(g.frame.Steps, nil)
	return kernel.Layout{Rows: capacity, Extent: kernel.Extent(len(g.frame.Rows) - 1)}
}

// Input returns a matrix that the graph does not compute: weights, data or a cache.
func (g *Graph) Input(name string, layout kernel.Layout) *Node {
	check(layout.Rows > 0 && layout.Cols > 0, "input %s is empty: %v", name, layout)
	before := len(g.expr.AllNodes())
	n := gorgonia.NewMatrix(g.expr, dtypeOf(layout), gorgonia.WithName(name), gorgonia.WithShape(layout.Rows, layout.Cols))
	check(len(g.expr.AllNodes()) > before, "two inputs are named %s", name) // Gorgonia would merge them
	g.layouts[n] = layout
	return n
}

// Constant returns an input that always holds the given values, in rows of cols.
func Constant[E kernel.Element](g *Graph, name string, cols int, values []E) *Node {
	layout := kernel.Layout{Rows: len(values) / cols, Cols: cols, Type: kernel.Float}
	if _, ok := any(values).([]int32); ok {
		layout.Type = kernel.Int
	}
	n := g.Input(name, layout)
	g.constants[n] = kernel.Bytes(values)
	return n
}

// Constants returns the content of each input that [Constant] made.
func (g *Graph) Constants() map[*Node][]byte { return g.constants }

// Layout returns the shape and type of a node.
func (g *Graph) Layout(n *Node) kernel.Layout {
	if layout, ok := g.layouts[n]; ok {
		return layout
	}
	if n.Graph() != g.expr {
		check(g.body != nil, "node %v belongs to another graph", n)
		return g.body.outer.Layout(n)
	}
	check(isSum(n), "node %v is not made by this package", n)
	return g.Layout(g.children(n)[0])
}

// children returns the operands of a node, in order.
func (g *Graph) children(n *Node) []*Node {
	var nodes []*Node
	for from := g.expr.From(n.ID()); from.Next(); {
		nodes = append(nodes, from.Node().(*Node))
	}
	return nodes
}

// isSum recognises the additions with which Gorgonia gathers the gradients of a node.
func isSum(n *Node) bool { return n.Op() != nil && n.Op().String() == "+ false" }

// Grad returns the gradients of a cost. A graph is differentiated only once.
func (g *Graph) Grad(cost *Node, wrt ...*Node) []*Node {
	return g.differentiate(func() (gorgonia.Nodes, error) { return gorgonia.Grad(cost, wrt...) })
}

// Backpropagate is [Graph.Grad] for distinct outputs whose own gradients are the seeds.
func (g *Graph) Backpropagate(outputs, seeds, wrt []*Node) []*Node {
	check(len(gorgonia.NewNodeSet(outputs...)) == len(outputs), "an output is listed twice") // Gorgonia would drop a seed
	return g.differentiate(func() (gorgonia.Nodes, error) { return gorgonia.Backpropagate(outputs, seeds, wrt) })
}

func (g *Graph) differentiate(run func() (gorgonia.Nodes, error)) []*Node {
	check(!g.differentiated, "the graph is already differentiated") // Gorgonia would return the first gradients
	g.differentiated = true
	gradients := must(run())
	g.checkNoneLost(gradients)
	return gradients
}

// checkNoneLost guards against Gorgonia's merging of two sums whose 32-bit hashes collide, which
// would leave the terms of one without a consumer.
func (g *Graph) checkNoneLost(gradients gorgonia.Nodes) {
	for _, n := range g.expr.AllNodes() {
		p, ok := n.Op().(*part)
		if !ok || p.of.gradientOf == nil || g.expr.To(n.ID()).Len() > 0 || gradients.Contains(n) {
			continue
		}
		input := p.of.gradientOf[p.index]
		check(input.Deriv() == nil, "a partial gradient of %v was lost", input)
	}
}

func dtypeOf(layout kernel.Layout) tensor.Dtype {
	if layout.Type == kernel.Int {
		return tensor.Int32
	}
	return tensor.Float32
}

package op

import (
	"fmt"
	"iter"
	"slices"

	"github.com/tolk-mt/tolk/internal/engine/kernel"
)

// body is the step of a scan: a graph of its own, over the rows of all time steps at once.
// Running it as a recurrence only means running some of its kernels one step's rows at a time.
type body struct {
	outer, inner *Graph
	time         kernel.Extent
	// captured maps each outer node that the step uses to the input that stands for it.
	captured map[*Node]*Node
	operands []*Node // the outer nodes, differentiable ones first
	previous []*Node
	outputs  []*Node // the results, then everything else that the backward pass may read

	seeds     []*Node // the gradient of each result, where it has one
	gradients []*Node // of previous, then of the differentiable operands
	wrt       int     // the number of differentiable operands
}

// Scan runs a recurrence over time-major rows (see [kernel.Loop]). The step gets the previous
// states, which start from initial, [sentences, width], and returns the next states followed by any
// other results. It builds on the graph it is given, and may use any outer node: one with the rows
// of time is read a step at a time. Scan returns each result for all steps.
//
// Only what the recurrence needs runs in the loop. Projections of the inputs run before it and
// gradients of the weights after it, each as one large product.
func (g *Graph) Scan(time kernel.Layout, initial []*Node, step func(g *Graph, previous []*Node) []*Node) []*Node {
	b := &body{outer: g, inner: newGraph(g.shared), time: time.Extent, captured: map[*Node]*Node{}}
	b.inner.body = b
	for i, n := range initial {
		layout := time.With(g.Layout(n).Cols, kernel.Activation)
		b.previous = append(b.previous, b.inner.Input(fmt.Sprintf("previous %d", i), layout))
	}
	results := step(b.inner, b.previous)
	for i, n := range results {
		_, computed := n.Op().(*part)
		own := computed && n.Graph() == b.inner.expr && slices.Index(results, n) == i
		check(own, "result %d of a scan is not a node of its own", i)
	}
	for i, n := range b.previous {
		b.inner.expect("the next state", results[i], b.inner.Layout(n))
	}
	b.sortOperands(results)
	b.outputs = slices.Concat(results, b.previous)
	for _, n := range b.inner.expr.AllNodes() {
		if _, ok := n.Op().(*part); ok && !slices.Contains(results, n) {
			b.outputs = append(b.outputs, n)
		}
	}
	d := definition{
		name: "scan", inputs: slices.Concat(initial, b.operands), differentiable: len(initial) + b.wrt,
		forward: b.forward, backward: b.backward, prepare: func(seeds []*Node) { b.differentiate(results, seeds) },
	}
	for _, n := range b.outputs {
		d.outputs = append(d.outputs, b.inner.Layout(n))
	}
	return g.apply(d)[:len(results)]
}

// capture returns the input that stands for an outer node.
func (g *Graph) capture(n *Node) *Node {
	b := g.body
	check(b != nil, "node %v belongs to another graph", n)
	if b.captured[n] == nil {
		b.captured[n] = g.Input(fmt.Sprintf("operand %d", len(b.operands)), b.outer.Layout(n))
		b.operands = append(b.operands, n)
	}
	return b.captured[n]
}

// sortOperands moves the operands that a gradient can reach to the front.
func (b *body) sortOperands(results []*Node) {
	reached := map[*Node]bool{}
	var visit func(n *Node)
	visit = func(n *Node) {
		if n == nil || reached[n] {
			return
		}
		reached[n] = true
		if p, ok := n.Op().(*part); ok {
			for _, input := range p.of.inputs[:p.of.differentiable] {
				visit(input)
			}
		}
	}
	for _, n := range results {
		visit(n)
	}
	var front, back []*Node
	for _, n := range b.operands {
		if reached[b.captured[n]] {
			front = append(front, n)
		} else {
			back = append(back, n)
		}
	}
	b.operands, b.wrt = slices.Concat(front, back), len(front)
}

func (b *body) differentiate(results, outerSeeds []*Node) {
	var seeded []*Node
	b.seeds = make([]*Node, len(results))
	for i, n := range results {
		if i < len(b.previous) || outerSeeds[i] != nil {
			b.seeds[i] = b.inner.Input(fmt.Sprintf("seed %d", i), b.inner.Layout(n))
			seeded = append(seeded, n)
		}
	}
	wrt := slices.Clone(b.previous)
	for _, n := range b.operands[:b.wrt] {
		wrt = append(wrt, b.captured[n])
	}
	b.gradients = b.inner.Backpropagate(seeded, present(b.seeds), wrt)
}

// lowering starts from the tensors of the operands.
func (b *body) lowering(t tensors) *Lowering {
	l := NewLowering(b.inner, nil)
	for i, n := range b.operands {
		l.tensors[b.captured[n]] = t.in[len(b.previous)+i]
	}
	return l
}

func (b *body) forward(t tensors) []kernel.Kernel {
	l := b.lowering(t)
	step := l.Lower(b.outputs...)
	copy(t.out, l.resolveAll(b.outputs))
	loop := &kernel.Loop{Extent: b.time}
	for i, n := range b.previous {
		loop.Body = append(loop.Body, &kernel.Carry{Initial: t.in[i], State: t.out[i], Previous: l.Tensor(n)})
	}
	return hoist(step, loop, l.resolveAll(b.previous), t.out[:len(b.previous)])
}

func (b *body) backward(t tensors) []kernel.Kernel {
	l, states := b.lowering(t), len(b.previous)
	for i, n := range b.outputs {
		l.tensors[n] = t.out[i]
	}
	for i := states; i < len(b.seeds); i++ {
		if b.seeds[i] != nil {
			l.tensors[b.seeds[i]] = t.dOut[i]
		}
	}
	step := l.Lower(b.gradients...)
	gradients, dStates := l.resolveAll(b.gradients), l.resolveAll(b.seeds[:states])
	copy(t.dIn[states:], gradients[states:])
	loop := &kernel.Loop{Extent: b.time, Reverse: true}
	for i := range states {
		loop.Body = append(loop.Body, &kernel.CarryGrad{DOutput: t.dOut[i], DPrevious: gradients[i], DState: dStates[i]})
		step = append(step, &kernel.FirstRows{X: gradients[i], Y: t.dIn[i]})
	}
	return hoist(step, loop, dStates, gradients[:states])
}

// hoist moves into the loop the kernels of a step that both depend on what the loop carries in and
// contribute to what it carries on. It returns the loop between the kernels that do not.
func hoist(step []kernel.Kernel, loop *kernel.Loop, carriedIn, carriedOn []*kernel.Tensor) []kernel.Kernel {
	depends := trace(slices.All(step), carriedIn, func(o kernel.Operand) bool { return o.Reads })
	contributes := trace(slices.Backward(step), carriedOn, func(o kernel.Operand) bool { return o.Writes })
	var before, after []kernel.Kernel
	for _, k := range step {
		switch {
		case !depends[k]:
			before = append(before, k)
		case !contributes[k]:
			after = append(after, k)
		default:
			loop.Body = append(loop.Body, k)
			// What has no rows for each step, such as the gradient of a gain, is summed over the steps.
			for _, o := range kernel.Operands(k) {
				if t := o.Tensor(); o.CanAccumulate && t.Extent != loop.Extent {
					t.Accumulate = true
					before = append(before, &kernel.Clear{X: t})
				}
			}
		}
	}
	return slices.Concat(before, kernels(loop), after)
}

// trace returns the kernels that a walk reaches from some tensors. It enters a kernel through the
// operands that enter accepts, and leaves through the others.
func trace(
	walk iter.Seq2[int, kernel.Kernel], from []*kernel.Tensor, enter func(kernel.Operand) bool,
) map[kernel.Kernel]bool {
	marked, reached := map[*kernel.Tensor]bool{}, map[kernel.Kernel]bool{}
	for _, t := range from {
		marked[t] = true
	}
	for _, k := range walk {
		operands := kernel.Operands(k)
		reached[k] = slices.ContainsFunc(operands, func(o kernel.Operand) bool { return enter(o) && marked[o.Tensor()] })
		for _, o := range operands {
			if reached[k] && !enter(o) {
				marked[o.Tensor()] = true
			}
		}
	}
	return reached
}

package plan

import (
	"slices"
	"strings"
	"testing"

	"github.com/tolk-mt/tolk/internal/engine/cpu"
	"github.com/tolk-mt/tolk/internal/engine/kernel"
	"github.com/tolk-mt/tolk/internal/engine/op"
)

const rows, width = 64, 32

func build(
	t *testing.T, describe func(g *op.Graph, x *op.Node, weight func(name string, rows int) *op.Node),
) *op.Graph {
	t.Helper()
	g, err := op.Build(func(g *op.Graph) {
		describe(g, g.Input("x", g.Rows(rows).With(width, kernel.Activation)), func(name string, rows int) *op.Node {
			return g.Input(name, kernel.Layout{Rows: rows, Cols: width, Type: kernel.Weight})
		})
	})
	if err != nil {
		t.Fatal(err)
	}
	return g
}

func names(kernels []kernel.Kernel) string {
	var list []string
	for _, k := range kernels {
		if loop, ok := k.(*kernel.Loop); ok {
			list = append(list, "["+names(loop.Body)+"]")
		} else {
			list = append(list, kernel.Name(k))
		}
	}
	return strings.Join(list, " ")
}

func TestSumsOfGradientsBecomeAccumulatingWrites(t *testing.T) {
	device := cpu.New(1)
	var stage Stage
	g := build(t, func(g *op.Graph, x *op.Node, weight func(string, int) *op.Node) {
		w, gain, tokens := weight("w", width), weight("gain", 1), g.Layout(x)
		y := g.Linear(x, w, nil, kernel.Identity)
		for range 2 {
			y = g.Residual(y, g.Linear(g.Norm(y, gain, gain), w, nil, kernel.Identity), nil, 0)
		}
		cost, _ := g.CrossEntropy(y, op.Output{Table: w}, g.Input("ids", tokens.With(1, kernel.Int)),
			g.Input("weights", tokens.With(1, kernel.Float)), nil, kernel.Objective{})
		for _, gradient := range g.Grad(cost, w, gain) {
			into, err := kernel.NewTensor(device, g.Layout(gradient))
			if err != nil {
				t.Fatal(err)
			}
			stage.Totals = append(stage.Totals, Total{gradient, into})
		}
	})
	// No Sum is left, and the last product is a weight's gradient: nothing asks for that of x.
	const want = "Product Norm Product ResidualNorm Product Residual CrossEntropy Product Product NormGrad Product " +
		"Product NormGrad Product"
	if got := names(New(device, g, nil, stage).Kernels(0)); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestOnlyTheRecurrenceRunsInALoop(t *testing.T) {
	var stage Stage
	g := build(t, func(g *op.Graph, x *op.Node, weight func(string, int) *op.Node) {
		w, u, initial := weight("w", 3*width), weight("u", 3*width),
			g.Input("initial", g.Rows(4).With(width, kernel.Activation))
		states := g.Scan(g.Layout(x), []*op.Node{initial}, func(g *op.Graph, previous []*op.Node) []*op.Node {
			return []*op.Node{
				g.GRU(g.Linear(x, w, nil, kernel.Identity), g.Linear(previous[0], u, nil, kernel.Identity), previous[0]),
			}
		})
		stage.Outputs = g.Backpropagate(states, []*op.Node{g.Input("seed", g.Layout(x))}, []*op.Node{w, u, x})
	})
	const want = "Product [Carry Product GRU] [CarryGrad GRUGrad Product] Product Product Product"
	if got := names(New(cpu.New(1), g, nil, stage).Kernels(0)); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestDeadTensorsShareMemory(t *testing.T) {
	var input, output *op.Node
	g := build(t, func(g *op.Graph, x *op.Node, _ func(string, int) *op.Node) {
		input, output = x, x
		for range 10 {
			output = g.Residual(output, output, nil, 0)
		}
	})
	p := New(cpu.New(1), g, nil, Stage{Outputs: []*op.Node{output}})
	if want := int64(4 * 4 * rows * width); p.Bytes() != want {
		t.Errorf("the arena has %d bytes, not %d for the input, the output and two between", p.Bytes(), want)
	}
	if err := p.Load(); err != nil {
		t.Fatal(err)
	}
	defer p.Close()
	if p.SetFloats(input, make([]float32, (rows+1)*width)); p.Run(0) == nil {
		t.Error("an input past its capacity was taken")
	}
	p.SetFloats(input, slices.Repeat([]float32{1}, 3*width))
	if err := p.Run(0); err != nil {
		t.Fatal(err)
	}
	if got, err := Read[float32](p, output, nil); err != nil ||
		!slices.Equal(got, slices.Repeat([]float32{1024}, 3*width)) {
		t.Errorf("got %v, %v", got, err)
	}
}

// overlapping is a CPU that says what a GPU does.
type overlapping struct{ *cpu.Device }

func (overlapping) Limits() kernel.Limits { return kernel.Limits{Overlaps: true} }

func TestLoopsMergeOnlyIfNeitherNeedsTheOther(t *testing.T) {
	for stacked, want := range map[bool]string{
		false: "Product Product [Carry Product GRU Carry Product GRU]",
		true:  "Product [Carry Product GRU] Product [Carry Product GRU]",
	} {
		var stage Stage
		g := build(t, func(g *op.Graph, x *op.Node, weight func(string, int) *op.Node) {
			w, initial := weight("w", 3*width), g.Input("initial", g.Rows(4).With(width, kernel.Activation))
			for range 2 {
				states := g.Scan(g.Layout(x), []*op.Node{initial}, func(g *op.Graph, previous []*op.Node) []*op.Node {
					fromInput := g.Linear(x, w, nil, kernel.Identity)
					return []*op.Node{g.GRU(fromInput, g.Linear(previous[0], w, nil, kernel.Identity), previous[0])}
				})
				stage.Outputs = append(stage.Outputs, states...)
				if stacked {
					x = states[0]
				}
			}
		})
		if got := names(New(overlapping{cpu.New(1)}, g, nil, stage).Kernels(0)); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestChainsThatMayOverlapShareNoMemory(t *testing.T) {
	var stage Stage
	g := build(t, func(g *op.Graph, x *op.Node, _ func(string, int) *op.Node) {
		for range 2 {
			y := x
			for range 10 {
				y = g.Residual(y, y, nil, 0)
			}
			stage.Outputs = append(stage.Outputs, y)
		}
	})
	const tensor = 4 * rows * width
	alone, sideBySide := New(cpu.New(1), g, nil, stage).Bytes(), New(overlapping{cpu.New(1)}, g, nil, stage).Bytes()
	if alone != 5*tensor || sideBySide != 7*tensor {
		t.Errorf("the arenas have %d and %d tensors, not 5 and 7", alone/tensor, sideBySide/tensor)
	}
}

func TestTotalsAddUpUntilARunStartsAfresh(t *testing.T) {
	device := cpu.New(1)
	var input *op.Node
	var stage Stage
	g := build(t, func(g *op.Graph, x *op.Node, weight func(string, int) *op.Node) {
		w, bias := weight("w", width), weight("bias", 1)
		input = x
		// A kernel adds the gradient of the bias to its total, and a sum of its own adds the constant.
		y := g.Linear(x, w, bias, kernel.Identity)
		gradient := g.Backpropagate([]*op.Node{y}, []*op.Node{x}, []*op.Node{bias})[0]
		for _, n := range []*op.Node{gradient, op.Constant(g, "twos", width, slices.Repeat([]float32{2}, width))} {
			into, err := kernel.NewTensor(device, g.Layout(gradient))
			if err != nil {
				t.Fatal(err)
			}
			stage.Totals = append(stage.Totals, Total{n, into})
		}
	})
	p := New(device, g, nil, stage)
	if err := p.Load(); err != nil {
		t.Fatal(err)
	}
	defer p.Close()
	p.SetFloats(input, slices.Repeat([]float32{1}, 2*width))
	for run, want := range []float32{2, 4, 6, 2, 4} {
		p.Frame().Afresh = run%3 == 0
		if err := p.Run(0); err != nil {
			t.Fatal(err)
		}
		for i, total := range stage.Totals {
			if got := cpu.Memory(total.Into)[0]; got != want {
				t.Errorf("after run %d total %d is %v, not %v", run, i, got, want)
			}
		}
	}
}

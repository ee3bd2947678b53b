// Package conformance is the one table of cases that every device must compute alike. The same
// cases drive the gradient checks and the comparison of the planner with Gorgonia's tape machine.
package conformance

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/tolk-mt/tolk/internal/engine/kernel"
	"github.com/tolk-mt/tolk/internal/engine/op"
	"github.com/tolk-mt/tolk/internal/engine/plan"
)

// Case is a computation on seeded inputs.
type Case struct {
	Name string
	// Large says that the case is one of [Large].
	Large    bool
	describe func(p *Problem)
}

// Input is a node and its real rows, as one of the two slices.
type Input struct {
	Node   *op.Node
	Floats []float32
	Ints   []int32
}

// Problem is a case built into a graph.
type Problem struct {
	*op.Graph
	Inputs []*Input
	// Outputs are the results. If the case has gradients, those of Σ Seeds·Outputs, or of the
	// single output where there are no seeds, are Gradients, one for each of the Variables.
	Outputs, Gradients []*op.Node
	Variables, Seeds   []*Input
	// Stateful says that the case changes its inputs, which are then among its results.
	Stateful bool

	// unrounded are the results that every precision computes in float32.
	unrounded []*op.Node
	// spareRows is the capacity of an extent beyond its real rows.
	spareRows int
	// lowestSeed is the lower end of the seeds' range. The upper is 1.
	lowestSeed float64

	random  *rand.Rand
	kernels func(tensor func(*op.Node) *kernel.Tensor) []kernel.Kernel
}

// Build returns the problem, the same one each time.
func (c Case) Build() (*Problem, error) {
	p := &Problem{random: rand.New(rand.NewPCG(1, 2)), spareRows: 3, lowestSeed: -1}
	_, err := op.Build(func(g *op.Graph) {
		p.Graph = g
		c.describe(p)
	})
	return p, err
}

// rows returns an extent with count real rows and some to spare.
func (p *Problem) rows(count int) kernel.Layout {
	layout := p.Rows(count + p.spareRows)
	p.Frame().Rows[layout.Extent] = count
	return layout
}

func (p *Problem) add(layout kernel.Layout, in *Input) *Input {
	in.Node = p.Input(fmt.Sprint("input ", len(p.Inputs)), layout)
	p.Inputs = append(p.Inputs, in)
	return in
}

func (p *Problem) realSize(layout kernel.Layout) int {
	return p.Frame().RowsOf(&kernel.Tensor{Layout: layout}) * layout.Cols
}

// uniform returns an input of random numbers from low to high.
func (p *Problem) uniform(layout kernel.Layout, low, high float64) *Input {
	values := make([]float32, p.realSize(layout))
	for i := range values {
		values[i] = float32(low + (high-low)*p.random.Float64())
	}
	return p.add(layout, &Input{Floats: values})
}

func (p *Problem) variable(layout kernel.Layout, spread float64) *op.Node {
	p.Variables = append(p.Variables, p.uniform(layout, -spread, spread))
	return p.Variables[len(p.Variables)-1].Node
}

func (p *Problem) activations(rows kernel.Layout, cols int) *op.Node {
	return p.variable(rows.With(cols, kernel.Activation), 1)
}

func (p *Problem) weights(rows, cols int) *op.Node {
	spread := 1.0
	if rows > 1 {
		spread = math.Sqrt(3 / float64(cols))
	}
	return p.variable(kernel.Layout{Rows: rows, Cols: cols, Type: kernel.Weight}, spread)
}

func (p *Problem) floats(values ...float32) *op.Node {
	return p.add(kernel.Layout{Rows: 1, Cols: len(values), Type: kernel.Float}, &Input{Floats: values}).Node
}

func (p *Problem) ints(rows kernel.Layout, cols int, values []int32) *op.Node {
	return p.add(rows.With(cols, kernel.Int), &Input{Ints: values}).Node
}

// below returns a column of random integers from 0 up to limit.
func (p *Problem) below(rows kernel.Layout, limit int) *op.Node {
	values := make([]int32, p.realSize(rows.With(1, kernel.Int)))
	for i := range values {
		values[i] = p.random.Int32N(int32(limit))
	}
	return p.ints(rows, 1, values)
}

// sentences returns the rows of sentences of the given lengths, and their spans.
func (p *Problem) sentences(count kernel.Layout, lengths []int32) (kernel.Layout, *op.Node) {
	var spans []int32
	var total int32
	for _, length := range lengths {
		spans, total = append(spans, total, length), total+length
	}
	return p.rows(int(total)), p.ints(count, 2, spans)
}

func (p *Problem) variableNodes() []*op.Node {
	nodes := make([]*op.Node, len(p.Variables))
	for i, v := range p.Variables {
		nodes[i] = v.Node
	}
	return nodes
}

// differentiate sets the outputs, and their gradients under random seeds.
func (p *Problem) differentiate(outputs ...*op.Node) {
	var seeds []*op.Node
	for _, output := range outputs {
		p.Seeds = append(p.Seeds, p.uniform(p.Layout(output), p.lowestSeed, 1))
		seeds = append(seeds, p.Seeds[len(p.Seeds)-1].Node)
	}
	p.Outputs, p.Gradients = outputs, p.Backpropagate(outputs, seeds, p.variableNodes())
}

// Results lists what [Problem.Run] returns.
func (p *Problem) Results() []*op.Node {
	results := slices.Concat(p.Outputs, p.Gradients)
	for _, in := range p.Inputs {
		if p.Stateful && in.Floats != nil {
			results = append(results, in.Node)
		}
	}
	return results
}

// Run computes the real rows of the results on a device, with all other memory filled with NaN.
// Apart gives each tensor an allocation of its own.
func (p *Problem) Run(device kernel.Device, apart bool) ([][]float32, error) {
	bound := map[*op.Node]*kernel.Tensor{}
	for _, in := range p.Inputs {
		t, err := kernel.NewTensor(device, p.Layout(in.Node))
		if err != nil {
			return nil, err
		}
		defer t.Buffer.Free()
		bound[in.Node] = t
	}
	stage := plan.Stage{Outputs: p.Results()}
	if p.kernels != nil {
		stage.Kernels = p.kernels(func(n *op.Node) *kernel.Tensor { return bound[n] })
	}
	planned := plan.New(device, p.Graph, bound, stage)
	defer planned.Close()
	load := planned.Load
	if apart {
		load = planned.LoadApart
	}
	if err := load(); err != nil {
		return nil, err
	}
	err := Poison(device, planned.Temporaries()...)
	for _, in := range p.Inputs {
		if in.Floats != nil {
			err = errors.Join(err, Poison(device, bound[in.Node]))
			planned.SetFloats(in.Node, in.Floats)
		} else {
			planned.SetInts(in.Node, in.Ints)
		}
	}
	if err = errors.Join(err, planned.Run(0)); err != nil {
		return nil, err
	}
	return p.read(planned)
}

func (p *Problem) read(planned *plan.Plan) ([][]float32, error) {
	var results [][]float32
	for _, n := range p.Results() {
		values, err := plan.Read[float32](planned, n, nil)
		if err != nil {
			return nil, err
		}
		if p.Layout(n).Type == kernel.Int {
			for i, value := range values {
				values[i] = float32(int32(math.Float32bits(value)))
			}
		}
		results = append(results, values)
	}
	return results, nil
}

// Poison fills tensors with NaN, so that a kernel which reads what it should not gives itself away.
func Poison(device kernel.Device, tensors ...*kernel.Tensor) error {
	for _, t := range tensors {
		if err := device.Upload(t, kernel.Bytes(slices.Repeat([]float32{float32(math.NaN())}, t.Size()))); err != nil {
			return err
		}
	}
	return nil
}

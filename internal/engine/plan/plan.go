// Package plan compiles a graph, once, into lists of kernels over one arena.
//
// It drops what no output needs, turns sums of gradients into accumulating writes, fuses kernels,
// and places each tensor by when it is alive. So a run allocates nothing, and its memory is known
// before anything is allocated. Weights may be shared between plans; a plan belongs to one caller.
package plan

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tolk-mt/tolk/internal/engine/kernel"
	"github.com/tolk-mt/tolk/internal/engine/op"
)

// Stage is a part of a plan that runs as a unit. It may use whatever an earlier stage computed.
type Stage struct {
	// Outputs can be read after the stage has run.
	Outputs []*op.Node
	// Totals are added to tensors that outlive the plan.
	Totals []Total
	// Kernels run last. The plan places those of their tensors that have no buffer.
	Kernels []kernel.Kernel
}

// Total adds a node to a tensor in every run, but for one whose frame starts afresh.
type Total struct {
	Node *op.Node
	Into *kernel.Tensor
}

// Plan is a compiled graph.
type Plan struct {
	device   kernel.Device
	graph    *op.Graph
	lowering *op.Lowering
	stages   [][]kernel.Kernel
	arena    arena
	frame    kernel.Frame

	buffers  []kernel.Buffer
	programs []kernel.Program
	chosen   []kernel.Program
	err      error // the first failure since the last run
}

// New plans the stages. Bound gives the inputs, such as weights, that already lie in the device's
// memory; the plan holds the others, which start as zeros. Nothing is allocated until [Plan.Load].
func New(device kernel.Device, graph *op.Graph, bound map[*op.Node]*kernel.Tensor, stages ...Stage) *Plan {
	p := &Plan{device: device, graph: graph, lowering: op.NewLowering(graph, bound)}
	p.frame = kernel.Frame{Rows: slices.Clone(graph.Frame().Rows), Steps: slices.Clone(graph.Frame().Steps)}
	s := newSchedule(device.Limits().Overlaps)
	for _, stage := range stages {
		nodes := slices.Clone(stage.Outputs)
		for _, total := range stage.Totals {
			nodes = append(nodes, total.Node)
		}
		kernels := p.lowering.Lower(nodes...)
		for _, total := range stage.Totals {
			kernels = append(kernels, &kernel.Sum{A: total.Into, B: p.lowering.Tensor(total.Node), Y: total.Into})
		}
		for _, n := range stage.Outputs {
			s.outputs = append(s.outputs, p.lowering.Tensor(n))
		}
		s.stages = append(s.stages, append(kernels, stage.Kernels...))
	}
	s.optimize()
	for i, stage := range stages {
		openTotals(s.stages[i], stage.Totals)
	}
	p.stages, p.arena = s.stages, place(s, device)
	return p
}

// Bytes returns the memory that Load takes.
func (p *Plan) Bytes() int64 { return int64(p.arena.bytes) }

// Kernels returns the kernels of a stage.
func (p *Plan) Kernels(stage int) []kernel.Kernel { return p.stages[stage] }

// Temporaries returns the tensors whose content does not matter between runs.
func (p *Plan) Temporaries() []*kernel.Tensor { return p.arena.temporaries() }

// Load allocates the arena and compiles the stages for the device.
func (p *Plan) Load() error {
	arena, err := p.alloc(p.arena.bytes)
	if err != nil {
		return err
	}
	for _, b := range p.arena.blocks {
		b.settle(arena, b.offset)
	}
	return p.compile()
}

// LoadApart is Load with an allocation for each tensor, so that a memory checker sees any overrun.
func (p *Plan) LoadApart() error {
	for _, b := range p.arena.blocks {
		buffer, err := p.alloc(b.bytes)
		if err != nil {
			return err
		}
		b.settle(buffer, 0)
	}
	return p.compile()
}

func (p *Plan) alloc(bytes int) (kernel.Buffer, error) {
	buffer, err := p.device.Alloc(bytes, false)
	if err == nil {
		p.buffers = append(p.buffers, buffer)
	}
	return buffer, err
}

func (p *Plan) compile() error {
	for _, kernels := range p.stages {
		program, err := p.device.Compile(kernels)
		if err != nil {
			return err
		}
		p.programs = append(p.programs, program)
	}
	for n, content := range p.graph.Constants() {
		p.set(n, content)
	}
	return p.err
}

// Close frees what Load allocated.
func (p *Plan) Close() {
	for _, program := range p.programs {
		program.Free()
	}
	for _, buffer := range p.buffers {
		buffer.Free()
	}
	p.programs, p.buffers = nil, nil
}

// SetInts gives an input its content, and thereby its extent a row count. The next Run reports any error.
func (p *Plan) SetInts(input *op.Node, values []int32) { p.set(input, kernel.Bytes(values)) }

// SetFloats is [Plan.SetInts] for real numbers.
func (p *Plan) SetFloats(input *op.Node, values []float32) { p.set(input, kernel.Bytes(values)) }

func (p *Plan) set(input *op.Node, content []byte) {
	layout := p.graph.Layout(input)
	if len(content) > 4*layout.Size() {
		p.err = errors.Join(p.err, fmt.Errorf("%d values do not fit input %s %v", len(content)/4, input.Name(), layout))
		return
	}
	if layout.Extent != kernel.Fixed {
		p.frame.Rows[layout.Extent] = len(content) / 4 / layout.Cols
	}
	if t := p.lowering.Tensor(input); t != nil && t.Buffer != nil {
		p.err = errors.Join(p.err, p.device.Upload(t, content))
	}
}

// SetSteps gives the extent of a time-major input the rows of each time step. It keeps the slice.
func (p *Plan) SetSteps(input *op.Node, steps []int) {
	p.frame.Steps[p.graph.Layout(input).Extent] = steps
}

// Frame returns the frame of the next runs, for the settings that no input implies.
func (p *Plan) Frame() *kernel.Frame { return &p.frame }

// Run starts the given stages as one launch.
func (p *Plan) Run(stages ...int) error {
	if err := p.choose(stages); err != nil {
		return err
	}
	return p.device.Run(&p.frame, p.chosen...)
}

// choose lists the programs of a run, unless an input has failed since the last.
func (p *Plan) choose(stages []int) error {
	p.chosen = p.chosen[:0]
	for _, stage := range stages {
		p.chosen = append(p.chosen, p.programs[stage])
	}
	err := p.err
	p.err = nil
	return err
}

// RunAndFetch runs a stage, and waits for some of its Float or Int outputs; see [Into].
func (p *Plan) RunAndFetch(stage int, results ...kernel.Result) error {
	if err := p.choose([]int{stage}); err != nil {
		return err
	}
	if fetcher, ok := p.device.(kernel.Fetcher); ok {
		return fetcher.RunAndFetch(&p.frame, p.chosen, results)
	}
	return kernel.RunAndDownload(p.device, &p.frame, p.chosen, results)
}

// Into resizes a slice to the real rows of an output, and makes it the place to fetch them to.
func Into[E kernel.Element](p *Plan, output *op.Node, host *[]E) kernel.Result {
	t := p.lowering.Tensor(output)
	size := p.frame.RowsOf(t) * t.Cols
	*host = slices.Grow((*host)[:0], size)[:size]
	return kernel.Result{Tensor: t, Host: kernel.Bytes(*host)}
}

// Read waits for an output and returns its real rows, in the memory of into if that is large enough.
func Read[E kernel.Element](p *Plan, output *op.Node, into []E) ([]E, error) {
	result := Into(p, output, &into)
	return into, p.device.Download(result.Tensor, result.Host)
}

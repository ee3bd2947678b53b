package cpu

import (
	"fmt"

	"github.com/tolk-mt/tolk/internal/engine/kernel"
)

// step runs one kernel. Everything it needs is made when it is compiled, so it allocates nothing.
type step func()

// program is a compiled list of kernels and the state of its current run.
type program struct {
	arithmetic
	steps []step

	frame  *kernel.Frame
	pool   *pool // nil when the run keeps to the caller's thread
	caller worker
	window window
	// shared is scratch memory that all the tasks of one kernel see.
	shared   scratch
	products products
}

// window is the time step that a loop is at.
type window struct {
	extent      kernel.Extent // Fixed outside a loop
	step, first int
}

func (*program) Free() {}

// Compile implements [kernel.Device].
func (d *Device) Compile(kernels []kernel.Kernel) (kernel.Program, error) {
	p := &program{arithmetic: d.arithmetic}
	p.products.bind(p)
	var err error
	p.steps, err = p.compileAll(kernels)
	return p, err
}

// Run implements [kernel.Device]. It returns when the programs have finished.
func (d *Device) Run(frame *kernel.Frame, programs ...kernel.Program) error {
	var threads *pool
	if !frame.Shared && d.pool.size() > 1 && d.pool.owner.TryLock() {
		defer d.pool.owner.Unlock()
		threads = d.pool
	}
	for _, compiled := range programs {
		p := compiled.(*program)
		p.frame, p.pool = frame, threads
		runAll(p.steps)
	}
	return nil
}

func runAll(steps []step) {
	for _, run := range steps {
		run()
	}
}

func (p *program) compileAll(kernels []kernel.Kernel) ([]step, error) {
	var steps []step
	for _, k := range kernels {
		run, err := p.compile(k)
		if err != nil {
			return nil, err
		}
		steps = append(steps, run)
		for _, operand := range kernel.Operands(k) {
			if t := operand.Tensor(); operand.Writes && t.Type == kernel.Weight {
				steps = append(steps, func() { touch(t) })
			}
		}
	}
	return steps, nil
}

func (p *program) compile(k kernel.Kernel) (step, error) {
	switch k := k.(type) {
	case *kernel.Product:
		return p.product(k), nil
	case *kernel.FunctionGrad:
		return p.functionGrad(k), nil
	case *kernel.ColumnSum:
		return p.columnSum(k), nil
	case *kernel.Sum:
		return p.sum(k), nil
	case *kernel.Embed:
		return p.embed(k), nil
	case *kernel.EmbedGrad:
		return p.embedGrad(k), nil
	case *kernel.Residual:
		return p.eachRow(k.Y, p.residualRows(k)), nil
	case *kernel.Norm:
		return p.eachRow(k.Y, p.normRows(k)), nil
	case *kernel.ResidualNorm:
		return p.residualNorm(k), nil
	case *kernel.NormGrad:
		return p.normGrad(k), nil
	case *kernel.Attention:
		return p.attention(k), nil
	case *kernel.AttentionWeights:
		return p.attentionWeights(k), nil
	case *kernel.AttentionGrad:
		return p.attentionGrad(k), nil
	case *kernel.CachedAttention:
		return p.cachedAttention(k), nil
	case *kernel.ExtendAncestry:
		return p.extendAncestry(k), nil
	case *kernel.CrossEntropy:
		return p.crossEntropy(k), nil
	case *kernel.TopK:
		return p.topK(k), nil
	case *kernel.ListedTopK:
		return p.listedTopK(k), nil
	case *kernel.Sample:
		return p.sample(k), nil
	case *kernel.Loop:
		return p.loop(k)
	case *kernel.Carry:
		return p.carry(k), nil
	case *kernel.CarryGrad:
		return p.carryGrad(k), nil
	case *kernel.FirstRows:
		return p.firstRows(k), nil
	case *kernel.GRU:
		return p.gru(k), nil
	case *kernel.GRUGrad:
		return p.gruGrad(k), nil
	case *kernel.LSTM:
		return p.lstm(k), nil
	case *kernel.LSTMGrad:
		return p.lstmGrad(k), nil
	case *kernel.AdditiveAttention:
		return p.additiveAttention(k), nil
	case *kernel.AdditiveAttentionGrad:
		return p.additiveAttentionGrad(k), nil
	case *kernel.Concat:
		return p.concat(k), nil
	case *kernel.Split:
		return p.split(k), nil
	case *kernel.SpanMean:
		return p.spanMean(k), nil
	case *kernel.SpanMeanGrad:
		return p.spanMeanGrad(k), nil
	case *kernel.Clip:
		return p.clip(k), nil
	case *kernel.Adam:
		return p.adam(k), nil
	case *kernel.Adagrad:
		return p.adagrad(k), nil
	case *kernel.Descend:
		return p.descend(k), nil
	case *kernel.Nesterov:
		return p.nesterov(k), nil
	case *kernel.BatchProduct:
		return p.batchProduct(k), nil
	case *kernel.Average:
		return p.average(k), nil
	case *kernel.Clear:
		return p.clear(k), nil
	}
	return nil, fmt.Errorf("the CPU has no kernel %s", kernel.Name(k))
}

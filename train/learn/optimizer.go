package learn

import (
	"fmt"
	"math"
	"slices"

	"github.com/tolk-mt/tolk/internal/engine/kernel"
	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/model/weights"
)

// Optimizer turns gradients into updates.
type Optimizer struct {
	// Name is Muon, AdamW or Adagrad. Muon takes the layers' matrices, at MuonLearningRate, and leaves
	// the rest to Adam. The rates are the schedule's peak.
	Name                           string
	LearningRate, MuonLearningRate float64
	Betas                          [2]float64
	// WeightDecay applies to the layers' matrices only.
	WeightDecay float64
	// ClipNorm limits the norm of the gradient; 0 for no limit.
	ClipNorm float64
	// AverageDecay, unless 0, makes the model a running average of the weights with this decay per update.
	AverageDecay float64
}

// The values of [Optimizer.Name].
const (
	Muon    = "muon"
	AdamW   = "adamw"
	Adagrad = "adagrad"
)

const (
	adamEpsilon    = 1e-8
	adagradEpsilon = 1e-10
	muonMomentum   = 0.95
)

// rule returns the kernels that update one group, once the declared tensors have their memory.
type rule func(step kernel.Step, gradients *kernel.Tensor) []kernel.Kernel

// declareOptimizer declares the optimizer's state, and returns what makes the kernels of an update.
func (l *Learner) declareOptimizer() (func() []kernel.Kernel, error) {
	o, rules := l.options, make([]rule, len(l.layout.Groups))
	for i, group := range l.layout.Groups {
		moment := func(name string) *kernel.Tensor {
			return l.keep(fmt.Sprintf("%s.%d", name, i), group.Size, kernel.Float)
		}
		switch {
		case o.Name == Muon && group.Role == model.Projection:
			rules[i] = muon(group, moment("momentum"), l.declareDirections(group), o.MuonLearningRate)
		case o.Name == Muon || o.Name == AdamW:
			rules[i] = adam(moment("first_moment"), moment("second_moment"), o.Betas)
		case o.Name == Adagrad:
			rules[i] = adagrad(moment("squares"))
		default:
			return nil, fmt.Errorf("unknown optimizer %q; choose %s, %s or %s", o.Name, Muon, AdamW, Adagrad)
		}
	}
	return func() []kernel.Kernel { return l.updateKernels(rules) }, nil
}

func (l *Learner) updateKernels(rules []rule) []kernel.Kernel {
	kernels := []kernel.Kernel{
		&kernel.Clip{Gradients: l.gradients, Loss: l.loss, Status: l.status, MaxNorm: float32(l.options.ClipNorm)},
	}
	for i, group := range l.layout.Groups {
		step := kernel.Step{
			Settings: l.settings, Status: l.status, Weights: group.Of(l.weights), Rate: float32(l.options.LearningRate),
		}
		if group.Role == model.Projection {
			step.Decay = float32(l.options.WeightDecay)
		}
		kernels = append(kernels, rules[i](step, group.Of(l.gradients))...)
	}
	if l.published != l.weights {
		kernels = append(kernels, &kernel.Average{Weights: l.weights, Settings: l.settings, Mean: l.published})
	}
	return kernels
}

func adam(first, second *kernel.Tensor, betas [2]float64) rule {
	return func(step kernel.Step, gradients *kernel.Tensor) []kernel.Kernel {
		return []kernel.Kernel{&kernel.Adam{
			Step: step, Gradients: gradients, First: first, Second: second,
			Beta1: float32(betas[0]), Beta2: float32(betas[1]), Epsilon: adamEpsilon,
		}}
	}
}

func adagrad(squares *kernel.Tensor) rule {
	return func(step kernel.Step, gradients *kernel.Tensor) []kernel.Kernel {
		return []kernel.Kernel{&kernel.Adagrad{Step: step, Gradients: gradients, Squares: squares, Epsilon: adagradEpsilon}}
	}
}

// muon steps along the Nesterov momentum of each matrix, made roughly orthogonal (Jordan et al., 2024).
// With shared directions, it does that to this rank's matrices only.
func muon(group weights.Group, momentum *kernel.Tensor, shared *directions, rate float64) rule {
	count := group.Size / (group.Rows * group.Cols)
	return func(step kernel.Step, gradients *kernel.Tensor) []kernel.Kernel {
		nesterov := &kernel.Nesterov{
			Gradients: gradients, Status: step.Status, Momentum: momentum, Beta: muonMomentum, Count: count,
		}
		step.Rate = float32(rate)
		descent := &kernel.Descend{Step: step, Scale: float32(math.Sqrt(max(1, float64(group.Rows)/float64(group.Cols))))}
		stacked := kernel.Layout{Rows: count * group.Rows, Cols: group.Cols}
		var middle []kernel.Kernel
		if shared == nil {
			nesterov.Direction, descent.Direction = &kernel.Tensor{Layout: stacked}, &kernel.Tensor{Layout: stacked}
			middle = orthogonalize(descent.Direction, nesterov.Direction, count)
		} else {
			nesterov.Direction = shared.all.Part(0, stacked.Rows, stacked.Cols)
			descent.Direction = shared.all.Part(0, stacked.Rows, stacked.Cols)
			if own := shared.own(group.Cols); own.Rows > 0 {
				middle = orthogonalize(own, shared.own(group.Cols), own.Rows/group.Rows)
			}
		}
		return slices.Concat([]kernel.Kernel{nesterov}, middle, []kernel.Kernel{descent})
	}
}

// orthogonalize takes count stacked matrices through five steps of [newtonSchulz]. The result may replace them.
func orthogonalize(result, x *kernel.Tensor, count int) (kernels []kernel.Kernel) {
	for range 4 {
		next := &kernel.Tensor{Layout: x.Layout}
		kernels, x = append(kernels, newtonSchulz(next, x, count)...), next
	}
	return append(kernels, newtonSchulz(result, x, count)...)
}

// newtonSchulz pushes the singular values of count stacked matrices towards 1: with G = X·Xᵀ, the
// next X is a*X + (b*G + c*G²)·X. A tall X is treated as its transpose, which keeps G small.
func newtonSchulz(next, x *kernel.Tensor, count int) []kernel.Kernel {
	const a, b, c = 3.4445, -4.7750, 2.0315
	tall, side := x.Rows/count > x.Cols, min(x.Rows/count, x.Cols)
	square := kernel.Layout{Rows: count * side, Cols: side}
	gram, factor := &kernel.Tensor{Layout: square}, &kernel.Tensor{Layout: square}
	left, right := factor, x
	if tall {
		left, right = x, factor
	}
	return []kernel.Kernel{
		&kernel.BatchProduct{
			A: x, B: x, TransposeA: tall, TransposeB: !tall, Alpha: 1, Symmetric: true, Count: count, C: gram,
		},
		&kernel.BatchProduct{A: gram, B: gram, Alpha: c, Addend: gram, Beta: b, Symmetric: true, Count: count, C: factor},
		&kernel.BatchProduct{A: left, B: right, Alpha: 1, Addend: x, Beta: a, Count: count, C: next},
	}
}

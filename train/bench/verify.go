package bench

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/tolk-mt/tolk/internal/engine"
	"github.com/tolk-mt/tolk/internal/engine/kernel"
	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/model/weights"
	"github.com/tolk-mt/tolk/train/learn"
)

// Agreement is how far one update on a device lies from the CPU's in float32.
type Agreement struct {
	Subject
	Tokens int `json:"tokens"`
	// Loss is the difference between the losses, as a share of the CPU's.
	Loss     float32    `json:"loss"`
	Gradient Difference `json:"gradient"`
	Update   Difference `json:"update"`
}

// Difference names the weight matrix that differs most, and gives its [distance] from the CPU's.
type Difference struct {
	Weights string  `json:"weights"`
	Share   float32 `json:"share"`
}

// tolerance bounds the shares of an [Agreement].
type tolerance struct {
	loss, gradient, adam, muon float64
	halves                     bool
}

var (
	inFloat32 = tolerance{loss: 1e-4, gradient: 0.01, adam: 0.01, muon: 0.01}
	inHalves  = tolerance{loss: 2e-3, gradient: 0.15, adam: 0.01, muon: 0.2, halves: true}
)

// bound gives the share by which a matrix may differ, of its own size or else of a least root mean square.
type bound func(p model.Parameter) (share, least float64)

// ofGradients lets no bias count as less than a hundredth of the median one. The terms of some,
// such as that of a recurrent model's keys, all but cancel and leave their rounding.
func (t tolerance) ofGradients(parameters []model.Parameter, want model.Weights) bound {
	var sizes []float64
	for _, p := range parameters {
		if p.Role == model.Bias {
			sizes = append(sizes, rootMeanSquare(want[p.Name].Data))
		}
	}
	slices.Sort(sizes)
	return func(p model.Parameter) (share, least float64) {
		if p.Role == model.Bias {
			least = sizes[len(sizes)/2] / 100
		}
		return t.gradient, least
	}
}

// ofUpdate measures Muon in half precision against a step of full rank. It magnifies its own
// rounding in every direction, however few of them the gradient has.
func (t tolerance) ofUpdate(p model.Parameter) (share, least float64) {
	switch {
	case p.Role != model.Projection:
		return t.adam, 0
	case t.halves:
		return t.muon, muonRate / math.Sqrt(float64(p.Cols))
	}
	return t.muon, 0
}

// Verify takes one update of the default optimizer on a real batch, and compares each weight
// matrix's gradient and update with those of reference, a CPU in float32.
func Verify(ctx context.Context, device, reference engine.Device, o Options) (Agreement, error) {
	o.Optimizer = learn.Muon
	allowed := inHalves
	if device.Precision() == "float32" {
		allowed = inFloat32
	}
	return measure(ctx, o, func(w *workload) (Agreement, error) {
		agreement, err := w.verify(device, reference, allowed)
		if err != nil {
			err = fmt.Errorf("%s, against the CPU: %w", device.Name(), err)
		}
		return agreement, err
	})
}

func (w *workload) verify(device, reference engine.Device, allowed tolerance) (Agreement, error) {
	batch, layout := w.sampler.Next(), weights.NewLayout(w.model.Declared())
	got, err := w.firstUpdate(device, batch.Source, batch.Target)
	if err != nil {
		return Agreement{}, err
	}
	want, err := w.firstUpdate(reference, batch.Source, batch.Target)
	if err != nil {
		return Agreement{}, err
	}
	// Both optimizers magnify the rounding of a small gradient, so both updates start from the device's.
	gradients := gradientsIn(got, layout)
	wantWeights, err := w.updateBy(reference, gradients, layout)
	if err != nil {
		return Agreement{}, err
	}

	a := Agreement{Subject: w.subject(device.Name()), Tokens: batch.TargetTokens()}
	var lossErr, gradientErr, updateErr error
	gotLoss, wantLoss := got["status"].Data[kernel.StatusLossSum], want["status"].Data[kernel.StatusLossSum]
	a.Loss = float32(distance([]float32{gotLoss}, []float32{wantLoss}, 0))
	if !(float64(a.Loss) <= allowed.loss) {
		lossErr = fmt.Errorf("the loss is %g, not %g", gotLoss, wantLoss)
	}
	wantGradients := layout.Split(gradientsIn(want, layout))
	a.Gradient, gradientErr = w.compare("gradient", allowed.ofGradients(w.model.Declared(), wantGradients),
		layout.Split(gradients), wantGradients)
	a.Update, updateErr = w.compare("update", allowed.ofUpdate,
		w.change(layout.Split(got["weights"].Data)), w.change(layout.Split(wantWeights)))
	return a, errors.Join(lossErr, gradientErr, updateErr)
}

// firstUpdate returns the state of a learner after it.
func (w *workload) firstUpdate(device engine.Device, source, target [][]int32) (model.Weights, error) {
	learner, err := w.newLearner(device)
	if err != nil {
		return nil, err
	}
	defer learner.Close()
	t := trainer{learner: learner}
	if err := t.takeFirstUpdate(source, target); err != nil {
		return nil, err
	}
	return learner.State()
}

// moments returns the optimizer's state for a group of weights: Muon's momentum, or else Adam's two moments.
func moments(state model.Weights, group int) (momentum, first, second []float32) {
	of := func(name string) []float32 { return state[fmt.Sprint(name, ".", group)].Data }
	return of("momentum"), of("first_moment"), of("second_moment")
}

// gradientsIn returns the clipped gradients of the first update, which the moments are multiples of.
func gradientsIn(state model.Weights, layout *weights.Layout) []float32 {
	gradients := make([]float32, layout.Size)
	for i, group := range layout.Groups {
		momentum, first, _ := moments(state, i)
		copy(gradients[group.Offset:], momentum)
		for j, m := range first {
			gradients[group.Offset+j] = m / float32(1-betas[0])
		}
	}
	return gradients
}

// updateBy returns the weights after a first update with the given gradients. It puts them into
// the moments, and takes a step on a batch of no weight.
func (w *workload) updateBy(device engine.Device, gradients []float32, layout *weights.Layout) ([]float32, error) {
	learner, err := w.newLearner(device)
	if err != nil {
		return nil, err
	}
	defer learner.Close()
	state, err := learner.State()
	if err != nil {
		return nil, err
	}
	for i, group := range layout.Groups {
		momentum, first, second := moments(state, i)
		for j := range momentum { // which decays twice on its way into Nesterov's direction
			const beta = 0.95
			momentum[j] = gradients[group.Offset+j] * ((1 + beta) / (beta * beta))
		}
		for j := range first {
			g := gradients[group.Offset+j]
			first[j], second[j] = g*float32(1/betas[0]-1), g*g*float32(1/betas[1]-1)
		}
	}
	if err := learner.Restore(state); err != nil {
		return nil, err
	}
	end := [][]int32{{w.model.Template().End()}}
	if err := learner.StepShare(1, learn.Share{Source: end, Target: end, BatchTokens: math.MaxInt}, 1); err != nil {
		return nil, err
	}
	state, err = learner.State()
	return state["weights"].Data, err
}

// change subtracts the starting weights, in place.
func (w *workload) change(updated model.Weights) model.Weights {
	for name, start := range w.model.Weights {
		for i, value := range start.Data {
			updated[name].Data[i] -= value
		}
	}
	return updated
}

// compare returns the greatest difference, and an error for each one beyond the tolerance. Stacked
// projections are taken singly, since the gradient of the values would hide that of the queries.
func (w *workload) compare(what string, boundOf bound, got, want model.Weights) (worst Difference, err error) {
	for _, p := range w.model.Declared() {
		allowed, least := boundOf(p)
		parts := max(1, p.Stacked)
		size := p.Rows * p.Cols / parts
		for part := range parts {
			name := p.Name
			if parts > 1 {
				name = fmt.Sprintf("%s[%d]", name, part)
			}
			share := distance(got[p.Name].Data[part*size:][:size], want[p.Name].Data[part*size:][:size], least)
			if !(share <= allowed) {
				err = errors.Join(err, fmt.Errorf("the %s of %s is off by %.2g of its norm", what, name, share))
			}
			if share > float64(worst.Share) {
				worst = Difference{name, float32(share)}
			}
		}
	}
	return worst, err
}

// distance returns the root mean square of a difference, as a share of that of want or else of least.
func distance(got, want []float32, least float64) float64 {
	difference := slices.Clone(got)
	for i, value := range want {
		difference[i] -= value
	}
	size := rootMeanSquare(difference)
	if size == 0 {
		return 0
	}
	return size / max(least, rootMeanSquare(want))
}

func rootMeanSquare(values []float32) float64 {
	var squares float64
	for _, value := range values {
		squares += float64(value) * float64(value)
	}
	return math.Sqrt(squares / float64(len(values)))
}

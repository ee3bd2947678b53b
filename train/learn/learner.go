// Package learn holds a model's weights and optimizer on a device, and takes training steps.
// It knows no files and no schedule.
package learn

import (
	"errors"
	"fmt"
	"math"

	"github.com/tolk-mt/tolk/internal/engine/kernel"
	"github.com/tolk-mt/tolk/internal/engine/plan"
	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/model/weights"
)

// Options are the settings that decide the weights.
type Options struct {
	Seed uint64
	model.Regularization
	Optimizer
	// PassTokens is the most tokens a side in one forward and backward pass, a second reading not counted; 0 chooses it.
	// A larger batch takes several passes, which changes its gradient only by rounding.
	PassTokens int
}

// The stages of a learner's plan.
const (
	accumulate = iota
	update
	// abstain stands for accumulate on a rank that has no share of a batch.
	abstain
	// descend is the end of the update, where the ranks share out its start.
	descend
)

// Learner trains one model. It serves one caller.
type Learner struct {
	device  kernel.Device
	model   *model.Model
	options Options
	layout  *weights.Layout

	// state holds everything that outlasts a step, by the name it is stored under.
	state map[string]*kernel.Tensor
	// weights and gradients are flat. published is the weights, or their average.
	weights, published, gradients *kernel.Tensor
	loss, settings, status        *kernel.Tensor
	owned                         []*kernel.Tensor

	ranks Ranks
	// buckets are the pieces of the stage accumulate, and directions Muon's, if there are other ranks.
	buckets    []bucket
	directions []directions

	training, scoring *session
	hostSettings      [kernel.SettingCount]float32
}

// session is a graph and its plan.
type session struct {
	*model.Training
	*plan.Plan
}

// New puts a model on a device, for batches of about batchTokens target tokens. A model without
// weights starts from random ones. If it cannot be trained in the device's memory, the error says
// what would fit.
func New(device kernel.Device, m *model.Model, o Options, batchTokens int) (*Learner, error) {
	return NewAmong(Ranks{Size: 1, OnHost: 1}, device, m, o, batchTokens)
}

// NewAmong is [New] for one of several learners that share each batch; see [Learner.StepShare].
func NewAmong(ranks Ranks, device kernel.Device, m *model.Model, o Options, batchTokens int) (*Learner, error) {
	l := &Learner{
		device: device, model: m.With(nil), options: o, ranks: ranks,
		layout: weights.NewLayout(m.Declared()), state: map[string]*kernel.Tensor{},
	}
	if err := l.start(m, batchTokens/ranks.Size); err != nil {
		l.Close()
		return nil, err
	}
	return l, nil
}

func (l *Learner) start(m *model.Model, batchTokens int) error {
	l.weights, l.gradients = l.keep("weights", l.layout.Size, kernel.Weight), l.declare(l.layout.Size, kernel.Float)
	l.loss, l.settings = l.declare(1, kernel.Float), l.declare(kernel.SettingCount, kernel.Float)
	l.status = l.keep("status", kernel.StatusCount, kernel.Float)
	l.published = l.weights
	if l.options.AverageDecay > 0 {
		l.published = l.keep("average", l.layout.Size, kernel.Weight)
	}
	optimizer, err := l.declareOptimizer()
	if err != nil {
		return err
	}
	spare, err := l.allocate()
	if err != nil {
		return err
	}
	if err := l.fit(batchTokens, spare, optimizer); err != nil {
		return err
	}
	if l.ranks.Size > 1 {
		l.planBuckets()
	}
	if m.Weights == nil {
		m = m.Initialized(l.options.Seed)
	}
	return errors.Join(l.training.Load(), l.scoring.Load(),
		l.layout.Upload(l.device, l.weights, m.Weights), l.layout.Upload(l.device, l.published, m.Weights))
}

// declare returns a flat tensor that gets its memory in [Learner.allocate].
func (l *Learner) declare(size int, t kernel.Type) *kernel.Tensor {
	l.owned = append(l.owned, &kernel.Tensor{Layout: kernel.Layout{Rows: 1, Cols: size, Type: t}})
	return l.owned[len(l.owned)-1]
}

// keep is declare for a part of the state.
func (l *Learner) keep(name string, size int, t kernel.Type) *kernel.Tensor {
	l.state[name] = l.declare(size, t)
	return l.state[name]
}

// PassTokens returns the size of a pass, which a resumed run needs in order to repeat bit for bit.
func (l *Learner) PassTokens() int { return l.options.PassTokens }

// Step takes the step-th update, counted from 1, on a batch of framed sentences. Rate is the
// schedule's factor on the learning rates. It need not wait for the device.
func (l *Learner) Step(step int, source, target [][]int32, rate float64) error {
	return l.StepShare(step, Share{Source: source, Target: target, BatchTokens: tokens(target)}, rate)
}

// StepShare is [Learner.Step] on this rank's share of the batch. All ranks take it together, and
// end with the same weights.
func (l *Learner) StepShare(step int, share Share, rate float64) error {
	o, age := l.options, float64(step)
	l.hostSettings = [...]float32{
		kernel.SettingRate:         float32(rate),
		kernel.SettingFirstMoment:  float32(1 / (1 - math.Pow(o.Betas[0], age))),
		kernel.SettingSecondMoment: float32(1 / (1 - math.Pow(o.Betas[1], age))),
		// Early on, the average reaches back over about a tenth of the steps.
		kernel.SettingAveragingShare: float32(max(1-o.AverageDecay, 10/(9+age))),
	}
	if err := l.device.Upload(l.settings, kernel.Bytes(l.hostSettings[:])); err != nil {
		return err
	}
	batch := model.Pass{
		Source: share.Source, Target: share.Target, First: share.First,
		Noise: model.Noise(o.Seed, uint64(step)), Weight: 1 / float32(share.BatchTokens),
	}
	if l.ranks.Size > 1 {
		if err := l.sumGradients(batch); err != nil {
			return err
		}
		return l.updateTogether()
	}
	return l.eachPass(l.training, batch, func(last bool) error {
		if last {
			return l.training.Run(accumulate, update)
		}
		return l.training.Run(accumulate)
	})
}

// Loss returns the mean cross-entropy per target token under the weights that Model returns,
// without dropout or smoothing. Of a sentence far beyond the trained length, it scores the start.
func (l *Learner) Loss(source, target [][]int32) (float64, error) {
	total, count, err := l.TotalLoss(source, target)
	return total / float64(count), err
}

// TotalLoss returns the dividend and the divisor of [Learner.Loss].
func (l *Learner) TotalLoss(source, target [][]int32) (total float64, count int, err error) {
	longest := min(l.options.PassTokens, l.model.LongestScored())
	set := model.Pass{Source: truncated(source, longest), Target: truncated(target, longest), Weight: 1}
	err = l.eachPass(l.scoring, set, func(bool) error {
		if err := l.scoring.Run(0); err != nil {
			return err
		}
		loss, err := plan.Read[float32](l.scoring.Plan, l.scoring.Loss, nil)
		total += float64(loss[0])
		return err
	})
	return total, tokens(set.Target), err
}

// eachPass feeds a batch in the fewest passes of about equal size, and calls run after each.
func (l *Learner) eachPass(s *session, batch model.Pass, run func(last bool) error) error {
	capacity, sourceLeft, targetLeft := l.options.PassTokens, tokens(batch.Source), tokens(batch.Target)
	longest := min(capacity, l.model.LongestScored())
	for first := 0; first < len(batch.Target); {
		passes := (max(sourceLeft, targetLeft) + capacity - 1) / capacity
		end, sources, targets := first, 0, 0
		for ; end < len(batch.Target) && (end == first || targets*passes < targetLeft); end++ {
			source, target := len(batch.Source[end]), len(batch.Target[end])
			if min(source, target) < 1 || max(source, target) > longest {
				return fmt.Errorf("a pair of %d and %d pieces is outside the range of 1 to %d", source, target, longest)
			}
			if sources+source > capacity || targets+target > capacity {
				break
			}
			sources, targets = sources+source, targets+target
		}
		pass := batch
		pass.Source, pass.Target, pass.First = batch.Source[first:end], batch.Target[first:end], batch.First+first
		s.Feed(s.Plan, pass)
		s.Frame().Afresh = first == 0
		if err := run(end == len(batch.Target)); err != nil {
			return err
		}
		first, sourceLeft, targetLeft = end, sourceLeft-sources, targetLeft-targets
	}
	return nil
}

func tokens(sentences [][]int32) int {
	count := 0
	for _, sentence := range sentences {
		count += len(sentence)
	}
	return count
}

func truncated(sentences [][]int32, longest int) [][]int32 {
	short := make([][]int32, len(sentences))
	for i, sentence := range sentences {
		short[i] = sentence[:min(longest, len(sentence))]
	}
	return short
}

// Close frees the device's memory.
func (l *Learner) Close() {
	for _, s := range []*session{l.training, l.scoring} {
		if s != nil {
			s.Close()
		}
	}
	for _, t := range l.owned {
		if t.Buffer != nil {
			t.Buffer.Free()
		}
	}
	l.owned = nil
}

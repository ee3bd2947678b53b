package bench

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tolk-mt/tolk/data/batch"
	"github.com/tolk-mt/tolk/internal/engine"
	"github.com/tolk-mt/tolk/train/learn"
)

// Result is the speed of training. A step is batching, forward, backward, clipping and the update.
type Result struct {
	Subject
	Optimizer string `json:"optimizer"`
	// Tokens are real target tokens, end-of-sentence included.
	TokensPerStep   int `json:"tokens_per_step"`
	TokensPerSecond int `json:"target_tokens_per_second"`
	// GFLOPS counts only the useful operations of matrix products with weights: six for each weight and token it serves.
	GFLOPS int `json:"gflops"`
	// The losses are those of the first batch, without dropout, before and after all the steps.
	LossBefore float32 `json:"loss_before"`
	LossAfter  float32 `json:"loss_after"`
}

// leastFall is far less than one update gives, and more than rounding or weight decay does.
const leastFall = 1e-3

// Train measures training on a device. It fails if the model does not learn, since a wrong step may be a fast one.
func Train(ctx context.Context, device engine.Device, o Options) (Result, error) {
	return measure(ctx, o, func(w *workload) (Result, error) {
		result, err := w.train(ctx, device)
		if errors.Is(err, errSkipped) || errors.Is(err, errNoFall) {
			err = fmt.Errorf("%s does not train: %w; run tolk doctor on it", device.Name(), err)
		}
		return result, err
	})
}

var (
	errNoFall    = errors.New("the loss did not fall")
	errNoProfile = errors.New("only a GPU keeps its time by kernel; choose --device cuda")
)

func (w *workload) train(ctx context.Context, device engine.Device) (Result, error) {
	learner, err := w.newLearner(device)
	if err != nil {
		return Result{}, err
	}
	defer learner.Close()
	first := w.sampler.Next()
	source, target := cloned(first.Source), cloned(first.Target)
	before, err := learner.Loss(source, target)
	if err != nil {
		return Result{}, err
	}
	t := trainer{learner: learner, sampler: w.sampler}
	if err := t.takeFirstUpdate(source, target); err != nil {
		return Result{}, err
	}
	// While it warms up, memory is touched and programs are captured.
	if _, err := t.run(ctx, w.Duration/2); err != nil {
		return Result{}, err
	}
	done, err := t.run(ctx, w.Duration)
	if err != nil {
		return Result{}, err
	}
	after, err := learner.Loss(source, target)
	if err != nil {
		return Result{}, err
	}
	if fell := 0 < after && after < before-leastFall; !fell {
		return Result{}, fmt.Errorf("%w: it was %.4g, and is %.4g after %d updates", errNoFall, before, after, t.step)
	}
	if w.Kernels != nil {
		err = profile(w.Kernels, device, func() error {
			_, err := t.run(ctx, 0)
			return err
		})
	}
	perSource, perTarget := w.model.WeightsPerToken()
	return Result{
		Subject: w.subject(device.Name()), Optimizer: w.Optimizer,
		TokensPerStep: done.target / done.steps, TokensPerSecond: int(float64(done.target) / done.seconds),
		GFLOPS:     int(6e-9 * float64(perSource*done.source+perTarget*done.target) / done.seconds),
		LossBefore: float32(before), LossAfter: float32(after),
	}, err
}

// cloned keeps sentences from the sampler, which reuses their memory.
func cloned(sentences [][]int32) [][]int32 {
	kept := make([][]int32, len(sentences))
	for i, sentence := range sentences {
		kept[i] = slices.Clone(sentence)
	}
	return kept
}

type trainer struct {
	learner *learn.Learner
	sampler *batch.Sampler
	step    int
}

// takeFirstUpdate repeats it for as long as fp16 overflows.
func (t *trainer) takeFirstUpdate(source, target [][]int32) error {
	t.step = 1
	for tries := 1; ; tries++ {
		if err := t.learner.Step(t.step, source, target, 1); err != nil {
			return err
		}
		overflows, err := skipped(t.learner)
		if err != nil || overflows < tries {
			return err
		}
	}
}

type work struct {
	steps, source, target int
	seconds               float64
}

// run takes steps for the given time, at least one, and then waits for the device.
func (t *trainer) run(ctx context.Context, duration time.Duration) (work, error) {
	var w work
	start := time.Now()
	for w.steps == 0 || time.Since(start) < duration {
		batch := t.sampler.Next()
		t.step++
		if err := errors.Join(ctx.Err(), t.learner.Step(t.step, batch.Source, batch.Target, 1)); err != nil {
			return w, err
		}
		w.steps, w.source, w.target = w.steps+1, w.source+batch.SourceTokens(), w.target+batch.TargetTokens()
	}
	_, err := skipped(t.learner)
	w.seconds = time.Since(start).Seconds()
	return w, err
}

package learn

import (
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/tolk-mt/tolk/internal/engine/conformance"
	"github.com/tolk-mt/tolk/internal/engine/cpu"
	"github.com/tolk-mt/tolk/internal/engine/kernel"
	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/model/modeltest"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		check(t, err)
		return value
	}
}

func plainOptions(optimizer string) Options {
	return Options{
		Seed: 1, Regularization: model.Regularization{LabelSmoothing: 0.1},
		Optimizer: Optimizer{
			Name: optimizer, LearningRate: 0.004, MuonLearningRate: 0.01, Betas: [2]float64{0.9, 0.98},
			WeightDecay: 0.05, ClipNorm: 1,
		},
	}
}

func noisyOptions() Options {
	o := plainOptions(Muon)
	o.Dropout, o.WordDropout, o.Consistency, o.AverageDecay = 0.2, 0.1, 1, 0.9
	return o
}

func start(t *testing.T, m *model.Model, o Options, threads int) *Learner {
	t.Helper()
	device := cpu.New(threads)
	l := must(New(device, m, o, 700))(t)
	t.Cleanup(func() {
		l.Close()
		check(t, device.Close())
	})
	return l
}

func train(t *testing.T, l *Learner, from, to int) {
	t.Helper()
	for step := from; step <= to; step++ {
		source, target := modeltest.Batch(l.model, uint64(step), 50)
		check(t, l.Step(step, source, target, 1))
	}
}

// gradientsOf runs the passes of a batch without the update.
func gradientsOf(t *testing.T, l *Learner, source, target [][]int32) (float32, model.Weights) {
	t.Helper()
	batch := model.Pass{Source: source, Target: target, Noise: 7, Weight: 1 / float32(tokens(target))}
	check(t, l.eachPass(l.training, batch, func(bool) error {
		check(t, conformance.Poison(l.device, l.training.Temporaries()...))
		return l.training.Run(accumulate)
	}))
	loss := make([]float32, 1)
	check(t, l.device.Download(l.loss, kernel.Bytes(loss)))
	return loss[0], must(l.layout.Download(l.device, l.gradients))(t)
}

func eachArchitecture(t *testing.T, test func(t *testing.T, m *model.Model)) {
	for name, architecture := range modeltest.Architectures {
		t.Run(name, func(t *testing.T) { test(t, modeltest.New(t, architecture)) })
	}
}

func TestSplittingABatchKeepsItsDropoutAndGradients(t *testing.T) {
	eachArchitecture(t, func(t *testing.T, m *model.Model) {
		source, target := modeltest.Batch(m, 1, 20)
		o := noisyOptions()
		wholeLoss, whole := gradientsOf(t, start(t, m, o, 2), source, target)
		plainLoss, _ := gradientsOf(t, start(t, m, plainOptions(Muon), 2), source, target)
		o.PassTokens = 30
		loss, split := gradientsOf(t, start(t, m, o, 2), source, target)
		if !(math.Abs(float64(loss-wholeLoss)) < 1e-5) || loss == plainLoss {
			t.Errorf("the loss is %g whole, %g split and %g without dropout", wholeLoss, loss, plainLoss)
		}
		for name := range whole {
			if err := conformance.Compare([][]float32{split[name].Data}, [][]float32{whole[name].Data}, 2e-6); err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
	})
}

// Without noise twins agree, so this fails if a row is paired with any but its twin, or scored on another's piece.
func TestConsistencyAddsOnlyTheDisagreementOfTwins(t *testing.T) {
	eachArchitecture(t, func(t *testing.T, m *model.Model) {
		source, target := modeltest.Batch(m, 1, 20)
		measure := func(dropout, consistency float64) (float64, model.Weights) {
			o := plainOptions(Muon)
			o.Dropout, o.Consistency = dropout, consistency
			loss, gradients := gradientsOf(t, start(t, m, o, 1), source, target)
			return float64(loss), gradients
		}
		wantLoss, want := measure(0, 0)
		loss, got := measure(0, 2)
		for name := range want {
			if err := conformance.Compare([][]float32{got[name].Data}, [][]float32{want[name].Data}, 1e-5); err != nil ||
				!(math.Abs(loss-wantLoss) < 1e-5) {
				t.Errorf("%s: %v; the loss is %g, not %g", name, err, loss, wantLoss)
			}
		}
		weak, _ := measure(0.3, 1)
		if strong, _ := measure(0.3, 2); !(strong > weak+1e-4) {
			t.Errorf("with dropout, the loss is %g, and %g at half the consistency", strong, weak)
		}
	})
}

func TestResumingOnOtherThreadsChangesNoBit(t *testing.T) {
	eachArchitecture(t, func(t *testing.T, m *model.Model) {
		straight, first, second := start(t, m, noisyOptions(), 1), start(t, m, noisyOptions(), 2),
			start(t, m.With(nil), noisyOptions(), 5)
		train(t, straight, 1, 4)
		train(t, first, 1, 2)
		check(t, second.Restore(must(first.State())(t)))
		train(t, second, 3, 4)
		if !reflect.DeepEqual(must(straight.State())(t), must(second.State())(t)) {
			t.Error("the states differ")
		}
	})
}

func TestTrainingLowersTheLoss(t *testing.T) {
	m := modeltest.New(t, modeltest.Architectures["pre-norm"])
	source, target := modeltest.Batch(m, 1, 5)
	for _, optimizer := range []string{Muon, AdamW, Adagrad} {
		o := plainOptions(optimizer)
		o.LearningRate = 0.03
		l := start(t, m, o, 2)
		before := must(l.Loss(source, target))(t)
		for step := 1; step <= 100; step++ {
			check(t, l.Step(step, source, target, 1))
		}
		if after := must(l.Loss(source, target))(t); !(after < before/2) {
			t.Errorf("%s took the loss from %g to %g", optimizer, before, after)
		}
	}
}

func TestTheModelIsTheRunningAverage(t *testing.T) {
	l := start(t, modeltest.New(t, modeltest.Architectures["pre-norm"]), noisyOptions(), 1)
	mean := 0.0
	for step := 1; step <= 3; step++ {
		train(t, l, step, step)
		latest := must(l.layout.Download(l.device, l.weights))(t)["decoder.norm.bias"].Data[0]
		mean += (float64(latest) - mean) * 10 / float64(9+step)
	}
	if got := must(l.Model())(t).Weights["decoder.norm.bias"].Data[0]; !(math.Abs(float64(got)-mean) < 1e-6) {
		t.Errorf("the weight is %g, and its average %g", got, mean)
	}
}

func TestANonFiniteGradientSkipsTheUpdate(t *testing.T) {
	l := start(t, modeltest.New(t, modeltest.Architectures["pre-norm"]), plainOptions(Muon), 2)
	train(t, l, 1, 1)
	before := must(l.State())(t)
	check(t, conformance.Poison(l.device, l.gradients.Part(5, 1, 1)))
	for range 2 {
		check(t, l.training.Run(update))
	}
	for name, after := range must(l.State())(t) {
		if name != "status" && !slices.Equal(after.Data, before[name].Data) {
			t.Errorf("%s changed", name)
		}
	}
	train(t, l, 4, 4)
	if tally := must(l.Tally())(t); tally.Skipped != 2 || tally.LongestSkipRun != 2 ||
		!(tally.GradientNorm > 0 && tally.Loss > 0) {
		t.Errorf("the tally is %+v", tally)
	}
}

func TestAStepAllocatesNothing(t *testing.T) {
	eachArchitecture(t, func(t *testing.T, m *model.Model) {
		l := start(t, m, noisyOptions(), 1)
		source, target := modeltest.Batch(m, 1, 20)
		if allocations := testing.AllocsPerRun(3, func() { check(t, l.Step(1, source, target, 1)) }); allocations > 0 {
			t.Errorf("%g allocations", allocations)
		}
	})
}

func TestTheDevLossTakesAnyLength(t *testing.T) {
	eachArchitecture(t, func(t *testing.T, m *model.Model) {
		long := [][]int32{slices.Repeat([]int32{300}, 5000), {m.Template().End()}}
		if loss := must(start(t, m, plainOptions(Muon), 2).Loss(long, long))(t); !(loss > 0 && loss < 100) {
			t.Errorf("the loss is %g", loss)
		}
	})
}

// small is a device with little memory.
type small struct {
	kernel.Device
	memory int64
}

func (s small) Limits() kernel.Limits {
	limits := s.Device.Limits()
	limits.Memory = s.memory
	return limits
}

func TestMemoryIsFittedBeforeTheFirstStep(t *testing.T) {
	m := modeltest.New(t, modeltest.Architectures["pre-norm"])
	l := must(New(small{cpu.New(1), 2 << 20}, m, noisyOptions(), 4000))(t)
	if train(t, l, 1, 1); l.PassTokens() > 500 || l.training.Bytes() > 2<<20 {
		t.Errorf("a pass has %d tokens and takes %d bytes", l.PassTokens(), l.training.Bytes())
	}
	for memory, want := range map[int64]string{100 << 10: "weights would fit", 1400 << 10: "lower length limit"} {
		m.LongestSource = 500
		if _, err := New(small{cpu.New(1), memory}, m, noisyOptions(), 4000); err == nil ||
			!strings.Contains(err.Error(), want) {
			t.Errorf("with %d bytes: %v", memory, err)
		}
	}
}

//go:build gpu

package cuda_test

import (
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/tolk-mt/tolk/internal/engine/conformance"
	"github.com/tolk-mt/tolk/internal/engine/cpu"
	"github.com/tolk-mt/tolk/internal/engine/cuda"
	"github.com/tolk-mt/tolk/internal/engine/cuda/kernels"
	"github.com/tolk-mt/tolk/internal/engine/kernel"
	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/model/modeltest"
	"github.com/tolk-mt/tolk/train/learn"
	"github.com/tolk-mt/tolk/translate"
)

// aligned models take the paths that real ones do: wide lanes, epilogues and tensor cores.
var aligned = map[string]model.Architecture{
	"aligned transformer": {
		Kind: model.KindTransformer, EncoderLayers: 1, DecoderLayers: 1, Width: 32, FeedForward: 48,
		Heads: 1, Norm: model.PreNorm, TiedEmbeddings: true,
	},
	"aligned gru": {
		Kind: model.KindRecurrent, EncoderLayers: 1, DecoderLayers: 1, Width: 16,
		State: 16, Cell: model.GRU, TiedEmbeddings: true,
	},
}

// eachModel runs the aligned models in every precision, and the other architectures in float32.
func eachModel(t *testing.T, test func(t *testing.T, m *model.Model, precision kernels.Precision)) {
	t.Helper()
	run := func(architectures map[string]model.Architecture, precision kernels.Precision) {
		for _, name := range slices.Sorted(maps.Keys(architectures)) {
			t.Run(fmt.Sprint(name, " ", precision), func(t *testing.T) {
				test(t, modeltest.New(t, architectures[name]), precision)
			})
		}
	}
	for _, precision := range kernels.Precisions {
		run(aligned, precision)
	}
	run(modeltest.Architectures, kernels.Float32)
}

func eachAligned(t *testing.T, test func(t *testing.T, m *model.Model)) {
	t.Helper()
	for name, a := range aligned {
		t.Run(name, func(t *testing.T) { test(t, modeltest.New(t, a)) })
	}
}

var recipe = learn.Options{
	Seed: 1, Regularization: model.Regularization{Dropout: 0.1, WordDropout: 0.1, LabelSmoothing: 0.1},
	Optimizer: learn.Optimizer{
		Name: learn.Muon, LearningRate: 0.01, MuonLearningRate: 0.01, Betas: [2]float64{0.9, 0.98},
		ClipNorm: 1, AverageDecay: 0.9, WeightDecay: 0.05,
	},
}

// trainee is a learner and the steps that it has taken.
type trainee struct {
	*learn.Learner
	t     *testing.T
	model *model.Model
	steps int
}

func start(t *testing.T, device kernel.Device, m *model.Model, o learn.Options) *trainee {
	t.Helper()
	l := cuda.Must(learn.New(device, m, o, 96))(t)
	t.Cleanup(l.Close)
	return &trainee{Learner: l, t: t, model: m}
}

func gpu(t *testing.T, precision kernels.Precision) *cuda.Device {
	t.Helper()
	return cuda.OpenForTest(t, cuda.Options{Precision: precision})
}

// train takes steps on batches that differ in their pieces, their lengths and their buckets.
func (l *trainee) train(steps int) *trainee {
	for range steps {
		l.steps++
		source, target := modeltest.Batch(l.model, uint64(l.steps), 2+l.steps%2)
		cuda.Check(l.t, l.Step(l.steps, source, target, 1))
	}
	return l
}

// loss takes a step and returns its loss.
func (l *trainee) loss() float64 {
	cuda.Check(l.t, l.ResetTally())
	return cuda.Must(l.train(1).Tally())(l.t).Loss
}

func (l *trainee) state() model.Weights { return cuda.Must(l.State())(l.t) }

func (l *trainee) resume(from *trainee) *trainee {
	cuda.Check(l.t, l.Restore(from.state()))
	l.steps = from.steps
	return l
}

// follow compares the losses of the next steps, and then that of the averaged weights.
func follow(t *testing.T, got, want *trainee, steps int, precision kernels.Precision) {
	t.Helper()
	tolerance, worst := map[kernels.Precision]float64{kernels.Float32: 1e-4,
		kernels.FP16: 1e-3, kernels.BF16: 5e-3}[precision], 0.0
	compare := func(a, b float64) {
		if worst = max(worst, math.Abs(a/b-1)); !(worst <= tolerance) {
			t.Fatalf("at step %d the loss is %g, not %g", got.steps, a, b)
		}
	}
	for range steps {
		compare(got.loss(), want.loss())
	}
	source, target := modeltest.Batch(got.model, 0, 2)
	compare(cuda.Must(got.Loss(source, target))(t), cuda.Must(want.Loss(source, target))(t))
	t.Logf("the losses differ by at most %.1e of themselves", worst)
}

// lowerScale starts fp16 from a scale that suits batches of a few tokens, so that no step is skipped.
func (l *trainee) lowerScale() *trainee {
	state := l.state()
	state["status"].Data[kernel.StatusBackoff] = 6
	cuda.Check(l.t, l.Restore(state))
	return l
}

func TestTrainingFollowsTheCPU(t *testing.T) {
	eachModel(t, func(t *testing.T, m *model.Model, precision kernels.Precision) {
		t.Helper()
		follow(t, start(t, gpu(t, precision), m, recipe).lowerScale(), start(t, cpu.New(1), m, recipe), 20, precision)
	})
}

func TestConsistencyFollowsTheCPU(t *testing.T) {
	eachAligned(t, func(t *testing.T, m *model.Model) {
		t.Helper()
		device, twins := gpu(t, ""), recipe
		twins.Consistency = 1.5
		follow(t, start(t, device, m, twins).lowerScale(), start(t, cpu.New(1), m, twins),
			4, kernels.Precision(device.Precision()))
	})
}

func TestCheckpointsMoveBothWays(t *testing.T) {
	eachAligned(t, func(t *testing.T, m *model.Model) {
		t.Helper()
		device, reference := gpu(t, ""), start(t, cpu.New(1), m, recipe).lowerScale().train(3)
		onGPU := start(t, device, m, recipe).resume(reference)
		if !reflect.DeepEqual(onGPU.state(), reference.state()) {
			t.Fatal("the state changed on its way")
		}
		follow(t, onGPU, reference, 3, kernels.Precision(device.Precision()))
		follow(t, start(t, cpu.New(1), m, recipe).resume(onGPU), reference, 3, kernels.Precision(device.Precision()))
	})
}

func TestRunsRepeatAndResumeBitForBit(t *testing.T) {
	eachAligned(t, func(t *testing.T, m *model.Model) {
		t.Helper()
		stopped := start(t, gpu(t, ""), m, recipe).train(2)
		if !reflect.DeepEqual(start(t, gpu(t, ""), m, recipe).resume(stopped).train(2).state(),
			start(t, gpu(t, ""), m, recipe).train(4).state()) {
			t.Error("the runs differ")
		}
	})
}

// recording is a device that remembers the kernels of its programs.
type recording struct {
	*cuda.Device
	kernels   map[kernel.Program][]kernel.Kernel
	beforeRun func(frame *kernel.Frame, list []kernel.Kernel)
}

func record(d *cuda.Device, beforeRun func(*kernel.Frame, []kernel.Kernel)) *recording {
	return &recording{d, map[kernel.Program][]kernel.Kernel{}, beforeRun}
}

func (r *recording) Compile(list []kernel.Kernel) (kernel.Program, error) {
	program, err := r.Device.Compile(list)
	r.kernels[program] = list
	return program, err
}

func (r *recording) Run(frame *kernel.Frame, programs ...kernel.Program) error {
	var list []kernel.Kernel
	for _, p := range programs {
		list = append(list, r.kernels[p]...)
	}
	r.beforeRun(frame, list)
	return r.Device.Run(frame, programs...)
}

// poisoned fills all that a run computes, and the scratch memory, with NaN before the run.
func poisoned(t *testing.T, d *cuda.Device) kernel.Device {
	t.Helper()
	return record(d, func(_ *kernel.Frame, list []kernel.Kernel) {
		done := map[kernel.Tensor]bool{}
		for _, k := range list {
			for _, o := range kernel.Operands(k) {
				if x := *o.Tensor(); o.Writes && (x.Type == kernel.Activation || x.Extent != kernel.Fixed) && !done[x] {
					done[x] = true
					cuda.Check(t, conformance.Poison(d, &x))
				}
			}
		}
		cuda.Check(t, d.PoisonScratch())
	})
}

func TestReplayOverNaNEqualsDirectLaunch(t *testing.T) {
	eachAligned(t, func(t *testing.T, m *model.Model) {
		t.Helper()
		// Reversed sentences fall in the same buckets, with other pieces, spans and dropout.
		card, early := gpu(t, ""), 0 // the graphs of the first two steps
		run := func(device kernel.Device) *trainee {
			l := start(t, device, m, recipe).lowerScale()
			for step := 1; step <= 6; step++ {
				if step == 3 && early == 0 {
					early = card.Graphs()
				}
				source, target := modeltest.Batch(m, uint64(step%2), 3)
				if step > 2 {
					slices.Reverse(source)
					target[1] = target[1][min(step/5, len(target[1])-1):]
				}
				cuda.Check(t, l.Step(step, source, target, 1))
			}
			return l
		}
		replayed := run(poisoned(t, card))
		if card.Graphs() > early+early/2 {
			t.Errorf("two steps took %d graphs and six %d, so few were replayed", early, card.Graphs())
		}
		if tally := cuda.Must(replayed.Tally())(t); tally.Skipped > 0 {
			t.Errorf("%d steps were skipped", tally.Skipped)
		}
		if !reflect.DeepEqual(replayed.state(), run(cuda.OpenForTest(t, cuda.Options{Direct: true})).state()) {
			t.Error("the weights differ")
		}
	})
}

func TestDroppingGraphsChangesNothing(t *testing.T) {
	count, m := cuda.NeedStandIn(t).Count, modeltest.New(t, aligned["aligned transformer"])
	forgetful := gpu(t, "")
	forgetful.LimitGraphs(1)
	captures, graphs := count("captures"), count("live graphs")
	got := start(t, forgetful, m, recipe).train(6).state()
	if captures, graphs = count("captures")-captures, count("live graphs")-graphs; captures < 2 || graphs != 1 {
		t.Errorf("%v of %v graphs are kept", graphs, captures)
	}
	if !reflect.DeepEqual(got, start(t, gpu(t, ""), m, recipe).train(6).state()) {
		t.Error("the weights differ")
	}
}

func TestOverflowLowersTheScaleUntilStepsAreTaken(t *testing.T) {
	m := modeltest.New(t, aligned["aligned transformer"])
	l := start(t, gpu(t, kernels.FP16), m, recipe)
	state := l.state()
	state["status"].Data[kernel.StatusBackoff] = -6
	cuda.Check(t, l.Restore(state))
	tally := cuda.Must(l.train(10).Tally())(t)
	state = l.state()
	status := state["status"].Data
	if tally.Skipped == 0 || tally.Loss == 0 || tally.LongestSkipRun != 0 ||
		status[kernel.StatusBackoff] != float32(tally.Skipped-6) {
		t.Fatalf("the tally is %+v, and the status %v", tally, status)
	}
	status[kernel.StatusBackoff], status[kernel.StatusCleanRun] = 6, 999
	cuda.Check(t, l.Restore(state))
	if status = l.train(1).state()["status"].Data; status[kernel.StatusBackoff] != 5 ||
		status[kernel.StatusCleanRun] != 0 {
		t.Errorf("after a long clean run the status is %v", status)
	}
}

func TestSplittingABatchChangesOnlyRounding(t *testing.T) {
	m, small := modeltest.New(t, aligned["aligned transformer"]), recipe
	small.PassTokens = 24
	follow(t, start(t, gpu(t, kernels.Float32), m, small), start(t, cpu.New(1), m, recipe), 5, kernels.Float32)
}

// memorized returns a model that has learned its sources on the CPU, so that few choices are close.
func memorized(t *testing.T, m *model.Model) (*model.Model, []string) {
	t.Helper()
	sources, targets := []string{"The cat.", "A dog runs.", "The girls"},
		[]string{"Il gatto.", "Un cane corre.", "Le ragazze"}
	var source, target [][]int32
	for i := range sources {
		source, target = append(source, modeltest.Source(m, sources[i], "it")),
			append(target, modeltest.Target(m, targets[i]))
	}
	o := recipe
	o.Dropout, o.WordDropout, o.LabelSmoothing, o.LearningRate = 0, 0, 0, 0.03
	l := start(t, cpu.New(1), m, o)
	for step := 1; step <= 150; step++ {
		cuda.Check(t, l.Step(step, source, target, 1))
	}
	return cuda.Must(l.Model())(t), sources
}

func TestBeamSearchGivesTheCPUsOutput(t *testing.T) {
	eachModel(t, func(t *testing.T, m *model.Model, precision kernels.Precision) {
		t.Helper()
		gpu(t, precision) // skips a precision that the card lacks
		m, sources := memorized(t, m)
		// The later hypotheses, and the links of a word, are close to one another, so only float32 must agree on them.
		best, tolerance, options := 1, 0.02, translate.Options{Beam: 3, BatchSize: 2}
		if precision == kernels.Float32 {
			best, tolerance, options.Alignments = 3, 1e-3, true
		}
		search := func(settings ...translate.Setting) []translate.Hypothesis {
			translator := cuda.Must(translate.New(m, settings...))(t)
			defer func() { cuda.Check(t, translator.Close()) }()
			return slices.Concat(cuda.Must(translator.NBest(t.Context(), sources, best, options))(t)...)
		}
		same := func(a, b translate.Hypothesis) bool {
			return a.Text == b.Text && slices.Equal(a.Links, b.Links) && math.Abs(a.Score-b.Score) <= tolerance
		}
		got, want := search(translate.WithDevice("cuda"), translate.WithPrecision(string(precision))),
			search(translate.WithDevice("cpu"))
		if !slices.EqualFunc(got, want, same) {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}

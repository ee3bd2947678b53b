package learn

import (
	"reflect"
	"slices"
	"sync"
	"testing"

	"github.com/tolk-mt/tolk/internal/engine/conformance"
	"github.com/tolk-mt/tolk/internal/engine/cpu"
	"github.com/tolk-mt/tolk/internal/engine/kernel"
	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/model/modeltest"
)

// mailLink is a link between goroutines. It takes the values when a sum starts and puts NaN in their
// place until the sums are awaited, so that any use in between shows.
type mailLink struct {
	rank    int
	mail    [][]chan []float32 // by sender and receiver
	started []*kernel.Tensor
	values  [][]float32
}

func (m *mailLink) everyones(values []float32) (all [][]float32) {
	for _, to := range m.mail[m.rank] {
		to <- slices.Clone(values)
	}
	for _, from := range m.mail {
		all = append(all, <-from[m.rank])
	}
	return all
}

func (m *mailLink) StartSum(tensors ...*kernel.Tensor) error {
	for _, t := range tensors {
		m.started, m.values = append(m.started, t), append(m.values, slices.Clone(cpu.Memory(t)))
	}
	return conformance.Poison(cpu.New(1), tensors...)
}

func (m *mailLink) Await() error {
	for i, t := range m.started {
		sum := cpu.Memory(t)
		clear(sum)
		for _, values := range m.everyones(m.values[i]) {
			for j, value := range values {
				sum[j] += value
			}
		}
	}
	m.started, m.values = nil, nil
	return nil
}

func (m *mailLink) StartAssembly(t *kernel.Tensor, bounds []int) error {
	for rank, values := range m.everyones(cpu.Memory(t)) {
		copy(cpu.Memory(t)[bounds[rank]:], values[bounds[rank]:bounds[rank+1]])
	}
	return nil
}

// stepAmong takes the first step on a batch that is cut at the bounds, and returns each rank's state.
func stepAmong(
	t *testing.T, m *model.Model, o Options, assemble bool, source, target [][]int32, bounds ...int,
) []model.Weights {
	t.Helper()
	size := len(bounds) - 1
	mail := make([][]chan []float32, size)
	for i := range size * size {
		mail[i/size] = append(mail[i/size], make(chan []float32, 1))
	}
	states := make([]model.Weights, size)
	var running sync.WaitGroup
	for rank := range size {
		var link kernel.Link = &mailLink{rank: rank, mail: mail}
		if !assemble {
			link = struct{ kernel.Link }{link}
		}
		l := must(NewAmong(Ranks{rank, size, size, link}, cpu.New(1), m, o, 700))(t)
		t.Cleanup(l.Close)
		from, to := bounds[rank], bounds[rank+1]
		running.Go(func() {
			err := l.StepShare(1, Share{source[from:to], target[from:to], from, tokens(target)}, 1)
			if states[rank], _ = l.State(); err != nil {
				t.Error(err)
			}
		})
	}
	running.Wait()
	return states
}

func TestRanksTakeTheStepOfOneLearner(t *testing.T) {
	eachArchitecture(t, func(t *testing.T, m *model.Model) {
		source, target := modeltest.Batch(m, 1, 20)
		o := noisyOptions()
		alone := start(t, m, o, 1)
		check(t, alone.Step(1, source, target, 1))
		o.PassTokens = 100 // one rank has one pass, one has none and one has several
		states := stepAmong(t, m, o, true, source, target, 0, 3, 3, 20)
		for name, want := range must(alone.State())(t) {
			if name == "weights" || name == "average" { // Adam's first step magnifies the rounding of a gradient near zero
				continue
			}
			if err := conformance.Compare([][]float32{states[0][name].Data}, [][]float32{want.Data}, 2e-6); err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
		for i, other := range append(states, stepAmong(t, m, o, false, source, target, 0, 3, 3, 20)...) {
			if !reflect.DeepEqual(other, states[0]) {
				t.Errorf("state %d differs from that of rank 0", i)
			}
		}
	})
}

func TestSumsStartWhileTheBackwardPassRuns(t *testing.T) {
	eachArchitecture(t, func(t *testing.T, m *model.Model) {
		l := must(NewAmong(Ranks{Size: 2, OnHost: 1}, cpu.New(1), m, noisyOptions(), 100))(t)
		defer l.Close()
		early, all := 0, 0
		for _, b := range l.buckets {
			early = all
			for _, gradients := range b.complete {
				all += gradients.Size()
			}
		}
		if all != m.Parameters()+1 || len(l.buckets) < 2 || early*bucketsPerModel < all {
			t.Errorf("%d buckets sum %d values for %d weights, %d of them early", len(l.buckets), all, m.Parameters(), early)
		}
	})
}

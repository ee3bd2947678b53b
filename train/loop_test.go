package train

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/tolk-mt/tolk/data/batch"
	_ "github.com/tolk-mt/tolk/internal/seeded"
	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/train/learn"
)

// fake is a loop's learner, sampler, recorder and clock. Its one weight is the number of its last step.
type fake struct {
	step, tallies int
	clock         time.Time
	// chrF scores the model of a step; after runs at the end of one.
	chrF  func(step int) float64
	after func(step int)

	skipRun     int
	poisoned    bool
	cannotSave  error
	rows        []string
	models      []int
	checkpoints []Checkpoint
}

func (f *fake) Step(step int, _, _ [][]int32, _ float64) error {
	f.step, f.clock = step, f.clock.Add(time.Millisecond)
	if f.after != nil {
		f.after(step)
	}
	return nil
}

func (f *fake) Tally() (learn.Tally, error) {
	f.tallies++
	return learn.Tally{LongestSkipRun: f.skipRun}, nil
}

func (f *fake) State() (model.Weights, error) {
	weight := float32(f.step)
	if f.poisoned {
		weight = float32(math.Inf(1))
	}
	return model.Weights{"w": {Rows: 1, Cols: 1, Data: []float32{weight}}}, nil
}

func (f *fake) Model() (*model.Model, error) {
	weights, err := f.State()
	return &model.Model{Weights: weights}, err
}

func (f *fake) Rewind(rows int) (int, error) { return rows, nil }

func (f *fake) ResetTally() error { return nil }

func (f *fake) AppendRow(row Row) error {
	switch row := row.(type) {
	case TrainingRow:
		f.rows = append(f.rows, fmt.Sprint("train ", row.Step))
	case ValidationRow:
		f.rows = append(f.rows, fmt.Sprint("validation ", row.Step, " ", row.Best))
	}
	return nil
}

func (f *fake) SaveModel(m *model.Model) error {
	f.models = append(f.models, int(m.Weights["w"].Data[0]))
	return nil
}

func (f *fake) SaveCheckpoint(c Checkpoint) error {
	if f.cannotSave == nil {
		f.checkpoints = append(f.checkpoints, c)
	}
	return f.cannotSave
}

func (f *fake) savedSteps() []int {
	var steps []int
	for _, c := range f.checkpoints {
		steps = append(steps, c.state.Step)
	}
	return steps
}

type fakeSampler struct{}

func (fakeSampler) Next() batch.Batch  { return batch.Batch{Target: [][]int32{{1, 2, 3}}} }
func (fakeSampler) State() batch.State { return batch.State{} }
func (fakeSampler) Epochs() float64    { return 0 }

// loop continues from the last checkpoint, if there is one. A validation takes an hour.
func (f *fake) loop(p timetable, checkpointEvery Interval) *loop {
	l := &loop{
		state: state{Timetable: p}, learner: f, sampler: fakeSampler{}, recorder: f, now: func() time.Time { return f.clock },
		options: Options{LogEvery: 4, CheckpointEvery: checkpointEvery, Select: Select{Metric: "chrf"}},
	}
	if len(f.checkpoints) > 0 {
		c := f.checkpoints[len(f.checkpoints)-1]
		l.state, f.step, f.rows = c.state, c.state.Step, f.rows[:c.state.Rows]
		if l.Best != nil {
			l.best = &model.Model{Weights: c.best}
		}
	}
	if f.chrF != nil {
		l.losses = func() ([]float64, error) { return nil, nil }
		l.score = func(ctx context.Context, _ *model.Model, _ []float64) (Validation, error) {
			f.clock = f.clock.Add(time.Hour)
			return Validation{Metrics: both(0, f.chrF(f.step))}, ctx.Err()
		}
	}
	return l
}

func wantSlice[T comparable](t *testing.T, what string, got []T, want ...T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("got error %v, want one with %q", err, part)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func peakAt(peak int) func(int) float64 {
	return func(step int) float64 { return -math.Abs(float64(step - peak)) }
}

func TestLoopLogsValidatesAndKeepsTheBest(t *testing.T) {
	f := &fake{chrF: peakAt(6)}
	l := f.loop(timetable{Budget: 10, ValidateEvery: 3}, Interval{Steps: 5})
	must(t, l.run(t.Context()))
	wantSlice(t, "rows", f.rows,
		"validation 3 true", "train 4", "validation 6 true", "train 8",
		"validation 9 false", "train 10", "validation 10 false")
	wantSlice(t, "models", f.models, 3, 6)
	wantSlice(t, "checkpoints", f.savedSteps(), 5, 10)
	if speed := l.Work.speedSince(Work{}); math.Abs(speed-3000) > 1e-6 {
		t.Errorf("3 tokens a millisecond came to %v a second", speed)
	}
}

func TestLoopStopsEarly(t *testing.T) {
	f := &fake{chrF: peakAt(4)}
	must(t, f.loop(timetable{Budget: 100, ValidateEvery: 2, Patience: 3}, Interval{}).run(t.Context()))
	wantSlice(t, "models", f.models, 2, 4)
	wantSlice(t, "checkpoints", f.savedSteps(), 10)
}

func TestLoopWithoutDevSetsKeepsTheLatestAndSeldomWaits(t *testing.T) {
	f := &fake{}
	l := f.loop(timetable{Budget: 100, ValidateEvery: 2}, Interval{Time: 40 * time.Millisecond})
	l.options.LogEvery = 50
	must(t, l.run(t.Context()))
	wantSlice(t, "checkpoints", f.savedSteps(), 40, 80, 100)
	wantSlice(t, "models", f.models, 40, 80, 100)
	if f.tallies != 5 {
		t.Errorf("2 rows and 3 checkpoints waited for the device %d times", f.tallies)
	}
}

func TestLoopMakesAnUpdateBeforeItsDeadline(t *testing.T) {
	f := &fake{clock: time.Unix(10, 0)}
	for step := 1; step <= 2; step++ {
		l := f.loop(timetable{Budget: 10}, Interval{})
		l.pause.Time = time.Unix(5, 0)
		if err := l.run(t.Context()); !errors.Is(err, ErrPaused) || l.Step != step {
			t.Fatalf("call %d: %v", step, err)
		}
	}
	wantSlice(t, "checkpoints", f.savedSteps(), 1, 2)
}

// A cancellation at a step that is due for validation also cuts that validation short.
func TestInterruptedLoopMatchesAnUnbrokenOne(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := timetable{
			Budget:        20,
			ValidateEvery: rapid.IntRange(1, 6).Draw(t, "every"),
			Patience:      rapid.IntRange(0, 3).Draw(t, "patience"),
		}
		scores := rapid.SliceOfN(rapid.Float64Range(0, 9), 21, 21).Draw(t, "scores")
		stops := rapid.SliceOf(rapid.IntRange(1, 20)).Draw(t, "stops")
		chrF := func(step int) float64 { return scores[step] }
		want, got := &fake{chrF: chrF}, &fake{chrF: chrF}
		if err := want.loop(p, Interval{}).run(t.Context()); err != nil {
			t.Fatal(err)
		}
		for stopped := true; stopped; {
			ctx, cancel := context.WithCancel(t.Context())
			got.after = func(step int) {
				if slices.Contains(stops, step) {
					cancel()
				}
			}
			err := got.loop(p, Interval{Steps: 3}).run(ctx)
			cancel()
			stopped = errors.Is(err, ErrPaused)
			if err != nil && !stopped {
				t.Fatal(err)
			}
		}
		if !slices.Equal(got.rows, want.rows) || got.models[len(got.models)-1] != want.models[len(want.models)-1] {
			t.Fatalf("got %v and models %v, want %v and %v", got.rows, got.models, want.rows, want.models)
		}
	})
}

func TestDivergedWeightsAreNeverSaved(t *testing.T) {
	for symptom, spoil := range map[string]func(*fake){
		"5 updates in a row": func(f *fake) { f.skipRun = maxSkipRun },
		"not finite":         func(f *fake) { f.poisoned = true },
	} {
		f := &fake{chrF: peakAt(100)}
		f.after = func(step int) {
			f.skipRun = maxSkipRun - 1
			if step >= 5 {
				spoil(f)
			}
		}
		err := f.loop(timetable{Budget: 10, ValidateEvery: 3}, Interval{Steps: 2}).run(t.Context())
		wantError(t, err, "diverged by step 6", symptom)
		wantSlice(t, "checkpoints", f.savedSteps(), 2, 4)
		wantSlice(t, "models", f.models, 2, 3)
	}
}

func TestAnInterruptionThatCannotSaveIsAFailure(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	f := &fake{cannotSave: errors.New("disk full"), after: func(int) { cancel() }}
	if err := f.loop(timetable{Budget: 10}, Interval{}).run(ctx); !errors.Is(err, f.cannotSave) {
		t.Errorf("got %v", err)
	}
}

func TestLossDecidesATie(t *testing.T) {
	low, high := Validation{Loss: 1, Metrics: both(5, 20)}, Validation{Loss: 2, Metrics: both(5, 30)}
	beats := []bool{low.beats(high, "bleu"), low.beats(high, "loss"), low.beats(high, "chrf"), low.beats(low, "bleu")}
	wantSlice(t, "beats", beats, true, true, false, false)
}

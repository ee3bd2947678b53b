package train

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"github.com/tolk-mt/tolk/model"
)

// aside returns a loop that works as on a GPU. Its scores come from the model, and not from the fake's step.
func (f *fake) aside(p timetable, checkpointEvery Interval, score func(step int) float64) *loop {
	l := f.loop(p, checkpointEvery)
	l.scoresAside, l.recordsAside = true, true
	l.losses = func() ([]float64, error) { return nil, nil }
	l.score = func(_ context.Context, m *model.Model, _ []float64) (Validation, error) {
		return Validation{Metrics: both(0, score(int(m.Weights["w"].Data[0])))}, nil
	}
	return l
}

func TestWorkingAsideRecordsTheSameRun(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		scores := rapid.SliceOfN(rapid.Float64Range(0, 3), 41, 41).Draw(r, "scores")
		p := timetable{
			Budget:        rapid.IntRange(1, 40).Draw(r, "budget"),
			ValidateEvery: rapid.IntRange(1, 9).Draw(r, "validations"),
			Patience:      rapid.IntRange(0, 4).Draw(r, "patience"),
		}
		every := Interval{Steps: rapid.IntRange(1, 12).Draw(r, "checkpoints")}
		run := func(aside bool) string {
			f := &fake{}
			l := f.aside(p, every, func(step int) float64 { return scores[step] })
			l.scoresAside, l.recordsAside = aside, aside
			err := l.run(t.Context())
			var states []string
			for _, c := range f.checkpoints {
				s := c.state
				states = append(states, fmt.Sprint(s.Step, s.Rows, s.Validated, s.Stale, c.best))
			}
			return fmt.Sprint(err, f.rows, f.models, states)
		}
		if got, want := run(true), run(false); got != want {
			r.Errorf("got  %s\nwant %s", got, want)
		}
	})
}

func TestUpdatesGoOnWhileAModelIsScored(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	movedOn := make(chan struct{})
	f := &fake{after: func(step int) {
		if step == 9 {
			interrupt()
			close(movedOn)
		}
	}}
	l := f.aside(timetable{Budget: 20, ValidateEvery: 5}, Interval{}, func(int) float64 {
		<-movedOn
		return 1
	})
	if err := l.run(ctx); !errors.Is(err, ErrPaused) || l.Step != 9 {
		t.Fatalf("got %v", err)
	}
	wantSlice(t, "rows", f.rows, "train 4", "validation 5 true", "train 8")
	wantSlice(t, "models", f.models, 5)
	wantSlice(t, "checkpoints", f.savedSteps(), 9)
}

func TestAFailedSaveInTheBackgroundEndsTheRun(t *testing.T) {
	full := errors.New("the disk is full")
	ctx, interrupt := context.WithCancel(t.Context())
	f := &fake{cannotSave: full, after: func(int) { interrupt() }}
	l := f.aside(timetable{Budget: 20, ValidateEvery: 5}, Interval{}, func(int) float64 { return 1 })
	if err := l.run(ctx); !errors.Is(err, full) {
		t.Fatalf("got %v", err)
	}
	wantSlice(t, "models", f.models)
}

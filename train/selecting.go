package train

import (
	"context"
	"fmt"

	"github.com/tolk-mt/tolk/model"
)

// scoring is a validation in progress. Updates may go on meanwhile, but the loop settles it before it
// saves or validates again, and records no row until then, so that a run comes out as if it had waited.
type scoring struct {
	model  *model.Model
	step   int
	epochs float64
	// later holds the rows of the updates since.
	later []Row

	done   chan struct{}
	result Validation
	err    error
}

func (l *loop) validationIsDue() bool {
	if l.score == nil {
		return false
	}
	unscoredBase := l.fineTunes && l.Best == nil // fine-tuning has a score at step 0
	scored := l.Validated == l.Step && !unscoredBase
	scheduled := l.Step%l.Timetable.ValidateEvery == 0 || l.Step == l.Timetable.Budget
	return scheduled && !scored
}

func (l *loop) validateIfDue(ctx context.Context) error {
	if !l.validationIsDue() {
		return l.settleIfDone()
	}
	if err := l.settle(); err != nil {
		return err
	}
	m, err := l.soundModel()
	if err != nil {
		return err
	}
	losses, err := l.losses()
	if err != nil {
		return fmt.Errorf("validating step %d: %w", l.Step, err)
	}
	l.scoring = &scoring{model: m, step: l.Step, epochs: l.Epochs, done: make(chan struct{})}

	mayEndTheRun := l.Timetable.Patience > 0 && l.Stale+1 >= l.Timetable.Patience
	if !l.scoresAside || mayEndTheRun {
		l.finish(ctx, l.scoring, losses)
		return l.settle()
	}
	// Its step cannot be validated again once the updates have gone on, so no signal cuts it short.
	go l.finish(context.WithoutCancel(ctx), l.scoring, losses)
	return nil
}

// finish touches nothing that an update does.
func (l *loop) finish(ctx context.Context, s *scoring, losses []float64) {
	defer close(s.done)
	s.result, s.err = l.score(ctx, s.model, losses)
	if s.err == nil && isFinite(s.result.Loss) {
		s.result.Unlearned, s.err = l.claims.unlearned(ctx, s.model, s.step)
	}
}

func (l *loop) settleIfDone() error {
	if l.scoring == nil {
		return nil
	}
	select {
	case <-l.scoring.done:
		return l.settle()
	default:
		return nil
	}
}

// settle waits for the validation in progress, if there is one, and keeps its model if that is the best.
func (l *loop) settle() error {
	s := l.scoring
	if s == nil {
		return nil
	}
	<-s.done
	l.scoring = nil
	if s.err != nil {
		return fmt.Errorf("validating step %d: %w", s.step, s.err)
	}
	v := s.result
	if !isFinite(v.Loss) {
		return l.diverged("the dev loss is not finite")
	}
	v.Step, l.Validated, l.unsaved = s.step, s.step, true
	improved := l.Best == nil || v.beats(*l.Best, l.options.Select.Metric)
	if improved {
		if err := l.saveModel(s.model, v.Unlearned); err != nil {
			return err
		}
		l.Best, l.best, l.Stale = &v, s.model, 0
	} else if l.usesPatience(s.step) {
		l.Stale++
	}
	l.progress.Printf("%s", v.describe(s.epochs, improved))
	rows := append([]Row{ValidationRow{Validation: v, Epoch: s.epochs, Best: improved}}, s.later...)
	for _, row := range rows {
		if err := l.record(row); err != nil {
			return err
		}
	}
	return nil
}

// usesPatience is false while scores say little of what is to come: in the warm-up, and until each
// direction is learned.
func (l *loop) usesPatience(step int) bool {
	return step > l.options.Schedule.WarmupSteps && len(l.Best.Unlearned) == 0
}

package train

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tolk-mt/tolk/data/batch"
	"github.com/tolk-mt/tolk/internal/progress"
	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/train/learn"
)

const (
	// maxSkipRun updates in a row with a non-finite gradient end a run.
	maxSkipRun  = 5
	barInterval = 500 * time.Millisecond
)

// learner is the part of [learn.Learner] that the loop uses.
type learner interface {
	Step(step int, source, target [][]int32, rate float64) error
	Tally() (learn.Tally, error)
	ResetTally() error
	Model() (*model.Model, error)
	State() (model.Weights, error)
}

// sampler is the part of [batch.Sampler] that the loop uses.
type sampler interface {
	Next() batch.Batch
	State() batch.State
	Epochs() float64
}

// loop trains from its state to the end of its timetable.
type loop struct {
	state
	best *model.Model // the model of state.Best

	options   Options
	learner   learner
	sampler   sampler
	recorder  Recorder
	progress  *progress.Reporter
	claims    *Claims
	fineTunes bool
	// losses reads the learner, and score does not. Both are nil without dev sets.
	losses func() ([]float64, error)
	score  func(ctx context.Context, m *model.Model, losses []float64) (Validation, error)
	// These let updates go on while a model is scored, and while the recorder writes.
	scoresAside, recordsAside bool
	scoring                   *scoring

	now   func() time.Time
	pause Pause

	bar              *progress.Bar
	shownAt, savedAt time.Time
	unsaved          bool
}

// rewind takes the recorder back to the loop's state.
func (l *loop) rewind() (err error) {
	l.Rows, err = l.recorder.Rewind(l.Rows)
	if err != nil || l.best == nil {
		return err
	}
	return l.saveModel(l.best, l.Best.Unlearned)
}

// run returns nil once the last checkpoint is saved, and [ErrPaused] after saving an earlier one.
func (l *loop) run(ctx context.Context) error {
	l.bar = l.progress.Start("training", int64(l.Timetable.Budget))
	defer l.bar.Finish()
	if !l.recordsAside {
		return l.runUpdates(ctx)
	}
	queue := newQueue(l.recorder)
	l.recorder = queue
	err := l.runUpdates(ctx)
	return cmp.Or(queue.close(), err) // a run that could not be saved is not one that has stopped
}

func (l *loop) runUpdates(ctx context.Context) error {
	defer func() {
		if l.scoring != nil { // after a failure
			<-l.scoring.done
		}
	}()
	l.savedAt = l.now()
	for first := l.Step; ; {
		// This comes first because a signal may have cut short the validation of a saved step.
		err := l.validateIfDue(ctx)
		if err != nil && !errors.Is(err, ctx.Err()) {
			return err
		}
		if ctx.Err() != nil {
			return l.stop(ctx)
		}
		if l.Step >= l.Timetable.Budget || l.outOfPatience() {
			return l.save(ctx)
		}
		if l.Step > first && l.pauseIsDue() {
			return l.stop(ctx)
		}
		if l.options.CheckpointEvery.due(l.Step, l.now().Sub(l.savedAt)) {
			if err := l.save(ctx); err != nil {
				return err
			}
		}
		if err := l.update(); err != nil {
			return err
		}
	}
}

func (l *loop) pauseIsDue() bool {
	timeIsUp := !l.pause.Time.IsZero() && !l.now().Before(l.pause.Time)
	return timeIsUp || l.Step == l.pause.Step
}

func (l *loop) stop(ctx context.Context) error {
	if err := l.save(ctx); err != nil {
		return err
	}
	return ErrPaused
}

// update makes one step, and logs and shows it when due.
func (l *loop) update() error {
	start := l.now()
	next := l.sampler.Next()
	if float64(l.Step) < l.options.BothWays*float64(l.Timetable.Budget) {
		next.ReverseHalf()
	}
	factor := l.options.Schedule.Factor(l.Step+1, l.Timetable.Budget)
	if err := l.learner.Step(l.Step+1, next.Source, next.Target, factor); err != nil {
		return fmt.Errorf("step %d: %w", l.Step+1, err)
	}
	l.Step++
	l.unsaved = true
	l.Epochs = l.sampler.Epochs()
	l.Work.Tokens += int64(next.TargetTokens())
	l.Work.Seconds += l.now().Sub(start).Seconds()

	logging := l.Step%l.options.LogEvery == 0 || l.Step == l.Timetable.Budget
	if !logging && start.Sub(l.shownAt) < barInterval {
		return nil
	}
	tally, err := l.tally()
	if err != nil {
		return err
	}
	l.shownAt = l.now()
	l.bar.Set(int64(l.Step), fmt.Sprintf("loss %.3f, %.0f tokens/s", tally.Loss, l.Work.speedSince(l.Logged)))
	if !logging {
		return nil
	}
	return l.log(tally, factor)
}

// tally waits for the device, so the wait counts as training. It fails if training has diverged.
func (l *loop) tally() (learn.Tally, error) {
	start := l.now()
	tally, err := l.learner.Tally()
	l.Work.Seconds += l.now().Sub(start).Seconds()
	if err == nil && tally.LongestSkipRun >= maxSkipRun {
		err = l.diverged(fmt.Sprintf("%d updates in a row had non-finite gradients", tally.LongestSkipRun))
	}
	return tally, err
}

func (l *loop) diverged(symptom string) error {
	return fmt.Errorf("training diverged by step %d: %s. These weights are not saved; "+
		"lower the learning rates or lengthen the warm-up, and train into a new folder", l.Step, symptom)
}

func (l *loop) log(tally learn.Tally, factor float64) error {
	row := TrainingRow{
		Kind: trainingKind, Step: l.Step, Epoch: l.Epochs,
		Loss: Number(tally.Loss), GradientNorm: Number(tally.GradientNorm), Skipped: tally.Skipped,
		LearningRate: factor * l.options.Optimizer.LearningRate,
		Work:         l.Work, Speed: l.Work.speedSince(l.Logged),
	}
	if l.options.Optimizer.Name == learn.Muon {
		row.MuonLearningRate = factor * l.options.Optimizer.MuonLearningRate
	}
	if tally.Skipped > l.Skipped {
		l.progress.Printf("step %d: %d updates so far were skipped for a non-finite gradient", l.Step, tally.Skipped)
	}
	l.Logged, l.Skipped = l.Work, tally.Skipped
	return errors.Join(l.learner.ResetTally(), l.record(row))
}

func (l *loop) record(row Row) error {
	if l.scoring != nil {
		l.scoring.later = append(l.scoring.later, row)
		return nil
	}
	l.Rows++
	return l.recorder.AppendRow(row)
}

// saveModel saves a model without the directions that it has not learned.
func (l *loop) saveModel(m *model.Model, unlearned []lang.Direction) error {
	return l.recorder.SaveModel(l.claims.withdraw(m, unlearned))
}

// soundModel returns the current model unless training has diverged.
func (l *loop) soundModel() (*model.Model, error) {
	if _, err := l.tally(); err != nil {
		return nil, err
	}
	m, err := l.learner.Model()
	if err != nil {
		return nil, err
	}
	return m, l.checkFinite(m.Weights)
}

func (l *loop) checkFinite(weights model.Weights) error {
	for _, matrix := range weights {
		for _, x := range matrix.Data {
			if !isFinite(float64(x)) {
				return l.diverged("some weights are not finite")
			}
		}
	}
	return nil
}

// save writes a checkpoint, and the latest model while there is no best one.
func (l *loop) save(ctx context.Context) error {
	if err := l.settle(); err != nil || !l.unsaved {
		return err
	}
	latest, err := l.soundModel()
	if err != nil {
		return err
	}
	l.Sampler = l.sampler.State()
	c := Checkpoint{state: l.state}
	c.learner, err = l.learner.State()
	if err != nil {
		return err
	}
	if l.best != nil {
		c.best = l.best.Weights
	}
	if err := l.recorder.SaveCheckpoint(c); err != nil {
		return err
	}
	l.unsaved, l.savedAt = false, l.now()
	if l.best != nil {
		return nil
	}
	unlearned, err := l.claims.unlearned(context.WithoutCancel(ctx), latest, l.Step) // an interrupted run saves too
	if err != nil {
		return err
	}
	return l.saveModel(latest, unlearned)
}

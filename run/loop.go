package run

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

// recorder keeps what a run produces. [folder] is the real one.
type recorder interface {
	appendMetrics(row any) error
	saveModel(m *model.Model) error
	saveCheckpoint(c checkpoint) error
}

// state is all that the loop needs to continue, beside the learner's weights and the best ones.
type state struct {
	Plan       plan        `json:"plan"`
	PassTokens int         `json:"pass_tokens"`
	OtherRanks int         `json:"other_ranks,omitempty"` // beside the leader, when PassTokens was chosen
	Step       int         `json:"step"`
	Sampler    batch.State `json:"sampler"`
	Epochs     float64     `json:"epochs"`
	// Rows counts the lines of metrics.jsonl.
	Rows int `json:"rows"`
	// Validated is the step of the last validation.
	Validated int `json:"validated"`
	// Best is nil until then, and always without dev sets. Stale counts those since that used patience.
	Best  *validation `json:"best"`
	Stale int         `json:"stale"`
	// Work is what all updates came to, and Logged what they had at the last training row.
	Work   work `json:"work"`
	Logged work `json:"logged"`
	// Skipped counts the updates with a non-finite gradient, as of that row.
	Skipped int `json:"skipped"`
}

// work measures updates, with their batching and without validation or saving.
type work struct {
	Tokens  int64   `json:"target_tokens"`
	Seconds float64 `json:"seconds"`
}

// speedSince returns target tokens a second.
func (w work) speedSince(earlier work) float64 {
	if w.Seconds <= earlier.Seconds {
		return 0
	}
	return float64(w.Tokens-earlier.Tokens) / (w.Seconds - earlier.Seconds)
}

func (s *state) outOfPatience() bool { return s.Plan.Patience > 0 && s.Stale >= s.Plan.Patience }

// Stopped is the error of a run that was interrupted or ran out of time, and can be continued.
type Stopped struct {
	// Step is the last update that is saved, and Budget the number planned. Both are zero if training had not begun.
	Step, Budget int
	// Round is that of back-translation, whose training the other two then describe.
	Round int
}

func (s Stopped) Error() string {
	place := "stopped before training"
	switch {
	case s.Budget > 0 && s.Round > 0:
		place = fmt.Sprintf("stopped and saved at step %d of %d in round %d", s.Step, s.Budget, s.Round)
	case s.Budget > 0:
		place = fmt.Sprintf("stopped and saved at step %d of %d", s.Step, s.Budget)
	case s.Round > 0:
		place = fmt.Sprintf("stopped and saved while making the pairs of round %d", s.Round)
	}
	return place + "; run the same command to continue"
}

// ExitCode is EX_TEMPFAIL, by which a job script knows to queue itself again.
func (Stopped) ExitCode() int { return 75 }

// loop trains from its state to the end of the plan.
type loop struct {
	state
	best *model.Model // the model of state.Best

	options  Options
	learner  learner
	sampler  sampler
	recorder recorder
	claims   *claims
	// losses reads the learner, and score does not. Both are nil without dev sets.
	losses func() ([]float64, error)
	score  func(ctx context.Context, m *model.Model, losses []float64) (validation, error)
	// These let updates go on while a model is scored, and while the folder is written.
	scoresAside, recordsAside bool
	scoring                   *scoring

	now      func() time.Time
	deadline time.Time // zero for none

	bar              *progress.Bar
	shownAt, savedAt time.Time
	unsaved          bool
}

// run returns nil once the last checkpoint is saved, and [Stopped] after saving an earlier one.
func (l *loop) run(ctx context.Context) error {
	l.bar = l.options.Progress.Start("training", int64(l.Plan.Budget))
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
		if err := l.validateIfDue(ctx); err != nil && !errors.Is(err, ctx.Err()) {
			return err
		}
		if ctx.Err() != nil {
			return l.stop(ctx)
		}
		if l.Step >= l.Plan.Budget || l.outOfPatience() {
			return l.save(ctx)
		}
		if l.Step > first && (l.Step == l.options.pauseAt || !l.deadline.IsZero() && !l.now().Before(l.deadline)) {
			return l.stop(ctx)
		}
		if l.options.CheckpointEvery.Due(l.Step, l.now().Sub(l.savedAt)) {
			if err := l.save(ctx); err != nil {
				return err
			}
		}
		if err := l.update(); err != nil {
			return err
		}
	}
}

func (l *loop) stop(ctx context.Context) error {
	if err := l.save(ctx); err != nil {
		return err
	}
	return Stopped{Step: l.Step, Budget: l.Plan.Budget}
}

// update makes one step, and logs and shows it when due.
func (l *loop) update() error {
	start := l.now()
	batch := l.sampler.Next()
	if float64(l.Step) < l.options.BothWays*float64(l.Plan.Budget) {
		batch.ReverseHalf()
	}
	factor := l.options.Schedule.Factor(l.Step+1, l.Plan.Budget)
	if err := l.learner.Step(l.Step+1, batch.Source, batch.Target, factor); err != nil {
		return fmt.Errorf("step %d: %w", l.Step+1, err)
	}
	l.Step++
	l.unsaved = true
	l.Epochs = l.sampler.Epochs()
	l.Work.Tokens += int64(batch.TargetTokens())
	l.Work.Seconds += l.now().Sub(start).Seconds()

	logging := l.Step%l.options.LogEvery == 0 || l.Step == l.Plan.Budget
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
	if err := l.settle(); err != nil {
		return err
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
	row := trainingRow{
		Kind: "train", Step: l.Step, Epoch: l.Epochs,
		Loss: number(tally.Loss), GradientNorm: number(tally.GradientNorm), Skipped: tally.Skipped,
		LearningRate: factor * l.options.Optimizer.LearningRate,
		work:         l.Work, Speed: l.Work.speedSince(l.Logged),
	}
	if l.options.Optimizer.Name == "muon" {
		row.MuonLearningRate = factor * l.options.Optimizer.MuonLearningRate
	}
	if tally.Skipped > l.Skipped {
		l.options.Progress.Printf("step %d: %d updates so far were skipped for a non-finite gradient", l.Step, tally.Skipped)
	}
	l.Logged, l.Skipped = l.Work, tally.Skipped
	return errors.Join(l.learner.ResetTally(), l.record(row))
}

func (l *loop) record(row any) error {
	l.Rows++
	return l.recorder.appendMetrics(row)
}

// saveModel saves a model without the directions that it has not learned.
func (l *loop) saveModel(m *model.Model, unlearned []lang.Direction) error {
	return l.recorder.saveModel(l.claims.withdraw(m, unlearned))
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
	c := checkpoint{state: l.state}
	if c.learner, err = l.learner.State(); err != nil {
		return err
	}
	if l.best != nil {
		c.best = l.best.Weights
	}
	if err := l.recorder.saveCheckpoint(c); err != nil {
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

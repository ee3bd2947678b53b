package train

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tolk-mt/tolk/internal/engine"
	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/train/learn"
	"github.com/tolk-mt/tolk/train/team"
)

// Job is what a [Trainer] works on, and where.
type Job struct {
	// Model is what training starts from. If it has weights, they are fine-tuned.
	Model  *model.Model
	Corpus *Corpus
	// Claims, unless nil, keeps a fine-tuned model from naming directions that it has not learned.
	Claims *Claims
	// MaxLengthRatio, unless zero, replaces the model's in validation.
	MaxLengthRatio float64
	// From, unless nil, is where an earlier trainer left off.
	From *Checkpoint

	Machine Machine
	// Device is what [Machine.OpenDevice] returned. The caller closes it.
	Device engine.Device
}

// Recorder keeps what a training produces. Its methods are called one at a time, in order.
type Recorder interface {
	// Rewind forgets all but the first rows, since the later ones will come again. It returns how many are left.
	Rewind(rows int) (kept int, err error)
	AppendRow(row Row) error
	// SaveModel is given each model that is the best so far or, while none is validated, the latest.
	SaveModel(m *model.Model) error
	SaveCheckpoint(c Checkpoint) error
}

// Pause says when [Trainer.Run] saves and returns early. It makes at least one update first.
type Pause struct {
	// A zero field does not count.
	Time time.Time
	Step int
}

// ErrPaused is the error of a training that was interrupted or paused, and has saved a checkpoint.
var ErrPaused = errors.New("training was paused and saved")

// Summary describes a training. Its time is that of the updates with their batching, over all calls.
type Summary struct {
	Steps                 int     `json:"steps"`
	Epochs                float64 `json:"epochs"`
	Seconds               float64 `json:"seconds"`
	TargetTokens          int64   `json:"target_tokens"`
	TargetTokensPerSecond float64 `json:"target_tokens_per_second"`
	// BestStep is the step of the model that was kept.
	BestStep     int  `json:"best_step"`
	StoppedEarly bool `json:"stopped_early"`
	Parameters   int  `json:"parameters"`
}

// AddWork adds the updates and the time of another training.
func (s *Summary) AddWork(other Summary) {
	s.Steps += other.Steps
	s.Epochs += other.Epochs
	s.Seconds += other.Seconds
	s.TargetTokens += other.TargetTokens
	s.TargetTokensPerSecond = Work{s.TargetTokens, s.Seconds}.speedSince(Work{})
}

// Outcome is what a training came to.
type Outcome struct {
	// Model is the one that is kept, with every direction that it began with.
	Model   *model.Model
	Summary Summary
	// Dev has that model's greedy scores.
	Dev Scores
}

// Trainer is one training, with its memory on the device.
type Trainer struct {
	loop      *loop
	learner   *team.Learner
	validator *validator
}

// New builds all that training needs, and records nothing. The caller closes the result.
func New(job Job, o Options) (*Trainer, error) {
	if err := o.Check(); err != nil {
		return nil, err
	}
	validator, err := newValidator(job, o)
	if err != nil {
		return nil, err
	}
	l := &loop{
		options:   o,
		progress:  job.Machine.Progress,
		sampler:   job.Corpus.sampler,
		claims:    job.Claims,
		fineTunes: len(job.Model.Weights) > 0,
		now:       time.Now,
	}
	if job.From != nil {
		l.state = job.From.state
	}
	batchTokens := job.Corpus.batchTokens(o.Budget)
	devBatches := float64(validator.targetTokens()) / float64(batchTokens)
	l.adopt(newTimetable(o, job.Corpus.Steps, devBatches))

	ranks := job.Machine.Team
	if l.OtherRanks != ranks.Size()-1 { // a rank's share of a batch changes
		l.OtherRanks, l.PassTokens = ranks.Size()-1, 0
	}
	learning := learn.Options{
		Seed: o.Seed, Regularization: o.Regularization, Optimizer: o.Optimizer, PassTokens: l.PassTokens,
	}
	learner, err := ranks.NewLearner(job.Device, job.Model, learning, batchTokens)
	if err != nil {
		return nil, err
	}
	l.learner, l.PassTokens = learner, learner.PassTokens()
	if len(job.Corpus.Dev) > 0 {
		l.score = validator.score
		l.losses = func() ([]float64, error) { return validator.losses(learner) }
	}
	// On a CPU, all else would take its time from the updates. A team's ranks do one thing at a time.
	l.recordsAside = job.Device.Limits().Overlaps
	l.scoresAside = l.recordsAside && ranks == nil

	t := &Trainer{loop: l, learner: learner, validator: validator}
	if err := t.restore(job); err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

// restore takes up the weights and the sampler of the job's checkpoint, if it has one.
func (t *Trainer) restore(job Job) error {
	if job.From == nil {
		return nil
	}
	l := t.loop
	err := errors.Join(t.learner.Restore(job.From.learner), job.Corpus.sampler.Restore(l.Sampler))
	if err != nil {
		return fmt.Errorf("the checkpoint of step %d does not fit this run: %w", l.Step, err)
	}
	if l.Best == nil {
		return nil
	}
	l.best = job.Model.With(job.From.best)
	if l.Best.Step == 0 && l.claims != nil { // a checkpoint of a version 1 run does not say so
		l.Best.Unlearned = l.claims.added
	}
	return nil
}

// Step returns the number of updates that have been made.
func (t *Trainer) Step() int { return t.loop.Step }

// Run brings the recorder in line with the checkpoint, and trains until the budget or the patience is spent.
// If ctx is cancelled or the pause comes, it saves and returns [ErrPaused]. It may be called once.
func (t *Trainer) Run(ctx context.Context, recorder Recorder, pause Pause) (Outcome, error) {
	l := t.loop
	l.recorder, l.pause = recorder, pause
	if err := l.rewind(); err != nil {
		return Outcome{}, err
	}
	if err := l.run(ctx); err != nil {
		return Outcome{}, err
	}
	if l.Step < l.Timetable.Budget {
		l.progress.Printf("stopping early: %d validations have not beaten step %d", l.Stale, l.Best.Step)
	}
	return l.outcome()
}

// Close frees the device's memory.
func (t *Trainer) Close() {
	t.validator.warm.close()
	t.loop.claims.close()
	t.learner.Close()
}

func (l *loop) outcome() (o Outcome, err error) {
	o = Outcome{Model: l.best, Dev: Scores{}}
	o.Summary = Summary{BestStep: l.Step, StoppedEarly: l.Step < l.Timetable.Budget}
	o.Summary.AddWork(Summary{Steps: l.Step, Epochs: l.Epochs, Seconds: l.Work.Seconds, TargetTokens: l.Work.Tokens})
	if l.Best != nil {
		o.Summary.BestStep, o.Dev = l.Best.Step, l.Best.Sets
	}
	if o.Model == nil {
		o.Model, err = l.learner.Model()
		if err != nil {
			return o, err
		}
	}
	o.Summary.Parameters = o.Model.Parameters()
	return o, nil
}

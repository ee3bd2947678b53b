package run

import (
	"context"
	"time"

	"github.com/tolk-mt/tolk/data"
	"github.com/tolk-mt/tolk/eval"
	"github.com/tolk-mt/tolk/langid"
	"github.com/tolk-mt/tolk/model"
)

// Options describes a run. It has no defaults but those stated here: a number that training needs, such as
// a learning rate, is an error if it is zero, and zero switches off dropout, decay, clipping and the warm-up.
type Options struct {
	Folder string
	Seed   uint64

	// Data's base, budget, threads and progress are set from the fields here.
	Data         data.Options
	BPEDropout   float64
	Architecture model.Architecture
	// Base, unless nil, is the model to fine-tune. It has that architecture.
	Base *model.Model
	// BaseIdentifier, unless nil, knows the base's languages, of which the corpus may lack some.
	BaseIdentifier *langid.Identifier
	// Search is kept with the model and used on the test sets. Validation is greedy. A MaxLengthRatio of
	// zero is the base's or the default, or more if the corpus needs it.
	Search model.Search

	// Budget sizes the batches and the run.
	Budget    data.Budget
	Optimizer Optimizer
	Schedule  Schedule
	model.Regularization
	// BothWays is the first part of the budget, in which every other pair is learned backwards.
	BothWays float64

	// ValidateEvery is in updates; zero chooses from the budget and the size of the dev sets.
	ValidateEvery int
	Select        Select
	// Patience is how many validations in a row may fail to improve after the warm-up. Zero is no limit,
	// and nil chooses one that cannot cut a short run.
	Patience *int
	// BLEU's language is set for each direction, and its Lowercase holds for chrF too.
	BLEU eval.BLEUOptions

	Backtranslation Backtranslation

	CheckpointEvery Interval
	// LogEvery is the updates between training rows of metrics.jsonl.
	LogEvery int
	// StopAfter, unless zero, ends the call with a [Stopped] at the first update past that time.
	StopAfter time.Duration

	// Config is written to config.yaml. Settings holds, by the name that the user knows, each choice
	// that must not change while the run lasts; the corpus and the budget are checked without it.
	Config   []byte
	Settings map[string]string
	// Tailor, unless nil, returns these options once the corpus has decided what is still open. Those
	// have the decisions in Chosen, by the names of Settings. A run that continues passes its earlier ones.
	Tailor func(ctx context.Context, m Machine, earlier map[string]string) (Options, error)
	Chosen map[string]string
	// Defaults are the settings that were left to tolk. Restore, unless nil, returns these options with
	// the values that those had when the run began.
	Defaults map[string]string
	Restore  func(earlier map[string]string) Options

	Machine

	// Refreshed, unless nil, is called whenever the run's report has been brought up to date.
	Refreshed func()
	// pauseAt, unless zero, ends the call with a [Stopped] at that step, as an earlier run was.
	pauseAt int
	// ofRound marks a training within a round of back-translation.
	ofRound bool
	// began is set once the options are tailored, and kept then describes each default that was restored.
	began *beginning
	kept  []string
}

package run

import (
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/tolk-mt/tolk/data"
	"github.com/tolk-mt/tolk/internal/progress"
	"github.com/tolk-mt/tolk/run/config"
	"github.com/tolk-mt/tolk/run/folder"
	"github.com/tolk-mt/tolk/train"
)

// Run is a configuration, with where and how it is to be trained.
type Run struct {
	Config *config.Config
	// Pinned is what the run shares with others, until it has its own rules and held-out sets.
	Pinned data.Pinned
	Call
}

// Call says where and for how long to work. Another call on the same run may say otherwise.
type Call struct {
	Folder string
	// StopAfter, unless zero, ends the call with a [Stopped] at the first update past that time.
	StopAfter time.Duration
	// Refreshed, unless nil, is called whenever the run's report has been brought up to date.
	Refreshed func()
	train.Machine
}

// Load reads a configuration file, or else the recipe of that name. Each override is a "key=value", as for --set.
func Load(source string, overrides ...string) (Run, error) {
	c, err := config.Load(source, overrides)
	if err != nil {
		return Run{}, err
	}
	r := New(c)
	_, err = r.Options() // which finds the mistakes that no single key shows
	return r, err
}

// New returns a silent run on the best device, in the folder runs/NAME.
func New(c *config.Config) Run { return Run{Config: c, Call: Call{Folder: c.DefaultFolder()}} }

// ReportTo has the run write its messages and progress to w, as the command does to standard error.
func (r *Run) ReportTo(w io.Writer) { r.Progress = progress.New(w) }

// Options returns what the configuration says as it stands. The settings that wait for the corpus are zero.
func (r Run) Options() (Options, error) {
	given, err := r.Config.Options()
	given.Data.Pinned = r.Pinned
	return Options{Options: given, Call: r.Call}, err
}

// Resolve returns final options, for a run that has a manifest or, if that is nil, for a new one.
func (r Run) Resolve(ctx context.Context, earlier *folder.Manifest) (o Options, err error) {
	if err := r.Check(); err != nil {
		return o, err
	}
	if earlier != nil {
		r.Config, err = r.Config.Restore(earlier.OpenValues())
		if err != nil {
			return o, err
		}
	}
	if r.Config.IsOpen() {
		r.Config, err = r.choose(ctx)
		if err != nil {
			return o, err
		}
	}
	return r.Options()
}

// choose measures the corpus, and returns the configuration with the settings that suit it.
func (r Run) choose(ctx context.Context) (*config.Config, error) {
	open, err := r.Config.Options()
	if err != nil {
		return nil, err
	}
	corpora := open.DataWithBase()
	corpora.Progress = r.Progress
	size, err := data.Measure(ctx, corpora)
	if err != nil {
		return nil, err
	}
	return r.Config.Choose(size)
}

// continuing is [Run.Resolve] and then [Options.Continuing].
func (r Run) continuing(ctx context.Context, earlier *folder.Manifest) (Options, error) {
	o, err := r.Resolve(ctx, earlier)
	if err != nil {
		return o, err
	}
	return o.Continuing(earlier)
}

// Train trains and scores, or continues to, or returns the results of a finished run. If ctx is cancelled or
// [Call.StopAfter] passes, it saves and returns a [Stopped].
func (r Run) Train(ctx context.Context) (*folder.Results, error) {
	return perform(ctx, Options{Call: r.Call}, r.Resolve)
}

// Finished returns the results that [Run.Train] would return at once, or nil if it has work to do.
// It writes nothing in the run folder and needs no lock on it.
func (r Run) Finished(ctx context.Context) (*folder.Results, error) {
	f := folder.At(r.Folder)
	// The manifest is read first: a larger budget removes the old results before it replaces that.
	earlier, err := f.ReadManifest()
	if earlier == nil {
		return nil, err
	}
	o, err := r.continuing(ctx, earlier)
	if err != nil {
		return nil, err
	}
	if err := o.refuseChanges(earlier); err != nil {
		return nil, err
	}
	results := f.FinishedResults()
	if results == nil {
		return nil, nil
	}
	c, now, err := openCorpus(ctx, o)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(f.Refuse(earlier.ChangedData(now)), c.close()); err != nil {
		return nil, err
	}
	if !earlier.SameLength(now) || o.searchChanged(earlier) {
		return nil, nil
	}
	results.Select = c.respell(o.Training.Select)
	return results, nil
}

// Prepare does all of a new run's work on the data, and touches no run folder. The caller closes the result.
func (r Run) Prepare(ctx context.Context) (*data.Prepared, error) { return r.prepareAs(ctx, nil) }

// prepareAs prepares the data as the run with a manifest does, if there is one.
func (r Run) prepareAs(ctx context.Context, earlier *folder.Manifest) (*data.Prepared, error) {
	o, err := r.continuing(ctx, earlier)
	if err != nil {
		return nil, err
	}
	return o.prepare(ctx)
}

// HeldOutTests returns the test sets that the run holds out, or will once it begins, for other runs' Pinned.
func (r Run) HeldOutTests(ctx context.Context) ([]data.HeldOutSet, error) {
	earlier, err := folder.At(r.Folder).ReadManifest()
	if err != nil {
		return nil, err
	}
	prepared, err := r.prepareAs(ctx, earlier)
	if err != nil {
		return nil, err
	}
	sets := slices.DeleteFunc(prepared.Pinned.HeldOut, func(s data.HeldOutSet) bool { return s.Role != "test" })
	return sets, prepared.Close()
}

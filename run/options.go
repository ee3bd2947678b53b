package run

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"time"

	"github.com/tolk-mt/tolk/data"
	"github.com/tolk-mt/tolk/run/config"
	"github.com/tolk-mt/tolk/run/folder"
)

// Options are a run's final ones: each package's own, and those of the call.
type Options struct {
	config.Options
	Call

	// Started, unless zero, is when StopAfter began to count.
	Started time.Time
	// PauseAt, unless zero, ends the call with a [Stopped] at that step.
	PauseAt int

	// began is set by [Options.Continuing].
	began *folder.Beginning
	// ofRound marks a training within a round of back-translation.
	ofRound bool
}

// Train is [Run.Train] with nothing left to resolve.
func (o Options) Train(ctx context.Context) (*folder.Results, error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	return perform(ctx, o, func(context.Context, *folder.Manifest) (Options, error) { return o, nil })
}

func (c Call) check() error {
	switch {
	case c.Folder == "":
		return errors.New("no run folder is given")
	case c.StopAfter < 0:
		return errors.New("the intervals of logging and validation, and the time to stop after, must be positive")
	}
	return c.Check()
}

func (o Options) check() error {
	if o.Backtranslation.Rounds > 0 && o.Data.Backtranslation == nil {
		return errors.New("rounds of back-translation need the data's options for them")
	}
	return cmp.Or(o.Call.check(), o.Training.Check(), o.Backtranslation.Check())
}

// Continuing returns the options with the data rules, the held-out sets and the beginning of the run that has
// a manifest, or with a beginning of their own if that is nil. Options keep the first beginning that they get.
func (o Options) Continuing(earlier *folder.Manifest) (_ Options, err error) {
	began := &folder.Beginning{Search: o.Search, Monolingual: len(o.Data.Monolingual)}
	if earlier != nil {
		began = &earlier.Beginning
		o.Data.Pinned, err = earlier.Pin(o.Data.Pinned)
	}
	o.began = cmp.Or(o.began, began)
	return o, err
}

// BoundSettings returns the settings as a manifest holds them, with the content of the models that they name.
func (o Options) BoundSettings() map[string]string {
	settings := map[string]string{}
	maps.Copy(settings, o.Settings)
	settings[folder.BaseKey] = folder.ModelSetting(o.Base)
	if o.Backtranslation.Rounds > 0 {
		settings[folder.ReverseKey] = folder.ModelSetting(o.Backtranslation.Reverse)
	}
	return settings
}

// refuseChanges returns an error if the settings are those of another run.
func (o Options) refuseChanges(earlier *folder.Manifest) error {
	return folder.At(o.Folder).Refuse(earlier.ForbiddenChanges(o.BoundSettings(), len(o.Data.Monolingual)))
}

// searchChanged reports whether a finished run is asked for another search than its tests were scored with.
func (o Options) searchChanged(earlier *folder.Manifest) bool {
	if len(o.Settings) == 0 {
		return folder.At(o.Folder).SearchesOtherwise(o.Search)
	}
	return earlier.SearchChanged(o.Settings)
}

// hasAddedText reports whether there is monolingual text that round 0 does not read.
func (o Options) hasAddedText() bool { return len(o.Data.Monolingual) > o.began.Monolingual }

// Inputs hashes the files that the run reads, in the order of its manifest. It needs [Options.Continuing].
func (o Options) Inputs(ctx context.Context) ([]data.Input, error) {
	files := o.DataWithBase()
	if o.Backtranslation.Rounds == 0 {
		files = o.began.FirstRoundData(files)
	}
	files.Threads, files.Progress = o.Threads, o.Progress
	return data.Inputs(ctx, files)
}

func (o Options) prepare(ctx context.Context) (*data.Prepared, error) {
	d := o.DataWithBase()
	d.Budget, d.Threads, d.Progress = o.Training.Budget, o.Threads, o.Progress
	return data.Prepare(ctx, d)
}

package run

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/tolk-mt/tolk/internal/engine"
	"github.com/tolk-mt/tolk/langid"
	"github.com/tolk-mt/tolk/run/folder"
	"github.com/tolk-mt/tolk/run/report"
)

// job is one call that trains, with the lock on its folder.
type job struct {
	Options
	folder *folder.Folder
	views  *report.Views
	device engine.Device
	corpus *corpus
	// earlier is the folder's manifest, or nil, and now the one that replaces it.
	earlier *folder.Manifest
	now     folder.Manifest

	stage   Stopped // how far training is, for an interruption outside the loop
	trained bool    // the folder has been readied for updates
}

// resolver returns final options for a folder's manifest, which may be nil.
type resolver func(ctx context.Context, earlier *folder.Manifest) (Options, error)

// perform locks the folder before it resolves the options, since they depend on its manifest.
// Until then, it needs only their call and their start.
func perform(ctx context.Context, o Options, resolve resolver) (results *folder.Results, err error) {
	if err := o.Call.check(); err != nil {
		return nil, err
	}
	j := &job{Options: o}
	j.Started = cmp.Or(o.Started, time.Now())
	j.folder, err = folder.Open(o.Folder, o.Progress)
	if err != nil {
		return nil, err
	}
	j.views = &report.Views{Folder: j.folder, Refreshed: o.Refreshed}
	defer func() { err = errors.Join(err, j.views.Close(), j.folder.Close()) }()

	results, err = j.openAndComplete(ctx, resolve)
	if err == nil || j.trained { // a call that failed before it trained leaves the folder as it was
		j.views.Refresh()
	}
	if err != nil && errors.Is(err, ctx.Err()) {
		return nil, j.stage
	}
	if err != nil {
		return nil, err
	}
	results.Dir, results.Select = o.Folder, j.Training.Select
	return results, nil
}

// openAndComplete holds the device and the corpus while the job is done.
func (j *job) openAndComplete(ctx context.Context, resolve resolver) (results *folder.Results, err error) {
	j.earlier, err = j.folder.ReadManifest()
	if err != nil {
		return nil, err
	}
	j.device, err = j.OpenDevice()
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, j.device.Close()) }()
	j.Progress.Printf("device: %s", j.device.Name())
	if j.Team != nil {
		j.Progress.Printf("sharing the work among %s", j.Team)
	}

	if err := j.settle(ctx, resolve); err != nil {
		return nil, err
	}
	j.corpus, j.now, err = openCorpus(ctx, j.Options)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, j.corpus.close()) }()
	j.Data.Pinned = j.corpus.Pinned // so that the rounds get the same rules, sets and files
	j.Training.Select = *j.now.Select
	j.now.Device = j.device.Name()
	j.now.Inherit(j.earlier)
	return j.complete(ctx)
}

// settle gives the job its final options, and refuses those of another run.
func (j *job) settle(ctx context.Context, resolve resolver) error {
	o, err := resolve(ctx, j.earlier)
	if err != nil {
		return err
	}
	o.Started = j.Started
	j.Options, err = o.Continuing(j.earlier)
	if err != nil || j.earlier == nil {
		return err
	}
	if err := j.refuseChanges(j.earlier); err != nil {
		return err
	}
	for _, notice := range j.Notices {
		j.Progress.Printf("%s", notice)
	}
	if j.hasAddedText() && j.Backtranslation.Rounds == 0 {
		j.Progress.Printf("text was added to data.monolingual; set backtranslation.rounds to use it")
	}
	return nil
}

// complete does whatever the run still lacks.
func (j *job) complete(ctx context.Context) (*folder.Results, error) {
	if j.earlier != nil {
		if err := j.folder.Refuse(j.earlier.ChangedData(j.now)); err != nil {
			return nil, err
		}
		results, err := j.alreadyTrained(ctx)
		if results != nil || err != nil {
			return results, err
		}
	}
	if err := j.checkReverse(); err != nil {
		return nil, err
	}
	if j.now.Rounds > 0 {
		return j.trainRounds(ctx)
	}
	results, err := j.trainAndTest(ctx)
	if err != nil {
		return nil, err
	}
	return results, j.folder.WriteJSON(folder.ResultsFile, results) // which marks the run as finished
}

// alreadyTrained returns the results of a finished run with today's search, or nil if there is more to do.
func (j *job) alreadyTrained(ctx context.Context) (*folder.Results, error) {
	results := j.folder.FinishedResults()
	switch {
	case results == nil || !j.earlier.SameLength(j.now):
		return nil, nil
	case !j.searchChanged(j.earlier):
		j.Progress.Printf("%s is finished; a larger budget would continue it", j.Folder)
		return results, nil
	case j.now.Rounds > 0: // each is scored again in its turn
		return nil, nil
	}
	j.stage = Stopped{Step: results.Train.Steps, Budget: j.now.Budget}
	if err := j.rescore(ctx, j.folder, results); err != nil {
		return nil, err
	}
	m := j.now
	m.Build, m.Device, m.Ranks = j.earlier.Build, j.earlier.Device, j.earlier.Ranks // nothing was trained
	return results, j.bind(m)
}

// bind ties the folder to a manifest.
func (j *job) bind(m folder.Manifest) error {
	if err := j.folder.WriteJSON(folder.ManifestFile, m); err != nil {
		return err
	}
	if err := j.folder.WriteHeldOut(j.corpus.Prepared); err != nil {
		return err
	}
	if j.YAML == nil {
		return nil
	}
	return j.folder.WriteEditable(folder.ConfigFile, j.YAML)
}

// deadline is zero for a call that may take as long as it needs.
func (j *job) deadline() time.Time {
	if j.StopAfter == 0 {
		return time.Time{}
	}
	return j.Started.Add(j.StopAfter)
}

// identifier tells apart the languages of the corpus and of the base.
func (j *job) identifier() *langid.Identifier {
	return langid.Merge(j.corpus.LearnIdentifier(), j.BaseIdentifier)
}

package run

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/tolk-mt/tolk/data"
	"github.com/tolk-mt/tolk/internal/engine"
	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/train/learn"
)

// run is one call of [Run].
type run struct {
	Options
	started time.Time
	folder  *folder
	corpus  *runCorpus
	stage   Stopped // how far training is, for an interruption outside the loop
}

// Run trains and scores, or continues to, or returns the results of a finished run. If ctx is
// cancelled or [Options.StopAfter] passes, it saves and returns a [Stopped].
func Run(ctx context.Context, o Options) (*Results, error) { return runSince(ctx, o, time.Now()) }

// runSince counts [Options.StopAfter] from the given time.
func runSince(ctx context.Context, o Options, started time.Time) (results *Results, err error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	r := &run{Options: o, started: started}
	if r.folder, err = openFolder(o.Folder, o.Progress); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, r.folder.close()) }()
	r.folder.views.then = o.Refreshed
	results, err = r.complete(ctx)
	r.folder.refreshViews(err)
	if err != nil && errors.Is(err, ctx.Err()) {
		return nil, r.stage
	} else if err != nil {
		return nil, err
	}
	results.folder, results.selection = o.Folder, r.Select
	return results, nil
}

func (r *run) complete(ctx context.Context) (results *Results, err error) {
	earlier, err := r.folder.readManifest()
	if err != nil {
		return nil, err
	}
	device, err := r.OpenDevice()
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, device.Close()) }()
	r.Progress.Printf("device: %s", device.Name())
	if r.Team != nil {
		r.Progress.Printf("sharing the work among %s", r.Team)
	}

	if err := r.settle(ctx, earlier); err != nil {
		return nil, err
	}
	corpus, now, closeData, err := openData(ctx, r.Options)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, closeData()) }()
	r.corpus, r.Data.Pinned = corpus, corpus.Pinned // so that the rounds get the same rules, sets and files
	r.Select.Directions = corpus.spelled(r.Select.Directions)
	now.Select, now.Device, now.Ranks = &r.Select, device.Name(), r.Team.Size()
	now.inherit(earlier)
	if earlier != nil {
		if err := r.folder.refuse(earlier.changedData(now)); err != nil {
			return nil, err
		}
		if results, err := r.alreadyTrained(ctx, earlier, now); results != nil || err != nil {
			return results, err
		}
	}
	if err := r.checkReverse(); err != nil {
		return nil, err
	}
	if results, err = r.firstRound(ctx, device, earlier, now); err != nil {
		return nil, err
	}
	if now.Rounds > 0 {
		return r.rounds(ctx, results)
	}
	return results, r.folder.writeJSON(resultsFile, results) // which marks the run as finished
}

// settle completes the options, and refuses those of another run.
func (r *run) settle(ctx context.Context, earlier *manifest) (err error) {
	if r.Options, err = r.tailored(ctx, earlier); err != nil || earlier == nil {
		return err
	}
	if err := r.folder.refuse(earlier.forbiddenChanges(r.Options)); err != nil {
		return err
	}
	for _, notice := range r.kept {
		r.Progress.Printf("%s", notice)
	}
	if r.hasAddedText() && r.Backtranslation.Rounds == 0 {
		r.Progress.Printf("text was added to data.monolingual; set backtranslation.rounds to use it")
	}
	return nil
}

// alreadyTrained returns the results of a finished run with today's search, or nil if there is more to do.
func (r *run) alreadyTrained(ctx context.Context, earlier *manifest, now manifest) (*Results, error) {
	results := r.folder.finishedResults()
	switch {
	case results == nil || !earlier.sameLength(now):
		return nil, nil
	case !r.folder.searchChanged(earlier, r.Options):
		r.Progress.Printf("%s is finished; a larger budget would continue it", r.Folder)
		return results, nil
	case now.Rounds > 0: // each is scored again in its turn
		return nil, nil
	}
	r.stage = Stopped{Step: results.Train.Steps, Budget: now.Budget}
	if err := r.rescore(ctx, r.folder, results); err != nil {
		return nil, err
	}
	now.Build, now.Device, now.Ranks = earlier.Build, earlier.Device, earlier.Ranks // nothing was trained
	return results, r.claim(now)
}

// firstRound trains and scores the model that any rounds of back-translation start from.
func (r *run) firstRound(ctx context.Context, device engine.Device, earlier *manifest, now manifest) (*Results, error) {
	if earlier != nil && earlier.Budget == now.Budget && now.Rounds > 0 {
		if results, err := r.resumeRounds(ctx, earlier, now); results != nil || err != nil {
			return results, err
		}
	}
	results, err := r.train(ctx, device, earlier, now)
	if err != nil || now.Rounds == 0 {
		return results, err
	}
	return results, r.folder.keepFirstRound(results)
}

// resumeRounds returns the results of round 0 if it is finished, and then marks the run as unfinished.
func (r *run) resumeRounds(ctx context.Context, earlier *manifest, now manifest) (*Results, error) {
	f := r.folder
	if results := f.finishedResults(); results != nil && earlier.Rounds == 0 {
		if err := f.keepFirstRound(results); err != nil {
			return nil, err
		}
	}
	if f.within(roundFolder(0, "")).finishedResults() == nil {
		return nil, nil
	}
	if err := os.RemoveAll(f.path(resultsFile)); err != nil { // each round has its own
		return nil, err
	}
	if err := r.claim(now); err != nil {
		return nil, err
	}
	return r.finishedRound(ctx, roundFolder(0, ""))
}

// train trains to the end of the budget, and scores the model that is kept.
func (r *run) train(ctx context.Context, device engine.Device, earlier *manifest, now manifest) (*Results, error) {
	saved, err := r.folder.loadCheckpoint()
	if err != nil {
		return nil, err
	}
	if saved == nil && r.folder.has(resultsFile) {
		return nil, fmt.Errorf("%s is finished and its checkpoints are gone, so it cannot continue; "+
			"train into a new folder with --out", r.Folder)
	}
	end, err := r.runLoop(ctx, device, saved, earlier, now)
	if err != nil {
		return nil, err
	}
	r.stage = Stopped{Step: end.Step, Budget: end.Plan.Budget}
	return r.test(ctx, end)
}

// ending is what a training came to.
type ending struct {
	state
	// model is the one that is kept, with every direction of the corpus.
	model  *model.Model
	claims *claims
}

// runLoop frees the learner before it returns, since the tests need the device.
func (r *run) runLoop(ctx context.Context, device engine.Device, saved *checkpoint, earlier *manifest, now manifest) (
	ending, error,
) {
	l, release, err := r.newLoop(device, saved)
	if err != nil {
		return ending{}, err
	}
	defer release()
	if err := r.begin(ctx, l, earlier, now); err != nil {
		return ending{}, err
	}
	if err := l.run(ctx); err != nil {
		return ending{}, err
	}
	if l.Step < l.Plan.Budget {
		r.Progress.Printf("stopping early: %d validations have not beaten step %d", l.Stale, l.Best.Step)
	}
	end := ending{state: l.state, model: l.best, claims: l.claims}
	if end.model == nil {
		end.model, err = l.learner.Model()
	}
	return end, err
}

// newLoop builds all that training needs, from a checkpoint if there is one, and writes nothing.
func (r *run) newLoop(device engine.Device, saved *checkpoint) (l *loop, release func(), err error) {
	c := r.corpus
	m, err := c.newModel(r.Options)
	if err != nil {
		return nil, nil, err
	}
	v, err := newValidator(r.Options, c.Dev, c.Backtranslated, m)
	if err != nil {
		return nil, nil, err
	}
	l = &loop{options: r.Options, sampler: c.sampler, recorder: r.folder, claims: r.newClaims(), now: time.Now}
	if saved != nil {
		l.state = saved.state
	}
	batchTokens := c.batchTokens(r.Budget)
	if l.Plan.Budget != c.budget {
		if l.outOfPatience() {
			l.Stale = 0
		}
		l.Plan = newPlan(r.Options, c.budget, float64(v.targetTokens())/float64(batchTokens))
	}
	if r.StopAfter > 0 {
		l.deadline = r.started.Add(r.StopAfter)
	}

	if l.OtherRanks != r.Team.Size()-1 { // a rank's share of a batch changes
		l.OtherRanks, l.PassTokens = r.Team.Size()-1, 0
	}

	o := r.Optimizer
	learner, err := r.Team.NewLearner(device, m, learn.Options{
		Seed: r.Seed, Regularization: r.Regularization, Optimizer: learn.Optimizer(o), PassTokens: l.PassTokens,
	}, batchTokens)
	if err != nil {
		return nil, nil, err
	}
	l.learner, l.PassTokens = learner, learner.PassTokens()
	if len(c.Dev) > 0 {
		l.score = v.score
		l.losses = func() ([]float64, error) { return v.losses(learner) }
	}
	// On a CPU, all else would take its time from the updates. A team's ranks do one thing at a time.
	l.recordsAside = device.Limits().Overlaps
	l.scoresAside = l.recordsAside && r.Team == nil
	if saved != nil {
		if err := errors.Join(learner.Restore(saved.learner), c.sampler.Restore(l.Sampler)); err != nil {
			learner.Close()
			return nil, nil, fmt.Errorf("the checkpoint of step %d does not fit this run: %w", l.Step, err)
		}
	}
	if l.Best != nil {
		l.best = m.With(saved.best)
		if l.Best.Step == 0 && l.claims != nil { // a checkpoint of a version 1 run does not say so
			l.Best.Unlearned = l.claims.added
		}
	}
	r.announce(l, m)
	return l, func() { v.close(); learner.Close() }, nil
}

func (r *run) announce(l *loop, m *model.Model) {
	c, say := r.corpus, r.Progress.Printf
	if c.Synthetic {
		say("this corpus is synthetic: it is generated from a small grammar")
	}
	say("%s", c.Report)
	if len(r.Chosen) > 0 {
		say("chosen for a corpus of this size:")
	}
	for _, key := range slices.Sorted(maps.Keys(r.Chosen)) {
		say("  %s: %s", key, r.Chosen[key])
	}
	say("model: %d parameters, %d subwords; budget: %d steps, %.1f epochs", m.Parameters(), c.BPE.Size(), c.budget, c.epochs())
	if len(c.Inherited) > 0 && !r.ofRound {
		say("the model also knows %v, which will get worse; to keep a direction, train on its pairs too", c.Inherited)
	}
	if l.score == nil {
		say("there is no dev set, so the last model is kept")
	}
	if l.Step > 0 {
		say("continuing from step %d", l.Step)
	}
}

// begin makes the folder agree with the loop's state. Nothing is written before it.
func (r *run) begin(ctx context.Context, l *loop, earlier *manifest, now manifest) (err error) {
	f := r.folder
	// What a smaller budget came to moves aside first: beside the new manifest it would pass for its own.
	if err := f.setAside(resultsFile, "results-%d.json", l.Step); err != nil {
		return err
	}
	if earlier != nil && earlier.Budget != now.Budget {
		if err := f.setAside(roundsFolder, roundsFolder+"-%d", earlier.Budget); err != nil {
			return err
		}
	}
	if err := r.claim(now.trainingFrom(l.Step, r.Options)); err != nil {
		return err
	}
	if err := r.corpus.WriteDropped(f.path(data.DroppedFile)); err != nil {
		return err
	}
	if l.Rows, err = f.openMetrics(l.Rows); err != nil {
		return err
	}
	incumbent, err := r.incumbent(ctx)
	if err != nil {
		return err
	}
	if incumbent != nil {
		r.Progress.Printf("%s stays that of %s until a new round beats it", f.path(modelFolder), incumbent.KeptFrom)
		f.modelIn = roundFolder(0, "")
		if err := f.copyOutcome(incumbent); err != nil {
			return err
		}
	}
	if l.best == nil {
		return nil
	}
	return l.saveModel(l.best, l.Best.Unlearned)
}

// claim binds the folder to a manifest.
func (r *run) claim(m manifest) error {
	if err := r.folder.writeJSON(manifestFile, m); err != nil {
		return err
	}
	if err := r.folder.writeHeldOut(r.corpus.Prepared); err != nil || r.Config == nil {
		return err
	}
	return r.folder.writeEditable(configFile, r.Config)
}

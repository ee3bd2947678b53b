package run

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/tolk-mt/tolk/data"
	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/run/folder"
	"github.com/tolk-mt/tolk/train"
)

// trainAndTest trains to the end of the budget, and scores the model that is kept.
func (j *job) trainAndTest(ctx context.Context) (*folder.Results, error) {
	r := &recorder{folder: j.folder, models: j.folder, views: j.views, checkpoints: j.folder.Checkpoints()}
	training, err := j.newTraining(r.checkpoints)
	if err != nil {
		return nil, err
	}
	outcome, err := j.train(ctx, training, r)
	if closeErr := r.log.Close(); closeErr != nil {
		err = errors.Join(err, closeErr)
	}
	if err != nil {
		return nil, err
	}
	judged, err := training.Claims.Judge(ctx, outcome)
	if err != nil {
		return nil, err
	}
	results := &folder.Results{
		Train: outcome.Summary, Dev: outcome.Dev, Unlearned: judged.Unlearned, Forgotten: judged.Forgotten,
		Synthetic: j.corpus.Synthetic, Dir: r.models.Dir, Directions: judged.Model.Directions,
	}
	return results, j.test(ctx, r.models, judged.Model, results)
}

// newTraining starts from the newest checkpoint, if there is one.
func (j *job) newTraining(checkpoints *train.Checkpoints) (t train.Job, err error) {
	t = train.Job{
		Corpus: j.corpus.Corpus, MaxLengthRatio: j.began.Search.MaxLengthRatio, Machine: j.Machine, Device: j.device,
	}
	t.From, err = checkpoints.Load()
	if err != nil {
		return t, err
	}
	if t.From == nil && j.folder.Has(folder.ResultsFile) {
		return t, fmt.Errorf("%s is finished and its checkpoints are gone, so it cannot continue; "+
			"train into a new folder with --out", j.Folder)
	}
	t.Model, err = j.corpus.newModel(j.Options)
	if err != nil {
		return t, err
	}
	if err := j.checkSelection(); err != nil {
		return t, err
	}
	if j.Base != nil {
		t.Claims = train.NewClaims(j.Base, t.Corpus, j.identifier, j.Machine)
	}
	return t, nil
}

// checkSelection lets the selection name directions that only later rounds train.
func (j *job) checkSelection() error {
	hasSyntheticPairs := j.Data.Backtranslation != nil && j.Data.Backtranslation.Corpora != nil
	if hasSyntheticPairs { // round 0 has checked it
		return nil
	}
	for _, d := range j.Training.Select.Directions {
		validated := slices.ContainsFunc(j.corpus.Dev, func(set data.Set) bool { return set.Direction == d })
		if !validated && !slices.Contains(j.corpus.Backtranslated, d) {
			return fmt.Errorf("train.select.directions: no dev set has %s as a trained direction; "+
				"add one under data.dev, or leave that direction out", d)
		}
	}
	return nil
}

// train frees the trainer before it returns, since the tests need the device.
func (j *job) train(ctx context.Context, training train.Job, r *recorder) (train.Outcome, error) {
	trainer, err := train.New(training, j.Training)
	if err != nil {
		return train.Outcome{}, err
	}
	defer trainer.Close()
	j.announce(training.Model, trainer.Step())
	if err := j.readyFolder(trainer.Step()); err != nil {
		return train.Outcome{}, err
	}
	if err := j.publishIncumbent(ctx, r); err != nil {
		return train.Outcome{}, err
	}
	outcome, err := trainer.Run(ctx, r, train.Pause{Time: j.deadline(), Step: j.PauseAt})
	j.stage = Stopped{Step: trainer.Step(), Budget: j.corpus.Steps}
	if errors.Is(err, train.ErrPaused) {
		return outcome, j.stage
	}
	return outcome, err
}

func (j *job) announce(m *model.Model, step int) {
	c, say := j.corpus, j.Progress.Printf
	if c.Synthetic {
		say("this corpus is synthetic: it is generated from a small grammar")
	}
	say("%s", c.Report)
	if len(j.Chosen) > 0 {
		say("chosen for a corpus of this size:")
	}
	for _, key := range slices.Sorted(maps.Keys(j.Chosen)) {
		say("  %s: %s", key, j.Chosen[key])
	}
	say("model: %d parameters, %d subwords; budget: %d steps, %.1f epochs",
		m.Parameters(), c.BPE.Size(), c.Steps, c.Epochs())
	if len(c.Inherited) > 0 && !j.ofRound {
		say("the model also knows %v, which will get worse; to keep a direction, train on its pairs too", c.Inherited)
	}
	if len(c.Dev) == 0 {
		say("there is no dev set, so the last model is kept")
	}
	if step > 0 {
		say("continuing from step %d", step)
	}
}

// readyFolder makes the folder that of a run which trains on after a step. Nothing is written before it.
func (j *job) readyFolder(step int) error {
	// What a smaller budget came to moves aside first: beside the new manifest it would pass for its own.
	if err := j.folder.SetResultsAside(step); err != nil {
		return err
	}
	if j.earlier != nil && j.earlier.Budget != j.now.Budget {
		if err := j.folder.SetRoundsAside(j.earlier.Budget); err != nil {
			return err
		}
	}
	phase := j.now.Latest()
	phase.From, phase.MaxEpochs, phase.MaxSteps = step, j.Training.Budget.Epochs, j.Training.Budget.Steps
	phase.Precision, phase.UsedPrecision = j.Precision, j.device.Precision()
	if err := j.bind(j.now.WithPhase(phase)); err != nil {
		return err
	}
	j.trained = true
	return j.corpus.WriteDropped(j.folder.Path(data.DroppedFile))
}

// publishIncumbent leaves model/ to the best round of a smaller budget, if there is one.
func (j *job) publishIncumbent(ctx context.Context, r *recorder) error {
	incumbent, err := j.incumbent(ctx)
	if err != nil || incumbent == nil {
		return err
	}
	j.Progress.Printf("%s stays that of %s until a new round beats it",
		j.folder.Path(folder.ModelDir), incumbent.KeptFrom)
	r.models = j.folder.FirstRound()
	return j.folder.CopyOutcome(incumbent)
}

package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/tolk-mt/tolk/data"
	"github.com/tolk-mt/tolk/internal/shuffle"
	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/run/backtranslate"
	"github.com/tolk-mt/tolk/run/folder"
)

// trainRounds completes round 0 and then the others, each as a run in a folder of its own, and publishes the best.
func (j *job) trainRounds(ctx context.Context) (*folder.Results, error) {
	first, err := j.firstRound(ctx)
	if err != nil {
		return nil, err
	}
	incumbent, err := j.incumbent(ctx)
	if err != nil {
		return nil, err
	}
	own := &lineage{options: j.Options, directions: j.corpus.Backtranslated, best: first}
	reverse := j.reverseLineage()
	history, best := []folder.Round{first.AsRound(0, nil)}, 0
	for round := 1; round <= j.Backtranslation.Rounds; round++ {
		// A run that continues passes its finished rounds again, and model/ must not go back with it.
		if !j.folder.Within(folder.RoundDir(round, "")).Has(folder.ResultsFile) {
			if err := j.folder.CopyOutcome(own.bestBeside(incumbent, round-1)); err != nil {
				return nil, err
			}
		}
		results, generated, err := j.round(ctx, round, own, reverse)
		if err != nil {
			return nil, err
		}
		history = append(history, results.AsRound(round, generated))
		isBest := own.consider(results)
		if isBest {
			best = round
		}
		j.Progress.Printf("round %d is finished; the best on dev data is round %d", round, best)
	}

	kept := own.bestBeside(incumbent, j.Backtranslation.Rounds)
	if err := j.folder.CopyOutcome(kept); err != nil {
		return nil, err
	}
	if kept == incumbent {
		best = -1
	}
	results := kept.WithRounds(history, best)
	results.Forgotten = slices.Concat(first.Forgotten, lang.Directions(kept.Forgotten).Without(first.Forgotten))
	return results, j.folder.WriteJSON(folder.ResultsFile, results)
}

// firstRound trains and scores the model that the rounds start from, unless that is done.
func (j *job) firstRound(ctx context.Context) (*folder.Results, error) {
	if j.earlier != nil && j.earlier.Budget == j.now.Budget {
		results, err := j.resumeRounds(ctx)
		if results != nil || err != nil {
			return results, err
		}
	}
	results, err := j.trainAndTest(ctx)
	if err != nil {
		return nil, err
	}
	return results, j.folder.KeepFirstRound(results)
}

// resumeRounds returns the results of round 0 if it is finished, and then marks the run as unfinished.
func (j *job) resumeRounds(ctx context.Context) (*folder.Results, error) {
	f := j.folder
	if results := f.FinishedResults(); results != nil && j.earlier.Rounds == 0 {
		if err := f.KeepFirstRound(results); err != nil {
			return nil, err
		}
	}
	if f.FirstRound().FinishedResults() == nil {
		return nil, nil
	}
	if err := os.RemoveAll(f.Path(folder.ResultsFile)); err != nil { // each round has its own
		return nil, err
	}
	if err := j.bind(j.now); err != nil {
		return nil, err
	}
	return j.finishedRound(ctx, f.FirstRound())
}

// finishedRound returns the results of a round with the run's search, or nil if it is not finished.
func (j *job) finishedRound(ctx context.Context, f *folder.Folder) (*folder.Results, error) {
	results := f.FinishedResults()
	if results == nil || !f.SearchesOtherwise(j.Search) {
		return results, nil
	}
	return results, j.rescore(ctx, f, results)
}

// round makes the pairs of a round and trains the run's own model on them.
func (j *job) round(ctx context.Context, round int, own, reverse *lineage) (
	*folder.Results, []backtranslate.Counts, error,
) {
	j.stage = Stopped{Round: round}
	teacher, err := j.teacher(ctx, round, own, reverse)
	if err != nil {
		return nil, nil, err
	}
	return j.improve(ctx, round, own, teacher)
}

// teacher returns the best model for translating a round's monolingual text. A reverse model is trained
// before round 1, and before each later round it learns from the run's own, if there is text for that.
func (j *job) teacher(ctx context.Context, round int, own, reverse *lineage) (*model.Model, error) {
	switch {
	case j.Backtranslation.Reverse != nil:
		return j.Backtranslation.Reverse, nil
	case reverse == nil:
		return own.load()
	case reverse.best == nil:
		j.Progress.Printf("round %d: training a reverse model", round)
		results, err := j.trainInRound(ctx, round, reverse.options, reverse.suffix)
		if err != nil {
			return nil, err
		}
		reverse.consider(results)
	case len(reverse.directions) > 0:
		m, err := own.load()
		if err != nil {
			return nil, err
		}
		results, _, err := j.improve(ctx, round, reverse, m)
		if err != nil {
			return nil, err
		}
		reverse.consider(results)
	}
	return reverse.load()
}

// improve has a teacher make pairs, and fine-tunes a lineage's best model on them and the real ones.
func (j *job) improve(ctx context.Context, round int, l *lineage, teacher *model.Model) (
	*folder.Results, []backtranslate.Counts, error,
) {
	j.Progress.Printf("round %d: back-translating for %v", round, l.directions)
	o := l.options
	o.Training.Seed = shuffle.Mix(j.Training.Seed, uint64(round))
	corpora, generated, err := j.generate(ctx, round, l, teacher, o.Training.Seed)
	if err != nil {
		return nil, nil, err
	}
	o.Base, err = l.load()
	if err != nil {
		return nil, nil, err
	}
	o.Data = o.Data.ForRound(*j.Data.Backtranslation, corpora)
	o.Training.BothWays, o.Training.Budget.Epochs = 0, 0
	o.Training.Budget.Steps = cmp.Or(j.Backtranslation.Steps, j.roundSteps(backtranslate.Kept(generated)))
	results, err := j.trainInRound(ctx, round, o, l.suffix)
	return results, generated, err
}

// generate has a teacher make the synthetic corpora of a round for a lineage.
func (j *job) generate(ctx context.Context, round int, l *lineage, teacher *model.Model, seed uint64) (
	corpora []data.Synthetic, generated []backtranslate.Counts, err error,
) {
	dir, err := filepath.Abs(j.folder.Path(folder.RoundDir(round, l.suffix+folder.SyntheticSuffix)))
	if err != nil {
		return nil, nil, err
	}
	translator, err := j.NewTranslator(teacher)
	if err != nil {
		return nil, nil, err
	}
	defer func() { err = errors.Join(err, translator.Close()) }()
	r := backtranslate.Round{Texts: j.corpus.Monolingual, Directions: l.directions, Seed: seed, Identifier: j.identifier()}
	r.Job = backtranslate.Job{
		Folder: dir, Search: j.Backtranslation.Search, Ranks: j.Team.Size(), Pause: j.checkTime, Progress: j.Progress,
	}
	return r.Run(ctx, translator)
}

// checkTime ends a call whose time is up.
func (j *job) checkTime() error {
	if j.StopAfter > 0 && !time.Now().Before(j.deadline()) {
		return j.stage
	}
	return nil
}

// longestRound bounds the updates of a round, unless round 0 had more.
const longestRound = 100_000

// roundSteps returns the budget of round 0, or one pass over some synthetic pairs if that is more.
func (j *job) roundSteps(pairs int) int {
	sentences := float64(pairs) * (1 + j.Data.Backtranslation.Ratio) / (1 - j.Data.Denoising)
	return max(j.corpus.Steps, min(longestRound, j.corpus.StepsFor(sentences)))
}

// trainInRound completes one training of a round.
func (j *job) trainInRound(ctx context.Context, round int, o Options, suffix string) (*folder.Results, error) {
	f := j.folder.Within(folder.RoundDir(round, suffix))
	if suffix == "" {
		results, err := j.finishedRound(ctx, f)
		if results != nil || err != nil {
			return results, err
		}
	} else if results := f.FinishedResults(); results != nil { // a reverse model keeps its first search
		return results, nil
	}
	results, err := j.roundOptions(o, f.Dir).Train(ctx)
	if stopped, ok := errors.AsType[Stopped](err); ok {
		stopped.Round = round
		return nil, stopped
	}
	if err != nil {
		return nil, fmt.Errorf("round %d: %w", round, err)
	}
	return results, nil
}

// roundOptions makes some options those of a run within this one, which has no configuration and no rounds.
func (j *job) roundOptions(o Options, dir string) Options {
	optimizer := &o.Training.Optimizer
	optimizer.LearningRate = cmp.Or(j.Backtranslation.LearningRate, optimizer.LearningRate)
	optimizer.MuonLearningRate = cmp.Or(j.Backtranslation.MuonLearningRate, optimizer.MuonLearningRate)
	o.Backtranslation = backtranslate.Options{}
	o.YAML, o.Settings, o.Chosen, o.Defaults, o.Notices = nil, nil, nil, nil, nil
	o.Folder, o.Refreshed, o.PauseAt, o.ofRound = dir, j.views.Refresh, 0, true
	o.began = &folder.Beginning{Search: j.began.Search, Monolingual: len(o.Data.Monolingual)}
	return o
}

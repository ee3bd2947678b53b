package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/tolk-mt/tolk/data"
	"github.com/tolk-mt/tolk/internal/shuffle"
	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/run/backtranslate"
	"github.com/tolk-mt/tolk/translate"
)

// lineage is a model that rounds improve: the run's own, or the reverse one that serves it.
type lineage struct {
	// options describe its round 0, and suffix ends the names of its folders.
	options Options
	suffix  string
	// directions get synthetic pairs.
	directions []lang.Direction
	// best is nil until it is trained.
	best *Results
}

// consider keeps a round if it is the best so far. Without dev scores that is the latest.
func (l *lineage) consider(results *Results) bool {
	better := l.best == nil || len(results.Dev) == 0 || results.Dev.lead(l.best.Dev, l.options.Select) > 0
	if better {
		l.best = results
	}
	return better
}

// load returns the best model with the search that the run began with, so that a later one changes no round.
func (l *lineage) load() (*model.Model, error) {
	m, err := translate.Load(l.best.folder)
	if err != nil {
		return nil, err
	}
	return withSearch(m, l.options.began.Search), nil
}

func roundFolder(round int, suffix string) string {
	return filepath.Join(roundsFolder, fmt.Sprint(round, suffix))
}

// rounds runs the rounds after the first, each as a run in a folder of its own, and publishes the best.
func (r *run) rounds(ctx context.Context, first *Results) (*Results, error) {
	incumbent, err := r.incumbent(ctx)
	if err != nil {
		return nil, err
	}
	own := &lineage{options: r.Options, directions: r.corpus.Backtranslated, best: first}
	reverse, history, chosen := r.reverseLineage(), []Round{newRound(0, first, nil)}, 0
	var kept *Results
	for round := 0; ; round++ {
		kept = own.bestBeside(incumbent, round)
		last := round == r.Backtranslation.Rounds
		// A run that continues passes its finished rounds again, and model/ must not go back with it.
		if last || !r.folder.has(filepath.Join(roundFolder(round+1, ""), resultsFile)) {
			if err := r.folder.copyOutcome(kept); err != nil {
				return nil, err
			}
		}
		if last {
			break
		}
		results, generated, err := r.round(ctx, round+1, own, reverse)
		if err != nil {
			return nil, err
		}
		history = append(history, newRound(round+1, results, generated))
		if own.consider(results) {
			chosen = round + 1
		}
		r.Progress.Printf("round %d is finished; the best on dev data is round %d", round+1, chosen)
	}
	if kept == incumbent { // its work counts too, but it is none of these rounds
		history, chosen = append(history, Round{}), len(history)
	}
	results := kept.withRounds(history, chosen)
	results.Rounds = results.Rounds[:r.Backtranslation.Rounds+1]
	results.Forgotten = slices.Concat(first.Forgotten, without(kept.Forgotten, first.Forgotten))
	return results, r.folder.writeJSON(resultsFile, results)
}

// bestBeside returns the lineage's best after a round, unless the incumbent is better. Without dev
// scores, any new round but round 0 takes its place.
func (l *lineage) bestBeside(incumbent *Results, round int) *Results {
	if incumbent == nil {
		return l.best
	}
	unscored := len(incumbent.Dev) == 0
	if unscored && round == 0 || incumbent.Dev.lead(l.best.Dev, l.options.Select) > 0 {
		return incumbent
	}
	return l.best
}

// round makes the pairs of a round and trains the run's own model on them.
func (r *run) round(ctx context.Context, round int, own, reverse *lineage) (*Results, []backtranslate.Counts, error) {
	r.stage = Stopped{Round: round}
	teacher, err := r.teacher(ctx, round, own, reverse)
	if err != nil {
		return nil, nil, err
	}
	return r.improve(ctx, round, own, teacher)
}

// reverseLineage returns nil if the run's own model or a named one translates the monolingual text.
func (r *run) reverseLineage() *lineage {
	c := r.corpus
	suffice := func(trained []lang.Direction) bool {
		return !slices.ContainsFunc(lang.Reversed(c.Backtranslated), func(d lang.Direction) bool {
			return !slices.Contains(trained, d) && lang.PivotFor(trained, d) == ""
		})
	}
	// Inherited directions do not count: fine-tuning without them soon has the model copy its input.
	if r.Backtranslation.Reverse != nil || suffice(c.Directions) {
		return nil
	}
	l := &lineage{options: r.Options, suffix: reverseSuffix}
	l.options.Data, l.options.Select.Directions = r.Data.Reversed(c.Directions), nil
	if r.Base != nil && !suffice(slices.Concat(c.Directions, r.Base.Directions)) { // else the reverse is fine-tuned too
		l.options.Base, l.options.BaseIdentifier, l.options.Data.BPE.Size = nil, nil, r.Base.Vocabulary
	}
	l.directions = slices.DeleteFunc(lang.Reversed(c.Directions), func(d lang.Direction) bool {
		return !slices.ContainsFunc(c.Monolingual, func(t data.Text) bool { return t.Language == d.To })
	})
	return l
}

// teacher returns the best model for translating a round's monolingual text. A reverse model is
// trained before round 1, and before each later round it learns from the run's own, if there is text for that.
func (r *run) teacher(ctx context.Context, round int, own, reverse *lineage) (*model.Model, error) {
	switch {
	case r.Backtranslation.Reverse != nil:
		return r.Backtranslation.Reverse, nil
	case reverse == nil:
		return own.load()
	case reverse.best == nil:
		r.Progress.Printf("round %d: training a reverse model", round)
		results, err := r.nested(ctx, round, reverse.options, reverse.suffix)
		if err != nil {
			return nil, err
		}
		reverse.consider(results)
	case len(reverse.directions) > 0:
		m, err := own.load()
		if err != nil {
			return nil, err
		}
		results, _, err := r.improve(ctx, round, reverse, m)
		if err != nil {
			return nil, err
		}
		reverse.consider(results)
	}
	return reverse.load()
}

// improve has a teacher make pairs, and fine-tunes a lineage's best model on them and the real ones.
func (r *run) improve(ctx context.Context, round int, l *lineage, teacher *model.Model) (*Results, []backtranslate.Counts, error) {
	r.Progress.Printf("round %d: back-translating for %v", round, l.directions)
	o := l.options
	o.Seed = shuffle.Mix(r.Seed, uint64(round))
	corpora, generated, err := r.generate(ctx, roundFolder(round, l.suffix+"-synthetic"), l.directions, teacher, o.Seed)
	if err != nil {
		return nil, nil, err
	}
	if o.Base, err = l.load(); err != nil {
		return nil, nil, err
	}
	o.Data, o.BothWays = o.Data.ForRound(*r.Data.Backtranslation, corpora), 0
	o.Budget.Epochs, o.Budget.Steps = 0, cmp.Or(r.Backtranslation.Steps, r.roundSteps(generated))
	results, err := r.nested(ctx, round, o, l.suffix)
	return results, generated, err
}

// longestRound bounds the updates of a round, unless round 0 had more.
const longestRound = 100_000

func (r *run) roundSteps(generated []backtranslate.Counts) int {
	pairs := 0
	for _, counts := range generated {
		pairs += counts.Kept
	}
	sentences := float64(pairs) * (1 + r.Data.Backtranslation.Ratio) / (1 - r.Data.Denoising)
	return max(r.corpus.budget, min(longestRound, ceil(sentences/r.corpus.sampler.SentencesPerStep())))
}

// nested completes one training of a round.
func (r *run) nested(ctx context.Context, round int, o Options, suffix string) (*Results, error) {
	name := roundFolder(round, suffix)
	if suffix == "" {
		if results, err := r.finishedRound(ctx, name); results != nil || err != nil {
			return results, err
		}
	} else if results := r.folder.within(name).finishedResults(); results != nil {
		return results, nil
	}
	o.Optimizer.LearningRate = cmp.Or(r.Backtranslation.LearningRate, o.Optimizer.LearningRate)
	o.Optimizer.MuonLearningRate = cmp.Or(r.Backtranslation.MuonLearningRate, o.Optimizer.MuonLearningRate)
	o.Folder, o.Backtranslation = r.folder.path(name), Backtranslation{}
	o.Config, o.Settings, o.Chosen, o.Defaults, o.kept = nil, nil, nil, nil, nil
	o.Refreshed, o.ofRound, o.pauseAt = r.folder.refresh, true, 0
	o.began = &beginning{Search: r.began.Search, Monolingual: len(o.Data.Monolingual)}
	results, err := runSince(ctx, o, r.started)
	if stopped, ok := errors.AsType[Stopped](err); ok {
		stopped.Round = round
		return nil, stopped
	} else if err != nil {
		return nil, fmt.Errorf("round %d: %w", round, err)
	}
	return results, nil
}

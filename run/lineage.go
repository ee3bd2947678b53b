package run

import (
	"context"
	"fmt"
	"slices"

	"github.com/tolk-mt/tolk/data"
	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/run/folder"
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
	best *folder.Results
}

// consider keeps a round if it is the best so far. Without dev scores that is the latest.
func (l *lineage) consider(results *folder.Results) bool {
	better := l.best == nil || len(results.Dev) == 0 || l.options.Training.Select.Prefers(results.Dev, l.best.Dev)
	if better {
		l.best = results
	}
	return better
}

// bestBeside returns the lineage's best after a round, unless the incumbent is better. Without dev
// scores, any new round but round 0 takes its place.
func (l *lineage) bestBeside(incumbent *folder.Results, round int) *folder.Results {
	if incumbent == nil {
		return l.best
	}
	unchallenged := len(incumbent.Dev) == 0 && round == 0
	if unchallenged || l.options.Training.Select.Prefers(incumbent.Dev, l.best.Dev) {
		return incumbent
	}
	return l.best
}

// load returns the best model with the search that the run began with, so that a later one changes no round.
func (l *lineage) load() (*model.Model, error) {
	m, err := translate.Load(l.best.Dir)
	if err != nil {
		return nil, err
	}
	return m.WithSearch(l.options.began.Search), nil
}

// reverseLineage returns nil if the run's own model or a named one translates the monolingual text.
func (j *job) reverseLineage() *lineage {
	c := j.corpus
	// Inherited directions do not count: fine-tuning without them soon has the model copy its input.
	if j.Backtranslation.Reverse != nil || c.backtranslatableBy(c.Directions) {
		return nil
	}
	o := j.Options
	o.Data, o.Training.Select.Directions = j.Data.Reversed(c.Directions), nil
	baseIsOfNoUse := j.Base != nil && !c.backtranslatableBy(slices.Concat(c.Directions, j.Base.Directions))
	if baseIsOfNoUse { // else the reverse is fine-tuned too
		o.Base, o.BaseIdentifier, o.Data.BPE.Size = nil, nil, j.Base.Vocabulary
	}
	lacksText := func(d lang.Direction) bool {
		return !slices.ContainsFunc(c.Monolingual, func(t data.Text) bool { return t.Language == d.To })
	}
	directions := slices.DeleteFunc(lang.Reversed(c.Directions), lacksText)
	return &lineage{options: o, suffix: folder.ReverseSuffix, directions: directions}
}

// backtranslatableBy reports whether some trained directions lead back from all the text, directly or through a pivot.
func (c *corpus) backtranslatableBy(trained []lang.Direction) bool {
	for _, d := range lang.Reversed(c.Backtranslated) {
		if !slices.Contains(trained, d) && lang.PivotFor(trained, d) == "" {
			return false
		}
	}
	return true
}

// checkReverse refuses a named model that cannot translate the monolingual text.
func (j *job) checkReverse() error {
	if j.Backtranslation.Reverse == nil {
		return nil
	}
	known := j.Backtranslation.Reverse.Directions
	for _, d := range lang.Reversed(j.corpus.Backtranslated) {
		if !known.Reach(known.Respell(d)) {
			return fmt.Errorf("backtranslation.model: it translates %v, and pairs for %s need %s; "+
				"name another model, or limit backtranslation.directions", known, d.Reverse(), d)
		}
	}
	return nil
}

// incumbent returns the best round that smaller budgets came to, or nil. It stays the run's model until it is beaten.
func (j *job) incumbent(ctx context.Context) (*folder.Results, error) {
	earlier, name := lineage{options: j.Options}, ""
	for _, round := range j.folder.EarlierRounds() {
		results := j.folder.Within(round.Name).FinishedResults()
		if results == nil {
			continue
		}
		isBest := earlier.consider(results)
		if isBest {
			name = round.Name
		}
	}
	if name == "" {
		return nil, nil
	}
	results, err := j.finishedRound(ctx, j.folder.Within(name))
	if results != nil {
		results.KeptFrom = name
	}
	return results, err
}

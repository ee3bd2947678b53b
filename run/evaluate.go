package run

import (
	"context"
	"errors"
	"fmt"

	"github.com/tolk-mt/tolk/data"
	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/langid"
	"github.com/tolk-mt/tolk/run/config"
	"github.com/tolk-mt/tolk/train"
	"github.com/tolk-mt/tolk/translate"
)

// EvaluateOptions names test sets and says how to score them.
type EvaluateOptions struct {
	config.Evaluation
	// Dirs are the model folders or run folders behind the translator, if it has any. They have the held-out
	// lines of their runs, and the first has the identifier of its languages.
	Dirs []string
	train.Machine
}

// EvaluateDirs is [Evaluate] for the models in the options' Dirs. Several translate together.
func EvaluateDirs(ctx context.Context, o EvaluateOptions) (scores train.Scores, err error) {
	if err := o.Check(); err != nil {
		return nil, err
	}
	translator, err := o.OpenModels(o.Dirs...)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, translator.Close()) }()
	return Evaluate(ctx, translator, o)
}

// Evaluate scores a translator, over any system, on each test set and route that it can take, as the end of a run does.
func Evaluate(ctx context.Context, translator *translate.Translator, o EvaluateOptions) (train.Scores, error) {
	d := config.Options{Data: o.Data, Base: o.Base}.DataWithBase()
	d.Threads, d.Progress = o.Threads, o.Progress
	sets, err := unseenSets(ctx, o.Dirs, d)
	if err != nil {
		return nil, err
	}
	description := translator.Describe()
	sets, err = o.setsWithin(description.Directions, sets)
	if err != nil {
		return nil, err
	}
	scorer := train.Scorer{Machine: o.Machine, Settings: o.Scoring}
	if description.Multilingual && len(o.Dirs) > 0 {
		scorer.Identifier, err = langid.Load(translate.ModelDir(o.Dirs[0]))
		if err != nil {
			return nil, err
		}
	}
	scored, err := scorer.Score(ctx, translator, sets, o.Search)
	return scorer.WithWarnings(scored), err
}

// setsWithin returns the sets that some directions reach, in their codes.
func (o EvaluateOptions) setsWithin(known lang.Directions, sets []data.Set) ([]data.Set, error) {
	var reached []data.Set
	for _, set := range sets {
		set.Direction = known.Respell(set.Direction)
		if known.Reach(set.Direction) {
			reached = append(reached, set)
		} else {
			o.Progress.Printf("skipping %s %s, a direction that the model cannot translate", set.Name, set.Direction)
		}
	}
	if len(reached) > 0 {
		return reached, nil
	}
	name := "the translator"
	if len(o.Dirs) > 0 {
		name = o.Dirs[0]
	}
	return nil, fmt.Errorf("no test set is in a direction of %s, which translates %v; check directions and data.test",
		name, known)
}

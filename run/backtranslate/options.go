package backtranslate

import (
	"fmt"

	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/translate"
)

// Options describes the rounds that follow the first training, which is round 0.
// [data.Options.Backtranslation] says how their pairs are mixed in.
type Options struct {
	Rounds int
	// Reverse, unless nil, translates the monolingual text in every round.
	Reverse *model.Model
	// Search's languages and seed are set for each corpus.
	Search translate.Options
	// Steps is the budget of a round. Zero is that of round 0, or one pass over the synthetic pairs if that is more.
	Steps int
	// The rates, unless zero, replace the optimizer's in the rounds and for a reverse model.
	LearningRate, MuonLearningRate float64
}

// Check refuses numbers that make no sense.
func (o Options) Check() error {
	for _, field := range []struct {
		name  string
		value float64
	}{
		{"Rounds", float64(o.Rounds)}, {"Steps", float64(o.Steps)},
		{"LearningRate", o.LearningRate}, {"MuonLearningRate", o.MuonLearningRate},
	} {
		const below = 1 << 31
		inRange := field.value >= 0 && field.value < below
		if !inRange {
			return fmt.Errorf("the option Backtranslation.%s is %v; choose from 0 to below %d",
				field.name, field.value, int64(below))
		}
	}
	return nil
}

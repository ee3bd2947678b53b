package backtranslate

import (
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

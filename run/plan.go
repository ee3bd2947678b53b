package run

import (
	"cmp"
	"math"

	"github.com/tolk-mt/tolk/data"
)

// By default a run validates usualValidations times or every longestGap updates, whichever is more
// often, but only once it has trained on trainPerDevToken times as many tokens as the dev sets hold.
const (
	usualValidations = 10
	longestGap       = 2000
	trainPerDevToken = 30
)

// Default patience waits for both of these.
const (
	patienceValidations = 10
	patienceSteps       = 5000
)

// plan is the timetable of a run, in updates. It is settled once for each budget.
type plan struct {
	Budget        int `json:"budget"`
	ValidateEvery int `json:"validate_every"`
	// Patience is in validations; zero is no limit.
	Patience int `json:"patience"`
}

// newPlan takes the size of the dev sets in batches.
func newPlan(o Options, budget int, devBatches float64) plan {
	p := plan{Budget: budget}
	p.ValidateEvery = cmp.Or(o.ValidateEvery,
		max(min(ceil(float64(p.Budget)/usualValidations), longestGap), ceil(trainPerDevToken*devBatches)))
	p.Patience = max(patienceValidations, ceil(patienceSteps/float64(p.ValidateEvery)))
	if o.Patience != nil {
		p.Patience = *o.Patience
	}
	return p
}

func budgetSteps(b data.Budget, steps func(epochs float64) int) int {
	switch {
	case b.Epochs == 0:
		return b.Steps
	case b.Steps == 0:
		return steps(b.Epochs)
	}
	return min(b.Steps, steps(b.Epochs))
}

func ceil(x float64) int { return int(math.Ceil(x)) }

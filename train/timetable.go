package train

import (
	"cmp"
	"math"
)

// By default a training validates usualValidations times or every longestGap updates, whichever is more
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

// timetable is in updates. It is settled once for each budget.
type timetable struct {
	Budget        int `json:"budget"`
	ValidateEvery int `json:"validate_every"`
	// Patience is in validations; zero is no limit.
	Patience int `json:"patience"`
}

// newTimetable takes the size of the dev sets in batches.
func newTimetable(o Options, budget int, devBatches float64) timetable {
	usual := min(ceil(float64(budget)/usualValidations), longestGap)
	affordable := ceil(trainPerDevToken * devBatches)
	t := timetable{Budget: budget, ValidateEvery: cmp.Or(o.ValidateEvery, max(usual, affordable))}
	t.Patience = max(patienceValidations, ceil(patienceSteps/float64(t.ValidateEvery)))
	if o.Patience != nil {
		t.Patience = *o.Patience
	}
	return t
}

func ceil(x float64) int { return int(math.Ceil(x)) }

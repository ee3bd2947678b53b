package train

import "github.com/tolk-mt/tolk/data/batch"

// state is all that the loop needs to continue, beside the learner's weights and the best ones.
type state struct {
	Timetable  timetable   `json:"plan"`
	PassTokens int         `json:"pass_tokens"`
	OtherRanks int         `json:"other_ranks,omitempty"` // beside the leader, when PassTokens was chosen
	Step       int         `json:"step"`
	Sampler    batch.State `json:"sampler"`
	Epochs     float64     `json:"epochs"`
	// Rows counts those that were recorded.
	Rows int `json:"rows"`
	// Validated is the step of the last validation.
	Validated int `json:"validated"`
	// Best is nil until then, and always without dev sets. Stale counts those since that used patience.
	Best  *Validation `json:"best"`
	Stale int         `json:"stale"`
	// Work is what all updates came to, and Logged what they had at the last training row.
	Work   Work `json:"work"`
	Logged Work `json:"logged"`
	// Skipped counts the updates with a non-finite gradient, as of that row.
	Skipped int `json:"skipped"`
}

// adopt takes the timetable of a new budget, which renews spent patience.
func (s *state) adopt(t timetable) {
	if s.Timetable.Budget == t.Budget {
		return
	}
	if s.outOfPatience() {
		s.Stale = 0
	}
	s.Timetable = t
}

func (s *state) outOfPatience() bool {
	return s.Timetable.Patience > 0 && s.Stale >= s.Timetable.Patience
}

// Work measures updates, with their batching and without validation or saving.
type Work struct {
	Tokens  int64   `json:"target_tokens"`
	Seconds float64 `json:"seconds"`
}

// speedSince returns target tokens a second.
func (w Work) speedSince(earlier Work) float64 {
	if w.Seconds <= earlier.Seconds {
		return 0
	}
	return float64(w.Tokens-earlier.Tokens) / (w.Seconds - earlier.Seconds)
}

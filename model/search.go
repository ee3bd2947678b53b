package model

import (
	"cmp"
	"fmt"
	"math"
)

// Search holds the decoding settings that a model keeps as its defaults.
type Search struct {
	// Beam is the number of hypotheses kept for each sentence; 1 is greedy.
	Beam int `json:"beam"`
	// LengthPenalty divides a finished hypothesis's log-probability: "power" by length^Alpha,
	// "gnmt" by ((5 + length) / 6)^Alpha. The length counts the end of the sentence.
	LengthPenalty string  `json:"length_penalty"`
	Alpha         float64 `json:"alpha"`
	// MaxLengthRatio limits a translation to this many pieces per source piece, and ten more.
	MaxLengthRatio float64 `json:"max_length_ratio"`
}

// The values of [Search.LengthPenalty].
const (
	PowerPenalty = "power"
	GNMTPenalty  = "gnmt"
)

// MaxBeam is the widest beam.
const MaxBeam = 1000

// WidestLengthRatio is the largest [Search.MaxLengthRatio].
const WidestLengthRatio = 20

// DefaultSearch returns the settings that suit most models.
func DefaultSearch() Search {
	return Search{Beam: 5, LengthPenalty: PowerPenalty, Alpha: 1, MaxLengthRatio: 3}
}

// Validate reports settings out of range.
func (s Search) Validate() error {
	switch {
	case s.Beam < 1 || s.Beam > MaxBeam:
		return fmt.Errorf("the beam is %d; choose from 1 to %d", s.Beam, MaxBeam)
	case s.LengthPenalty != PowerPenalty && s.LengthPenalty != GNMTPenalty:
		return fmt.Errorf("the length penalty is %q; choose %s or %s", s.LengthPenalty, PowerPenalty, GNMTPenalty)
	case !(s.Alpha >= 0 && s.Alpha <= 10):
		return fmt.Errorf("alpha is %g; choose from 0 to 10", s.Alpha)
	case !(s.MaxLengthRatio > 0 && s.MaxLengthRatio <= WidestLengthRatio):
		return fmt.Errorf("the length ratio is %g; choose above 0 and up to %d", s.MaxLengthRatio, WidestLengthRatio)
	}
	return nil
}

// Penalty returns what the log-probability of a hypothesis is divided by. It never falls with length.
func (s Search) Penalty(length int) float64 {
	if s.LengthPenalty == GNMTPenalty {
		return math.Pow(float64(5+length)/6, s.Alpha)
	}
	return math.Pow(float64(length), s.Alpha)
}

// MaxLength returns the most pieces in the translation of a source of so many, ends of sentence included.
func (s Search) MaxLength(source int) int { return int(s.MaxLengthRatio*float64(source)) + 10 }

// WithSearch returns a copy of the model with another search. A zero search or length ratio leaves the model's own.
func (m *Model) WithSearch(search Search) *Model {
	changed := m.With(m.Weights)
	changed.Search = m.Search.ChangedTo(search)
	return changed
}

// ChangedTo returns the search that [Model.WithSearch] gives a model which has s.
func (s Search) ChangedTo(other Search) Search {
	changed := cmp.Or(other, s)
	changed.MaxLengthRatio = cmp.Or(other.MaxLengthRatio, s.MaxLengthRatio)
	return changed
}

package model

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tolk-mt/tolk/lang"
)

// Description is what a training run decides about its model.
type Description struct {
	Architecture Architecture `json:"architecture"`
	// Directions are those that the model was trained on.
	Directions lang.Directions `json:"directions"`
	// Tagged says that each source starts with the tag of the target language.
	Tagged bool `json:"tag_before_source"`
	// LongestSource and LongestTarget are the trained lengths in pieces, control symbols included.
	LongestSource int        `json:"longest_source"`
	LongestTarget int        `json:"longest_target"`
	Text          lang.Rules `json:"text"`
	Search        Search     `json:"search"`
	// Routes are for the untrained directions in which dev data compared both.
	Routes []Route `json:"routes,omitempty"`
}

// Route is the better way to translate a direction that was not trained.
type Route struct {
	Direction lang.Direction `json:"direction"`
	// Kind is [lang.ZeroShot], or [lang.Pivot] with the language in Pivot.
	Kind  lang.Route `json:"route"`
	Pivot string     `json:"pivot,omitempty"`
}

// LongestScored returns the longest sentence, in pieces, that a [Training] graph takes.
func (d Description) LongestScored() int { return max(d.LongestSource, d.LongestTarget, 256) }

// maxTrainedLength bounds the tables that a stored length makes a reader allocate.
const maxTrainedLength = 1 << 14

func (d Description) validateLengths() error {
	if min(d.LongestSource, d.LongestTarget) < 1 || max(d.LongestSource, d.LongestTarget) > maxTrainedLength {
		return fmt.Errorf("its longest sentences have %d and %d pieces; the limit is %d",
			d.LongestSource, d.LongestTarget, maxTrainedLength)
	}
	return nil
}

func (d Description) validateRoutes() error {
	if len(d.Directions) == 0 {
		return errors.New("it names no direction")
	}
	sources, targets := d.Directions.Sources(), d.Directions.Targets()
	for _, r := range d.Routes {
		zeroShot := r.Kind == lang.ZeroShot && r.Pivot == ""
		pivots := r.Kind == lang.Pivot && slices.Contains(sources, r.Pivot) && slices.Contains(targets, r.Pivot)
		if !zeroShot && !pivots {
			return fmt.Errorf("its route for %s is neither zero-shot nor a pivot through one of its languages", r.Direction)
		}
	}
	return nil
}

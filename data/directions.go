package data

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tolk-mt/tolk/lang"
)

// TrainedDirections returns the directions to train, in the order given or else in that of the corpora.
func (o Options) TrainedDirections() ([]lang.Direction, error) {
	o = o.withOneSpelling()
	var available []lang.Direction
	for _, c := range o.Train {
		available = append(available, c.offered()...)
	}
	available = distinct(available)
	if len(o.Directions) > 0 {
		if o.AllDirections {
			return nil, errors.New("directions: give either a list or all")
		}
		served, unserved := distinct(intersect(o.Directions, available)), without(o.Directions, available)
		if len(unserved) > 0 && (o.Backtranslation == nil || len(served) == 0) { // else it may make their pairs
			return nil, fmt.Errorf("directions: no training corpus has %s; choose among %v, or have backtranslation.rounds make its pairs", unserved[0], available)
		}
		return served, nil
	}
	if o.AllDirections || len(languagesOf(available)) > 2 {
		return available, nil
	}
	var chosen []lang.Direction
	for _, c := range o.Train {
		if len(c.Directions) == 0 {
			chosen = appendNew(chosen, available[0])
		}
		chosen = appendNew(chosen, c.Directions...)
	}
	return chosen, nil
}

// PlannedDirections returns those that get real or synthetic pairs, and those that the base brings beside the real ones.
func (o Options) PlannedDirections() (trained, inherited []lang.Direction, err error) {
	p, err := newPlan(o)
	if err != nil {
		return nil, nil, err
	}
	return distinct(slices.Concat(p.directions, p.backtranslated)), p.inherited, nil
}

// offered returns the directions that a corpus can serve.
func (c Corpus) offered() []lang.Direction {
	if len(c.Directions) > 0 {
		return c.Directions
	}
	return allDirections(c.Languages)
}

func allDirections(languages []string) []lang.Direction {
	var all []lang.Direction
	for _, from := range languages {
		for _, to := range languages {
			if from != to {
				all = append(all, lang.Direction{From: from, To: to})
			}
		}
	}
	return all
}

func languagesOf(directions []lang.Direction) []string {
	var languages []string
	for _, d := range directions {
		languages = appendNew(languages, d.From, d.To)
	}
	return languages
}

// needsTags reports whether there is more than one target language.
func needsTags(directions []lang.Direction) bool {
	return slices.ContainsFunc(directions, func(d lang.Direction) bool { return d.To != directions[0].To })
}

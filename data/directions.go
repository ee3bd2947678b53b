package data

import (
	"slices"

	"github.com/tolk-mt/tolk/data/internal/lists"
	"github.com/tolk-mt/tolk/lang"
)

// TrainedDirections returns the directions to train, in the order given or else in that of the corpora.
func (o Options) TrainedDirections() ([]lang.Direction, error) {
	o = o.withOneSpelling()
	var available []lang.Direction
	for _, c := range o.Train {
		available = append(available, c.offered()...)
	}
	available = lists.Distinct(available)
	if len(o.Directions) > 0 {
		return o.listedDirections(available)
	}
	if o.AllDirections || len(languagesOf(available)) > 2 {
		return available, nil
	}
	var chosen []lang.Direction
	for _, c := range o.Train {
		if len(c.Directions) == 0 {
			chosen = lists.AppendNew(chosen, available[0])
		}
		chosen = lists.AppendNew(chosen, c.Directions...)
	}
	return chosen, nil
}

// listedDirections returns those of o.Directions that have real pairs.
func (o Options) listedDirections(available []lang.Direction) ([]lang.Direction, error) {
	if o.AllDirections {
		return nil, optionErrorf("directions", "give either a list or all")
	}
	served := lists.Distinct(lists.Intersect(o.Directions, available))
	unserved := lists.Without(o.Directions, available)
	mayMakePairs := o.Backtranslation != nil && len(served) > 0
	if len(unserved) > 0 && !mayMakePairs {
		return nil, optionErrorf("directions", "no training corpus has %s; choose among %v, "+
			"or have backtranslation.rounds make its pairs", unserved[0], available)
	}
	return served, nil
}

// PlannedDirections returns those that get real or synthetic pairs, and those that the base brings
// beside the real ones.
func (o Options) PlannedDirections() (trained, inherited []lang.Direction, err error) {
	l, err := newLayout(o)
	if err != nil {
		return nil, nil, err
	}
	return lists.Distinct(slices.Concat(l.directions, l.backtranslated)), l.inherited, nil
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
		languages = lists.AppendNew(languages, d.From, d.To)
	}
	return languages
}

// needsTags reports whether there is more than one target language.
func needsTags(directions []lang.Direction) bool {
	return slices.ContainsFunc(directions, func(d lang.Direction) bool { return d.To != directions[0].To })
}

package run

import (
	"fmt"
	"strings"

	"github.com/tolk-mt/tolk/data"
	"github.com/tolk-mt/tolk/run/report/layout"
)

func (r *Record) roundsSection() layout.Section {
	section := layout.Section{Title: "Back-translation"}
	if r.first == nil {
		return section
	}
	by := r.selection()
	t := layout.Table{
		Header: []string{
			"round", "synthetic pairs", "updates", "dev BLEU", "dev chrF", "test BLEU", "test chrF",
			selectHeading(by), "model",
		},
		Notes: []string{"Each score is the mean over sets and directions, each on its better route."},
	}
	add := func(training *Record, results *Results) {
		var steps, chose, devBLEU, devChrF, testBLEU, testChrF, outcome string
		shown := func(score string) string { return strings.TrimPrefix(score, "-") }
		if results != nil {
			steps = layout.Count(results.Train.Steps)
			devBLEU, devChrF = shown(results.Dev.mean("bleu")), shown(results.Dev.mean("chrf"))
			testBLEU, testChrF = shown(results.Tests.mean("bleu")), shown(results.Tests.mean("chrf"))
		}
		if results != nil && selectHeading(by) != "" && !training.reverse {
			chose = shown(chosenScore(by, results.Dev))
		}
		switch {
		case results == nil:
			outcome = "not finished"
		case r.Finished() && r.results.bestRound() == training.round && !training.reverse:
			outcome = "kept"
		}
		t.Rows = append(t.Rows, []string{
			training.roundName(), layout.Count(training.syntheticPairs()), steps,
			devBLEU, devChrF, testBLEU, testChrF, chose, outcome,
		})
	}
	add(r, r.first)
	for _, round := range r.rounds {
		add(round, round.results)
	}
	if r.Finished() && r.results.KeptFrom != "" {
		t.Notes = append(t.Notes, "The model is that of "+r.results.KeptFrom+", a round of a smaller budget.")
	}
	section.Tables = []layout.Table{t.WithoutEmptyColumns()}
	if r.Finished() {
		section.Tables = append(section.Tables, syntheticTable(r.results.Rounds))
	}
	return section
}

func (r *Record) roundName() string {
	if r.reverse {
		return fmt.Sprintf("%d, reverse model", r.round)
	}
	return fmt.Sprint(r.round)
}

func (r *Record) syntheticPairs() int {
	pairs := 0
	for _, s := range r.manifest.Data {
		if s.Kind == data.SyntheticPairs {
			pairs += s.Kept
		}
	}
	return pairs
}

func syntheticTable(rounds []Round) layout.Table {
	t := layout.Table{
		Caption: "Monolingual text, before the filters of training",
		Header:  []string{"round", "text", "direction", "translated", "kept", "dropped"},
	}
	var dropped droppedColumn
	for _, round := range rounds {
		for _, c := range round.Synthetic {
			t.Rows = append(t.Rows, []string{
				fmt.Sprint(round.Round), c.Name, c.Direction.String(),
				layout.Count(c.Read), layout.Count(c.Kept), describeDropped(&dropped, c.Dropped),
			})
		}
	}
	t.Notes = dropped.notes(faultMeanings)
	return t
}

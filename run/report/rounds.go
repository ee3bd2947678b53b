package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tolk-mt/tolk/data"
	"github.com/tolk-mt/tolk/eval"
	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/run/backtranslate"
	"github.com/tolk-mt/tolk/run/folder"
	"github.com/tolk-mt/tolk/run/report/layout"
	"github.com/tolk-mt/tolk/train"
)

// roundColumns are the scores by which rounds are compared, on a page and in a terminal alike.
type roundColumns struct {
	metrics []string
	by      train.Select
}

func newRoundColumns(results *folder.Results, by train.Select) roundColumns {
	by.Metric = selectedMetric(by)
	return roundColumns{slices.Concat(results.Dev, results.Tests).Metrics(), by}
}

// selectedMetric is chrF for a run that does not say.
func selectedMetric(by train.Select) string { return cmp.Or(by.Metric, eval.KeyChrF) }

// showsChoice is false if the score that chooses among rounds has a column already.
func (c roundColumns) showsChoice() bool {
	return len(c.by.Directions) > 0 || c.by.Metric == train.Loss
}

func (c roundColumns) headings() []string {
	var headings []string
	for _, role := range []string{"dev", "test"} {
		for _, metric := range c.metrics {
			headings = append(headings, role+" "+eval.Title(metric))
		}
	}
	if !c.showsChoice() {
		return headings
	}
	words := []string{"chosen by dev", eval.Title(c.by.Metric)}
	for _, d := range c.by.Directions {
		words = append(words, d.String())
	}
	return append(headings, strings.Join(words, " "))
}

// cells has an empty one for a score that the round lacks. A reverse model is never chosen.
func (c roundColumns) cells(round folder.Round, reverse bool) []string {
	var cells []string
	for _, scores := range []train.Scores{round.Dev, round.Tests} {
		for _, metric := range c.metrics {
			cells = append(cells, Mean(scores, metric))
		}
	}
	switch {
	case !c.showsChoice():
		return cells
	case reverse:
		return append(cells, "")
	}
	return append(cells, Mean(c.selected(round.Dev), c.by.Metric))
}

// selected returns the dev scores that count. A run of version 1 may have stored its choice in other codes.
func (c roundColumns) selected(dev train.Scores) train.Scores {
	var scored lang.Directions
	for _, set := range dev {
		scored = append(scored, set.Direction)
	}
	var by train.Select
	for _, d := range c.by.Directions {
		by.Directions = append(by.Directions, scored.Spell(d)) // one that is not found selects nothing
	}
	return slices.DeleteFunc(slices.Clone(dev), func(set train.SetScore) bool { return !by.Counts(set.Direction) })
}

// Mean returns [train.Scores.Mean] as tables show it, or "" if there is none.
func Mean(scores train.Scores, metric string) string {
	mean, measured := scores.Mean(metric)
	if !measured {
		return ""
	}
	return train.FormatValue(metric, mean)
}

// roundsText is the table of rounds for a terminal.
func roundsText(results *folder.Results) string {
	columns := newRoundColumns(results, results.Select)
	lines := []string{"round\tsynthetic pairs\t" + strings.Join(columns.headings(), "\t")}
	for _, round := range results.Rounds {
		cells := []string{fmt.Sprint(round.Round), fmt.Sprint(backtranslate.Kept(round.Synthetic))}
		for _, cell := range columns.cells(round, false) {
			cells = append(cells, cmp.Or(cell, "-"))
		}
		line := strings.Join(cells, "\t")
		if round.Best {
			line += "  kept"
		}
		lines = append(lines, line)
	}
	return aligned(lines)
}

func (r *Run) roundsSection() layout.Section {
	section := layout.Section{Title: "Back-translation"}
	if r.First == nil {
		return section
	}
	columns := newRoundColumns(r.First, r.Manifest.Selection())
	t := layout.Table{
		Header: slices.Concat([]string{"round", "synthetic pairs", "updates"}, columns.headings(), []string{"model"}),
		Notes:  []string{"Each score is the mean over sets and directions, each on its better route."},
	}
	t.Rows = append(t.Rows, r.roundRow(columns, r.Record, r.First))
	for _, training := range r.Rounds {
		t.Rows = append(t.Rows, r.roundRow(columns, training, training.Results))
	}
	if r.Finished() && r.Results.KeptFrom != "" {
		t.Notes = append(t.Notes, "The model is that of "+r.Results.KeptFrom+", a round of a smaller budget.")
	}
	section.Tables = []layout.Table{t.WithoutEmptyColumns()}
	if r.Finished() {
		section.Tables = append(section.Tables, syntheticTable(r.Results.Rounds))
	}
	return section
}

// roundRow takes nil for the results of a training that is not finished.
func (r *Run) roundRow(columns roundColumns, training *folder.Record, results *folder.Results) []string {
	var round folder.Round
	updates, outcome := "", "not finished"
	if results != nil {
		round = results.AsRound(training.Round, nil)
		updates, outcome = layout.Count(results.Train.Steps), ""
		if r.Finished() && r.Results.BestRound() == training.Round && !training.Reverse {
			outcome = "kept"
		}
	}
	counts := []string{training.RoundName(), layout.Count(syntheticPairs(training.Manifest)), updates}
	return slices.Concat(counts, columns.cells(round, training.Reverse), []string{outcome})
}

func syntheticPairs(m *folder.Manifest) int {
	pairs := 0
	for _, s := range m.Data {
		if s.Kind == data.SyntheticPairs {
			pairs += s.Kept
		}
	}
	return pairs
}

func syntheticTable(rounds []folder.Round) layout.Table {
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

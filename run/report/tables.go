package report

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/tolk-mt/tolk/data"
	"github.com/tolk-mt/tolk/eval"
	"github.com/tolk-mt/tolk/run/folder"
	"github.com/tolk-mt/tolk/run/report/layout"
	"github.com/tolk-mt/tolk/train"
)

// scores are the results, or until there are any, the dev scores of the best model so far.
func (r *Run) scores() layout.Section {
	section := layout.Section{Title: "Scores"}
	add := func(caption string, scores train.Scores, analysed *folder.Analysis) {
		if len(scores) > 0 {
			section.Tables = append(section.Tables, scoresTable(caption, scores, analysed))
		}
	}
	if !r.Finished() {
		scores, place := r.bestSoFar()
		add("Dev sets at the best validation so far, "+place, scores, nil)
		return section
	}
	tests, dev := r.Analysis, (*folder.Analysis)(nil)
	if tests != nil && tests.Dev {
		tests, dev = dev, tests
	}
	add("Test sets", r.Results.Tests, tests)
	add("Dev sets, with greedy search", r.Results.Dev, dev)
	return section
}

// bestSoFar returns the dev scores of the latest round's best validation, and says which that is.
func (r *Run) bestSoFar() (scores train.Scores, place string) {
	for _, training := range slices.Backward(r.Lineage()) {
		best := training.Best()
		if best == nil {
			continue
		}
		place = "update " + layout.Count(best.Step)
		if r.Manifest.Rounds > 0 {
			place += " of round " + training.RoundName()
		}
		return best.Sets, place
	}
	return nil, ""
}

// scoresTable has the intervals of an analysis, unless that is nil.
func scoresTable(caption string, scores train.Scores, analysed *folder.Analysis) layout.Table {
	t := layout.Table{Caption: caption, Header: []string{"set", "direction", "route"}, Notes: notesOf(scores)}
	metrics := scores.Metrics()
	for _, metric := range metrics {
		t.Header = append(t.Header, eval.Title(metric), "95% interval")
	}
	t.Header = append(t.Header, "loss", "wrong language")
	for _, set := range scores {
		cells := []string{set.Name, set.Direction.String(), describeRoute(set.Route, set.Pivot)}
		for _, metric := range metrics {
			cells = append(cells, valueOf(set, metric), intervalOf(analysed.Of(set), metric))
		}
		loss := ""
		if set.Loss != 0 {
			loss = train.FormatValue(train.Loss, set.Loss)
		}
		t.Rows = append(t.Rows, append(cells, loss, wrongLanguage(set)))
	}
	if analysed != nil {
		const note = "Intervals are from %s resamples of the set's lines. They do not cover the effect of another seed."
		t.Notes = append(t.Notes, fmt.Sprintf(note, layout.Count(eval.Resamples)))
	}
	return t.WithoutEmptyColumns()
}

// valueOf is empty for a metric that was not measured.
func valueOf(set train.SetScore, metric string) string {
	value, measured := set.Metrics.Get(metric)
	if !measured {
		return ""
	}
	return train.FormatValue(metric, value)
}

// intervalOf is empty without an analysis.
func intervalOf(a *folder.SetAnalysis, metric string) string {
	if a == nil {
		return ""
	}
	return layout.Interval(a.Intervals.Of(metric))
}

// wrongLanguage is empty where it was not measured.
func wrongLanguage(set train.SetScore) string {
	if set.WrongLanguage == nil {
		return ""
	}
	return percent(*set.WrongLanguage)
}

// notesOf says how some sets were scored.
func notesOf(scores train.Scores) []string {
	var notes []string
	for _, set := range scores {
		notes = append(notes, signaturesOf(set, ": ")...)
		for warning := range strings.Lines(set.Warning) {
			notes = append(notes, "Warning: "+strings.TrimSpace(warning))
		}
	}
	return distinct(notes)
}

// signaturesOf puts each after its metric's title and a separator.
func signaturesOf(set train.SetScore, separator string) []string {
	var signatures []string
	for _, signature := range set.Signatures {
		signatures = append(signatures, eval.Title(signature.Key)+separator+signature.Value)
	}
	return signatures
}

// distinct returns lines sorted, and each once.
func distinct(lines []string) []string { return slices.Compact(slices.Sorted(slices.Values(lines))) }

func percent(fraction float64) string { return fmt.Sprintf("%.1f%%", 100*fraction) }

func (r *Run) dataSection() layout.Section {
	t := layout.Table{
		Header: []string{"corpus", "direction", "kind", "read", "kept", "share", "passes", "dropped"},
		Notes: []string{
			"Share is a corpus's part of the sentences in a batch, and passes how often the budget goes through it.",
		},
	}
	mixed := slices.ContainsFunc(r.Manifest.Data, func(s data.Stream) bool { return s.Kind != data.RealPairs })
	var dropped droppedColumn
	for _, s := range r.Manifest.Data {
		direction, kind := s.Direction.String(), ""
		if s.Kind == data.MonolingualText {
			direction = s.Direction.To
		}
		if mixed {
			kind = string(s.Kind)
		}
		t.Rows = append(t.Rows, []string{
			s.Name, direction, kind, layout.Count(s.Read), layout.Count(s.Kept),
			percent(s.Share), fmt.Sprintf("%.2f", s.Passes), describeDropped(&dropped, s.Dropped),
		})
	}
	t.Notes = append(t.Notes, dropped.notes(reasonMeanings)...)
	section := layout.Section{Title: "Data"}
	if r.Manifest.Rounds > 0 {
		section.Note = "This is the mix of round 0. Each later round adds its synthetic pairs."
	}
	if len(t.Rows) > 0 {
		section.Tables = []layout.Table{t.WithoutEmptyColumns()}
	}
	return section
}

// inputsTable shows each file under the name that is made from its path.
func (r *Run) inputsTable(name func(path string) string) layout.Table {
	t := layout.Table{Header: []string{"file", "role", "SHA-256"}}
	for _, input := range r.Manifest.Inputs {
		t.Rows = append(t.Rows, []string{name(input.Name), input.Role, input.SHA256})
	}
	return t
}

// baseName leaves out the folders and the host of a path from any system.
func baseName(location string) string { return path.Base(strings.ReplaceAll(location, `\`, "/")) }

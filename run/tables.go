package run

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/tolk-mt/tolk/data"
	"github.com/tolk-mt/tolk/eval"
	"github.com/tolk-mt/tolk/run/report/layout"
)

// scores are the results, or until there are any, the dev scores of the best model so far.
func (r *Record) scores() layout.Section {
	section := layout.Section{Title: "Scores"}
	add := func(caption string, scores Scores, analysed *analysis) {
		if len(scores) > 0 {
			section.Tables = append(section.Tables, scores.table(caption, analysed))
		}
	}
	if !r.Finished() {
		scores, place := r.bestSoFar()
		add("Dev sets at the best validation so far, "+place, scores, nil)
		return section
	}
	tests, dev := r.analysis, (*analysis)(nil)
	if tests != nil && tests.Dev {
		tests, dev = dev, tests
	}
	add("Test sets", r.results.Tests, tests)
	add("Dev sets, with greedy search", r.results.Dev, dev)
	return section
}

// bestSoFar returns the dev scores at the best validation of the latest round that has one, and says which that is.
func (r *Record) bestSoFar() (scores Scores, place string) {
	for _, training := range slices.Backward(r.lineage()) {
		best := training.best()
		if best == nil {
			continue
		}
		place = "update " + layout.Count(best.Step)
		if r.manifest.Rounds > 0 {
			place += " of round " + training.roundName()
		}
		return best.Sets, place
	}
	return nil, ""
}

// table has the intervals of an analysis, unless that is nil.
func (s Scores) table(caption string, analysed *analysis) layout.Table {
	t := layout.Table{
		Caption: caption,
		Header:  []string{"set", "direction", "route", "BLEU", "95% interval", "chrF", "95% interval", "loss", "wrong language"},
	}
	for _, set := range s {
		var bleu, chrf, loss, wrong string
		if a := analysed.of(set); a != nil {
			bleu, chrf = layout.Interval(a.BLEUInterval), layout.Interval(a.ChrFInterval)
		}
		if set.Loss != 0 {
			loss = fmt.Sprintf("%.3f", set.Loss)
		}
		if set.WrongLanguage != nil {
			wrong = percent(*set.WrongLanguage)
		}
		t.Rows = append(t.Rows, []string{
			set.Name, set.Direction.String(), describeRoute(set.Route, set.Pivot),
			fmt.Sprintf("%.2f", set.BLEU), bleu, fmt.Sprintf("%.2f", set.ChrF), chrf, loss, wrong,
		})
		t.Notes = append(t.Notes, set.notes()...)
	}
	slices.Sort(t.Notes)
	t.Notes = slices.Compact(t.Notes)
	if analysed != nil {
		const wording = "Intervals are from %s resamples of the set's lines. " +
			"They do not cover the effect of another seed."
		t.Notes = append(t.Notes, fmt.Sprintf(wording, layout.Count(eval.Resamples)))
	}
	return t.WithoutEmptyColumns()
}

// notes say how a set was scored.
func (s SetScore) notes() []string {
	notes := []string{"BLEU: " + s.BLEUSignature, "chrF: " + s.ChrFSignature}
	for warning := range strings.Lines(s.Warning) {
		notes = append(notes, "Warning: "+strings.TrimSpace(warning))
	}
	return notes
}

// of returns nil unless there is an analysis and it has the set.
func (a *analysis) of(set SetScore) *setAnalysis {
	if a == nil {
		return nil
	}
	i := slices.IndexFunc(a.Sets, func(s setAnalysis) bool { return setKey{s.Name, s.Direction} == set.key() && s.Route == set.Route })
	if i < 0 {
		return nil
	}
	return &a.Sets[i]
}

func percent(fraction float64) string { return fmt.Sprintf("%.1f%%", 100*fraction) }

func (r *Record) dataSection() layout.Section {
	t := layout.Table{
		Header: []string{"corpus", "direction", "kind", "read", "kept", "share", "passes", "dropped"},
		Notes:  []string{"Share is a corpus's part of the sentences in a batch, and passes how often the budget goes through it."},
	}
	mixed := slices.ContainsFunc(r.manifest.Data, func(s data.Stream) bool { return s.Kind != data.RealPairs })
	var dropped droppedColumn
	for _, s := range r.manifest.Data {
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
	if r.manifest.Rounds > 0 {
		section.Note = "This is the mix of round 0. Each later round adds its synthetic pairs."
	}
	if len(t.Rows) > 0 {
		section.Tables = []layout.Table{t.WithoutEmptyColumns()}
	}
	return section
}

// inputsTable shows each file under the name that is made from its path.
func (r *Record) inputsTable(name func(path string) string) layout.Table {
	t := layout.Table{Header: []string{"file", "role", "SHA-256"}}
	for _, input := range r.manifest.Inputs {
		t.Rows = append(t.Rows, []string{name(input.Name), input.Role, input.SHA256})
	}
	return t
}

// baseName leaves out the folders and the host of a path from any system.
func baseName(location string) string { return path.Base(strings.ReplaceAll(location, `\`, "/")) }

package experiment

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tolk-mt/tolk/eval"
	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/run/report/layout"
)

// significant is the p-value below which Markdown marks a score.
const significant = 0.05

// Markdown returns, for each test set, a table of each metric and one of output in the wrong language.
func (c *Comparison) Markdown() string {
	var text strings.Builder
	for _, t := range c.tables() {
		fmt.Fprintln(&text, t.Markdown())
	}
	fmt.Fprintf(&text, "%s\n\n", strings.Join(c.notes(layout.MarkdownText), "\n"))
	for _, s := range c.signatures() {
		fmt.Fprintf(&text, "- %s: `%s`\n", s.Name, s.Value)
	}
	return text.String()
}

func (c *Comparison) tables() []layout.Table {
	var tables []layout.Table
	for _, t := range c.Tests {
		for _, metric := range c.metrics() {
			tables = append(tables, t.scores(metric))
		}
		wrong := t.wrongLanguage()
		if len(wrong.Rows) > 0 {
			tables = append(tables, wrong)
		}
	}
	return tables
}

// notes passes the names in them through escape.
func (c *Comparison) notes(escape func(string) string) []string {
	figures := "Each figure is that of one seed."
	if len(c.Seeds) > 1 {
		figures = fmt.Sprintf("Each figure is the mean ± the standard deviation over %d seeds.", len(c.Seeds))
	}
	notes := []string{
		figures,
		fmt.Sprintf("A dagger (†) marks a difference from the first row with p < %g, "+
			"by a paired bootstrap of %d resamples.", significant, eval.Resamples),
		"A row's mean is over its own directions; its gain is over the first row, in the directions that both have.",
	}
	for _, t := range c.Tests {
		for _, s := range t.Systems {
			if slices.ContainsFunc(s.Cells, func(c *Cell) bool { return c.OtherLines }) {
				notes = append(notes, fmt.Sprintf(
					"The row %s was scored on other lines of %s than the first, so those scores cannot be compared.",
					escape(s.Name), escape(t.Name)))
			}
		}
	}
	for _, cell := range c.LeftOut {
		notes = append(notes, "Left out, as a model did not learn the direction or forgot it: "+escape(cell)+".")
	}
	for _, warning := range c.Warnings {
		notes = append(notes, "Warning: "+escape(warning))
	}
	return notes
}

// signatures lists each once, under its metric's name.
func (c *Comparison) signatures() []layout.Fact {
	var all []layout.Fact
	for _, metric := range c.metrics() {
		for _, cell := range c.cells() {
			measure, scored := cell.Scores.Get(metric)
			signature := layout.Fact{Name: eval.Title(metric), Value: measure.Signature}
			if scored && !slices.Contains(all, signature) {
				all = append(all, signature)
			}
		}
	}
	return all
}

func (t *Table) scores(metric string) layout.Table {
	show := func(scores Scores, verb string) string {
		if measure, scored := scores.Get(metric); scored {
			return measure.format(verb, 1)
		}
		return ""
	}
	table := newTable(eval.Title(metric)+", "+t.Name, t.Directions, "mean", "gain")
	for _, s := range t.Systems {
		cells := s.format(t.Directions, func(c *Cell) string { return show(c.Scores, "%.2f") })
		table.Rows = append(table.Rows, append(cells, show(s.Mean, "%.2f"), show(s.Gain, "%+.2f")))
	}
	return table
}

func (t *Table) intervals(metric string) layout.Table {
	show := func(c *Cell) string {
		if measure, scored := c.Scores.Get(metric); scored {
			return layout.Interval(measure.Interval)
		}
		return ""
	}
	table := newTable(eval.Title(metric)+", "+t.Name, t.Directions)
	for _, s := range t.Systems {
		table.Rows = append(table.Rows, s.format(t.Directions, show))
	}
	return table
}

// wrongLanguage shows only the systems and directions that were not trained.
func (t *Table) wrongLanguage() layout.Table {
	percent := func(c *Cell) string { return c.WrongLanguage.format("%.1f", 100) }
	table := newTable("% in the wrong language, "+t.Name, t.Directions)
	for _, s := range t.Systems {
		measured := slices.ContainsFunc(s.Cells, func(c *Cell) bool { return c.WrongLanguage != nil })
		if s.Route != lang.Direct && measured {
			table.Rows = append(table.Rows, s.format(t.Directions, percent))
		}
	}
	return table.WithoutEmptyColumns()
}

// format returns the system's name and a cell for each direction.
func (s *System) format(directions []lang.Direction, show func(*Cell) string) []string {
	cells := []string{s.Name}
	for _, d := range directions {
		shown := ""
		if c := s.cell(d); c != nil {
			shown = show(c)
		}
		cells = append(cells, shown)
	}
	return cells
}

func (m *Measure) format(verb string, scale float64) string {
	if m == nil {
		return ""
	}
	text := fmt.Sprintf(verb, scale*m.Mean)
	if m.Spread != nil {
		text += " ± " + fmt.Sprintf(strings.ReplaceAll(verb, "+", ""), scale**m.Spread)
	}
	if m.PValue != nil && *m.PValue < significant {
		text += " †"
	}
	return text
}

func newTable(title string, directions []lang.Direction, more ...string) layout.Table {
	header := []string{title}
	for _, d := range directions {
		header = append(header, d.String())
	}
	return layout.Table{Header: append(header, more...)}
}

func (c *Comparison) section() layout.Section {
	const method = "From %s resamples of the test lines, with each line's counts summed over the seeds."
	intervals := layout.Section{
		Title: "95% intervals", Folded: true, Note: fmt.Sprintf(method, layout.Count(eval.Resamples)),
	}
	for _, t := range c.Tests {
		for _, metric := range c.metrics() {
			intervals.Tables = append(intervals.Tables, t.intervals(metric))
		}
	}
	section := layout.Section{
		Title: "Test scores", Note: strings.Join(c.notes(layout.OneLine), " "),
		Tables: c.tables(), Sections: []layout.Section{intervals},
	}
	for _, s := range c.signatures() {
		last := &section.Tables[len(section.Tables)-1]
		last.Notes = append(last.Notes, s.Name+": "+s.Value)
	}
	return section
}

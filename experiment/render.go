package experiment

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/tolk-mt/tolk/eval"
	"github.com/tolk-mt/tolk/internal/textio"
	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/run/report/layout"
)

// significant is the p-value below which Markdown marks a score.
const significant = 0.05

// JSON returns the comparison in full.
func (c *Comparison) JSON() (string, error) {
	var text strings.Builder
	err := textio.NewJSONEncoder(&text, "  ").Encode(c)
	return text.String(), err
}

// files returns the content of the comparison's files, by extension.
func (c *Comparison) files() (map[string]string, error) {
	encoded, err := c.JSON()
	return map[string]string{".md": c.Markdown(), ".csv": c.CSV(), ".json": encoded}, err
}

// readComparison returns nil if there is none.
func readComparison(file string) (*Comparison, error) {
	content, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	c := &Comparison{}
	switch err := json.Unmarshal(content, c); {
	case c.Version > comparisonVersion:
		return nil, fmt.Errorf("%s was written by a newer tolk; update tolk", file)
	case err != nil || c.Version != comparisonVersion || !c.whole():
		return nil, fmt.Errorf("%s is damaged; the experiment's command writes it again", file)
	}
	return c, nil
}

// whole reports whether no list has a null in it.
func (c *Comparison) whole() bool {
	hasNull := func(s *System) bool { return s == nil || slices.Contains(s.Cells, nil) }
	return !slices.ContainsFunc(c.Tests, func(t *Table) bool {
		return t == nil || slices.ContainsFunc(t.Systems, hasNull)
	})
}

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
		for m := range metricCount {
			tables = append(tables, t.scores(m))
		}
		if wrong := t.wrongLanguage(); len(wrong.Rows) > 0 {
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
	for m, name := range metricNames {
		for _, t := range c.Tests {
			for _, s := range t.Systems {
				for _, cell := range s.Cells {
					if signature := (layout.Fact{Name: name, Value: cell.metric(m).Signature}); !slices.Contains(all, signature) {
						all = append(all, signature)
					}
				}
			}
		}
	}
	return all
}

func (t *Table) scores(m int) layout.Table {
	table := newTable(metricNames[m]+", "+t.Name, t.Directions, "mean", "gain")
	for _, s := range t.Systems {
		cells := s.format(t.Directions, func(c *Cell) string { return c.metric(m).format("%.2f", 1) })
		gain := ""
		if s.Gain != nil {
			gain = s.Gain.metric(m).format("%+.2f", 1)
		}
		table.Rows = append(table.Rows, append(cells, s.Mean.metric(m).format("%.2f", 1), gain))
	}
	return table
}

func (t *Table) intervals(m int) layout.Table {
	table := newTable(metricNames[m]+", "+t.Name, t.Directions)
	for _, s := range t.Systems {
		table.Rows = append(table.Rows, s.format(t.Directions, func(c *Cell) string { return layout.Interval(c.metric(m).Interval) }))
	}
	return table
}

// wrongLanguage shows only the systems and directions that were not trained.
func (t *Table) wrongLanguage() layout.Table {
	table := newTable("% in the wrong language, "+t.Name, t.Directions)
	for _, s := range t.Systems {
		if s.Route != lang.Direct && slices.ContainsFunc(s.Cells, func(c *Cell) bool { return c.WrongLanguage != nil }) {
			table.Rows = append(table.Rows, s.format(t.Directions, func(c *Cell) string { return c.WrongLanguage.format("%.1f", 100) }))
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

// CSV returns a record for each test set, system and direction, and one for each system's mean.
func (c *Comparison) CSV() string {
	records := [][]string{strings.Fields("test system route direction seeds bleu bleu_spread bleu_p chrf chrf_spread chrf_p wrong_language")}
	for _, t := range c.Tests {
		for _, s := range t.Systems {
			add := func(direction string, scores Scores, wrong *Measure) {
				record := []string{csvText(t.Name), csvText(s.Name), string(s.Route), csvText(direction), strconv.Itoa(len(c.Seeds))}
				for m := range metricCount {
					measure := scores.metric(m)
					record = append(record, csvNumber(&measure.Mean), csvNumber(measure.Spread), csvNumber(measure.PValue))
				}
				if record = append(record, ""); wrong != nil {
					record[len(record)-1] = csvNumber(&wrong.Mean)
				}
				records = append(records, record)
			}
			for _, cell := range s.Cells {
				add(cell.Direction.String(), cell.Scores, cell.WrongLanguage)
			}
			add("mean", s.Mean, nil)
		}
	}
	var text strings.Builder
	_ = csv.NewWriter(&text).WriteAll(records) // a Builder never fails
	return text.String()
}

// csvText puts an apostrophe before what a spreadsheet would take for a formula.
func csvText(name string) string {
	name = layout.OneLine(name)
	if strings.IndexAny(strings.TrimSpace(name), "=+-@") == 0 {
		return "'" + name
	}
	return name
}

func csvNumber(x *float64) string {
	if x == nil {
		return ""
	}
	return strconv.FormatFloat(*x, 'f', 4, 64)
}

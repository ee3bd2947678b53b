package report

import (
	"slices"
	"strings"

	"github.com/tolk-mt/tolk/eval"
	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/run/report/layout"
	"github.com/tolk-mt/tolk/train"
)

// SideBySide returns a table for each test set and each dev set, with a row under its label for each run that has it.
func SideBySide(runs []*Run, labels []string) []layout.Table {
	var tests, devs setTables
	for i, r := range runs {
		dev, _ := r.bestSoFar()
		if r.Finished() {
			dev = r.Results.Dev
		}
		for _, score := range r.TestScores() {
			tests.of(score.Name).add(labels[i], score, r.linesOf(score))
		}
		for _, score := range dev {
			devs.of(score.Name).add(labels[i], score, "")
		}
	}
	var tables []layout.Table
	for _, t := range tests {
		tables = append(tables, t.table("Test set "+t.name))
	}
	for _, t := range devs {
		tables = append(tables, t.table("Dev set "+t.name+", at each run's best validation, with greedy search"))
	}
	return tables
}

// linesOf returns what tells the lines of a test set from others, or "" if that is not known.
func (r *Run) linesOf(score train.SetScore) string {
	if r.Manifest.SeedDrewTests() {
		return "drawn by seed " + r.Manifest.Settings["seed"]
	}
	if a := r.Analysis.Of(score); a != nil {
		return a.SHA256
	}
	return ""
}

// setTable gathers the scores of several runs on the sets of one name.
type setTable struct {
	name    string
	columns []scoreColumn
	rows    []scoreRow
	scores  train.Scores // of all the rows
	// unlike lists the runs that had other lines than the first of a column.
	unlike []string
}

type scoreColumn struct {
	direction lang.Direction
	route     lang.Route
	lines     string // as linesOf gives them
}

type scoreRow struct {
	label  string
	scores map[int]train.SetScore // by column
}

type setTables []*setTable

func (tables *setTables) of(name string) *setTable {
	for _, t := range *tables {
		if t.name == name {
			return t
		}
	}
	t := &setTable{name: name}
	*tables = append(*tables, t)
	return t
}

// add takes the scores run by run.
func (t *setTable) add(label string, score train.SetScore, lines string) {
	if len(t.rows) == 0 || t.rows[len(t.rows)-1].label != label {
		t.rows = append(t.rows, scoreRow{label, map[int]train.SetScore{}})
	}
	at := slices.IndexFunc(t.columns, func(c scoreColumn) bool {
		return c.direction == score.Direction && c.route == score.Route
	})
	if at < 0 {
		at = len(t.columns)
		t.columns = append(t.columns, scoreColumn{score.Direction, score.Route, lines})
	}
	t.rows[len(t.rows)-1].scores[at] = score
	if first := t.columns[at].lines; lines != "" && first != "" && lines != first {
		t.unlike = append(t.unlike, label)
	}
	t.scores = append(t.scores, score)
}

func (t *setTable) table(caption string) layout.Table {
	table := layout.Table{Caption: caption, Header: []string{"run"}}
	metrics := t.scores.Metrics()
	for _, c := range t.columns {
		name := c.direction.String()
		if c.route != lang.Direct {
			name += " " + string(c.route)
		}
		for _, metric := range metrics {
			table.Header = append(table.Header, name+" "+eval.Title(metric))
		}
	}
	for _, row := range t.rows {
		cells := []string{row.label}
		for at := range t.columns {
			for _, metric := range metrics {
				cells = append(cells, valueOf(row.scores[at], metric))
			}
		}
		table.Rows = append(table.Rows, cells)
	}
	if len(t.unlike) > 0 {
		const warning = "Scored on other lines than the first run, and so not to be compared with it: "
		table.Notes = append(table.Notes, warning+strings.Join(slices.Compact(t.unlike), "; ")+".")
	}
	table.Notes = append(table.Notes, notesOf(t.scores)...)
	return table
}

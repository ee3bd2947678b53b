package run

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/run/report/layout"
)

// SideBySide returns a table for each test set and each dev set, with a row under its label for each run that has it.
func SideBySide(records []*Record, labels []string) []layout.Table {
	var tests, devs setTables
	for i, r := range records {
		dev, _ := r.bestSoFar()
		if r.Finished() {
			dev = r.results.Dev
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

// TestScores returns none until the run is finished.
func (r *Record) TestScores() Scores {
	if !r.Finished() {
		return nil
	}
	return r.results.Tests
}

// SeedDrewTests reports whether the run's seed chose the lines of a test set, as it did in version 1.
func (r *Record) SeedDrewTests() bool {
	if r.DataVersion() > 1 {
		return false
	}
	for key, value := range r.manifest.Settings {
		if strings.HasPrefix(key, "data.test[") && strings.HasSuffix(key, ".holdout") && value != "" {
			return true
		}
	}
	return false
}

// linesOf returns what tells the lines of a test set from others, or "" if that is not known.
func (r *Record) linesOf(score SetScore) string {
	if r.SeedDrewTests() {
		return "drawn by seed " + r.manifest.Settings["seed"]
	}
	if a := r.analysis.of(score); a != nil {
		return a.SHA256
	}
	return ""
}

// setTable gathers the scores of several runs on the sets of one name.
type setTable struct {
	name    string
	columns []scoreColumn
	rows    []scoreRow
	// unlike lists the runs that had other lines than the first of a column.
	unlike, notes []string
}

type scoreColumn struct {
	direction lang.Direction
	route     lang.Route
	lines     string // as linesOf gives them
}

type scoreRow struct {
	label  string
	scores map[int]SetScore // by column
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
func (t *setTable) add(label string, score SetScore, lines string) {
	if len(t.rows) == 0 || t.rows[len(t.rows)-1].label != label {
		t.rows = append(t.rows, scoreRow{label, map[int]SetScore{}})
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
	t.notes = append(t.notes, score.notes()...)
}

func (t *setTable) table(caption string) layout.Table {
	table := layout.Table{Caption: caption, Header: []string{"run"}}
	for _, c := range t.columns {
		name := c.direction.String()
		if c.route != lang.Direct {
			name += " " + string(c.route)
		}
		table.Header = append(table.Header, name+" BLEU", name+" chrF")
	}
	for _, row := range t.rows {
		cells := make([]string, len(table.Header))
		cells[0] = row.label
		for at, score := range row.scores {
			cells[1+2*at], cells[2+2*at] = fmt.Sprintf("%.2f", score.BLEU), fmt.Sprintf("%.2f", score.ChrF)
		}
		table.Rows = append(table.Rows, cells)
	}
	if len(t.unlike) > 0 {
		const warning = "Scored on other lines than the first run, and so not to be compared with it: "
		table.Notes = append(table.Notes, warning+strings.Join(slices.Compact(t.unlike), "; ")+".")
	}
	table.Notes = append(table.Notes, slices.Compact(slices.Sorted(slices.Values(t.notes)))...)
	return table
}

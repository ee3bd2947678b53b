package formats

import (
	"slices"
	"strconv"

	"github.com/tolk-mt/tolk/data/internal/lists"
)

// headerRows is how many rows of a table may be its titles and header.
const headerRows = 20

// titleRows counts the first rows that have text in their first cell alone, if fuller ones follow.
func titleRows(rows []record) int {
	isNoTitle := func(r record) bool { return r.filled() != 1 || r.cells[0] == "" }
	return max(0, slices.IndexFunc(rows[:min(len(rows), headerRows)], isNoTitle))
}

// findHeader returns the row that names every side, and their columns; or -1.
func findHeader(r *reading, rows []record) (at int, columns []int, err error) {
	wanted := r.wanted()
	if len(wanted) == 0 || columnNumbers(r.Columns) != nil {
		return -1, nil, nil
	}
	for at, row := range rows[:min(len(rows), headerRows)] {
		// One word alone is too likely to be a sentence further down.
		tooFarDown := len(wanted) == 1 && len(r.Columns) == 0 && at > titleRows(rows)
		if tooFarDown || len(row.cells) > maxFields {
			break
		}
		matches, err := r.findLabels(r.withoutCounters(row.cells), wanted)
		labelled := err != nil || slices.Max(placesOf(matches)) >= 0
		if labelled && looksLikeTheRest(r, rows[at:]) {
			break
		}
		if err != nil && row.filled() > len(wanted) {
			return -1, nil, r.errorf(row.line, "%w; %s", err, r.Remedy)
		}
		columns = placesOf(matches)
		if err == nil && !slices.Contains(columns, -1) {
			return at, columns, checkRepeats(r, row, columns)
		}
		columns = findRoles(row.cells, len(wanted))
		if columns != nil && len(r.Columns) == 0 {
			return at, columns, checkRepeats(r, row, columns)
		}
	}
	return -1, nil, nil
}

// findTaggedHeader returns the row that says where the rows below have their codes and texts; or nil.
func findTaggedHeader(r *reading, rows []record) (at int, t *tagging) {
	for at, row := range rows[:min(len(rows), titleRows(rows)+1)] {
		t = r.namedTagging(row.cells)
		if t != nil {
			return at, t
		}
	}
	return -1, nil
}

// isLabel reports whether a cell may head a column.
func (r *reading) isLabel(cell string) bool {
	return isRole(cell) || r.isLanguage(cell) || slices.Contains(otherHeaders, roleOf(cell))
}

// isSurelyHeader reports whether most cells of the first of some rows are labels, and at least two.
func isSurelyHeader(r *reading, rows []record) bool {
	first := rows[0]
	labels := lists.Count(first.cells[:min(len(first.cells), maxFields)], r.isLabel)
	return labels >= 2 && 2*labels > first.filled() && looksLikeHeader(r, first) && !looksLikeTheRest(r, rows)
}

func checkRepeats(r *reading, header record, columns []int) error {
	for _, column := range columns {
		name := header.cells[column]
		if slices.ContainsFunc(header.cells[column+1:], func(other string) bool { return fold(other) == fold(name) }) {
			return r.errorf(header.line, "the columns are ambiguous: two are headed %q; %s", name, r.Remedy)
		}
	}
	return nil
}

// columnNumbers returns columns from 0, or nil unless all are numbers.
func columnNumbers(names []string) []int {
	var columns []int
	for _, name := range names {
		number, err := strconv.Atoi(name)
		if err != nil || number < 1 {
			return nil
		}
		columns = append(columns, number-1)
	}
	return columns
}

// numberedColumns returns those that were asked for in a table whose header names none.
func numberedColumns(r *reading, first record) ([]int, error) {
	columns := columnNumbers(r.Columns)
	if columns == nil && len(r.Columns) > 0 {
		return nil, r.errorf(first.line, "no header has the columns %q: the first row is %.40q; "+
			"name them as it does, or by their numbers from 1", r.Columns, first.cells[:min(len(first.cells), labelsShown)])
	}
	return columns, nil
}

// looksLikeTheRest reports whether the first of some rows is no header although it names languages: most
// of the others name the same one, or name languages in all of the same columns.
func looksLikeTheRest(r *reading, rows []record) bool {
	first := rows[0]
	rest := slices.Clone(rows[1:min(len(rows), telltaleRows)])
	rest = slices.DeleteFunc(rest, func(row record) bool { return slices.Equal(row.cells, first.cells) })
	if r.isVersion1() || len(first.cells) > maxFields {
		return false
	}
	if len(rest) == 0 {
		return findTagging(r, rows[:1]) != nil
	}
	sample := rows[:min(len(rows), telltaleRows)]
	paired := findPairColumn(r, sample, profileColumns(sample, len(first.cells)))
	if paired != nil && paired.codeOf(0, first.cells) != "" {
		return true
	}
	alike, unlike := false, false
	for column, cell := range first.cells {
		if !r.isLanguage(cell) {
			continue
		}
		if mostRows(rest, column, func(other string) bool { return other == cell }) {
			return true
		}
		isCode := codeShape.MatchString(cell)
		isAlike := func(other string) bool {
			return isCode == codeShape.MatchString(other) && (isCode || r.isLanguage(other))
		}
		unlike = unlike || !mostRows(rest, column, isAlike)
		alike = alike || mostRows(rest, column, r.isLanguage)
	}
	return alike && !unlike
}

// looksLikeHeader reports whether all of a row's cells are labels, or one is surely a language.
func looksLikeHeader(r *reading, row record) bool {
	if languageColumns(r, row) != nil {
		return true
	}
	var labels []string
	for _, cell := range row.cells[:min(len(row.cells), maxFields)] {
		role, isWanted := roleOf(cell), r.isWanted(cell)
		// A short code may be a word, like it, de or no.
		surelyWanted := isWanted && (len(cell) > 3 || cell == "en" || cell == "EN")
		surelyLanguage := len(cell) > 3 && namesLanguage(cell) && len(r.Languages) == 0
		if len(row.cells) > 1 && (surelyWanted || surelyLanguage) {
			return true
		}
		if r.isLabel(cell) && !slices.Contains(labels, role) {
			labels = append(labels, role)
		}
	}
	return len(labels) > 0 && len(labels) == row.filled() && (len(labels) > 1 || findRoles(labels, 1) != nil)
}

// languageColumns returns those that a header names as languages, if nothing is wanted and they are enough.
func languageColumns(r *reading, header record) []int {
	if len(r.wanted()) > 0 || len(header.cells) > maxFields {
		return nil
	}
	var columns []int
	for column, cell := range header.cells {
		if namesLanguage(cell) && !isCounter(cell) {
			columns = append(columns, column)
		}
	}
	wrongCount := r.Sides > 0 && len(columns) != r.Sides
	if len(columns) < 2 || wrongCount {
		return nil
	}
	return columns
}

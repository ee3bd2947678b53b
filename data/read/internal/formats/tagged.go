package formats

import (
	"regexp"
	"slices"
	"strings"
)

// tagging is the layout of a table whose rows name their own languages, as those of the Tatoeba
// Challenge do: deu, eng, Guten Tag., Good day. The first code is that of the first text, and so on.
type tagging struct{ codes, texts []int }

// telltaleRows is how many rows show whether a column holds languages.
const telltaleRows = 100

var codeShape = regexp.MustCompile(`^(?:[a-z]{2,3}|[A-Z]{2,3})(?:[-_][A-Za-z0-9]{2,8})*$`)

// mostRows reports whether more than half of some rows have such a cell in a column.
func mostRows(rows []record, column int, such func(cell string) bool) bool {
	count := 0
	for _, row := range rows {
		if column < len(row.cells) && such(row.cells[column]) {
			count++
		}
	}
	return 2*count > len(rows)
}

// isLanguage reports whether a cell names a common or a wanted language.
func (r *reading) isLanguage(cell string) bool {
	return namesLanguage(cell) || r.isWanted(cell)
}

// findTagging returns nil unless a table's rows have a code for each of their texts.
func findTagging(r *reading, rows []record) *tagging {
	width := commonestWidth(rows)
	if r.isVersion1() || width > maxFields {
		return nil
	}
	rows = rows[:min(len(rows), telltaleRows)]
	profiles := profileColumns(rows, width)
	var likely, sure []int // columns of what may be codes or short words, and of known languages
	for column, p := range profiles {
		shaped := mostRows(rows, column, codeShape.MatchString)
		known := (shaped || p.isRepetitive()) && mostRows(rows, column, r.isLanguage)
		if shaped || known {
			likely = append(likely, column)
		}
		if known {
			sure = append(sure, column)
		}
	}
	if len(sure) == 0 {
		return nil
	}
	for _, column := range likely {
		profiles[column] = profile{rows: len(rows)}
	}
	for _, codes := range [][]int{likely, sure} {
		t := &tagging{codes, textColumns(profiles, len(codes))}
		holdsNoText := func(column int) bool { return profiles[column].isSparse() || profiles[column].isMetadata() }
		fits := len(t.texts) == len(codes) && len(codes) >= r.sides() && !slices.ContainsFunc(t.texts, holdsNoText)
		if fits && (len(rows) > 1 || t.hasSentences(rows[0])) {
			return t
		}
	}
	return nil
}

// hasSentences tells a table of one row from a header alone.
func (t *tagging) hasSentences(row record) bool {
	isSentence := func(column int) bool { return strings.ContainsAny(row.cells[column], " .!?。") }
	return slices.ContainsFunc(t.texts, isSentence)
}

// addRow labels each text of a row with its code.
func (t *tagging) addRow(u *units, row record) error {
	fields := make([]field, len(t.texts))
	for i := range fields {
		fields[i] = field{label: row.cells[t.codes[i]], isLanguage: true, text: row.cells[t.texts[i]]}
	}
	return u.add(row.line, fields)
}

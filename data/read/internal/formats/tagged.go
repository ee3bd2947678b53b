package formats

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tolk-mt/tolk/lang"
)

// tagging is the layout of a file whose rows name their own languages, as those of the Tatoeba
// Challenge do: deu, eng, Guten Tag., Good day. The first code is that of the first text, and so on.
type tagging struct {
	// codes and texts are places in a row. A code's is -1 if there is none, and one place may hold two.
	codes, texts []int
	// hasRoles says that the texts are a source and a target, or a lone text, even where a code is missing.
	hasRoles bool
}

// places returns those that are read.
func (t *tagging) places() []int {
	return slices.DeleteFunc(slices.Concat(t.codes, t.texts), func(place int) bool { return place < 0 })
}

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
	paired := findPairColumn(r, rows, profiles)
	if paired != nil {
		return paired
	}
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
		t := &tagging{codes: codes, texts: textColumns(profiles, len(codes))}
		holdsNoText := func(column int) bool { return profiles[column].isSparse() || profiles[column].isMetadata() }
		fits := len(t.texts) == len(codes) && len(codes) >= r.sides() && !slices.ContainsFunc(t.texts, holdsNoText)
		if fits && (len(rows) > 1 || t.hasSentences(rows[0])) {
			return t
		}
	}
	return nil
}

// findPairColumn returns nil unless rows of two texts have both codes in one cell, as in de-en. Since
// pt-br has that shape too, some row must name two of the wanted languages.
func findPairColumn(r *reading, rows []record, profiles []profile) *tagging {
	isPair := func(cell string) bool { return splitPair(cell)[0] != "" }
	for column := range profiles {
		namesWanted := func(row record) bool {
			codes := splitPair(row.cells[column])
			return r.isWanted(codes[0]) && r.isWanted(codes[1]) && !lang.Match(codes[0], codes[1])
		}
		hasWantedPair := func(row record) bool { return column < len(row.cells) && namesWanted(row) }
		if !mostRows(rows, column, isPair) || !slices.ContainsFunc(rows, hasWantedPair) {
			continue
		}
		others := slices.Clone(profiles)
		others[column] = profile{rows: len(rows)}
		texts := textColumns(others, 2)
		if len(texts) == 2 && !slices.Contains(texts, column) {
			return &tagging{codes: []int{column, column}, texts: texts, hasRoles: true}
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
func (t *tagging) addRow(u *units, line int, cells []string) error {
	if t.hasRoles {
		return u.add(line, t.namedFields(cells, u.wanted()))
	}
	fields := make([]field, len(t.texts))
	for i := range fields {
		fields[i] = field{label: cells[t.codes[i]], isLanguage: true, text: cells[t.texts[i]]}
	}
	return u.add(line, fields)
}

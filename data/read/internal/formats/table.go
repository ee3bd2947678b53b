package formats

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/tolk-mt/tolk/internal/textio"
)

// The start of a table, from which its dialect and layout are learned.
const (
	sampleLines = 1000
	sampleBytes = 1 << 20
)

// readTable reads TSV or CSV. The usual separator is the one that the file's name promises.
func readTable(r *reading, usual string) error {
	if err := r.needRegular(); err != nil {
		return err
	}
	return r.withLines(func(lines *textio.Reader) error {
		head := readHead(lines)
		if len(head) == 1 && strings.Contains(strings.TrimSpace(head[0]), "\r") {
			return r.errorf(1, "its lines end in CR alone, as on old Macs; save it with LF or CRLF")
		}
		d, err := chooseDialect(r, head, usual)
		if err != nil {
			return err
		}
		sample := slices.Collect(newSplitter(d, head, nil).records)
		if len(sample) == 0 && len(head) < sampleLines {
			return nil
		}
		if len(sample) == 0 {
			return r.errorf(1, "it starts with %d blank rows; remove them", len(head))
		}
		l, err := newLayout(r, sample)
		if err != nil {
			return err
		}
		more := func() (string, bool) {
			found := lines.Scan()
			return lines.Text(), found
		}
		return readRows(r, l, newSplitter(d, head, more).records)
	})
}

// readRows passes on the sentences of a table. If it has one column, a blank row between two others
// is an empty sentence, as in plain text: leaving it out would shift the rest against their translations.
func readRows(r *reading, l *layout, records iter.Seq[record]) (err error) {
	sides, next := make([]string, len(l.columns)), 0 // next is the line after the last record, once there is one
	tagged := newUnits(r)
	for record := range records {
		if record.line < l.firstLine {
			continue
		}
		for ; l.width == 1 && next > 0 && next < record.line; next++ {
			if err := r.use(Row{Sides: make([]string, len(sides)), Line: next}); err != nil {
				return err
			}
		}
		next = record.line + record.lines
		if l.header != nil && slices.Equal(record.cells, l.header) {
			continue
		}
		switch flaw := l.flaw(record.cells); {
		case flaw != "":
			err = r.flawed(record.line, record.text, flaw)
		case l.tagging != nil:
			for _, column := range l.columns {
				record.cells[column] = r.textOf(record.cells[column])
			}
			err = l.tagging.addRow(tagged, record.line, record.cells)
		default:
			for side, column := range l.columns {
				sides[side] = r.textOf(record.cells[column])
			}
			err = r.use(Row{Sides: sides, Line: record.line})
		}
		if err != nil {
			return err
		}
	}
	return tagged.finish()
}

// formulaErrors are what a spreadsheet shows where a formula gave no text.
var formulaErrors = strings.Fields("#N/A #REF! #VALUE! #NAME? #DIV/0! #NUM! #NULL! #ERROR!")

func (r *reading) textOf(cell string) string {
	if strings.HasPrefix(cell, "#") && slices.Contains(formulaErrors, cell) && !r.isVersion1() {
		return ""
	}
	return cell
}

func readHead(lines *textio.Reader) (head []string) {
	for size := 0; len(head) < sampleLines && size < sampleBytes && lines.Scan(); size += len(lines.Bytes()) {
		head = append(head, lines.Text())
	}
	return head
}

// looksLikeTSV reports whether tabs divide a file's lines evenly, and it has a header or its rows name
// their languages. Tabs alone say nothing, since sentences may have them.
func (r *reading) looksLikeTSV() bool {
	if r.needRegular() != nil {
		return false
	}
	var head []string
	_ = r.withLines(func(lines *textio.Reader) error { // reading the file reports any error
		head = readHead(lines)
		return nil
	})
	for i, line := range head {
		head[i] = strings.TrimSpace(line)
	}
	tabs := dialect{separator: "\t"}
	if regularity(tabs, head) <= regular || shareWithTabs(head) <= 0.5 {
		return false
	}
	rows := slices.Collect(newSplitter(tabs, head, nil).records)
	_, named := findTaggedHeader(r, rows)
	return named != nil || isSurelyHeader(r, rows) || findTagging(r, rows) != nil
}

// regular is the [regularity] at which a separator that the name does not promise is believed.
const regular = 0.9

// chooseDialect takes the separator that gives a header, or else rows of the most even width.
func chooseDialect(r *reading, head []string, usual string) (dialect, error) {
	tabs := dialect{separator: "\t"}
	best, bestScore := dialect{usual, true}, 0.0
	for _, d := range []dialect{tabs, {";", true}, {",", true}, {"|||", false}, {"|", true}} {
		score, least := regularity(d, head), 0.5
		if usual == "\t" && d != tabs {
			least = regular
		}
		switch {
		case r.sides() > 1 && hasHeader(r, d, head):
			score += 2
		case usual == "\t" && d == tabs && shareWithTabs(head) >= 0.5:
			score++
		case usual == "\t" && r.sides() <= 1 && d.separator != ";":
			continue // prose has commas
		}
		if score >= least && score > bestScore {
			best, bestScore = d, score
		}
	}
	hasText := func(line string) bool { return strings.TrimSpace(line) != "" }
	if bestScore == 0 && r.sides() > 1 && slices.ContainsFunc(head, hasText) {
		return best, fmt.Errorf(`%s is not a table: no tab, comma or semicolon divides its lines evenly; `+
			`if each language has its own file, name them as in path: "train.{lang}"`, r.Name)
	}
	if best.separator != "\t" {
		return best, nil
	}
	err := r.withLines(func(lines *textio.Reader) error {
		best.quoted = tabsAreQuoted(lines)
		return nil
	})
	return best, err
}

func hasHeader(r *reading, d dialect, head []string) bool {
	at, _, err := findHeader(r, slices.Collect(newSplitter(d, head[:min(len(head), 2*headerRows)], nil).records))
	return at >= 0 || err != nil
}

func shareWithTabs(head []string) float64 {
	var with, all float64
	for _, line := range head {
		line = strings.TrimSpace(line)
		if line != "" {
			all++
		}
		if strings.Contains(line, "\t") {
			with++
		}
	}
	return with / max(1, all)
}

// regularity returns the part of the rows that have the commonest width, if that is two or more.
func regularity(d dialect, head []string) float64 {
	// A comma or semicolon with a space after it is likelier to be prose.
	const spacedWeight = 0.7
	rows := slices.Collect(newSplitter(d, head, nil).records)
	rows = rows[min(titleRows(rows), len(rows)/2):]
	width, score := commonestWidth(rows), 0.0
	for _, row := range rows {
		if len(row.cells) != width || width < 2 {
			continue
		}
		isSpaced := strings.Count(row.text, d.separator) == strings.Count(row.text, d.separator+" ")
		if isSpaced && strings.ContainsAny(d.separator, ",;") {
			score += spacedWeight
		} else {
			score++
		}
	}
	return score / float64(max(1, len(rows)))
}

// commonestWidth prefers the narrower of two, since a stray separator widens a row, but two cells to one.
func commonestWidth(rows []record) int {
	counts := map[int]int{}
	for _, row := range rows {
		if row.cells != nil {
			counts[len(row.cells)]++
		}
	}
	if len(counts) == 0 {
		return 1
	}
	return slices.MaxFunc(slices.Sorted(maps.Keys(counts)), func(a, b int) int {
		return cmp.Or(cmp.Compare(counts[a], counts[b]), cmp.Compare(min(a, 2), min(b, 2)))
	})
}

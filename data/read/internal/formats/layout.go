package formats

import (
	"fmt"
	"slices"
)

// layout says where a table's sentences are.
type layout struct {
	firstLine int      // after any titles and header
	header    []string // or nil
	width     int
	columns   []int
	// vacant are the columns that have no header and are mostly empty: text there is in the wrong column.
	vacant []int
	// tagging is set if the rows name their languages. Columns then holds its codes too.
	tagging *tagging
}

func newLayout(r *reading, rows []record) (*layout, error) {
	at, named := findTaggedHeader(r, rows)
	if named != nil {
		header := rows[at]
		width := max(commonestWidth(rows[at+1:]), len(header.cells))
		return &layout{
			firstLine: header.line + 1, header: header.cells, width: width, columns: named.places(), tagging: named,
		}, nil
	}
	at, columns, err := findHeader(r, rows)
	if err != nil {
		return nil, err
	}
	if at >= 0 {
		return layoutBelow(r, rows, at, columns)
	}
	if commonestWidth(rows) > 1 {
		rows = rows[titleRows(rows):]
	}
	first := rows[0]
	hasHeader := looksLikeHeader(r, first) && !looksLikeTheRest(r, rows)
	if t := findTagging(r, rows); t != nil && !hasHeader && columnNumbers(r.Columns) == nil {
		return &layout{firstLine: first.line, width: commonestWidth(rows), columns: t.places(), tagging: t}, nil
	}
	columns, err = numberedColumns(r, first)
	if err != nil {
		return nil, err
	}
	if !hasHeader {
		l := &layout{firstLine: first.line, columns: columns}
		return l, l.fit(r, rows)
	}
	if columns == nil {
		if len(r.Languages) > 0 && slices.ContainsFunc(first.cells, namesLanguage) {
			return nil, r.errorf(first.line, "the header %.40q does not name each of %q; %s",
				first.cells, r.Languages, r.Remedy)
		}
		columns = languageColumns(r, first)
	}
	return layoutBelow(r, rows, 0, columns)
}

// layoutBelow takes one of the rows for the header.
func layoutBelow(r *reading, rows []record, at int, columns []int) (*layout, error) {
	header := rows[at]
	isPair := func(above record) bool { return above.fills(columns) }
	if len(columns) > 1 && slices.ContainsFunc(rows[:at], isPair) {
		r.notice("line %d is taken for the header, so the text above it is left out", header.line)
	}
	l := &layout{firstLine: header.line + 1, header: header.cells, columns: columns}
	return l, l.fit(r, rows[at+1:])
}

// fit learns the width and the vacant columns from the rows of sentences, and the columns of text if none is chosen.
func (l *layout) fit(r *reading, rows []record) error {
	l.width = max(commonestWidth(rows), len(l.header))
	if l.width > maxFields {
		return r.errorf(l.firstLine, "the table has more than %d columns; keep those with sentences", maxFields)
	}
	profiles := profileColumns(rows, l.width)
	if l.header != nil && slices.ContainsFunc(profiles[len(l.header):], profile.isProse) {
		l.width, profiles = len(l.header), profiles[:len(l.header)] // wider rows have a stray separator
	}
	if err := l.settleColumns(r, profiles); err != nil || len(r.Columns) > 0 {
		return err
	}
	for column, p := range profiles {
		isNamed := column < len(l.header) && l.header[column] != ""
		isRead := slices.Contains(l.columns, column)
		if isRead && isNamed && isCounter(l.header[column]) && p.isMetadata() {
			return r.errorf(l.firstLine, "the column %q holds numbers, not a language; %s", l.header[column], r.Remedy)
		}
		if !isRead && !isNamed && p.isSparse() {
			l.vacant = append(l.vacant, column)
		}
	}
	return nil
}

func (l *layout) settleColumns(r *reading, profiles []profile) error {
	if l.columns != nil {
		if last := slices.Max(l.columns); last >= l.width {
			return r.errorf(l.firstLine, "there is no column %d: the rows have %s", last+1, counted(l.width, "cell"))
		}
		return nil
	}
	l.columns = textColumns(profiles, r.sides())
	wrongCount := r.sides() > 0 && len(l.columns) != r.sides()
	if len(l.columns) == 0 || wrongCount {
		return r.errorf(l.firstLine,
			"the columns are ambiguous: it has %s of text for %s, and no header says which is which; %s",
			counted(len(l.columns), "column"), counted(max(1, r.sides()), "language"), r.Remedy)
	}
	return nil
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// flaw says why a row's sentences may not be in their columns.
func (l *layout) flaw(cells []string) string {
	last, hasText := slices.Max(l.columns), func(cell string) bool { return cell != "" }
	switch n := len(cells); {
	case cells == nil:
		return "the row has a stray quotation mark, or too many cells"
	case n > l.width && (last < l.width-1 || slices.ContainsFunc(cells[l.width:], hasText)):
		return fmt.Sprintf("the row has %d cells, not %d: a stray tab or separator", n, l.width)
	case n <= last, n < l.width && isMetadata(cells[last]):
		return fmt.Sprintf("the row has %s, not %d: a missing tab or separator", counted(n, "cell"), l.width)
	}
	for _, column := range l.vacant {
		if column < len(cells) && cells[column] != "" && !isMetadata(cells[column]) {
			return fmt.Sprintf("the row has text in column %d, where others have none: a stray tab or separator", column+1)
		}
	}
	return ""
}

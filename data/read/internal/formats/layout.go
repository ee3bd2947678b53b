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
	// vacant are the columns that have no header and are mostly empty: text there has slipped.
	vacant []int
	// tagging is set if the rows name their languages. Columns then holds its codes too.
	tagging *tagging
}

func newLayout(r *reading, rows []record) (*layout, error) {
	at, columns, err := findHeader(r, rows)
	if err != nil {
		return nil, err
	}
	if at < 0 {
		if commonestWidth(rows) > 1 {
			rows = rows[titleRows(rows):]
		}
		hasHeader := looksLikeHeader(r, rows[0]) && !looksLikeTheRest(r, rows)
		t := findTagging(r, rows)
		if t != nil && !hasHeader && columnNumbers(r.Columns) == nil {
			columns = slices.Concat(t.codes, t.texts)
			return &layout{firstLine: rows[0].line, width: commonestWidth(rows), columns: columns, tagging: t}, nil
		}
		if columns, err = numberedColumns(r, rows[0]); err != nil {
			return nil, err
		}
		if hasHeader {
			at = 0
		}
		if hasHeader && columns == nil {
			if len(r.Languages) > 0 && slices.ContainsFunc(rows[0].cells, namesLanguage) {
				return nil, r.errorf(rows[0].line, "the header %.40q does not name each of %q; %s",
					rows[0].cells, r.Languages, r.Remedy)
			}
			columns = languageColumns(r, rows[0])
		}
	}
	l := &layout{firstLine: rows[0].line, columns: columns}
	if at >= 0 {
		if len(columns) > 1 && slices.ContainsFunc(rows[:at], func(above record) bool { return above.fills(columns) }) {
			r.notice("line %d is taken for the header, so the text above it is left out", rows[at].line)
		}
		l.header, l.firstLine, rows = rows[at].cells, rows[at].line+1, rows[at+1:]
	}
	if l.width = max(commonestWidth(rows), len(l.header)); l.width > maxFields {
		return nil, r.errorf(l.firstLine, "the table has more than %d columns; keep those with sentences", maxFields)
	}
	profiles := profileColumns(rows, l.width)
	if l.header != nil && slices.ContainsFunc(profiles[len(l.header):], profile.isProse) {
		l.width, profiles = len(l.header), profiles[:len(l.header)] // wider rows have a stray separator
	}
	if l.columns == nil {
		if l.columns = textColumns(profiles, r.sides()); len(l.columns) == 0 || r.sides() > 0 && len(l.columns) != r.sides() {
			return nil, r.errorf(l.firstLine, "the columns are ambiguous: it has %s of text for %s, and no header says which is which; %s",
				counted(len(l.columns), "column"), counted(max(1, r.sides()), "language"), r.Remedy)
		}
	} else if last := slices.Max(l.columns); last >= l.width {
		return nil, r.errorf(l.firstLine, "there is no column %d: the rows have %s", last+1, counted(l.width, "cell"))
	}
	for column, p := range profiles {
		named := column < len(l.header) && l.header[column] != ""
		if len(r.Columns) == 0 && named && isCounter(l.header[column]) && p.isMetadata() && slices.Contains(l.columns, column) {
			return nil, r.errorf(l.firstLine, "the column %q holds numbers, not a language; %s", l.header[column], r.Remedy)
		}
		if len(r.Columns) == 0 && !named && p.isSparse() && !slices.Contains(l.columns, column) {
			l.vacant = append(l.vacant, column)
		}
	}
	return l, nil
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

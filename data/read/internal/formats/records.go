package formats

import (
	"bufio"
	"encoding/csv"
	"errors"
	"slices"
	"strings"

	"github.com/tolk-mt/tolk/internal/textio"
)

// dialect is how the lines of a table divide into cells.
type dialect struct {
	separator string
	// quoted says that a cell may stand in quotation marks, as in CSV. Otherwise they are text.
	quoted bool
}

// record is a row of a table that is not blank. Its cells have no outer white space, and are nil if
// it cannot be divided.
type record struct {
	line, lines int // where it starts, and how many it spans
	text        string
	cells       []string
}

func (r record) fills(columns []int) bool {
	return !slices.ContainsFunc(columns, func(column int) bool { return column >= len(r.cells) || r.cells[column] == "" })
}

func (r record) filled() int {
	count := 0
	for _, cell := range r.cells {
		if cell != "" {
			count++
		}
	}
	return count
}

// maxCellLines is how many lines a quoted cell may span.
const maxCellLines = 1000

// splitter gives records. An unclosed quotation mark spoils its own line only.
type splitter struct {
	dialect
	more   func() (string, bool)
	ahead  []string // lines taken from more, and not yet part of a record
	line   int
	buffer *bufio.Reader
	parser *csv.Reader
}

func newSplitter(d dialect, lines []string, more func() (string, bool)) *splitter {
	s := &splitter{dialect: d, ahead: slices.Clip(lines), more: more, buffer: bufio.NewReader(nil)}
	s.parser = csv.NewReader(s.buffer)
	s.parser.Comma, s.parser.FieldsPerRecord, s.parser.TrimLeadingSpace = rune(d.separator[0]), -1, d.separator != "\t"
	return s
}

// peek makes sure of that many lines ahead.
func (s *splitter) peek(lines int) bool {
	if len(s.ahead) < lines && s.more != nil {
		if line, ok := s.more(); ok {
			s.ahead = append(s.ahead, line)
		}
	}
	return len(s.ahead) >= lines
}

func (s *splitter) records(yield func(record) bool) {
	for s.peek(1) {
		s.ahead[0] = strings.TrimPrefix(s.ahead[0], "\ufeff") // where files were joined
		cells, lines := s.split()
		r := record{s.line + 1, lines, s.ahead[0], cells}
		s.line, s.ahead = s.line+lines, s.ahead[lines:]
		for i, cell := range cells {
			cells[i] = strings.TrimSpace(oneLine(cell))
		}
		if (cells == nil || r.filled() > 0) && !yield(r) {
			return
		}
	}
}

// split divides the next record, and says how many lines it has.
func (s *splitter) split() (cells []string, lines int) {
	first := s.ahead[0]
	if strings.Count(first, s.separator) > maxFields*maxFields/10 {
		return nil, 1
	}
	if !s.quoted || !strings.Contains(first, `"`) {
		return strings.Split(first, s.separator), 1
	}
	cells, err := s.parse(first, false)
	if errors.Is(err, csv.ErrBareQuote) {
		cells, err = s.parse(first, true)
	}
	if err == nil {
		return cells, 1
	}
	if lines := s.closingLine(); lines > 1 {
		cells, err := s.parse(strings.Join(s.ahead[:lines], "\n"), false)
		swallowsRows := func(cell string) bool { return strings.Contains(cell, "\t") && strings.Contains(cell, "\n") }
		if err == nil && (s.separator != "\t" || !slices.ContainsFunc(cells, swallowsRows)) {
			return cells, lines
		}
	}
	if s.separator == "\t" {
		return strings.Split(first, s.separator), 1
	}
	return nil, 1
}

// closingLine returns after how many lines the quotation marks are even, or 0.
func (s *splitter) closingLine() int {
	marks, size := 0, 0
	for lines := 1; lines <= maxCellLines && size <= textio.MaxLineBytes && s.peek(lines); lines++ {
		marks += strings.Count(s.ahead[lines-1], `"`)
		size += len(s.ahead[lines-1])
		if marks%2 == 0 {
			return lines
		}
	}
	return 0
}

// parse returns the cells of text, which must be one record.
func (s *splitter) parse(text string, lazy bool) ([]string, error) {
	source := strings.NewReader(text)
	s.buffer.Reset(source)
	s.parser.LazyQuotes = lazy
	cells, err := s.parser.Read()
	if err == nil && s.buffer.Buffered()+source.Len() > 0 {
		err = csv.ErrQuote
	}
	return cells, err
}

// enoughMarks is how many telling cells settle whether a file is quoted.
const enoughMarks = 50

// tabsAreQuoted tells a TSV file that a spreadsheet saved, in which quotation marks enclose cells
// and are doubled inside them, from the usual kind, in which they are text.
func tabsAreQuoted(lines *textio.Reader) bool {
	var doubled, bare, needless, unquotedLines int
	for doubled+bare < enoughMarks && lines.Scan() {
		line := lines.Text()
		if !strings.Contains(line, `"`) {
			unquotedLines += min(1, len(strings.TrimSpace(line)))
			continue
		}
		for cell := range strings.SplitSeq(line, "\t") {
			inner, opens := strings.CutPrefix(cell, `"`)
			inner, closes := strings.CutSuffix(inner, `"`)
			switch marks := strings.Count(inner, `"`); {
			case marks != 2*strings.Count(inner, `""`):
				bare++
			case marks > 0 && opens && closes:
				doubled++
			case opens && closes && !strings.ContainsAny(inner, ",;"):
				needless++
			}
		}
	}
	if doubled+bare > 0 {
		return doubled > bare
	}
	return needless == 0 || unquotedLines == 0
}

package data

import (
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/tolk-mt/tolk/data/internal/formats"
)

// Formats lists what [Corpus.Format] may be.
func Formats() []string { return formats.Names() }

// source is what one path names: a file or several, with one language or several.
type source struct {
	role      string
	template  string // as configured
	respelled bool   // that the language is not filled in as it was typed
	path      string // with the language filled in
	request   formats.Request
	maxLines  int // zero for all
	skipLines int // before those
	columns   []*column
	files     []file // set by locator.locateAll
}

// column is one language of one corpus.
type column struct {
	index    int // in plan.columns
	language string
	source   *source
	side     int // in the source's rows
}

const chooseColumns = "give the corpus columns: a name, or a table's number from 1, for each of its languages"

// errEnough ends a reading early.
var errEnough = errors.New("enough rows")

// read passes on the rows of each file in turn, with the file's place. Use may return errEnough.
func (s *source) read(notice func(file int, text string), use func(file int, row formats.Row) error) error {
	rows := -s.skipLines
	for i, f := range s.files {
		request := s.request
		request.Notice = func(text string) { notice(i, text) }
		inFile := 0
		err := formats.Read(formats.File{Name: f.name, Local: f.local}, request, func(row formats.Row) error {
			inFile++
			if f.rows > 0 && inFile > f.rows && row.Sides[0] == "" {
				return nil
			}
			if rows++; rows <= 0 {
				return nil
			}
			if err := use(i, row); err != nil || rows != s.maxLines {
				return err
			}
			return errEnough
		})
		if errors.Is(err, errEnough) {
			break
		} else if err != nil {
			return err
		}
	}
	return nil
}

// readSound is read for text that is never filtered, so that a bad row is an error.
func (s *source) readSound(say func(format string, args ...any), use func(file int, sides []string) error) error {
	notice := func(file int, text string) { say("%s: %s", s.files[file].name, text) }
	return s.read(notice, func(file int, row formats.Row) error {
		for _, text := range row.Sides {
			if !utf8.ValidString(text) {
				return fmt.Errorf("%s:%d: %s; save the file as UTF-8", s.files[file].name, row.Line, notUTF8)
			}
		}
		if row.Flaw != "" {
			return fmt.Errorf("%s:%d: %s; mend or remove it", s.files[file].name, row.Line, row.Flaw)
		}
		return use(file, row.Sides)
	})
}

const notUTF8 = "the line is not UTF-8"

// sourcesOf returns the sources of some columns, each once.
func sourcesOf(columns []*column) []*source {
	var sources []*source
	for _, col := range columns {
		if col == col.source.columns[0] {
			sources = append(sources, col.source)
		}
	}
	return sources
}

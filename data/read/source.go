package read

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tolk-mt/tolk/data/read/internal/formats"
	"github.com/tolk-mt/tolk/internal/progress"
)

const (
	// Placeholder stands for a language's code in a path.
	Placeholder = "{lang}"
	// PlainText is the format that has one sentence a line.
	PlainText = formats.Text
	// NotUTF8 is what is said of a line in another encoding.
	NotUTF8 = formats.NotUTF8
)

// Formats lists the names of the formats.
func Formats() []string { return formats.Names() }

// Source is what one path names: a file or several, with one language or several.
type Source struct {
	// Path may hold the [Placeholder], which stands for the first of Languages.
	Path string
	// Format is one of [Formats]. By default each file's name decides.
	Format string
	// Languages are the sides of each row. Columns, if given, says where each is: by a header's or
	// field's name, or by a table's column number from 1.
	Languages, Columns []string
	// SkipLines leaves out that many rows at the start. MaxLines, unless zero, then reads only that many.
	SkipLines, MaxLines int
	// Version is that of the rules for reading. Zero is the newest.
	Version int
	// Key starts the errors about finding and pairing its files, as data.train does. It may be empty.
	Key string
	// Remedy ends an error about a choice of columns. It says how the user makes one.
	Remedy string

	// Files are set by [Locator.Locate].
	Files []LocalFile

	location  string // Path with the language filled in
	respelled bool   // that the language is not filled in as it was typed
	command   FileOptions
}

// LocalFile is a file that was found, downloaded or taken out of an archive.
type LocalFile struct {
	// Name is for messages: its path, or its URL without credentials.
	Name string
	// Given is its path as configured, with the language and any pattern filled in.
	Given  string
	SHA256 string

	local   string
	archive string // that it was copied from, if any
	// wildcards is what those of a pattern stood for, each after a slash.
	wildcards string
	// rows, unless zero, is where its translation ends. Blank lines after that are left out.
	rows int
}

// Row is one sentence in each language of a source.
type Row struct {
	// Sides are valid until the next row. They may be invalid UTF-8.
	Sides []string
	// File is in [Source.Files]. Line is where the row starts in it, as in a [Place].
	File, Line int
	// Flaw says why the row cannot be split into its sides, each of which then holds all of it.
	Flaw string
}

// Place is a line of a file, from 1. In Parquet it is a row.
type Place struct {
	File string `json:"file"`
	Line int    `json:"line"`
}

func (p Place) String() string { return fmt.Sprintf("%s:%d", p.File, p.Line) }

// ErrStop ends a [Source.Read] early, with no error.
var ErrStop = errors.New("enough rows")

// Location returns the path under which the files were found. It may hold credentials.
func (s *Source) Location() string { return s.location }

// String returns the location for a message.
func (s *Source) String() string { return RedactURL(s.location) }

// FormatOf returns the format that one of its files is taken to have.
func (s *Source) FormatOf(f LocalFile) string { return s.request().FormatOf(f.Name) }

func (s *Source) request() formats.Request {
	return formats.Request{
		Format: s.Format, Languages: s.Languages, Columns: s.Columns, Version: s.Version, Remedy: s.Remedy,
		Sides: s.command.Sides, Output: s.command.Output, KeepSpaces: s.command.KeepSpaces,
	}
}

// keyed puts the source's key before an error.
func (s *Source) keyed(err error) error {
	if err == nil || s.Key == "" {
		return err
	}
	return fmt.Errorf("%s: %w", s.Key, err)
}

// Read passes on the rows of each file in turn. Notice is told of text that is passed by.
func (s *Source) Read(notice func(file int, text string), use func(Row) error) error {
	rows := -s.SkipLines
	for i, f := range s.Files {
		request := s.request()
		request.Notice = func(text string) { notice(i, text) }
		inFile := 0
		err := formats.Read(formats.File{Name: f.Name, Local: f.local}, request, func(row formats.Row) error {
			inFile++
			isBlankEnd := f.rows > 0 && inFile > f.rows && row.Sides[0] == ""
			if isBlankEnd {
				return nil
			}
			rows++
			if rows <= 0 {
				return nil
			}
			err := use(Row{row.Sides, i, row.Line, row.Flaw})
			if err == nil && rows == s.MaxLines {
				return ErrStop
			}
			return err
		})
		if errors.Is(err, ErrStop) {
			return nil
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// readStrictly is Read for text that is never filtered, so that a bad row is an error.
func (s *Source) readStrictly(reporter *progress.Reporter, use func(Row) error) error {
	notice := func(file int, text string) { reporter.Printf("%s: %s", s.Files[file].Name, text) }
	isInvalid := func(text string) bool { return !utf8.ValidString(text) }
	return s.Read(notice, func(row Row) error {
		place := Place{s.Files[row.File].Name, row.Line}
		switch {
		case slices.ContainsFunc(row.Sides, isInvalid):
			return fmt.Errorf("%s: %s; save the file as UTF-8", place, NotUTF8)
		case row.Flaw != "":
			return fmt.Errorf("%s: %s; mend or remove it", place, row.Flaw)
		}
		return use(row)
	})
}

// Stem returns the last part of a path without wildcards, and without the endings that give its
// compression and format.
func Stem(location string) string {
	name := formats.TrimEndings(path.Base(filepath.ToSlash(RedactURL(location))))
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune("*?[]", r) {
			return -1
		}
		return r
	}, name)
}

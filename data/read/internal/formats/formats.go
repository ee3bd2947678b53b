// Package formats reads sentences from the files that corpora come in.
//
// Every format gives rows with one sentence for each language that was asked for. A sentence has no
// line feed and no outer white space. It may be invalid UTF-8, which is the caller's to judge,
// and so is a row with a flaw.
package formats

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/tolk-mt/tolk/data/internal/unpack"
	"github.com/tolk-mt/tolk/internal/textio"
)

// File is a Local file that messages call by Name. The name's ending says how it is compressed.
type File struct{ Name, Local string }

// Request says what to take from a file.
type Request struct {
	// Format is one of [Names]. By default the file's name decides.
	Format string
	// Languages are the sides of each row. Columns, if given, says where each is instead: a header
	// or field by its name, or a table's column by its number from 1.
	Languages, Columns []string
	// Sides is how many sides the file must have if neither is given. Zero takes all its text.
	Sides int
	// Output takes a system's translation where a file also has a reference.
	Output bool
	// KeepSpaces leaves the white space around a line of text.
	KeepSpaces bool
	// Version is that of the rules for reading. Zero is the newest.
	Version int
	// Remedy ends a message about a choice of columns. It says how the user makes one.
	Remedy string
	// Notice, if set, is told of text that was passed by.
	Notice func(string)
}

// Row is one sentence in each language. Sides is valid until the next row.
type Row struct {
	Sides []string
	// Line is where the row starts, from 1. In Parquet it is the row's number.
	Line int
	// Flaw says why the row cannot be split into its sides, each of which then holds all of it.
	Flaw string
}

// The formats that callers name.
const (
	Text = "text"
	TSV  = "tsv"
)

// NotUTF8 is the flaw of a row in another encoding.
const NotUTF8 = "the line is not UTF-8"

type format struct {
	name    string
	endings []string
	read    func(*reading) error
}

var formats = []format{
	{Text, nil, readText},
	{TSV, []string{".tsv", ".tab"}, func(r *reading) error { return readTable(r, "\t") }},
	{"csv", []string{".csv"}, func(r *reading) error { return readTable(r, ",") }},
	{"jsonl", []string{".jsonl", ".ndjson", ".json"}, readJSON},
	{"parquet", []string{".parquet"}, readParquet},
	{"tmx", []string{".tmx"}, readXML},
	{"xliff", []string{".xliff", ".xlf", ".sdlxliff", ".mqxliff"}, readXML},
	{"xml", []string{".xml"}, readXML},
	{"sgml", []string{".sgm", ".sgml"}, readSGML},
	{"iwslt-tags", nil, readIWSLTTags},
}

// Names lists the formats.
func Names() []string {
	var names []string
	for _, f := range formats {
		names = append(names, f.name)
	}
	return names
}

func baseName(name string) string {
	return strings.ToLower(unpack.TrimCompression(path.Base(filepath.ToSlash(name))))
}

// TrimEndings returns a file's name without the endings that give its compression and format.
func TrimEndings(name string) string {
	name = unpack.TrimCompression(name)
	ending := strings.ToLower(path.Ext(name))
	if formatByEnding(ending) != "" || slices.Contains([]string{".txt", ".zip", ".tar"}, ending) {
		return strings.TrimSuffix(name, path.Ext(name))
	}
	return name
}

func formatByEnding(ending string) string {
	for _, f := range formats {
		if slices.Contains(f.endings, ending) {
			return f.name
		}
	}
	return ""
}

// EndsInLanguage reports whether a name ends in the code of the one language that is wanted, as
// train.tar does for Tarahumara. Such an ending says nothing of what kind of file it is.
func (r Request) EndsInLanguage(name string) bool {
	return len(r.Languages) == 1 && strings.EqualFold(path.Ext(name), "."+r.Languages[0])
}

// ending returns the part of a file's name that may give its format.
func (r Request) ending(name string) string {
	base := baseName(name)
	if r.EndsInLanguage(base) && len(r.Columns) == 0 && !r.isVersion1() {
		return ""
	}
	return path.Ext(base)
}

// FormatOf returns the format that a file of that name is taken to have.
func (r Request) FormatOf(name string) string {
	base := baseName(name)
	switch byEnding := formatByEnding(r.ending(name)); {
	case r.Format != "":
		return r.Format
	case byEnding != "":
		return byEnding
	case strings.HasPrefix(base, "train.tags."):
		return "iwslt-tags"
	case r.sides() > 1 || len(r.Columns) > 0:
		return TSV
	}
	return Text
}

// wanted returns the names by which the sides are looked for.
func (r Request) wanted() []string {
	if len(r.Columns) > 0 {
		return r.Columns
	}
	return r.Languages
}

func (r Request) sides() int { return max(len(r.wanted()), r.Sides) }

// Read passes each row of a file to use, and ends with the first error that it returns.
func Read(file File, request Request, use func(Row) error) error {
	r := &reading{file, request, use}
	name := r.FormatOf(file.Name)
	isSpreadsheet := slices.Contains([]string{".xlsx", ".xls", ".ods", ".numbers"}, r.ending(file.Name))
	if r.Format == "" && isSpreadsheet {
		return fmt.Errorf("%s is a spreadsheet; save it as CSV in UTF-8", file.Name)
	}
	if !r.isVersion1() {
		if err := r.checkGenuine(name); err != nil {
			return fmt.Errorf("%s: %w", file.Name, err)
		}
		if r.Format == "" && name == Text && r.looksLikeTSV() {
			name = TSV
			r.Remedy += ", or set the format to text if its tabs are part of the sentences"
		}
		if !r.KeepSpaces {
			r.use = trimmed(use)
		}
	}
	i := slices.IndexFunc(formats, func(f format) bool { return f.name == name })
	if i < 0 {
		return fmt.Errorf("unknown format %q; choose one of %s", name, strings.Join(Names(), ", "))
	}
	return formats[i].read(r)
}

// checkGenuine refuses a pointer, and a web page unless the user has said that it is text.
func (r *reading) checkGenuine(format string) error {
	err := unpack.CheckGenuine(r.Local)
	switch {
	case !errors.Is(err, unpack.ErrWebPage) || format != Text:
		return err
	case r.Format == Text:
		return nil
	}
	return fmt.Errorf("%w. If its lines are sentences, set format: text (in a command, --format text)", err)
}

// trimmed takes from around each sentence the white space, the byte-order mark of a file that was
// joined to another, and the NULs that pad a field.
func trimmed(use func(Row) error) func(Row) error {
	isPadding := func(c rune) bool { return unicode.IsSpace(c) || c == '\ufeff' || c == 0 }
	return func(row Row) error {
		for i, text := range row.Sides {
			row.Sides[i] = strings.TrimFunc(text, isPadding)
		}
		return use(row)
	}
}

// reading is one call of [Read].
type reading struct {
	File
	Request
	use func(Row) error
}

func (r *reading) errorf(line int, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %w", r.Name, line, fmt.Errorf(format, args...))
}

func (r *reading) notice(format string, args ...any) {
	if r.Notice != nil {
		r.Notice(fmt.Sprintf(format, args...))
	}
}

// flawed passes on a row that cannot be split.
func (r *reading) flawed(line int, text, flaw string) error {
	return r.use(Row{slices.Repeat([]string{oneLine(text)}, max(1, r.sides())), line, flaw})
}

// withContent calls read with the decompressed file.
func (r *reading) withContent(read func(io.Reader) error) error {
	name := r.Name
	if r.EndsInLanguage(name) && !unpack.IsCompressed(r.Local, name) {
		name = ""
	}
	content, err := unpack.Open(r.Local, name)
	if err != nil {
		return fmt.Errorf("%s: %w", r.Name, err)
	}
	return errors.Join(read(content), content.Close())
}

// withLines calls read with the file's lines, and reports what ended them early before read's own error.
func (r *reading) withLines(read func(*textio.Reader) error) error {
	return r.withContent(func(content io.Reader) error {
		lines := textio.NewReader(content, r.Name)
		lines.AllowInvalid, lines.OnlyLineFeeds = true, r.isVersion1()
		err := read(lines)
		return cmp.Or(lines.Err(), err)
	})
}

// needRegular refuses a pipe, for a format that is read more than once.
func (r *reading) needRegular() error {
	info, err := os.Stat(r.Local)
	if err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file; save it as one", r.Name)
	}
	return err
}

// needOneSide refuses to take several languages from a format that has one.
func (r *reading) needOneSide() error {
	if r.sides() > 1 {
		return fmt.Errorf(`%s holds one language; name a file for each, as in path: "train.{lang}"`, r.Name)
	}
	return nil
}

// oneLine turns each line break, with the spaces around it, into one space.
func oneLine(text string) string {
	if !strings.Contains(text, "\n") {
		return text
	}
	var parts []string
	for line := range strings.SplitSeq(text, "\n") {
		line = strings.Trim(line, " \t\r")
		if line != "" {
			parts = append(parts, line)
		}
	}
	return strings.Join(parts, " ")
}

package read

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"os"
	"strings"

	"github.com/tolk-mt/tolk/data/internal/cache"
	"github.com/tolk-mt/tolk/internal/progress"
	"github.com/tolk-mt/tolk/internal/textio"
)

// FileOptions says what a command takes from a file.
type FileOptions struct {
	// Format is one of [Formats]. By default the file's name decides.
	Format string
	// Languages choose among those of a file that has several. Without them it must have Sides
	// languages, or if that is zero all are read.
	Languages []string
	Sides     int
	// Output takes a system's translation where a file also has a reference.
	Output bool
	// KeepSpaces leaves the white space around each line of plain text.
	KeepSpaces bool
	Progress   *progress.Reporter
}

// File is text outside a configuration. Nothing in it is filtered: a bad line is an error.
type File struct{ source *Source }

// FindFile takes a path as a [Source] does, but from the working folder. It may end in # and
// columns, as in notes.csv#English,Romanian or pairs.tsv#2.
func FindFile(ctx context.Context, name string, o FileOptions) (*File, error) {
	s := &Source{Format: o.Format, Languages: o.Languages, location: name, command: o}
	if path, columns, found := cutColumns(name); found {
		s.location, s.Languages, s.Columns = path, nil, columns
	}
	example := "#en"
	if o.Sides > 1 {
		example = "#en,de"
	}
	s.Remedy = "put # and a language, header or column number after the file's name, as in " + example
	given := max(len(s.Columns), len(s.Languages))
	if o.Sides > 0 && given > 0 && given != o.Sides {
		return nil, fmt.Errorf("%s: name %d of its columns or languages, not %d, as in %s", s, o.Sides, given, example)
	}
	c, noCache := cache.New("", o.Progress)
	l := &Locator{cache: c, progress: o.Progress, standalone: true, noCache: noCache}
	if err := l.locateAll(ctx, []*Source{s}); err != nil {
		return nil, err
	}
	return &File{s}, nil
}

// cutColumns parts a name at its last #, unless a file has that very name.
func cutColumns(name string) (path string, columns []string, found bool) {
	at := strings.LastIndex(name, "#")
	inLastPart := at > strings.LastIndexAny(name, `/\`)
	if _, absent := os.Stat(name); absent == nil || !inLastPart {
		return name, nil, false
	}
	return name[:at], strings.Split(name[at+1:], ","), true
}

// FindFiles is [FindFile] for each name.
func FindFiles(ctx context.Context, names []string, o FileOptions) (files Files, err error) {
	files = make(Files, len(names))
	for i := 0; i < len(names) && err == nil; i++ {
		files[i], err = FindFile(ctx, names[i], o)
	}
	return files, err
}

// FindParallel finds the file that has two languages, or the two that have one each, for [Files.Pairs].
func FindParallel(ctx context.Context, names []string, o FileOptions) (files Files, err error) {
	languages := o.Languages
	if len(languages) != 0 && len(languages) != 2 {
		return nil, fmt.Errorf("%q are not a source and a target language; give two, like en,de", languages)
	}
	files, o.Sides = make(Files, len(names)), 2/len(names)
	for i := 0; i < len(names) && err == nil; i++ {
		if len(languages) > 0 {
			o.Languages = languages[i : i+o.Sides]
		}
		files[i], err = FindFile(ctx, names[i], o)
	}
	if err != nil || len(files) == 1 {
		return files, err
	}
	return files, files[1].source.pairWith(files[0].source, languages)
}

// Rows yields the sentences of each row, which are valid until the next. After an error it stops.
func (f *File) Rows() iter.Seq2[[]string, error] {
	return func(yield func([]string, error) bool) {
		err := f.source.readStrictly(f.source.command.Progress, func(row Row) error {
			if !yield(row.Sides, nil) {
				return ErrStop
			}
			return nil
		})
		if err != nil {
			yield(nil, err)
		}
	}
}

// Files are read together.
type Files []*File

// OnDisk lists the files and archives that are read.
func (files Files) OnDisk() []string {
	var paths []string
	for _, f := range files {
		for _, found := range f.source.Files {
			paths = append(paths, cmp.Or(found.archive, found.local))
		}
	}
	return paths
}

// Sentences yields all the text of each file in turn.
func (files Files) Sentences() iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		for _, f := range files {
			for sides, err := range f.Rows() {
				if err != nil {
					yield("", err)
					return
				}
				for _, text := range sides {
					if !yield(text, nil) {
						return
					}
				}
			}
		}
	}
}

// Pairs yields the sources and targets of one file with two sides, or of two files with one.
// After an error it stops.
func (files Files) Pairs() iter.Seq2[[2]string, error] {
	if len(files) > 1 {
		return files.sideBySide
	}
	return func(yield func([2]string, error) bool) {
		for sides, err := range files[0].Rows() {
			var pair [2]string
			copy(pair[:], sides)
			if !yield(pair, err) {
				return
			}
		}
	}
}

// sideBySide goes through two patterns file by file.
func (files Files) sideBySide(yield func([2]string, error) bool) {
	if !files[0].source.isPattern() || !files[1].source.isPattern() {
		zipLines(files[0], files[1], yield)
		return
	}
	for i := range files[0].source.Files {
		if !zipLines(files[0].part(i), files[1].part(i), yield) {
			return
		}
	}
}

// part returns one of the files of a pattern.
func (f *File) part(i int) *File {
	s := *f.source
	s.location, s.Files = s.Files[i].Name, s.Files[i:i+1]
	return &File{&s}
}

// zipLines reads the longer file to its end, so as to name both counts unless the rest is blank.
// It reports whether more may be yielded.
func zipLines(sources, targets *File, yield func([2]string, error) bool) bool {
	nextSource, stopSource := iter.Pull2(Files{sources}.Sentences())
	defer stopSource()
	nextTarget, stopTarget := iter.Pull2(Files{targets}.Sentences())
	defer stopTarget()
	var sourceLines, targetLines int
	unpaired := false
	for {
		source, sourceErr, hasSource := nextSource()
		target, targetErr, hasTarget := nextTarget()
		if hasSource {
			sourceLines++
		}
		if hasTarget {
			targetLines++
		}
		switch {
		case sourceErr != nil || targetErr != nil:
			yield([2]string{}, cmp.Or(sourceErr, targetErr))
			return false
		case hasSource && hasTarget:
			if !yield([2]string{source, target}, nil) {
				return false
			}
		case hasSource || hasTarget:
			unpaired = unpaired || strings.TrimSpace(source+target) != ""
		case unpaired:
			sourceName, targetName := sources.source.String(), targets.source.String()
			yield([2]string{}, textio.UnequalLines(sourceName, sourceLines, targetName, targetLines))
			return false
		default:
			return true
		}
	}
}

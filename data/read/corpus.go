package read

import (
	"fmt"
	"slices"

	"github.com/tolk-mt/tolk/data/internal/lists"
	"github.com/tolk-mt/tolk/data/internal/shift"
	"github.com/tolk-mt/tolk/internal/progress"
	"github.com/tolk-mt/tolk/internal/textio"
)

// Corpus is text whose rows go together, with a column for each language.
type Corpus []Column

// Column is one side of the rows of a source.
type Column struct {
	Language string
	Source   *Source
	Side     int
}

// Extent is what a reading of a corpus found.
type Extent struct {
	// Rows counts those of one file of a source.
	Rows func(s *Source, file int) int
	// Bytes is the length of a sentence. Its row counts through all files.
	Bytes func(column, row int) int
}

// Languages returns that of each column.
func (c Corpus) Languages() (codes []string) {
	for _, column := range c {
		codes = append(codes, column.Language)
	}
	return codes
}

func (c Corpus) sources() (sources []*Source) {
	for _, column := range c {
		sources = lists.AppendNew(sources, column.Source)
	}
	return sources
}

// ReadAll returns the sentences of each column of a located corpus. A bad row is an error.
func (c Corpus) ReadAll(reporter *progress.Reporter) ([][]string, error) {
	text, counts := make([][]string, len(c)), map[*Source][]int{}
	for _, s := range c.sources() {
		counts[s] = make([]int, len(s.Files))
		err := s.readStrictly(reporter, func(row Row) error {
			for i, column := range c {
				if column.Source == s {
					text[i] = append(text[i], row.Sides[column.Side])
				}
			}
			counts[s][row.File]++
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	found := Extent{
		Rows:  func(s *Source, file int) int { return counts[s][file] },
		Bytes: func(column, row int) int { return len(text[column][row]) },
	}
	if c.CutBlankEnds(found) {
		return c.ReadAll(reporter)
	}
	return text, c.CheckLineCounts(found)
}

// CutBlankEnds has the next reading leave out the blank lines by which a file is longer than its
// translation. It reports whether there are any.
func (c Corpus) CutBlankEnds(found Extent) (cut bool) {
	files := len(c[0].Source.Files)
	if slices.ContainsFunc(c, func(column Column) bool { return len(column.Source.Files) != files }) {
		return false
	}
	before := make([]int, len(c)) // the rows of each column's earlier files
	for file := range files {
		shortest := found.Rows(c[0].Source, file)
		for _, column := range c {
			shortest = min(shortest, found.Rows(column.Source, file))
		}
		for i, column := range c {
			count := found.Rows(column.Source, file)
			filled := count
			for filled > shortest && found.Bytes(i, before[i]+filled-1) == 0 {
				filled--
			}
			f := &column.Source.Files[file]
			longerByBlanks := count > shortest && filled == shortest && shortest > 0
			if longerByBlanks && f.rows == 0 {
				f.rows, cut = shortest, true
			}
			before[i] += count
		}
	}
	return cut
}

// CheckLineCounts refuses a corpus whose files differ in length or are empty.
func (c Corpus) CheckLineCounts(found Extent) error {
	first, before := c[0].Source, 0
	for file := range first.Files {
		for column := range c {
			if err := c.compareWithFirst(found, column, file, before); err != nil {
				return first.keyed(err)
			}
		}
		before += found.Rows(first, file)
	}
	if before == 0 {
		return first.keyed(fmt.Errorf("%s is empty; put one sentence on each line", first.Files[0].Name))
	}
	return nil
}

// compareWithFirst compares one file of a column, which follows that many rows, with the first column's.
func (c Corpus) compareWithFirst(found Extent, column, file, before int) error {
	first, other := c[0].Source, c[column].Source
	if len(other.Files) != len(first.Files) {
		return fmt.Errorf("%s names %d files but %s names %d; each file needs its translation",
			first, len(first.Files), other, len(other.Files))
	}
	counts := [2]int{found.Rows(first, file), found.Rows(other, file)}
	if counts[0] == counts[1] {
		return nil
	}
	err := textio.UnequalLines(first.Files[file].Name, counts[0], other.Files[file].Name, counts[1])
	columns := [2]int{0, column}
	shifts := shift.Find(counts, func(side, row int) shift.Features {
		return shift.OfLength(found.Bytes(columns[side], before+row))
	})
	if len(shifts) == 0 || shifts[0].Unrelated {
		return err
	}
	return fmt.Errorf("%w. They slip out of step near sentence %d", err, first.SkipLines+shifts[0].Row+1)
}

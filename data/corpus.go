package data

import (
	"slices"
	"strings"

	"github.com/tolk-mt/tolk/data/inspect"
	"github.com/tolk-mt/tolk/data/internal/lists"
	"github.com/tolk-mt/tolk/data/read"
	"github.com/tolk-mt/tolk/lang"
)

// corpus is a [Corpus] with its name settled and only the directions and columns that are used.
type corpus struct {
	role, name string
	directions []lang.Direction
	columns    []*column
	weight     float64

	// A held-out set shares the columns of the corpus that it is taken from.
	heldOut bool
	holdout int // lines; zero chooses a number
}

// source is what one path of a corpus names.
type source struct {
	read.Source
	role    string
	columns []*column
}

// column is one language of one corpus.
type column struct {
	index    int // in layout.columns
	language string
	source   *source
	side     int // in the source's rows
}

// newCorpus keeps what serves some of the wanted directions.
func (l *layout) newCorpus(role string, c Corpus, wanted []lang.Direction) *corpus {
	made := &corpus{role: role, name: c.Name, weight: c.Weight, directions: lists.Intersect(wanted, c.offered())}
	used := languagesOf(made.directions)
	var shared *source
	if c.isOneFile() {
		// It is asked for all its languages, so that its rows do not depend on the directions.
		shared = l.newSource(role, c, 0, len(c.Languages))
	}
	for i, language := range c.Languages {
		if !slices.Contains(used, language) {
			continue
		}
		col := &column{language: language, source: shared, side: i}
		if shared == nil {
			col.source, col.side = l.newSource(role, c, i, i+1), 0
		}
		col.source.columns = append(col.source.columns, col)
		made.columns = append(made.columns, col)
	}
	return made
}

// newSource returns the source that has c.Languages[from:to].
func (l *layout) newSource(role string, c Corpus, from, to int) *source {
	s := read.Source{
		Path: c.Path, Format: c.Format, Languages: c.writtenCodes()[from:to], MaxLines: c.MaxLines,
		Version: l.version, Key: "data." + role,
		Remedy: "give the corpus columns: a name, or a table's number from 1, for each of its languages",
	}
	if c.Path == "" {
		s.Path = c.Paths[from]
	}
	if len(c.Columns) > 0 {
		s.Columns = c.Columns[from:to]
	}
	return &source{Source: s, role: role}
}

func (c Corpus) isOneFile() bool { return c.Path != "" && !strings.Contains(c.Path, read.Placeholder) }

func (c Corpus) isHoldout() bool { return c.Corpus != "" || c.Holdout != 0 }

// isDefaultDev reports whether c is a dev set that no entry of the options asks for.
func (c *corpus) isDefaultDev() bool { return c.heldOut && c.holdout == 0 }

// label names the corpus in warnings.
func (c *corpus) label() inspect.Corpus { return inspect.Corpus{Name: c.name, Role: c.role} }

// files returns where the columns are read.
func (c *corpus) files() (files read.Corpus) {
	for _, col := range c.columns {
		files = append(files, read.Column{Language: col.language, Source: &col.source.Source, Side: col.side})
	}
	return files
}

// side returns the place of a language among the corpus's columns.
func (c *corpus) side(language string) int {
	return slices.IndexFunc(c.columns, func(col *column) bool { return col.language == language })
}

// sourcesOf returns those of some corpora, each once.
func sourcesOf(corpora ...*corpus) (sources []*source) {
	for _, c := range corpora {
		for _, col := range c.columns {
			if col == col.source.columns[0] {
				sources = append(sources, col.source)
			}
		}
	}
	return sources
}

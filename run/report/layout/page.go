// Package layout lays out facts, tables, curves and heat maps as one self-contained HTML page, and
// the facts and tables alone as Markdown or plain text. It knows nothing of runs. It also finds where such
// files can be written without replacing a user's.
//
// Every string is plain text, and each format escapes it. The same page gives the same bytes.
package layout

import (
	"bytes"
	_ "embed" // the page's layout and style
	"fmt"
	"html/template"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// FileName is what a run's or an experiment's folder calls its page.
const FileName = "report.html"

// Section is a page or a part of one. Its fields appear in this order, and an empty one is left out.
type Section struct {
	Title, Note string
	// Folded hides the section in HTML until its title is clicked.
	Folded   bool
	Facts    []Fact
	Links    []Link
	Charts   []Chart
	Listings []Listing
	Tables   []Table
	Examples []Examples
	HeatMaps []HeatMap
	Sections []Section
}

// Empty reports whether the section has nothing below its title and note.
func (s Section) Empty() bool {
	parts := len(s.Facts) + len(s.Links) + len(s.Charts) + len(s.Listings) + len(s.Tables)
	parts += len(s.Examples) + len(s.HeatMaps)
	return parts == 0 && !slices.ContainsFunc(s.Sections, func(inner Section) bool { return !inner.Empty() })
}

// Fact is a named value.
type Fact struct{ Name, Value string }

// Link leads to another page, by a relative URL.
type Link struct{ Text, URL string }

// Listing is text to be copied as it stands, such as a command or a file.
type Listing struct {
	Caption, Text string
	// Language is the name by which highlighters know it, such as "yaml" or "sh".
	Language string
}

// Table has as many cells in each row as in its header.
type Table struct {
	Caption string
	Header  []string
	Rows    [][]string
	Notes   []string
}

var figures = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^([-+]?\d[\d.,%±†– ]*)?$`) })

// Numeric says of each column whether it holds only figures, which are set flush right. The first holds names.
func (t Table) Numeric() []bool {
	numeric := make([]bool, len(t.Header))
	for column := 1; column < len(numeric); column++ {
		numeric[column] = !slices.ContainsFunc(t.Rows, func(row []string) bool { return !figures().MatchString(row[column]) })
	}
	return numeric
}

// WithoutEmptyColumns returns the table without the columns in which no row has anything.
func (t Table) WithoutEmptyColumns() Table {
	full, rows := t, make([][]string, len(t.Rows))
	t.Header, t.Rows = nil, rows
	for column, name := range full.Header {
		if slices.ContainsFunc(full.Rows, func(row []string) bool { return row[column] != "" }) {
			t.Header = append(t.Header, name)
			for i, row := range full.Rows {
				rows[i] = append(rows[i], row[column])
			}
		}
	}
	return t
}

// Examples is a titled list of translations.
type Examples struct {
	Title string
	Lines []Example
}

// Example is a translated line. Label says which it is and how it did.
type Example struct{ Label, Source, Translation, Reference string }

// HeatMap shades Weights[row][column], which run from 0 to 1.
type HeatMap struct {
	Caption       string
	Rows, Columns []string
	Weights       [][]float32
}

var (
	//go:embed page.html
	layout string
	//go:embed page.css
	style string
)

// nested is a section with the level of its heading.
type nested struct {
	Section
	Level int
}

var page = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"style":     func() template.CSS { return template.CSS(style) },
		"hasSuffix": strings.HasSuffix,
		"below":     func(level int, s Section) nested { return nested{s, level + 1} },
	}).Parse(layout))
})

// HTML returns the section as a page, which has no script, loads nothing, and ends in a [Seal].
func (s Section) HTML() ([]byte, error) {
	var out bytes.Buffer
	err := page().Execute(&out, nested{s, 1})
	return Seal(out.Bytes()), err
}

// Interval returns the bounds of a score, such as "30.1–33.4".
func Interval(bounds [2]float64) string { return fmt.Sprintf("%.1f–%.1f", bounds[0], bounds[1]) }

// Time returns a moment as pages show it, such as "2026-03-01 14:05:09 UTC".
func Time(t time.Time) string { return t.UTC().Format(time.DateTime + " MST") }

// Count returns a number with its thousands set apart, such as "29,000".
func Count[N int | int64](n N) string {
	text := strconv.FormatInt(int64(n), 10)
	for at := len(text) - 3; at > 0 && text[at-1] != '-'; at -= 3 {
		text = text[:at] + "," + text[at:]
	}
	return text
}

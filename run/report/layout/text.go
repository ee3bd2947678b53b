package layout

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"text/tabwriter"
	"unicode"
)

// Text returns the facts and tables for a terminal.
func (s Section) Text() string {
	var text strings.Builder // cannot fail
	aligned := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	line := func(cells ...string) { fmt.Fprintln(aligned, join(cells, OneLine, "\t")) }
	s.walk(1, func(s Section, _ int) {
		line(s.Title)
		if s.Note != "" {
			line(s.Note)
		}
		for _, f := range s.Facts {
			line("", f.Name, f.Value)
		}
		for i, t := range s.Tables {
			if i > 0 || len(s.Facts) > 0 {
				line()
			}
			if t.Caption != "" {
				line("  " + t.Caption)
			}
			for _, row := range append([][]string{t.Header}, t.Rows...) {
				line(append([]string{""}, row...)...)
			}
			for _, note := range t.Notes {
				line("  " + note)
			}
		}
		line()
	})
	_ = aligned.Flush()
	return strings.TrimSuffix(text.String(), "\n")
}

// Markdown returns the facts and tables as a document.
func (s Section) Markdown() string {
	var blocks []string
	s.walk(1, func(s Section, level int) {
		blocks = append(blocks, strings.Repeat("#", level)+" "+MarkdownText(s.Title)+"\n")
		if s.Note != "" {
			blocks = append(blocks, MarkdownText(s.Note)+"\n")
		}
		if len(s.Facts) > 0 {
			var list strings.Builder
			for _, f := range s.Facts {
				fmt.Fprintf(&list, "- **%s:** %s\n", MarkdownText(f.Name), MarkdownText(f.Value))
			}
			blocks = append(blocks, list.String())
		}
		for _, t := range s.Tables {
			if t.Caption != "" {
				blocks = append(blocks, MarkdownText(t.Caption)+"\n")
			}
			blocks = append(blocks, t.Markdown())
			for _, note := range t.Notes {
				blocks = append(blocks, MarkdownText(note)+"\n")
			}
		}
	})
	return strings.Join(blocks, "\n")
}

// walk visits s and the sections within it, unless they are empty.
func (s Section) walk(level int, visit func(s Section, level int)) {
	if s.Empty() {
		return
	}
	visit(s, level)
	for _, inner := range s.Sections {
		inner.walk(level+1, visit)
	}
}

// Markdown returns the header and the rows.
func (t Table) Markdown() string {
	rule := make([]string, len(t.Header))
	for column, numeric := range t.Numeric() {
		rule[column] = "---"
		if numeric {
			rule[column] += ":"
		}
	}
	var text strings.Builder
	for _, row := range append([][]string{t.Header, rule}, t.Rows...) {
		fmt.Fprintf(&text, "| %s |\n", join(row, MarkdownText, " | "))
	}
	return text.String()
}

func join(cells []string, escape func(string) string, separator string) string {
	escaped := make([]string, len(cells))
	for i, cell := range cells {
		escaped[i] = escape(cell)
	}
	return strings.Join(escaped, separator)
}

// markup matches what can open Markdown or HTML within a line. An underscore within a word cannot.
var markup = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("[\\\\|*`\\[\\]<&~$]|\\b_|_\\b") })

// MarkdownText returns one line that Markdown shows as it stands.
func MarkdownText(text string) string { return markup().ReplaceAllString(OneLine(text), `\$0`) }

// OneLine puts a space for each run of control characters.
func OneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, unicode.IsControl), " ")
}

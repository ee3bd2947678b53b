package data

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tolk-mt/tolk/langid"
)

// specimen is a sample of a corpus of human text, after the text rules.
type specimen struct {
	*corpus
	text table
}

// specimens takes up to that many lines, evenly spaced, of each corpus that has files of its own.
func (p *Prepared) specimens(lines int) []specimen {
	rules, _ := p.job.options.Text.Compile() // the plan has checked them
	var all []specimen
	add := func(c *corpus, rows int, at func(side, row int) string) {
		made := specimen{c, make(table, len(c.columns))}
		for side := range made.text {
			for row := 0; row < rows; row += 1 + rows/lines {
				made.text[side] = append(made.text[side], at(side, row))
			}
		}
		all = append(all, made)
	}
	for _, c := range slices.Concat(p.job.train, p.job.extra) {
		if c.role != roleSynthetic {
			add(c, p.ids[c.columns[0].index].Len(), func(side, row int) string { return p.BPE.Decode(p.ids[c.columns[side].index].At(row)) })
		}
	}
	for i, c := range p.job.scored {
		if t := p.job.tables[i]; !c.heldOut {
			add(c, len(t[0]), func(side, row int) string { return rules(t[side][row]) })
		}
	}
	return all
}

const (
	// recognizedLines and recognizedBytes are how much of a column is shown to [recognize].
	recognizedLines, recognizedBytes = 100, 8 << 10
	// comparedLines is how much of a column every preparation looks at.
	comparedLines = 2000
	// clearShare is the part of a column's lines that must be in another language for it to be so.
	clearShare = 0.7
)

// findSwaps looks for a column in the language of another, which is itself not in that language.
func findSwaps(specimens []specimen) (warnings []Warning) {
	for _, s := range specimens {
		found := make([]string, len(s.columns))
		for side := 0; side < len(found) && len(found) > 1; side++ {
			var sample strings.Builder
			for row := 0; row < len(s.text[side]) && sample.Len() < recognizedBytes; row += 1 + len(s.text[side])/recognizedLines {
				fmt.Fprintf(&sample, "%.500s ", s.text[side][row])
			}
			found[side] = recognize(sample.String())
		}
	corpus:
		for side, col := range s.columns {
			for otherSide, other := range s.columns {
				if code := baseOf(other.language); found[side] == code && baseOf(col.language) != code && found[otherSide] != code {
					warnings = append(warnings, Warning{Kind: "swapped", Message: fmt.Sprintf(
						"%s: the languages seem swapped: its %s text looks like %s; list its languages in the order of its columns or paths, "+
							"and choose what to train with directions", s, col.language, other.language)})
					break corpus
				}
			}
		}
	}
	return warnings
}

// findDisagreements compares each corpus with the first that has the same two languages, so it also
// finds a swap between languages that [recognize] does not know.
func findDisagreements(specimens []specimen) (warnings []Warning) {
	for i, s := range specimens {
		if len(s.columns) < 2 || len(findSwaps(specimens[i:i+1])) > 0 {
			continue
		}
		one, two := s.columns[0].language, s.columns[1].language
		at := slices.IndexFunc(specimens[:i], func(other specimen) bool { return other.side(one) >= 0 && other.side(two) >= 0 })
		if at < 0 || len(findSwaps(specimens[at:at+1])) > 0 {
			continue
		}
		first := specimens[at]
		identifier := langid.Learn([]langid.Sample{
			{Language: one, Sentences: slices.Values(first.text[first.side(one)])},
			{Language: two, Sentences: slices.Values(first.text[first.side(two)])},
		})
		lines := min(len(s.text[0]), 10*recognizedLines)
		if min(identifier.WrongRate(s.text[0][:lines], one), identifier.WrongRate(s.text[1][:lines], two)) > clearShare {
			warnings = append(warnings, Warning{Kind: "swapped", Message: fmt.Sprintf(
				"%s: the languages seem swapped: its %s text looks like the %s of %s; in one of them, list the languages in the order of its columns or paths",
				s, one, two, first)})
		}
	}
	return warnings
}

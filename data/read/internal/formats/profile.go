package formats

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// profile counts a column's cells in the sample.
type profile struct{ rows, filled, metadata, attributions, distinct int }

func (p profile) isSparse() bool      { return 2*p.filled < p.rows }
func (p profile) isAttribution() bool { return 2*p.attributions > p.filled }
func (p profile) isMetadata() bool    { return 2*p.metadata > p.filled }
func (p profile) isRepetitive() bool {
	return 4*p.distinct <= p.filled || p.distinct == 1 && p.filled > 1
}
func (p profile) isProse() bool { return !p.isSparse() && !p.isMetadata() && !p.isRepetitive() }

func profileColumns(rows []record, width int) []profile {
	profiles := make([]profile, width)
	for column := range profiles {
		p, seen := &profiles[column], map[string]bool{}
		for _, row := range rows {
			if column < len(row.cells) && row.cells[column] != "" && len(row.cells) <= width {
				p.filled++
				seen[row.cells[column]] = true
				if isMetadata(row.cells[column]) {
					p.metadata++
				}
				if attribution.MatchString(row.cells[column]) {
					p.attributions++
				}
			}
		}
		p.rows, p.distinct = len(rows), len(seen)
	}
	return profiles
}

var attribution = regexp.MustCompile(`(?i)^(https?://|www\.|CC[- ]?(BY|0)|attribution|©|\(c\))`)

// isMetadata recognises a number, an identifier, an address or a licence.
func isMetadata(cell string) bool {
	showsProse := func(r rune) bool { return r == ' ' || r > unicode.MaxASCII }
	isIdentifier := strings.ContainsFunc(cell, unicode.IsDigit) && !strings.ContainsFunc(cell, showsProse)
	return isIdentifier || !strings.ContainsFunc(cell, unicode.IsLetter) || attribution.MatchString(cell)
}

// textColumns sets aside ever likelier columns until that many are left. For zero it leaves those of prose.
func textColumns(profiles []profile, sides int) []int {
	columns := make([]int, len(profiles))
	for i := range columns {
		columns[i] = i
	}
	columns = slices.DeleteFunc(columns, func(column int) bool { return profiles[column].isAttribution() })
	isEmpty := func(p profile) bool { return p.filled == 0 }
	isAuxiliary := func(p profile) bool { return p.isMetadata() || p.isSparse() }
	for _, setAside := range []func(profile) bool{isEmpty, isAuxiliary, profile.isRepetitive} {
		rest := slices.DeleteFunc(slices.Clone(columns), func(column int) bool { return setAside(profiles[column]) })
		if len(rest) >= max(1, sides) {
			columns = rest
		}
	}
	return columns
}

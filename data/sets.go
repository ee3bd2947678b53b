package data

import (
	"fmt"

	"github.com/tolk-mt/tolk/internal/textio"
)

// table is the text of a dev or test corpus: table[side][line].
type table [][]string

// readTables reads the dev and test files, one table for each of j.scored. Held-out ones stay nil unless pinned.
func (j *job) readTables() ([]table, error) {
	tables := make([]table, len(j.scored))
	for i, c := range j.scored {
		if c.heldOut {
			tables[i] = j.options.Pinned.pinnedTable(c)
			continue
		}
		t, err := c.readTable(j.options.Progress.Printf)
		if err != nil {
			return nil, err
		}
		tables[i] = t
	}
	return tables, nil
}

func (t table) length(side, row int) int { return len(t[side][row]) }

// checkLineCounts refuses a corpus whose files differ in length or are empty. Length gives the bytes of a sentence.
func (c *corpus) checkLineCounts(rows func(s *source, file int) int, length func(side, row int) int) error {
	first, before := c.columns[0].source, 0
	for file, f := range first.files {
		for side, col := range c.columns {
			if other := col.source; len(other.files) != len(first.files) {
				return fmt.Errorf("data.%s: %s names %d files but %s names %d; each file needs its translation",
					c.role, RedactURL(first.path), len(first.files), RedactURL(other.path), len(other.files))
			} else if counts := [2]int{rows(first, file), rows(other, file)}; counts[0] != counts[1] {
				err := textio.UnequalLines(f.name, counts[0], other.files[file].name, counts[1])
				slips := findSlips(counts, func(which, row int) sketch { return sketchOf(length(which*side, before+row)) })
				if len(slips) > 0 && !slips[0].unrelated {
					err = fmt.Errorf("%w. They slip out of step near sentence %d", err, first.skipLines+slips[0].row+1)
				}
				return fmt.Errorf("data.%s: %w", c.role, err)
			}
		}
		before += rows(first, file)
	}
	if before == 0 {
		return fmt.Errorf("data.%s: %s is empty; put one sentence on each line", c.role, first.files[0].name)
	}
	return nil
}

// sets returns the tables of one role, direction by direction.
func (p *plan) sets(role string, tables []table) []Set {
	var sets []Set
	for i, c := range p.scored {
		if c.role != role || tables[i] == nil {
			continue
		}
		for _, d := range c.directions {
			sets = append(sets, Set{c.name, d, tables[i][c.side(d.From)], tables[i][c.side(d.To)]})
		}
	}
	return sets
}

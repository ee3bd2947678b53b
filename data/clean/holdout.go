package clean

import (
	"fmt"
	"hash/maphash"
	"iter"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tolk-mt/tolk/internal/shuffle"
)

const (
	// A default dev set is one in defaultDevOneIn of a corpus's distinct pairs, up to defaultDevMax.
	defaultDevOneIn = 20
	defaultDevMax   = 1000
	// charactersPerPiece turns the length limit into one that holds before subwords are learned.
	charactersPerPiece = 4
	// drawKey orders the candidates. The sampler's draws have the keys after it.
	drawKey = 0
)

// Reserve keeps the sentences of a dev or test set, given side by side, out of training and of later sets.
func (c *Cleaner) Reserve(set [][]string) { c.add(c.reserved, set) }

// HoldOut takes that many lines out of the columns of a corpus, reserves them, and returns them for each
// column. Zero lines asks for the default dev set, which is nil for a corpus that is too small.
// A set that an earlier call returned may be given as pinned, and then takes the place of the draw.
func (c *Cleaner) HoldOut(columns []int, size int, pinned [][]string) (set [][]string, err error) {
	var from corpus
	for _, column := range columns {
		from = append(from, &c.columns[column])
	}
	var lines []int
	if pinned != nil {
		set, lines = pinned, from.find(pinned)
	} else {
		lines, err = c.draw(from, size)
		if err != nil {
			return nil, err
		}
		set = from.text(lines)
	}
	for _, column := range from {
		for _, line := range lines {
			column.Verdicts[line] = dropHeldOut
		}
	}
	c.add(c.reserved, set)
	if size == 0 {
		c.add(c.defaultDev, set)
	}
	return set, nil
}

// corpus is columns whose lines go together.
type corpus []*Column

func (c corpus) len() int { return c[0].Lines.Len() }

// text returns some lines in the order of their file, or nil for none.
func (c corpus) text(lines []int) [][]string {
	if len(lines) == 0 {
		return nil
	}
	slices.Sort(lines)
	set := make([][]string, len(c))
	for side, column := range c {
		for _, line := range lines {
			set[side] = append(set[side], strings.Clone(column.Lines.At(line)))
		}
	}
	return set
}

// find returns the first line that has each row of a set, if one does.
func (c corpus) find(set [][]string) (lines []int) {
	rows := map[string]int{} // by their first side
	for row, text := range set[0] {
		rows[text] = row
	}
	for line := range c.len() {
		row, same := rows[c[0].Lines.At(line)]
		for side := 1; same && side < len(set); side++ {
			same = c[side].Lines.At(line) == set[side][row]
		}
		if same {
			lines = append(lines, line)
			delete(rows, set[0][row])
		}
	}
	return lines
}

func (c *Cleaner) draw(from corpus, size int) ([]int, error) {
	if size == 0 {
		lines := c.drawDistinct(from, defaultDevOneIn*defaultDevMax)
		if len(lines) < 2 {
			return nil, nil
		}
		return lines[:max(1, len(lines)/defaultDevOneIn)], nil
	}
	lines := c.drawDistinct(from, size+1)
	if len(lines) <= size {
		return nil, fmt.Errorf("cannot hold out %d lines: its corpus has only %d distinct usable pairs", size, len(lines))
	}
	return lines[:size], nil
}

// drawRules say in which order lines are tried, by which form sentences are the same, and how many
// pieces a sentence may seem to have.
type drawRules struct {
	candidates iter.Seq[int]
	form       func(string) string
	longest    int
}

// drawDistinct returns up to n lines that are fit to be scored, and that share no sentence with each
// other or with a dev or test set. No setting that experiments vary decides which they are.
func (c *Cleaner) drawDistinct(from corpus, n int) (lines []int) {
	rules := drawRules{from.distinctLines, fold, DefaultMaxLength}
	if c.isVersion1() {
		rules = c.version1Draw(from)
	}
	seen, forms := map[string]bool{}, make([]string, len(from))
	isFit := func(line int) bool {
		for side, column := range from {
			text := column.Lines.At(line)
			forms[side] = rules.form(text)
			isUsable := column.Verdicts[line] == Keep && forms[side] != ""
			isLong := utf8.RuneCountInString(forms[side])/charactersPerPiece > rules.longest
			if !isUsable || isLong || seen[forms[side]] || c.isIn(c.reserved, text) {
				return false
			}
		}
		return true
	}
	for line := range rules.candidates {
		if !isFit(line) {
			continue
		}
		for _, form := range forms {
			seen[form] = true
		}
		lines = append(lines, line)
		if len(lines) == n {
			break
		}
	}
	return lines
}

// distinctLines yields the first line of each distinct pair, in a fixed scattered order.
func (c corpus) distinctLines(yield func(int) bool) {
	repeated := c.repeats()
	for line := range scattered(drawKey, len(repeated)) {
		if !repeated[line] && !yield(line) {
			return
		}
	}
}

// repeats says of each line whether an earlier one has the same sentences.
func (c corpus) repeats() []bool {
	sentence := func(column *Column, line int) string { return strings.TrimSpace(column.Lines.At(line)) }
	repeated := make([]bool, c.len())
	seen, seed := newLineSet(len(repeated)), maphash.MakeSeed()
	for line := range repeated {
		var hash uint64
		for _, column := range c {
			hash = shuffle.Mix(hash, maphash.String(seed, sentence(column, line)))
		}
		repeated[line] = !seen.add(hash, line, func(earlier int) bool {
			differs := func(column *Column) bool { return sentence(column, earlier) != sentence(column, line) }
			return !slices.ContainsFunc(c, differs)
		})
	}
	return repeated
}

// scattered yields the numbers below n in the order that a key chooses.
func scattered(key uint64, n int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := range n {
			if !yield(shuffle.At(key, i, n)) {
				return
			}
		}
	}
}

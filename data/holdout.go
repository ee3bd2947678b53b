package data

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
	// An unasked-for dev set is one in autoDevOneIn of a corpus's distinct pairs, up to autoDevMax.
	autoDevOneIn = 20
	autoDevMax   = 1000
	// charactersPerPiece turns the length limit into one that holds before subwords are learned.
	charactersPerPiece = 4
)

// holdOut reserves the sentences of the dev and test files, then takes out the held-out sets and reserves
// theirs. It draws those that have no table yet.
func (b *builder) holdOut(tables []table) error {
	for i, c := range b.scored {
		if !c.heldOut {
			b.addTable(b.reserved, tables[i])
		}
	}
	b.summary.HeldOut = make([]table, len(b.scored))
	for i, c := range b.scored {
		if !c.heldOut {
			continue
		}
		t := tables[i]
		if t == nil {
			lines, err := b.draw(c)
			if err != nil {
				return err
			}
			t = b.tableOf(c, lines)
			b.markHeldOut(c, lines)
		} else {
			b.markHeldOut(c, b.linesOf(c, t))
		}
		b.addTable(b.reserved, t)
		if c.isUnasked() {
			b.addTable(b.unasked, t)
		}
		b.summary.HeldOut[i] = t
	}
	return nil
}

// isUnasked reports whether c is a dev set that no entry of the options asks for.
func (c *corpus) isUnasked() bool { return c.heldOut && c.holdout == 0 }

func (b *builder) markHeldOut(c *corpus, lines []int) {
	for _, col := range c.columns {
		for _, line := range lines {
			b.verdicts[col.index][line] = dropHeldOut
		}
	}
}

// tableOf returns some lines in the order of their file, or nil for none.
func (b *builder) tableOf(c *corpus, lines []int) table {
	if len(lines) == 0 {
		return nil
	}
	slices.Sort(lines)
	t := make(table, len(c.columns))
	for side, col := range c.columns {
		for _, line := range lines {
			t[side] = append(t[side], string(b.text[col.index].At(line)))
		}
	}
	return t
}

// linesOf returns where each row of a table first is in a corpus, if it is there.
func (b *builder) linesOf(c *corpus, t table) (lines []int) {
	rows := map[string]int{} // by their first side
	for row, text := range t[0] {
		rows[text] = row
	}
	first := c.columns[0].index
	for line := range b.text[first].Len() {
		row, same := rows[b.raw(first, line)]
		for side := 1; same && side < len(t); side++ {
			same = b.raw(c.columns[side].index, line) == t[side][row]
		}
		if same {
			lines = append(lines, line)
			delete(rows, t[0][row])
		}
	}
	return lines
}

func (b *builder) draw(c *corpus) ([]int, error) {
	if c.isUnasked() {
		lines := b.drawDistinct(c, autoDevOneIn*autoDevMax)
		if len(lines) < 2 {
			return nil, nil
		}
		return lines[:max(1, len(lines)/autoDevOneIn)], nil
	}
	lines := b.drawDistinct(c, c.holdout+1)
	if len(lines) <= c.holdout {
		return nil, fmt.Errorf("data.%s: %s cannot hold out %d lines: its corpus has only %d distinct usable pairs; lower holdout",
			c.role, c.name, c.holdout, len(lines))
	}
	return lines[:c.holdout], nil
}

// drawDistinct returns up to n lines that are fit to be scored, and that share no sentence with each
// other or with a dev or test set. No setting that experiments vary decides which they are.
func (b *builder) drawDistinct(c *corpus, n int) (lines []int) {
	candidates, form, longest := b.candidates(c), fold, DefaultMaxLength
	if b.version == firstVersion {
		candidates, longest = b.firstCandidates(c), b.options.Filter.MaxLength
		form = b.clean
	}
	seen, forms := map[string]bool{}, make([]string, len(c.columns))
next:
	for line := range candidates {
		for side, col := range c.columns {
			text := b.raw(col.index, line)
			forms[side] = form(text)
			usable := b.verdicts[col.index][line] == keep && forms[side] != "" &&
				utf8.RuneCountInString(forms[side])/charactersPerPiece <= longest
			if !usable || seen[forms[side]] || b.reserved.has(b.forms(text)) {
				continue next
			}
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

// candidates yields the first line of each distinct pair of a corpus, in a fixed scattered order.
func (b *builder) candidates(c *corpus) iter.Seq[int] {
	return func(yield func(int) bool) {
		repeated := b.repeats(c)
		for line := range scattered(drawHoldout, len(repeated)) {
			if !repeated[line] && !yield(line) {
				return
			}
		}
	}
}

// repeats says of each line whether an earlier one has the same sentences.
func (b *builder) repeats(c *corpus) []bool {
	sentence := func(col *column, line int) string { return strings.TrimSpace(b.raw(col.index, line)) }
	repeated := make([]bool, b.text[c.columns[0].index].Len())
	seen, seed := newLineSet(len(repeated)), maphash.MakeSeed()
	for line := range repeated {
		var hash uint64
		for _, col := range c.columns {
			hash = shuffle.Mix(hash, maphash.String(seed, sentence(col, line)))
		}
		repeated[line] = !seen.add(hash, line, func(earlier int) bool {
			differs := func(col *column) bool { return sentence(col, earlier) != sentence(col, line) }
			return !slices.ContainsFunc(c.columns, differs)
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

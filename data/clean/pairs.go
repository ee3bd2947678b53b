package clean

import (
	"context"
	"hash/maphash"
	"strings"
	"unicode"

	"github.com/tolk-mt/tolk/data/internal/sweep"
)

// screenPairs marks duplicates and copies.
func (c *Cleaner) screenPairs(ctx context.Context) error {
	pass := c.startPass("comparing")
	defer pass.Finish()
	if f := c.options.Filter; f.KeepDuplicates && !f.DropCopies {
		return nil
	}
	for i := range c.streams {
		if c.streams[i].isReverse {
			continue
		}
		if err := c.screenStream(ctx, pass, &c.streams[i]); err != nil {
			return err
		}
	}
	return nil
}

// screenStream hashes pairs in parallel, and looks them up in their order.
func (c *Cleaner) screenStream(ctx context.Context, pass *sweep.Pass, s *stream) error {
	type hashed struct {
		line int
		hash uint64
	}
	pair := func(line int) [2]string {
		return [2]string{c.trimmed(s.source.Lines.At(line)), c.trimmed(s.target.Lines.At(line))}
	}
	dropsCopies := c.options.Filter.DropCopies && s.Source != s.Target
	var seen lineSet
	if !c.options.Filter.KeepDuplicates {
		seen = newLineSet(len(s.verdicts))
	}
	seed, slots := maphash.MakeSeed(), make([][]hashed, pass.Slots())
	hashBlock := func(block sweep.Block) {
		hashes := slots[block.Slot][:0]
		for line := block.From; line < block.To; line++ {
			if s.verdict(line) != Keep {
				continue
			}
			sides := pair(line)
			if dropsCopies && isCopy(sides) {
				s.verdicts[line] = dropCopy
			}
			if seen != nil {
				hashes = append(hashes, hashed{line, maphash.Comparable(seed, sides)})
			}
		}
		slots[block.Slot] = hashes
	}
	markDuplicates := func(slot int) {
		for _, h := range slots[slot] {
			isNew := seen.add(h.hash, h.line, func(earlier int) bool { return pair(earlier) == pair(h.line) })
			if !isNew {
				s.verdicts[h.line] = dropDuplicate
			}
		}
	}
	return pass.Run(ctx, len(s.verdicts), hashBlock, markDuplicates)
}

// isCopy spares numbers and signs, which are the same in any language.
func isCopy(sides [2]string) bool {
	return strings.EqualFold(sides[0], sides[1]) && strings.ContainsFunc(sides[0], unicode.IsLetter)
}

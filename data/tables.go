package data

import (
	"context"
	"slices"

	"github.com/tolk-mt/tolk/lang"
)

// table is the text of a dev or test corpus: table[side][line].
type table = [][]string

// readTables reads the dev and test files. The tables of held-out sets stay nil unless they are pinned.
func (prep *preparation) readTables() (err error) {
	prep.tables = make([]table, len(prep.scored))
	for i, c := range prep.scored {
		if c.heldOut {
			prep.tables[i] = prep.options.Pinned.tableFor(c)
			continue
		}
		prep.tables[i], err = c.files().ReadAll(prep.options.Progress)
		if err != nil {
			return err
		}
	}
	return nil
}

// sets returns the tables of one role, direction by direction.
func (l *layout) sets(role string, tables []table) []Set {
	var sets []Set
	for i, c := range l.scored {
		if c.role != role || tables[i] == nil {
			continue
		}
		for _, d := range c.directions {
			sets = append(sets, Set{c.name, d, tables[i][c.side(d.From)], tables[i][c.side(d.To)]})
		}
	}
	return sets
}

// HoldsOutTests reports whether a test set is held out of the training text.
func (o Options) HoldsOutTests() bool { return slices.ContainsFunc(o.Test, Corpus.isHoldout) }

// DrawsTests reports whether a test set is held out and not pinned.
func (o Options) DrawsTests() (bool, error) {
	l, err := newLayout(o)
	if err != nil {
		return false, err
	}
	return l.drawsTests(o.Pinned), nil
}

func (l *layout) drawsTests(pinned Pinned) bool {
	return slices.ContainsFunc(l.scored, func(c *corpus) bool {
		return c.role == roleTest && c.heldOut && pinned.tableFor(c) == nil
	})
}

// TestSets returns the test sets that [Prepare] would. It reads the training files only if a test
// set must be drawn from them.
func TestSets(ctx context.Context, o Options) ([]Set, error) {
	l, err := newLayout(o)
	if err != nil {
		return nil, err
	}
	if l.drawsTests(o.Pinned) {
		p, err := Prepare(ctx, o)
		if err != nil {
			return nil, err
		}
		return p.Test, p.Close()
	}
	l.train, l.extra = nil, nil
	l.scored = slices.DeleteFunc(l.scored, func(c *corpus) bool { return c.role != roleTest })
	prep := &preparation{layout: l, options: o}
	if err := prep.locate(ctx); err != nil {
		return nil, err
	}
	if err := prep.readTables(); err != nil {
		return nil, err
	}
	return l.sets(roleTest, prep.tables), nil
}

// TestFiles returns options that hold o's test files alone, for [TestSets] to read in directions
// of any choice. It leaves out the sets that are held out of a training corpus.
func (o Options) TestFiles(directions []lang.Direction) Options {
	o.Test = slices.DeleteFunc(slices.Clone(o.Test), Corpus.isHoldout)
	o.Train, o.Dev = slices.Clone(o.Test), nil
	o.Directions, o.AllDirections = directions, len(directions) == 0
	o.Monolingual, o.Denoising, o.Backtranslation = nil, 0, nil
	for i := range o.Train {
		o.Train[i].Name = "" // test entries may share one
	}
	return o
}

package data

import (
	"context"

	"github.com/tolk-mt/tolk/data/inspect"
	"github.com/tolk-mt/tolk/data/internal/lists"
	"github.com/tolk-mt/tolk/data/read"
	"github.com/tolk-mt/tolk/lang"
)

// comparedLines is how much of a column every preparation looks at.
const comparedLines = 2000

// samples takes up to that many lines, evenly spaced, of each corpus of human text that has files of its own.
func (p *Prepared) samples(lines int) (samples []inspect.Sample) {
	add := func(c *corpus, rows int, at func(side, row int) string) {
		text := make(table, len(c.columns))
		for side := range text {
			for row := 0; row < rows; row += 1 + rows/lines {
				text[side] = append(text[side], at(side, row))
			}
		}
		samples = append(samples, inspect.Sample{Corpus: c.label(), Languages: c.files().Languages(), Lines: text})
	}
	for _, c := range p.prep.trained() {
		if c.role != roleSynthetic {
			rows := p.ids[c.columns[0].index].Len()
			add(c, rows, func(side, row int) string { return p.decode(c.columns[side].index, row) })
		}
	}
	rewrite := p.prep.rewriter()
	for i, c := range p.prep.scored {
		if t := p.prep.tables[i]; !c.heldOut {
			add(c, len(t[0]), func(side, row int) string { return rewrite(t[side][row]) })
		}
	}
	return samples
}

func (p *Prepared) findEntities(counts []inspect.EntityCount) []inspect.Warning {
	var columns []inspect.Column
	for _, c := range p.prep.trained() {
		for _, col := range c.columns {
			if c.role == roleSynthetic || col.index >= len(counts) { // the first version's caches have none
				continue
			}
			columns = append(columns, inspect.Column{
				Corpus: c.label(), Language: col.language, Lines: p.ids[col.index].Len(), Entities: counts[col.index],
			})
		}
	}
	return inspect.Entities(columns, p.prep.options.Text)
}

// findLookAlikes goes through the languages in the order of the corpora's directions.
func (p *Prepared) findLookAlikes(samples []inspect.Sample) []inspect.Warning {
	var directions []lang.Direction
	for _, c := range p.prep.withFiles() {
		if c.role != roleSynthetic {
			directions = append(directions, c.directions...)
		}
	}
	return inspect.LookAlikes(samples, languagesOf(directions))
}

// findMisalignments follows training pairs by their lengths and words, and dev and test pairs by their lengths.
func (p *Prepared) findMisalignments(ctx context.Context) (warnings []inspect.Warning, err error) {
	for _, s := range spanning(p.prep.realStreams()) {
		place := func(row int) read.Place { return p.place(s.source, row) }
		text := inspect.Bitext{Corpus: s.corpus.label(), Direction: s.direction, Place: place}
		sides := [2]inspect.Pieces{&p.ids[s.source], &p.ids[s.target]}
		found, err := text.MisalignedPieces(ctx, p.BPE, sides, p.prep.options.Threads)
		if err != nil {
			return nil, err
		}
		warnings = append(warnings, found...)
	}
	for i, c := range p.prep.scored {
		t, first := p.prep.tables[i], c.columns[0]
		place := func(row int) read.Place { return read.Place{File: first.source.Files[0].Name, Line: row + 1} }
		for side := 1; side < len(t); side++ {
			direction := lang.Direction{From: first.language, To: c.columns[side].language}
			text := inspect.Bitext{Corpus: c.label(), Direction: direction, Place: place}
			warnings = append(warnings, text.Misaligned(t[0], t[side])...)
		}
	}
	return warnings, ctx.Err()
}

// spanning returns just enough streams to link the columns of each corpus: two columns that are in
// step with a third are in step with each other.
func spanning(streams []stream) (chosen []stream) {
	linkedTo := map[int]int{}
	root := func(column int) int {
		for next, ok := linkedTo[column]; ok; next, ok = linkedTo[column] {
			column = next
		}
		return column
	}
	for _, s := range streams {
		if source, target := root(s.source), root(s.target); source != target {
			linkedTo[target] = source
			chosen = append(chosen, s)
		}
	}
	return chosen
}

// announce tells the user what the counts alone would not.
func (p *Prepared) announce(built summary, warnings []inspect.Warning) {
	prep := p.prep
	say := prep.options.Progress.Printf
	for i, s := range sourcesOf(prep.trained()...) {
		for _, r := range built.Remarks[i] {
			if r.Line == 0 {
				say("%s: %s", s.Files[r.File].Name, r.Text)
			} else {
				say("%s:%d: %s", s.Files[r.File].Name, r.Line, r.Text)
			}
		}
	}
	for _, warning := range warnings {
		say("warning: %s", warning.Message)
	}
	for i, c := range prep.scored {
		switch t := built.HeldOut[i]; {
		case !c.isDefaultDev():
		case t == nil:
			say("%s has too few distinct pairs to hold out a dev set; give one under data.dev", c.name)
		case prep.options.Dev == nil:
			say("no data.dev is given, so %d of the lines of %s are held out", len(t[0]), c.name)
		default:
			say("data.dev has no set for %v, so %d of the lines of %s are held out",
				lists.Intersect(c.directions, prep.directions), len(t[0]), c.name)
		}
	}
	for _, notice := range built.Notices {
		say("%s", notice)
	}
}

package experiment

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tolk-mt/tolk/lang"
)

func (r *runner) compare(ctx context.Context) (*Comparison, error) {
	c := &Comparison{Version: comparisonVersion}
	for _, run := range r.variants[0].Runs {
		c.Seeds = append(c.Seeds, run.Seed)
	}
	g, err := r.newGatherer(ctx)
	if err != nil {
		return nil, err
	}
	for _, row := range r.shownRows() {
		filled, err := g.addRow(ctx, c, row)
		if err != nil {
			return nil, err
		}
		if !filled && len(r.rows) > 0 {
			r.Progress.Printf("the row %s is left out: no test set has any of its directions", row.Name)
		}
	}
	for _, t := range c.Tests {
		t.summarize()
	}
	return c, nil
}

// addRow reports whether the row has any cell.
func (g *gatherer) addRow(ctx context.Context, c *Comparison, r row) (filled bool, err error) {
	for _, s := range r.sources {
		cells, err := g.cells(ctx, r, s)
		if errors.Is(err, errWithdrawn) {
			c.LeftOut = append(c.LeftOut, r.Name+", "+s.direction.String())
			continue
		}
		if err != nil {
			return false, fmt.Errorf("%s, %s: %w", r.Name, s.direction, err)
		}
		for _, cell := range cells {
			c.add(r, cell)
			filled = true
		}
	}
	return filled, nil
}

// cells returns one for each test set in a source's direction.
func (g *gatherer) cells(ctx context.Context, r row, s source) ([]*Cell, error) {
	var cells []*Cell
	for seed := range s.first.Runs {
		outputs, err := g.outputs(ctx, r, s, seed)
		if err != nil {
			return nil, err
		}
		for i, out := range outputs {
			if seed == 0 {
				cells = append(cells, &Cell{Direction: s.direction})
			}
			cells[i].outputs = append(cells[i].outputs, out)
		}
	}
	for _, cell := range cells {
		if err := cell.score(s.first.metrics()); err != nil {
			return nil, err
		}
	}
	return cells, nil
}

// add takes the cells row by row.
func (c *Comparison) add(r row, cell *Cell) {
	for _, e := range cell.evidence {
		c.Warnings = append(c.Warnings, e.Value.metric.Warnings()...)
	}
	slices.Sort(c.Warnings)
	c.Warnings = slices.Compact(c.Warnings)

	t := c.table(cell.outputs[0].Name)
	system := t.system(r)
	cell.Direction = t.column(cell.Direction, r, system)
	system.Cells = append(system.Cells, cell)
}

// table returns that of a test set, and adds it if it is new.
func (c *Comparison) table(name string) *Table {
	for _, t := range c.Tests {
		if t.Name == name {
			return t
		}
	}
	t := &Table{Name: name}
	c.Tests = append(c.Tests, t)
	return t
}

// system returns the last one if it is the row's, and otherwise adds that.
func (t *Table) system(r row) *System {
	if len(t.Systems) > 0 {
		last := t.Systems[len(t.Systems)-1]
		if last.Name == r.Name && last.Route == r.Route {
			return last
		}
	}
	s := &System{Name: r.Name, Variants: r.Variants, Route: r.Route}
	t.Systems = append(t.Systems, s)
	return s
}

// column returns the table's spelling of a direction of a row, and adds it if it is new. A row that has
// both pt and pt-BR keeps them apart.
func (t *Table) column(d lang.Direction, r row, s *System) lang.Direction {
	if slices.Contains(t.Directions, d) {
		return d
	}
	matching := slices.DeleteFunc(slices.Clone(t.Directions), func(column lang.Direction) bool {
		return !sameLanguages(column, d) || r.translates(column) || s.cell(column) != nil
	})
	if len(matching) == 1 {
		return matching[0]
	}
	t.Directions = append(t.Directions, d)
	return d
}

func sameLanguages(a, b lang.Direction) bool {
	return lang.Match(a.From, b.From) && lang.Match(a.To, b.To)
}

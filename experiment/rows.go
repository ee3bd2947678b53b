package experiment

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tolk-mt/tolk/lang"
)

// Row is a system of the comparison, made of one or more variants' models.
type Row struct {
	// Name defaults to those of the variants.
	Name     string
	Variants []string
	// Route takes the directions that each variant translates in that way. The default is [lang.Direct].
	Route lang.Route
	// Pivot instead joins each variant that was trained into that language to each other one that was trained out of it.
	Pivot string
}

// row is a [Row] with the source of each of its directions worked out.
type row struct {
	Row
	sources []source
}

// source is what translates a direction: one variant, or two in turn.
type source struct {
	direction     lang.Direction
	first, second *variant
}

// AddRow checks a row and adds it. The first is the baseline of the others. Without any, the
// comparison has a row for each variant and route.
func (o *Options) AddRow(given Row) error {
	given.Name = cmp.Or(given.Name, strings.Join(given.Variants, ", "))
	if len(given.Variants) == 0 {
		return errors.New("each row needs variants, such as variants: [baseline]")
	}
	if slices.ContainsFunc(o.rows, func(r row) bool { return r.Name == given.Name }) {
		return fmt.Errorf("two rows are named %s; rename one", given.Name)
	}
	members, err := o.find(given.Variants)
	if err != nil {
		return err
	}
	r := newRow(given, members)
	switch {
	case len(r.sources) > 0:
	case r.Pivot != "":
		const advice = "list a variant that is trained into it and another that is trained out of it"
		return fmt.Errorf("%s: no direction leads through %s; %s", r.Name, r.Pivot, advice)
	default:
		return fmt.Errorf("%s: its variants have no direction with the route %s", r.Name, r.Route)
	}
	if err := r.checkSources(); err != nil {
		return fmt.Errorf("%s: %w", r.Name, err)
	}
	o.rows = append(o.rows, r)
	return nil
}

func (o *Options) find(names []string) ([]*variant, error) {
	var known []string
	for _, v := range o.variants {
		known = append(known, v.Name)
	}
	var found []*variant
	for _, name := range names {
		i := slices.Index(known, name)
		if i < 0 {
			return nil, fmt.Errorf("no variant is named %q; choose from %s", name, strings.Join(known, ", "))
		}
		if slices.Contains(found, o.variants[i]) {
			return nil, fmt.Errorf("the variant %s is listed twice; keep one", name)
		}
		found = append(found, o.variants[i])
	}
	return found, nil
}

func newRow(given Row, members []*variant) row {
	r := row{Row: given}
	r.Route = cmp.Or(r.Route, lang.Direct)
	if r.Pivot != "" {
		r.Route = lang.Pivot
	}
	for _, v := range members {
		if r.Pivot == "" {
			for _, d := range v.directions(r.Route) {
				r.sources = append(r.sources, source{direction: d, first: v})
			}
			continue
		}
		for _, second := range members {
			r.sources = append(r.sources, chains(v, second, r.Pivot)...)
		}
	}
	return r
}

// directions returns those that a variant translates by a route.
func (v *variant) directions(route lang.Route) []lang.Direction {
	if route == lang.Direct {
		return v.trained
	}
	return slices.DeleteFunc(lang.Untrained(v.trained), func(d lang.Direction) bool {
		lacksPivot := route == lang.Pivot && lang.PivotFor(v.trained, d) == ""
		return lacksPivot || slices.Contains(v.inherited, d)
	})
}

func (r row) translates(d lang.Direction) bool {
	return slices.ContainsFunc(r.sources, func(s source) bool { return s.direction == d })
}

// chains joins two variants, which may each spell a language in their own way.
func chains(first, second *variant, pivot string) []source {
	target, targetErr := lang.Find(pivot, lang.Directions(first.trained).Targets())
	origin, originErr := lang.Find(pivot, lang.Directions(second.trained).Sources())
	if first == second || targetErr != nil || originErr != nil || !lang.Match(target, origin) {
		return nil
	}
	var sources []source
	for _, into := range first.trained {
		for _, outOf := range second.trained {
			if into.To == target && outOf.From == origin && !lang.Match(into.From, outOf.To) {
				sources = append(sources, source{lang.Direction{From: into.From, To: outOf.To}, first, second})
			}
		}
	}
	return sources
}

// checkSources finds, before any training, what would leave a cell ambiguous or a chain untested.
func (r row) checkSources() error {
	seen := map[lang.Direction]bool{}
	for _, s := range r.sources {
		if seen[s.direction] {
			return fmt.Errorf("its variants translate %s in more than one way; give them rows of their own", s.direction)
		}
		seen[s.direction] = true
		if s.second != nil && s.testFiles(0).Validate() != nil {
			return fmt.Errorf("the variant %s has no files under data.test for %s; add them", s.first.Name, s.direction)
		}
	}
	return nil
}

// shownRows returns the rows that were added, or else one for each variant and route.
func (o *Options) shownRows() []row {
	if len(o.rows) > 0 {
		return o.rows
	}
	var rows []row
	for _, v := range o.variants {
		for _, route := range []lang.Route{lang.Direct, lang.Pivot, lang.ZeroShot} {
			name := v.Name
			if route != lang.Direct {
				name = fmt.Sprintf("%s (%s)", v.Name, route)
			}
			rows = append(rows, newRow(Row{Name: name, Variants: []string{v.Name}, Route: route}, []*variant{v}))
		}
	}
	return rows
}

package translate

import (
	"cmp"
	"context"
	"slices"

	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/translate/system"
)

// Group is translators that share out directions. Where several suit one, the first takes it. The caller closes them.
type Group []*Translator

// Path is how a [Group] translates one direction.
type Path struct {
	Direction lang.Direction
	Route     Route
	// Translators holds the one that takes the route, or the two that its pivot joins.
	Translators []*Translator

	router router
	pivot  string // as the group chose it
}

// NBest is [Translator.NBest] along the path, which sets the languages of the options.
func (p Path) NBest(ctx context.Context, sentences []string, n int, o Options) ([][]Hypothesis, error) {
	return nBestBy(ctx, p.router, sentences, n, p.direct(o))
}

func (p Path) direct(o Options) Options {
	o.From, o.To, o.Pivot = p.Direction.From, p.Direction.To, cmp.Or(p.pivot, o.Pivot)
	return o
}

// Can reports whether every translator on the path has an ability.
func (p Path) Can(a system.Ability) bool {
	return !slices.ContainsFunc(p.Translators, func(t *Translator) bool { return !t.description.Can(a) })
}

// Directions returns those that any of the translators was trained on.
func (g Group) Directions() (all lang.Directions) {
	for _, t := range g {
		for _, d := range t.description.Directions {
			if !slices.Contains(all, d) {
				all = append(all, d)
			}
		}
	}
	return all
}

// Paths returns a path for each direction that the group can translate with some options, the trained ones first.
func (g Group) Paths(o Options) ([]Path, error) {
	var paths []Path
	trained := g.Directions()
	for _, d := range slices.Concat(trained, lang.Untrained(trained)) {
		w := g.choose(d)
		if w.reason == unlinked {
			w = cmp.Or(g.pivotSpelledTwoWays(d), w)
		}
		if w.first == nil {
			continue
		}
		path, err := w.path(d, o)
		if err != nil {
			return nil, err
		}
		paths = append(paths, path)
	}
	return paths, nil
}

// way is the default route of a direction, and who takes it. First is nil if nobody can.
type way struct {
	// second, unless nil, translates out of the pivot.
	first, second *Translator
	pivot         string
	reason        reason
}

// reason is why a way was chosen, as a notice says it.
type reason string

const (
	wasTrained reason = "which was trained"
	didBetter  reason = "which did better on dev data"
	uncompared reason = "as no dev set compared the routes"
	unlinked   reason = "as no language links the two"
)

// choose is where every default route comes from. It prefers a translator that was trained on the direction,
// then the route that did better on some translator's dev data, then a pivot, then zero-shot.
func (g Group) choose(d lang.Direction) way {
	if t := g.trainedOn(d); t != nil {
		return way{first: t, reason: wasTrained}
	}
	for _, t := range g {
		if pivot, compared := t.description.Pivots[d]; compared {
			return way{first: t, pivot: pivot, reason: didBetter}
		}
	}
	if pivot := lang.PivotFor(g.Directions(), d); pivot != "" {
		return g.through(pivot, d)
	}
	return way{first: g.first(func(own lang.Directions) bool { return own.Reach(d) }), reason: unlinked}
}

func (g Group) through(pivot string, d lang.Direction) way {
	return way{
		first:  g.trainedOn(lang.Direction{From: d.From, To: pivot}),
		second: g.trainedOn(lang.Direction{From: pivot, To: d.To}),
		pivot:  pivot,
		reason: uncompared,
	}
}

// pivotSpelledTwoWays finds a pivot that is written under one code and read under another, or returns the zero way.
func (g Group) pivotSpelledTwoWays(d lang.Direction) way {
	if lang.Match(d.From, d.To) {
		return way{}
	}
	for _, into := range g.Directions() {
		if into.From == d.From && g.trainedOn(lang.Direction{From: into.To, To: d.To}) != nil {
			return g.through(into.To, d)
		}
	}
	return way{}
}

// trainedOn prefers a translator that has the very codes of a direction. It returns nil if none has the direction.
func (g Group) trainedOn(d lang.Direction) *Translator {
	if t := g.first(func(own lang.Directions) bool { return slices.Contains(own, d) }); t != nil {
		return t
	}
	return g.first(func(own lang.Directions) bool { return slices.Contains(own, own.Spell(d)) })
}

func (g Group) first(suits func(lang.Directions) bool) *Translator {
	for _, t := range g {
		if suits(t.description.Directions) {
			return t
		}
	}
	return nil
}

func (w way) path(d lang.Direction, o Options) (Path, error) {
	p := Path{Direction: d, Translators: []*Translator{w.first}, router: w.first, pivot: w.pivot}
	if w.second != nil && w.second != w.first {
		p.Route = Route{Kind: lang.Pivot, Pivot: w.pivot}
		p.Translators = append(p.Translators, w.second)
		p.router = Chain{w.first, w.second}
		return p, nil
	}
	var err error
	p.Route, err = w.first.Route(p.direct(o))
	return p, err
}

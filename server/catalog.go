package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/langid"
	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/translate"
)

// route is how one direction is translated.
type route struct {
	engine interface {
		NBest(ctx context.Context, sentences []string, n int, o translate.Options) ([]hypotheses, error)
	}
	options     translate.Options
	description string
}

// hypotheses are the translations of one sentence, best first.
type hypotheses = []translate.Hypothesis

// catalog is the languages and directions of the served models.
type catalog struct {
	languages  []string
	directions []lang.Direction // the trained ones first
	routes     map[lang.Direction]route
	identifier *langid.Identifier
}

func newCatalog(models []Model, search translate.Options) (*catalog, error) {
	c := &catalog{routes: map[lang.Direction]route{}}
	var identifiers []*langid.Identifier
	var trained []lang.Direction
	for _, m := range models {
		before := len(trained)
		for _, d := range m.Translator.Model().Directions {
			if !slices.Contains(trained, d) {
				trained, c.languages = append(trained, d), append(c.languages, d.From, d.To)
			}
		}
		if len(trained) == before {
			return nil, fmt.Errorf("%s would never be used, as the models before it have all its directions; leave it out, or put it first", m.Name)
		}
		identifiers = append(identifiers, m.Identifier)
	}
	c.languages, c.identifier = slices.Compact(slices.Sorted(slices.Values(c.languages))), langid.Merge(identifiers...)
	for _, d := range slices.Concat(trained, lang.Untrained(trained)) {
		search.From, search.To = d.From, d.To
		r, err := chooseRoute(models, trained, search)
		if err != nil {
			return nil, err
		}
		if r.engine == nil {
			continue
		}
		// Translating nothing shows now whether the route lacks something, such as a shortlist.
		if _, err := r.engine.NBest(context.Background(), nil, 1, r.options); err != nil {
			return nil, fmt.Errorf("%s (%s): %w", d, r.description, err)
		}
		c.directions, c.routes[d] = append(c.directions, d), r
	}
	return c, nil
}

// chooseRoute prefers a model trained on the direction, then the route that did better on some
// model's dev data, then a pivot, then zero-shot. For one model that is what it does by itself.
// The route has no engine if there is no way.
func chooseRoute(models []Model, trained []lang.Direction, o translate.Options) (route, error) {
	d := lang.Direction{From: o.From, To: o.To}
	first := func(suits func(*model.Model) bool) *Model {
		if i := slices.IndexFunc(models, func(m Model) bool { return suits(m.Translator.Model()) }); i >= 0 {
			return &models[i]
		}
		return nil
	}
	trainedOn := func(from, to string) *Model {
		wanted := lang.Direction{From: from, To: to}
		return cmp.Or(
			first(func(m *model.Model) bool { return slices.Contains(m.Directions, wanted) }),
			first(func(m *model.Model) bool { return slices.Contains(m.Directions, m.Spell(wanted)) }),
		)
	}
	if m := trainedOn(d.From, d.To); m != nil {
		return routeWithin(m, o)
	}
	if m := first(func(m *model.Model) bool {
		return slices.ContainsFunc(m.Routes, func(r model.Route) bool { return r.Direction == d })
	}); m != nil {
		return routeWithin(m, o)
	}
	pivot := lang.PivotFor(trained, d)
	for _, into := range trained { // the models may spell the pivot differently
		if pivot == "" && into.From == d.From && !lang.Match(d.From, d.To) && trainedOn(into.To, d.To) != nil {
			pivot = into.To
		}
	}
	if pivot != "" {
		into, outOf := trainedOn(d.From, pivot), trainedOn(pivot, d.To)
		if o.Pivot = pivot; into == outOf {
			return routeWithin(into, o)
		}
		chain := translate.Chain{First: into.Translator, Second: outOf.Translator}
		return route{chain, o, fmt.Sprintf("%s and %s, through %s", into.Name, outOf.Name, pivot)}, nil
	}
	if m := first(func(m *model.Model) bool { return m.Translates(d) }); m != nil {
		return routeWithin(m, o)
	}
	return route{}, nil
}

func routeWithin(m *Model, o translate.Options) (route, error) {
	taken, err := m.Translator.Route(o)
	way := map[lang.Route]string{lang.ZeroShot: ", zero-shot", lang.Pivot: ", through " + taken.Pivot}[taken.Kind]
	return route{m.Translator, o, m.Name + way}, err
}

func (c *catalog) describe() (lines []string) {
	for _, d := range c.directions {
		lines = append(lines, fmt.Sprintf("%s: %s", d, c.routes[d].description))
	}
	return lines
}

// targets returns the languages that a language is translated into.
func (c *catalog) targets(from string) []string {
	return slices.DeleteFunc(slices.Clone(c.languages), func(to string) bool { return c.routes[lang.Direction{From: from, To: to}].engine == nil })
}

// sources returns the languages that are translated into the given one, or into any if it is empty.
func (c *catalog) sources(to string) (codes []string) {
	for _, d := range c.directions {
		if (to == "" || d.To == to) && !slices.Contains(codes, d.From) {
			codes = append(codes, d.From)
		}
	}
	return codes
}

// direction checks a request's languages and spells them as the models do. The source may be
// [auto], or equal to the target.
func (c *catalog) direction(source, target string) (d lang.Direction, err error) {
	detect := strings.EqualFold(source, auto)
	var targets, reached []string // from any language, and from the source
	for _, served := range c.directions {
		targets = append(targets, served.To)
		if detect || lang.Match(source, served.From) {
			reached = append(reached, served.To)
		}
	}
	d.To, err = lang.Find(target, reached)
	switch {
	case errors.Is(err, lang.ErrNoMatch):
		return c.unserved(source, target, targets)
	case err == nil && detect:
		d.From = auto
	case err == nil && (strings.EqualFold(source, target) || source == d.To):
		d.From = d.To
	case err == nil:
		d.From, err = lang.Find(source, c.sources(d.To))
	}
	if err != nil {
		return d, invalid("%v", err)
	}
	return d, nil
}

// unserved refuses two languages that no route joins, unless they are the same target language.
func (c *catalog) unserved(source, target string, targets []string) (lang.Direction, error) {
	for _, code := range []string{target, source} {
		if len(matching(code, c.languages)) == 0 && !strings.EqualFold(code, auto) {
			choices := strings.Join(c.languages, ", ")
			return lang.Direction{}, invalid("%.40s is not supported; choose from %s", code, choices)
		}
	}
	targets = matching(target, targets)
	switch {
	case len(targets) == 0:
		return lang.Direction{}, invalid("%.40s is not available as a target language; see /languages", target)
	case lang.Match(source, target):
		return lang.Direction{From: targets[0], To: targets[0]}, nil
	}
	return lang.Direction{}, invalid("%.40s is not available as a target language from %.40s, only from %s",
		target, source, strings.Join(c.sources(targets[0]), ", "))
}

// matching returns the codes that name a language.
func matching(language string, codes []string) []string {
	return slices.DeleteFunc(slices.Clone(codes), func(code string) bool { return !lang.Match(language, code) })
}

package server

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/langid"
	"github.com/tolk-mt/tolk/translate"
)

// hypotheses are the translations of one sentence, best first.
type hypotheses = []translate.Hypothesis

// catalog is the languages and directions of the served models.
type catalog struct {
	languages  []string
	directions []lang.Direction // the trained ones first
	paths      map[lang.Direction]translate.Path
	// routes describes the path of each direction.
	routes     []string
	identifier *langid.Identifier
}

func newCatalog(models []Model, search translate.Options) (*catalog, error) {
	var group translate.Group
	var identifiers []*langid.Identifier
	for _, m := range models {
		before := len(group.Directions())
		group = append(group, m.Translator)
		if len(group.Directions()) == before {
			return nil, fmt.Errorf("%s would never be used, as the models before it have all its directions; "+
				"leave it out, or put it first", m.Name)
		}
		identifiers = append(identifiers, m.Identifier)
	}
	paths, err := group.Paths(search)
	if err != nil {
		return nil, err
	}
	trained := group.Directions()
	languages := slices.Concat(trained.Sources(), trained.Targets())
	slices.Sort(languages)
	c := &catalog{
		languages:  slices.Compact(languages),
		paths:      map[lang.Direction]translate.Path{},
		identifier: langid.Merge(identifiers...),
	}
	for _, path := range paths {
		description := describe(path, models)
		// Translating nothing shows now whether the path lacks something, such as a shortlist.
		if _, err := path.NBest(context.Background(), nil, 1, search); err != nil {
			return nil, fmt.Errorf("%s (%s): %w", path.Direction, description, err)
		}
		c.directions = append(c.directions, path.Direction)
		c.paths[path.Direction] = path
		c.routes = append(c.routes, fmt.Sprintf("%s: %s", path.Direction, description))
	}
	return c, nil
}

// describe names a path's models, and its route unless that is direct.
func describe(path translate.Path, models []Model) string {
	var names []string
	for _, t := range path.Translators {
		i := slices.IndexFunc(models, func(m Model) bool { return m.Translator == t })
		names = append(names, models[i].Name)
	}
	description := strings.Join(names, " and ")
	switch path.Route.Kind {
	case lang.ZeroShot:
		return description + ", zero-shot"
	case lang.Pivot:
		return description + ", through " + path.Route.Pivot
	}
	return description
}

// targets returns the languages that a language is translated into.
func (c *catalog) targets(from string) []string {
	return slices.DeleteFunc(slices.Clone(c.languages), func(to string) bool {
		_, served := c.paths[lang.Direction{From: from, To: to}]
		return !served
	})
}

// sources returns the languages that are translated into the given one, or into any if it is empty.
func (c *catalog) sources(to string) (codes []string) {
	for _, d := range c.directions {
		wanted := to == "" || d.To == to
		if wanted && !slices.Contains(codes, d.From) {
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
	sameLanguage := strings.EqualFold(source, target) || source == d.To
	switch {
	case errors.Is(err, lang.ErrNoMatch):
		return c.unserved(source, target, targets)
	case err == nil && detect:
		d.From = auto
	case err == nil && sameLanguage:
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

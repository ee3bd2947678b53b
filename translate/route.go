package translate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/model"
)

// Route is how some [Options] are carried out.
type Route struct {
	Kind lang.Route
	// Pivot is the language between the two steps of [lang.Pivot].
	Pivot string
	// Notice tells a user of a choice that the options left open. It is empty if there was none that matters.
	Notice string
}

// leg is one step of a route.
type leg struct {
	translator *Translator
	request
}

// Route returns the route that o takes: the one it asks for; else one step, if the direction was
// trained or its source is not given; else the one that did better on dev data; else a pivot, if there is one.
func (t *Translator) Route(o Options) (Route, error) {
	r, err := t.resolve(o, 1)
	if err != nil {
		return Route{}, err
	}
	m, d := t.model, lang.Direction{From: r.from, To: r.to}
	var through bridge
	if o.Pivot != "" {
		through, err = findBridge(m, m, o.Pivot)
	}
	if err := cmp.Or(err, checkPivot(o, d, through)); err != nil {
		return Route{}, err
	}
	switch {
	case o.Pivot != "":
		return Route{Kind: lang.Pivot, Pivot: through.written}, nil
	case d.From == "" && o.ZeroShot, slices.Contains(m.Directions, d):
		return Route{Kind: lang.Direct}, nil
	case d.From == "":
		return Route{Kind: lang.Direct, Notice: unknownSourceNotice(m, d.To)}, nil
	case o.ZeroShot:
		return Route{Kind: lang.ZeroShot}, nil
	}
	return defaultRoute(m, d), nil
}

func checkPivot(o Options, d lang.Direction, through bridge) error {
	switch {
	case d.From == d.To:
		return fmt.Errorf("the source and the target are both %s; choose two languages", d.To)
	case o.Pivot != "" && o.ZeroShot:
		return errors.New("a pivot and the zero-shot route are alternatives; choose one")
	case o.Pivot != "" && (through.written == d.From || through.read == d.To):
		return fmt.Errorf("the pivot %s is also the source or the target; choose a third language, or no pivot", o.Pivot)
	}
	return nil
}

// defaultRoute is for a direction that was not trained.
func defaultRoute(m *model.Model, d lang.Direction) Route {
	r, reason := Route{Kind: lang.ZeroShot, Pivot: lang.PivotFor(m.Directions, d)}, "as no dev set compared the routes"
	if i := slices.IndexFunc(m.Routes, func(chosen model.Route) bool { return chosen.Direction == d }); i >= 0 {
		r.Pivot, reason = m.Routes[i].Pivot, "which did better on dev data"
	} else if r.Pivot == "" {
		reason = "as no language links the two"
	}
	way := "the zero-shot route"
	if r.Pivot != "" {
		r.Kind, way = lang.Pivot, "the pivot through "+r.Pivot
	}
	r.Notice = fmt.Sprintf("%s was not trained; taking %s, %s", d, way, reason)
	return r
}

// unknownSourceNotice names the source languages for which one step is not the trained way.
func unknownSourceNotice(m *model.Model, to string) string {
	var untrained []string
	for _, from := range m.SourceLanguages() {
		if from != to && !slices.Contains(m.Directions, lang.Direction{From: from, To: to}) {
			untrained = append(untrained, from)
		}
	}
	if len(untrained) == 0 {
		return ""
	}
	return fmt.Sprintf("no source language is given, so the input goes into %s in one step, which is zero-shot from %s; "+
		"name the source to get its default route", to, strings.Join(untrained, ", "))
}

func (t *Translator) legs(o Options, nBest int) ([]leg, error) {
	route, err := t.Route(o)
	if err != nil {
		return nil, err
	}
	if route.Kind == lang.Pivot {
		o.Pivot = cmp.Or(o.Pivot, route.Pivot)
		return Chain{t, t}.legs(o, nBest)
	}
	only, err := t.leg(o, nBest)
	return []leg{only}, err
}

// follow gives each leg the best translations of the one before.
func follow(ctx context.Context, legs []leg, sentences []string) (lists [][]Hypothesis, err error) {
	for _, l := range legs {
		earlier := lists
		lists, err = l.translator.step(ctx, sentences, l.request)
		if sentences, err = best(lists, err); err != nil {
			return nil, err
		}
		for i := 0; i < len(earlier) && l.alignments; i++ {
			for rank, h := range lists[i] {
				lists[i][rank].Links = compose(earlier[i][0].Links, h.Links)
			}
		}
	}
	return lists, nil
}

func best(lists [][]Hypothesis, err error) ([]string, error) {
	if err != nil {
		return nil, err
	}
	translations := make([]string, len(lists))
	for i, list := range lists {
		translations[i] = list[0].Text
	}
	return translations, nil
}

package translate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tolk-mt/tolk/lang"
)

// Route is how some [Options] are carried out.
type Route struct {
	Kind lang.Route
	// Pivot is the language between the two steps of [lang.Pivot].
	Pivot string
	// Notice tells a user of a choice that the options left open. It is empty if there was none that matters.
	Notice string
}

// Route returns the route that o takes: the one it asks for; else one step, if the direction was
// trained or its source is not given; else the one that did better on dev data; else a pivot, if there is one.
func (t *Translator) Route(o Options) (Route, error) {
	r, err := t.request(o, 1)
	if err != nil {
		return Route{}, err
	}
	trained, d := t.description.Directions, r.Direction
	var through bridge
	if o.Pivot != "" {
		through, err = findBridge(trained, trained, o.Pivot)
	}
	if err := cmp.Or(err, checkPivot(o, d, through)); err != nil {
		return Route{}, err
	}
	switch {
	case o.Pivot != "":
		return Route{Kind: lang.Pivot, Pivot: through.written}, nil
	case d.From == "" && o.ZeroShot, slices.Contains(trained, d):
		return Route{Kind: lang.Direct}, nil
	case d.From == "":
		return Route{Kind: lang.Direct, Notice: unknownSourceNotice(trained, d.To)}, nil
	case o.ZeroShot:
		return Route{Kind: lang.ZeroShot}, nil
	}
	return t.defaultRoute(d), nil
}

// Routes returns o once for each route that is worth comparing: as it is for a trained direction, and otherwise
// zero-shot and then through a pivot, if there is one. From and To must be the translator's own codes.
func (t *Translator) Routes(o Options) []Options {
	trained, d := t.description.Directions, lang.Direction{From: o.From, To: o.To}
	if slices.Contains(trained, d) {
		return []Options{o}
	}
	zeroShot, pivoted := o, o
	zeroShot.ZeroShot = true
	pivoted.Pivot = lang.PivotFor(trained, d)
	if pivoted.Pivot == "" {
		return []Options{zeroShot}
	}
	return []Options{zeroShot, pivoted}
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
func (t *Translator) defaultRoute(d lang.Direction) Route {
	w := Group{t}.choose(d)
	route, name := Route{Kind: lang.ZeroShot}, "the zero-shot route"
	if w.pivot != "" {
		route, name = Route{Kind: lang.Pivot, Pivot: w.pivot}, "the pivot through "+w.pivot
	}
	route.Notice = fmt.Sprintf("%s was not trained; taking %s, %s", d, name, w.reason)
	return route
}

// unknownSourceNotice names the source languages for which one step is not the trained way.
func unknownSourceNotice(trained lang.Directions, to string) string {
	var untrained []string
	for _, from := range trained.Sources() {
		if from != to && !slices.Contains(trained, lang.Direction{From: from, To: to}) {
			untrained = append(untrained, from)
		}
	}
	if len(untrained) == 0 {
		return ""
	}
	return fmt.Sprintf("no source language is given, so the input goes into %s in one step, which is zero-shot from %s; "+
		"name the source to get its default route", to, strings.Join(untrained, ", "))
}

func (t *Translator) steps(o Options, n int) ([]step, error) {
	route, err := t.Route(o)
	if err != nil {
		return nil, err
	}
	if route.Kind == lang.Pivot {
		o.Pivot = cmp.Or(o.Pivot, route.Pivot)
		return Chain{t, t}.steps(o, n)
	}
	only, err := t.newStep(o, n)
	return []step{only}, err
}

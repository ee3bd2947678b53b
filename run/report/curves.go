package report

import (
	"fmt"
	"slices"

	"github.com/tolk-mt/tolk/eval"
	"github.com/tolk-mt/tolk/run/report/layout"
	"github.com/tolk-mt/tolk/train"
)

// mostSetCharts bounds the charts of single dev sets in an overlay.
const mostSetCharts = 30

// timeline has a run's numbers by tag, on one axis of updates along which its rounds follow each other.
type timeline struct {
	parts []map[string][]layout.Point // of each round
	marks []layout.Mark
	dev   train.Scores // of each round's best validation
}

func (r *Run) timeline() timeline {
	var t timeline
	offset := 0
	for _, training := range r.Lineage() {
		if training.Round > 0 {
			t.marks = append(t.marks, layout.Mark{Step: offset, Label: fmt.Sprint("round ", training.Round)})
		}
		points := map[string][]layout.Point{}
		for _, row := range training.Rows {
			for _, s := range Scalars(row) {
				points[s.Tag] = append(points[s.Tag], layout.Point{Step: offset + row.Updates(), Value: s.Value})
			}
		}
		if best := training.Best(); best != nil {
			t.dev = append(t.dev, best.Sets...)
		}
		t.parts = append(t.parts, points)
		offset += training.LastStep()
	}
	return t
}

// curves returns a tag's curve, broken between the rounds.
func (t timeline) curves(tag, name string, style int) []layout.Curve {
	var curves []layout.Curve
	for _, part := range t.parts {
		curves = append(curves, layout.Curve{Name: name, Style: style, Points: part[tag]})
	}
	return curves
}

func (t timeline) usesMuon() bool { return t.parts[0][muonRateTag] != nil }

// distinctSets lists each set of some scores once.
func distinctSets(scores train.Scores) []train.SetKey {
	var sets []train.SetKey
	for _, score := range scores {
		if !slices.Contains(sets, score.Key()) {
			sets = append(sets, score.Key())
		}
	}
	return sets
}

// setLabel names a set among others, by its direction alone if that is enough.
func setLabel(set train.SetKey, among []train.SetKey) string {
	if slices.ContainsFunc(among, func(other train.SetKey) bool { return other.Name != set.Name }) {
		return set.Name + " " + set.Direction.String()
	}
	return set.Direction.String()
}

const (
	rateTitle  = "Learning rate"
	speedTitle = "Target tokens a second"
)

func (r *Run) charts() []layout.Chart {
	t := r.timeline()
	losses := slices.Concat(t.curves(lossTag, "training", 0), t.curves(devTag(train.Loss), "dev", 1))
	charts := []layout.Chart{{Title: "Loss", Curves: losses}}
	sets, metrics := distinctSets(t.dev), t.dev.Metrics()
	if len(sets) > 1 {
		metrics = withLoss(metrics)
	}
	for _, metric := range metrics {
		chart := layout.Chart{Title: "Dev " + eval.Title(metric)}
		for i, set := range sets {
			chart.Curves = append(chart.Curves, t.curves(setTag(metric, set), setLabel(set, sets), i)...)
		}
		charts = append(charts, chart)
	}
	rates := t.curves(rateTag, "", 0)
	if t.usesMuon() {
		rates = slices.Concat(t.curves(rateTag, "Adam", 0), t.curves(muonRateTag, "Muon", 1))
	}
	charts = append(charts,
		layout.Chart{Title: rateTitle, Curves: rates, FromZero: true},
		layout.Chart{Title: speedTitle, Curves: t.curves(SpeedTag, "", 0), FromZero: true})
	if len(sets) <= 1 { // in the place of the losses by set
		charts = append(charts, layout.Chart{Title: "Gradient norm", Curves: t.curves(normTag, "", 0), FromZero: true})
	}
	for i := range charts {
		charts[i].Marks = t.marks
	}
	return charts
}

// overlay has the timelines of several runs.
type overlay struct {
	runs      []*Run
	timelines []timeline
	styles    map[string]int // by a run's name
}

func (o overlay) chart(title, tag string) layout.Chart {
	c := layout.Chart{Title: title, FromZero: tag == rateTag || tag == muonRateTag || tag == SpeedTag}
	for i, r := range o.runs {
		c.Curves = append(c.Curves, o.timelines[i].curves(tag, r.Name, o.styles[r.Name])...)
	}
	return c
}

// Overlay draws the curves of several runs together. Runs of the same name share a colour.
func Overlay(runs []*Run) []layout.Section {
	o := overlay{runs: runs, styles: map[string]int{}}
	var dev train.Scores
	for _, r := range runs {
		if _, seen := o.styles[r.Name]; !seen {
			o.styles[r.Name] = len(o.styles)
		}
		t := r.timeline()
		o.timelines = append(o.timelines, t)
		dev = append(dev, t.dev...)
	}
	sections := []layout.Section{o.training(dev.Metrics())}
	sets := distinctSets(dev)
	if len(sets) < 2 {
		return sections
	}
	sections[0].Note = "A dev score here is the mean over that run's own selected sets, " +
		"so compare unlike runs by direction, below."
	for i, metric := range dev.Metrics() {
		section := o.bySet(metric, sets)
		section.Folded = i > 0
		sections = append(sections, section)
	}
	return sections
}

func (o overlay) training(metrics []string) layout.Section {
	charts := []layout.Chart{o.chart("Training loss", lossTag)}
	for _, metric := range withLoss(metrics) {
		charts = append(charts, o.chart("Dev "+eval.Title(metric), devTag(metric)))
	}
	if slices.ContainsFunc(o.timelines, timeline.usesMuon) {
		charts = append(charts,
			o.chart("Muon's learning rate", muonRateTag), o.chart("Adam's or Adagrad's learning rate", rateTag))
	} else {
		charts = append(charts, o.chart(rateTitle, rateTag))
	}
	return layout.Section{Title: "Training", Charts: append(charts, o.chart(speedTitle, SpeedTag))}
}

func (o overlay) bySet(metric string, sets []train.SetKey) layout.Section {
	section := layout.Section{Title: "Dev " + eval.Title(metric) + " by direction"}
	if len(sets) > mostSetCharts {
		const note = "The first %d of %d. Each run's own report has all of its sets."
		section.Note = fmt.Sprintf(note, mostSetCharts, len(sets))
	}
	for _, set := range sets[:min(len(sets), mostSetCharts)] {
		section.Charts = append(section.Charts, o.chart(setLabel(set, sets), setTag(metric, set)))
	}
	return section
}

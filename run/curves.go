package run

import (
	"fmt"
	"slices"

	"github.com/tolk-mt/tolk/run/report/layout"
)

// mostSetCharts bounds the charts of single dev sets in an overlay.
const mostSetCharts = 30

// timeline has a run's numbers by tag, on one axis of updates along which its rounds follow each other.
type timeline struct {
	parts []map[string][]layout.Point // of each round
	marks []layout.Mark
	sets  []setKey // of validation
}

func (r *Record) timeline() timeline {
	var t timeline
	offset := 0
	for _, round := range r.lineage() {
		if round.round > 0 {
			t.marks = append(t.marks, layout.Mark{Step: offset, Label: fmt.Sprint("round ", round.round)})
		}
		points := map[string][]layout.Point{}
		for _, row := range round.rows {
			for _, s := range row.scalars() {
				points[s.Tag] = append(points[s.Tag], layout.Point{Step: offset + row.step(), Value: s.Value})
			}
		}
		if best := round.best(); best != nil {
			for _, set := range best.Sets {
				t.sets = withSets(t.sets, set.key())
			}
		}
		t.parts, offset = append(t.parts, points), offset+round.lastStep()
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

const (
	rateTitle  = "Learning rate"
	speedTitle = "Target tokens a second"
)

func (r *Record) charts() []layout.Chart {
	t := r.timeline()
	charts := []layout.Chart{{Title: "Loss", Curves: slices.Concat(t.curves(lossTag, "training", 0), t.curves(devLoss.tag(), "dev", 1))}}
	for _, m := range devMetrics {
		chart := layout.Chart{Title: "Dev " + m.name}
		for i, set := range t.sets {
			chart.Curves = append(chart.Curves, t.curves(m.tagOf(set), set.label(t.sets), i)...)
		}
		if m != devLoss || len(t.sets) > 1 {
			charts = append(charts, chart)
		}
	}
	rates := t.curves(rateTag, "", 0)
	if t.usesMuon() {
		rates = slices.Concat(t.curves(rateTag, "Adam", 0), t.curves(muonRateTag, "Muon", 1))
	}
	charts = append(charts,
		layout.Chart{Title: rateTitle, Curves: rates, FromZero: true},
		layout.Chart{Title: speedTitle, Curves: t.curves(speedTag, "", 0), FromZero: true})
	if len(t.sets) <= 1 { // in the place of the losses by set
		charts = append(charts, layout.Chart{Title: "Gradient norm", Curves: t.curves(normTag, "", 0), FromZero: true})
	}
	for i := range charts {
		charts[i].Marks = t.marks
	}
	return charts
}

// Overlay draws the curves of several runs together. Runs of the same name share a colour.
func Overlay(records []*Record) []layout.Section {
	var timelines []timeline
	var sets []setKey
	styles := map[string]int{}
	for _, r := range records {
		if _, seen := styles[r.Name]; !seen {
			styles[r.Name] = len(styles)
		}
		t := r.timeline()
		timelines, sets = append(timelines, t), withSets(sets, t.sets...)
	}
	chart := func(title, tag string) layout.Chart {
		c := layout.Chart{Title: title, FromZero: tag == rateTag || tag == muonRateTag || tag == speedTag}
		for i, t := range timelines {
			c.Curves = append(c.Curves, t.curves(tag, records[i].Name, styles[records[i].Name])...)
		}
		return c
	}
	whole := layout.Section{Title: "Training", Charts: []layout.Chart{chart("Training loss", lossTag)}}
	for _, m := range devMetrics {
		whole.Charts = append(whole.Charts, chart("Dev "+m.name, m.tag()))
	}
	if slices.ContainsFunc(timelines, timeline.usesMuon) {
		whole.Charts = append(whole.Charts,
			chart("Muon's learning rate", muonRateTag), chart("Adam's or Adagrad's learning rate", rateTag))
	} else {
		whole.Charts = append(whole.Charts, chart(rateTitle, rateTag))
	}
	whole.Charts = append(whole.Charts, chart(speedTitle, speedTag))
	sections := []layout.Section{whole}
	if len(sets) < 2 {
		return sections
	}
	sections[0].Note = "A dev score here is the mean over that run's own selected sets, so compare unlike runs by direction, below."
	for i, m := range devMetrics[1:] {
		bySet := layout.Section{Title: "Dev " + m.name + " by direction", Folded: i > 0}
		if len(sets) > mostSetCharts {
			bySet.Note = fmt.Sprintf("The first %d of %d. Each run's own report has all of its sets.", mostSetCharts, len(sets))
		}
		for _, set := range sets[:min(len(sets), mostSetCharts)] {
			bySet.Charts = append(bySet.Charts, chart(set.label(sets), m.tagOf(set)))
		}
		sections = append(sections, bySet)
	}
	return sections
}

package layout

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Chart draws curves over the updates of training.
type Chart struct {
	Title  string
	Curves []Curve
	// FromZero starts the vertical axis at zero.
	FromZero bool
	// Marks are vertical lines.
	Marks []Mark
}

// Curve is a line through points. Curves of one name share an entry of the legend.
type Curve struct {
	Name string
	// Style picks the colour and the marker, so that a name can keep them from chart to chart.
	Style int
	// Points that are not finite are left out.
	Points []Point
}

// Point is a value after a number of updates.
type Point struct {
	Step  int
	Value float64
}

// Mark labels a step.
type Mark struct {
	Step  int
	Label string
}

// The frame of the plot within the viewBox of page.html.
const (
	plotLeft, plotRight = 46, 344
	plotTop, plotBottom = 12, 176
)

const (
	// mostPoints bounds the size of a page: longer curves are drawn as the means of neighbours.
	mostPoints = 300
	// markerGap is the room that points need to be marked one by one. Otherwise only the last is.
	markerGap = 12
	mostTicks = 6
	colours   = 8 // in page.css
)

// markers are paths from a point. Their number shares no factor with that of the colours.
var markers = []string{
	"m-2.6 0a2.6 2.6 0 1 0 5.2 0a2.6 2.6 0 1 0-5.2 0", "m-2.3-2.3h4.6v4.6h-4.6z", "m0-3.3l3.1 5.3h-6.2z",
	"m0-3.3l3.3 3.3-3.3 3.3-3.3-3.3z", "m0 3.3l3.1-5.3h-6.2z",
}

// Plot is a chart in the coordinates of its picture.
type Plot struct {
	Across, Up, Marks []Tick
	Lines, Legend     []Line
}

// Tick is a label on an axis.
type Tick struct {
	At    float64
	Label string
}

// Line is a drawn curve.
type Line struct {
	Name, Path, Marker string
	Colour             int
	Dots               []Dot
}

// Dot is a marked point, with the text that hovering shows.
type Dot struct{ At, Label string }

// Plot returns nil if there is nothing to draw.
func (c Chart) Plot() *Plot {
	curves := make([][]Point, len(c.Curves))
	lastStep, low, high := 1, math.Inf(1), math.Inf(-1)
	for i, curve := range c.Curves {
		curves[i] = thin(curve.Points)
		for _, p := range curves[i] {
			lastStep, low, high = max(lastStep, p.Step), min(low, p.Value), max(high, p.Value)
		}
	}
	if low > high {
		return nil
	}
	if c.FromZero {
		low = min(low, 0)
	}
	across := axis{high: float64(lastStep), spacing: max(1, spacing(float64(lastStep))), from: plotLeft, to: plotRight}
	up := roundAxis(low, high)
	plot := &Plot{Across: across.ticks(), Up: up.ticks()}
	for _, mark := range c.Marks {
		plot.Marks = append(plot.Marks, Tick{across.place(float64(mark.Step)), mark.Label})
	}
	for i, curve := range c.Curves {
		if len(curves[i]) == 0 {
			continue
		}
		line := draw(curve, curves[i], across, up)
		plot.Lines = append(plot.Lines, line)
		if line.Name != "" && !slices.ContainsFunc(plot.Legend, func(l Line) bool { return l.Name == line.Name }) {
			plot.Legend = append(plot.Legend, line)
		}
	}
	return plot
}

func draw(curve Curve, points []Point, across, up axis) Line {
	line := Line{Name: curve.Name, Colour: curve.Style % colours, Marker: markers[curve.Style%len(markers)]}
	places := make([]string, len(points))
	width := across.place(float64(points[len(points)-1].Step)) - across.place(float64(points[0].Step))
	roomy := width >= float64(markerGap*(len(points)-1))
	for i, p := range points {
		places[i] = fmt.Sprint(across.place(float64(p.Step)), up.place(p.Value))
		if roomy || i == len(points)-1 {
			label := fmt.Sprintf("%s %.4g at update %s", curve.Name, p.Value, Count(p.Step))
			line.Dots = append(line.Dots, Dot{places[i], strings.TrimSpace(label)})
		}
	}
	line.Path = "M" + strings.Join(places, "L")
	return line
}

// thin returns at most mostPoints points, each within the range of a float32 as all of a model's numbers are.
func thin(points []Point) []Point {
	points = slices.DeleteFunc(slices.Clone(points), func(p Point) bool { return !(math.Abs(p.Value) <= math.MaxFloat32) })
	var means []Point
	for group := range slices.Chunk(points, max(1, (len(points)+mostPoints-1)/mostPoints)) {
		mean := Point{Step: group[len(group)-1].Step}
		for _, p := range group {
			mean.Value += p.Value / float64(len(group))
		}
		means = append(means, mean)
	}
	return means
}

// axis maps values from low to high onto coordinates.
type axis struct{ low, high, spacing, from, to float64 }

// roundAxis returns a vertical axis that begins and ends on ticks.
func roundAxis(low, high float64) axis {
	if high-low <= 1e-6*math.Abs(high)+math.SmallestNonzeroFloat32 { // level
		high += math.Abs(high) / 10
		if high == 0 {
			high = 1
		}
		low -= math.Abs(low) / 10
	}
	step := spacing(high - low)
	return axis{math.Floor(low/step) * step, math.Ceil(high/step) * step, step, plotBottom, plotTop}
}

// spacing returns 1, 2 or 5 times a power of ten.
func spacing(span float64) float64 {
	least := span / mostTicks
	unit := math.Pow(10, math.Floor(math.Log10(least)))
	for _, factor := range []float64{1, 2, 5} {
		if factor*unit >= least {
			return factor * unit
		}
	}
	return 10 * unit
}

// place rounds to a tenth, which keeps paths short.
func (a axis) place(value float64) float64 {
	return math.Round(10*(a.from+(value-a.low)/(a.high-a.low)*(a.to-a.from))) / 10
}

func (a axis) ticks() []Tick {
	var ticks []Tick
	for i := range int((a.high-a.low)/a.spacing+1e-6) + 1 {
		value := a.low + float64(i)*a.spacing
		ticks = append(ticks, Tick{a.place(value), a.label(value)})
	}
	return ticks
}

func (a axis) label(value float64) string {
	switch {
	case math.Abs(value) < a.spacing/2:
		return "0"
	case a.spacing < 1e-4 || a.high >= 1e9:
		return strconv.FormatFloat(value, 'g', 4, 64)
	case a.high >= 1e6:
		return strconv.FormatFloat(value/1e6, 'g', 6, 64) + "M"
	case a.spacing >= 1e3:
		return strconv.FormatFloat(value/1e3, 'g', 6, 64) + "k"
	}
	return strconv.FormatFloat(value, 'f', max(0, int(math.Ceil(-math.Log10(a.spacing)-1e-9))), 64)
}

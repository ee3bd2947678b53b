package layout

import (
	"math"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/tolk-mt/tolk/internal/seeded"
)

// filled has the same text in every place that takes one.
func filled(text string) Section {
	inner := Section{
		Title: text, Note: text, Facts: []Fact{{text, text}}, Links: []Link{{text, text}},
		Charts:   []Chart{{Title: text, Curves: []Curve{{Name: text, Points: []Point{{1, 2}}}}, Marks: []Mark{{1, text}}}},
		Tables:   []Table{{Caption: text, Header: []string{text}, Rows: [][]string{{text}}, Notes: []string{text}}},
		Examples: []Examples{{text, []Example{{text, text, text, text}}}},
		HeatMaps: []HeatMap{{text, []string{text}, []string{text}, [][]float32{{0.5}}}},
	}
	return Section{Title: text, Sections: []Section{inner}}
}

func html(t *testing.T, s Section) string {
	t.Helper()
	page, err := s.HTML()
	if err != nil {
		t.Fatal(err)
	}
	return string(page)
}

func TestTextAddsNoMarkup(t *testing.T) {
	const hostile = "</title><script>alert(\"x\")</script> | [a](b) `c` *d*\n# e\x1b[2J\t"
	plain, page := html(t, filled("word")), html(t, filled(hostile))
	for _, character := range []string{"<", ">", `"`} {
		if got, want := strings.Count(page, character), strings.Count(plain, character); got != want {
			t.Errorf("the page has %d of %s, and %d with plain text", got, character, want)
		}
	}
	if !strings.Contains(page, "&lt;script&gt;") || !strings.Contains(page, "--weight:0.50") {
		t.Error("the page has lost its content")
	}
	markdown := filled(hostile).Markdown()
	for _, character := range []string{"<", "[", "`"} {
		if strings.Count(markdown, character) != strings.Count(markdown, `\`+character) {
			t.Errorf("Markdown has a bare %s:\n%s", character, markdown)
		}
	}
	if strings.Contains(markdown, "\n# e") || strings.ContainsAny(filled(hostile).Text(), "\x1b\t") {
		t.Error("a control character came through")
	}
}

func TestAnyCurveStaysWithinItsFrame(t *testing.T) {
	special := rapid.SampledFrom([]float64{0, 1, -1, math.NaN(), math.Inf(1)})
	values := rapid.OneOf(rapid.Float64(), rapid.Float64Range(0, 100), special)
	rapid.Check(t, func(t *rapid.T) {
		var curve Curve
		gap := rapid.IntRange(1, 1e6).Draw(t, "gap")
		for i, value := range rapid.SliceOfN(values, 0, 4).Draw(t, "values") {
			curve.Points = append(curve.Points, Point{i * gap, value})
		}
		plot := Chart{Curves: []Curve{curve}, FromZero: rapid.Bool().Draw(t, "from zero")}.Plot()
		if plot == nil {
			return
		}
		if len(plot.Up) < 2 || len(plot.Up) > mostTicks+3 || len(plot.Across) < 2 || len(plot.Across) > mostTicks+1 {
			t.Fatalf("ticks %v and %v", plot.Up, plot.Across)
		}
		for place := range strings.SplitSeq(plot.Lines[0].Path[1:], "L") {
			across, up, _ := strings.Cut(place, " ")
			x, _ := strconv.ParseFloat(across, 64)
			y, _ := strconv.ParseFloat(up, 64)
			if inside := x >= plotLeft && x <= plotRight && y >= plotTop && y <= plotBottom; !inside {
				t.Fatalf("%s is outside", place)
			}
		}
	})
}

func TestAxesHaveRoundLabels(t *testing.T) {
	for want, bounds := range map[string][2]float64{
		"0 0.002 0.004 0.006 0.008 0.010": {0, 0.01}, "1 2 3 4 5 6 7": {1.7, 6.9}, "0 2k 4k 6k 8k 10k": {0, 9100},
		"0.90 0.95 1.00 1.05 1.10": {1, 1}, "0 0.5M 1M 1.5M 2M": {0, 1.9e6},
	} {
		var labels []string
		for _, tick := range roundAxis(bounds[0], bounds[1]).ticks() {
			labels = append(labels, tick.Label)
		}
		if got := strings.Join(labels, " "); got != want {
			t.Errorf("%v: got %s, want %s", bounds, got, want)
		}
	}
}

func TestALongCurveMakesASmallPage(t *testing.T) {
	var curve Curve
	for step := range 200_000 {
		curve.Points = append(curve.Points, Point{step, math.Sin(float64(step))})
	}
	if size := len(html(t, Section{Charts: []Chart{{Curves: []Curve{curve}}}})); size > 20_000 {
		t.Errorf("%d bytes", size)
	}
}

func TestTables(t *testing.T) {
	rows := [][]string{{"1", "", Count(-123456), "x"}, {"2", "", Count(1000), ""}}
	table := Table{Header: []string{"a", "b", "c", "d"}, Rows: rows}
	const want = "| a | c | d |\n| --- | ---: | --- |\n| 1 | -123,456 | x |\n| 2 | 1,000 |  |\n"
	if got := table.WithoutEmptyColumns().Markdown(); got != want {
		t.Errorf("got\n%s", got)
	}
}

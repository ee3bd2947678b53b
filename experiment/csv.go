package experiment

import (
	"encoding/csv"
	"strconv"
	"strings"

	"github.com/tolk-mt/tolk/run/report/layout"
)

// CSV returns a record for each test set, system and direction, and one for each system's mean.
func (c *Comparison) CSV() string {
	metrics, seeds := c.metrics(), strconv.Itoa(len(c.Seeds))
	header := []string{"test", "system", "route", "direction", "seeds"}
	for _, key := range metrics {
		header = append(header, key, key+"_spread", key+"_p")
	}
	records := [][]string{append(header, "wrong_language")}
	for _, t := range c.Tests {
		for _, s := range t.Systems {
			add := func(direction string, scores Scores, wrongLanguage *Measure) {
				names := []string{csvText(t.Name), csvText(s.Name), string(s.Route), csvText(direction), seeds}
				records = append(records, append(names, csvFigures(metrics, scores, wrongLanguage)...))
			}
			for _, cell := range s.Cells {
				add(cell.Direction.String(), cell.Scores, cell.WrongLanguage)
			}
			add("mean", s.Mean, nil)
		}
	}
	var text strings.Builder
	_ = csv.NewWriter(&text).WriteAll(records) // a Builder never fails
	return text.String()
}

func csvFigures(metrics []string, scores Scores, wrongLanguage *Measure) []string {
	var figures []string
	for _, key := range metrics {
		if measure, scored := scores.Get(key); scored {
			figures = append(figures, csvNumber(&measure.Mean), csvNumber(measure.Spread), csvNumber(measure.PValue))
		} else {
			figures = append(figures, "", "", "")
		}
	}
	if wrongLanguage == nil {
		return append(figures, "")
	}
	return append(figures, csvNumber(&wrongLanguage.Mean))
}

// csvText puts an apostrophe before what a spreadsheet would take for a formula.
func csvText(name string) string {
	name = layout.OneLine(name)
	if strings.IndexAny(strings.TrimSpace(name), "=+-@") == 0 {
		return "'" + name
	}
	return name
}

func csvNumber(x *float64) string {
	if x == nil {
		return ""
	}
	return strconv.FormatFloat(*x, 'f', 4, 64)
}

package eval

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/tolk-mt/tolk/internal/textio"
)

// Report is the outcome of [Compare].
type Report struct {
	Systems []Result `json:"systems"`
	// Warnings name reasons to distrust a score.
	Warnings []string `json:"warnings,omitempty"`

	names ByMetric[string]
}

// Result holds one system's scores.
type Result struct {
	Name   string
	Scores ByMetric[Estimate]
}

// MarshalJSON writes each score under its metric's key, after the name.
func (r Result) MarshalJSON() ([]byte, error) {
	return textio.JoinObjects(map[string]string{"name": r.Name}, r.Scores)
}

// String returns a table of the systems, then the signatures.
func (r *Report) String() string {
	if len(r.Systems) == 0 {
		return ""
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	first := r.Systems[0].Scores
	fmt.Fprint(table, "system")
	for _, score := range first {
		fmt.Fprint(table, "\t", score.Value.heading(r.names.Of(score.Key)))
	}
	for _, system := range r.Systems {
		fmt.Fprint(table, "\n", system.Name)
		for _, score := range system.Scores {
			fmt.Fprint(table, "\t", score.Value.cells())
		}
	}
	fmt.Fprint(table, "\n\n")
	for _, score := range first {
		fmt.Fprintf(table, "%s\t%s\n", r.names.Of(score.Key), score.Value.Signature)
	}
	_ = table.Flush() // a Builder never fails
	return text.String()
}

func (e Estimate) heading(metric string) string {
	if e.Interval == nil {
		return metric
	}
	return metric + "\t95% interval\tp"
}

func (e Estimate) cells() string {
	if e.Interval == nil {
		return fmt.Sprintf("%.2f", e.Score)
	}
	p := "baseline"
	if e.PValue != nil {
		p = fmt.Sprintf("%.3f", *e.PValue)
	}
	return fmt.Sprintf("%.2f\t%.2f-%.2f\t%s", e.Score, e.Interval[0], e.Interval[1], p)
}

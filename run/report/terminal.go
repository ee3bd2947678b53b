package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/tolk-mt/tolk/eval"
	"github.com/tolk-mt/tolk/internal/shell"
	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/run/folder"
	"github.com/tolk-mt/tolk/run/report/layout"
	"github.com/tolk-mt/tolk/train"
)

// aligned sets lines of tab-separated cells in columns.
func aligned(lines []string) string {
	var text strings.Builder // cannot fail
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, strings.Join(lines, "\n"))
	_ = table.Flush()
	return text.String()
}

// ScoreTable returns a table of some test scores, then their signatures.
func ScoreTable(tests train.Scores) string { return scoresText(nil, tests) }

// scoresText lists dev scores above test scores. It gives the signatures of the tests, if there are any.
func scoresText(dev, tests train.Scores) string {
	all := slices.Concat(dev, tests)
	metrics := all.Metrics()
	showsRoutes := slices.ContainsFunc(all, func(set train.SetScore) bool {
		return set.Route != lang.Direct || set.WrongLanguage != nil
	})
	header := []string{"set", "name", "direction"}
	for _, metric := range metrics {
		header = append(header, eval.Title(metric))
	}
	if showsRoutes {
		header = append(header, "route", "wrong language")
	}
	lines := []string{strings.Join(header, "\t")}
	for i, set := range all {
		cells := []string{"test", set.Name, set.Direction.String()}
		if i < len(dev) {
			cells[0] = "dev (greedy)"
		}
		for _, metric := range metrics {
			cells = append(cells, valueOf(set, metric))
		}
		if showsRoutes {
			cells = append(cells, describeRoute(set.Route, set.Pivot), cmp.Or(wrongLanguage(set), "-"))
		}
		lines = append(lines, strings.Join(cells, "\t"))
	}

	signed := tests
	if len(tests) == 0 {
		signed = dev
	}
	var signatures []string
	for _, set := range signed {
		signatures = append(signatures, signaturesOf(set, "\t")...)
	}
	return aligned(slices.Concat(lines, []string{""}, distinct(signatures)))
}

// Summary returns what a run prints at its end: scores, samples and the command to try next.
func Summary(r *folder.Results) string {
	var text strings.Builder
	t := r.Train
	fmt.Fprintf(&text, "Trained %d steps (%.1f epochs) in %s at %.0f target tokens a second; kept the model of step %d",
		t.Steps, t.Epochs, duration(t), t.TargetTokensPerSecond, t.BestStep)
	switch {
	case r.KeptFrom != "":
		fmt.Fprintf(&text, " of %s, which no new round has beaten.\n\n%s\n", r.KeptFrom, roundsText(r))
	case len(r.Rounds) > 0:
		fmt.Fprintf(&text, " of round %d.\n\n%s\n", r.BestRound(), roundsText(r))
	default:
		text.WriteString(".\n\n")
	}
	text.WriteString(withdrawn(r))
	if len(r.Dev)+len(r.Tests) > 0 {
		fmt.Fprintln(&text, scoresText(r.Dev, r.Tests))
	}
	for _, s := range r.Samples {
		if s.Pivot != "" {
			fmt.Fprintf(&text, "%s was not trained. Through %s:\n", s.Direction, s.Pivot)
		}
		fmt.Fprintf(&text, "source       %s\ntranslation  %s\nreference    %s\n\n", s.Source, s.Translation, s.Reference)
	}
	if r.Synthetic {
		text.WriteString(syntheticNote + " For your own: tolk init > my.yaml\n")
	}
	text.WriteString(nextSteps(r))
	return text.String()
}

// withdrawn explains the directions that the model does not have.
func withdrawn(r *folder.Results) string {
	var text strings.Builder
	if len(r.Unlearned) > 0 {
		fmt.Fprintf(&text, "Warning: %v was not learned: "+
			"the output is still in another language or unrelated to its source, so the model has only %v.\n"+
			"Continue with a larger budget (train.max_epochs or train.max_steps).\n\n",
			r.Unlearned, r.Directions)
	}
	if len(r.Forgotten) > 0 {
		fmt.Fprintf(&text, "Warning: %v was forgotten: the output is now in another language, "+
			"so the model has only %v.\nTo keep a direction, train on its pairs too.\n\n", r.Forgotten, r.Directions)
	}
	return text.String()
}

// nextSteps gives the commands that translate as the samples were.
func nextSteps(r *folder.Results) string {
	var text strings.Builder
	fmt.Fprintf(&text, "The run is in %s, with its curves and examples in %s. Try next:\n", r.Dir, layout.FileName)
	if len(r.Samples) == 0 {
		first := r.Directions[0]
		fmt.Fprintf(&text, "  %s < input.%s\n", translateCommand(r.Dir, r.Directions, first), first.From)
	}
	for i, s := range r.Samples {
		command := translateCommand(r.Dir, r.Directions, s.Direction)
		if s.Pivot != "" {
			command += " --pivot " + shell.Quote(s.Pivot)
		}
		if i == 0 || s.Pivot != "" {
			fmt.Fprintf(&text, "  echo %s | %s\n", shell.Quote(s.Source), command)
		}
	}
	return text.String()
}

// translateCommand names the direction only if the model in dir has several.
func translateCommand(dir string, all []lang.Direction, d lang.Direction) string {
	command := "tolk translate " + shell.Quote(dir)
	if len(all) > 1 {
		command += fmt.Sprintf(" --from %s --to %s", shell.Quote(d.From), shell.Quote(d.To))
	}
	return command
}

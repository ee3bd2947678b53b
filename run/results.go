package run

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/run/report/layout"
)

// Results is the content of results.json.
type Results struct {
	Train Summary `json:"train"`
	// Dev holds the greedy scores at the best step, and Tests those of the model's own search.
	// An untrained direction is listed once for each route.
	Dev     Scores   `json:"dev"`
	Tests   Scores   `json:"tests"`
	Samples []Sample `json:"samples"`
	// Rounds is empty without back-translation. With it, the rest is of the best round, but for the sums in Train.
	Rounds []Round `json:"rounds,omitempty"`
	// KeptFrom, such as "rounds-1200/2", names a smaller budget's round that none of Rounds has beaten.
	KeptFrom string `json:"kept_from,omitempty"`
	// Unlearned and Forgotten are the new and the old directions in which a fine-tuned model answered in
	// another language. The model does not have them.
	Unlearned []lang.Direction `json:"unlearned,omitempty"`
	Forgotten []lang.Direction `json:"forgotten,omitempty"`
	// Synthetic says that the corpus was generated.
	Synthetic bool `json:"synthetic,omitempty"`

	folder     string
	directions []lang.Direction
	selection  Select
}

// Summary describes the training. Its time is that of the updates with their batching, over all calls.
type Summary struct {
	Steps                 int     `json:"steps"`
	Epochs                float64 `json:"epochs"`
	Seconds               float64 `json:"seconds"`
	TargetTokens          int64   `json:"target_tokens"`
	TargetTokensPerSecond float64 `json:"target_tokens_per_second"`
	// BestStep is the step of the model that was kept.
	BestStep     int  `json:"best_step"`
	StoppedEarly bool `json:"stopped_early"`
	Parameters   int  `json:"parameters"`
}

// Sample is a translated sentence of a test or dev set.
type Sample struct {
	Direction lang.Direction `json:"direction"`
	// Pivot is empty for a trained direction.
	Pivot       string `json:"pivot,omitempty"`
	Source      string `json:"source"`
	Translation string `json:"translation"`
	Reference   string `json:"reference"`
}

const devRole = "dev (greedy)"

// Scores lists sets by direction.
type Scores []SetScore

// String returns a table, then the signatures.
func (s Scores) String() string { return s.rowsAfter("test", nil) }

// rowsAfter returns the table of s below the rows of some dev scores.
func (s Scores) rowsAfter(role string, dev Scores) string {
	var text strings.Builder // cannot fail
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	routes := slices.ContainsFunc(slices.Concat(dev, s), func(set SetScore) bool { return set.Route != lang.Direct || set.WrongLanguage != nil })
	fmt.Fprint(table, "set\tname\tdirection\tBLEU\tchrF")
	if routes {
		fmt.Fprint(table, "\troute\twrong language")
	}
	fmt.Fprint(table, "\n", dev.rows(devRole, routes), s.rows(role, routes), "\n")
	var signatures []string
	for _, set := range s {
		signatures = append(signatures, "BLEU\t"+set.BLEUSignature, "chrF\t"+set.ChrFSignature)
	}
	slices.Sort(signatures)
	fmt.Fprintln(table, strings.Join(slices.Compact(signatures), "\n"))
	_ = table.Flush()
	return text.String()
}

func (s Scores) rows(role string, routes bool) string {
	var rows strings.Builder
	for _, set := range s {
		fmt.Fprintf(&rows, "%s\t%s\t%s\t%.2f\t%.2f", role, set.Name, set.Direction, set.BLEU, set.ChrF)
		if routes {
			wrong := "-"
			if set.WrongLanguage != nil {
				wrong = percent(*set.WrongLanguage)
			}
			fmt.Fprintf(&rows, "\t%s\t%s", describeRoute(set.Route, set.Pivot), wrong)
		}
		rows.WriteByte('\n')
	}
	return rows.String()
}

// String returns what a run prints at its end: scores, samples and the command to try next.
func (r *Results) String() string {
	var text strings.Builder
	t := r.Train
	fmt.Fprintf(&text, "Trained %d steps (%.1f epochs) in %s at %.0f target tokens a second; kept the model of step %d",
		t.Steps, t.Epochs, t.duration(), t.TargetTokensPerSecond, t.BestStep)
	switch {
	case r.KeptFrom != "":
		fmt.Fprintf(&text, " of %s, which no new round has beaten.\n\n%s\n", r.KeptFrom, r.describeRounds())
	case len(r.Rounds) > 0:
		fmt.Fprintf(&text, " of round %d.\n\n%s\n", r.bestRound(), r.describeRounds())
	default:
		text.WriteString(".\n\n")
	}
	text.WriteString(r.withdrawn())
	switch {
	case len(r.Tests) > 0:
		fmt.Fprintln(&text, r.Tests.rowsAfter("test", r.Dev))
	case len(r.Dev) > 0:
		fmt.Fprintln(&text, r.Dev.rowsAfter(devRole, nil))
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
	fmt.Fprintf(&text, "The run is in %s, with its curves and examples in %s. Try next:\n", r.folder, layout.FileName)
	if len(r.Samples) == 0 {
		fmt.Fprintf(&text, "  %s < input.%s\n", r.command(Sample{Direction: r.directions[0]}), r.directions[0].From)
	}
	for i, s := range r.Samples {
		if i == 0 || s.Pivot != "" {
			fmt.Fprintf(&text, "  echo %s | %s\n", shellQuote(s.Source), r.command(s))
		}
	}
	return text.String()
}

// withdrawn explains the directions that the model does not have.
func (r *Results) withdrawn() string {
	var text strings.Builder
	if len(r.Unlearned) > 0 {
		fmt.Fprintf(&text, "Warning: %v was not learned: the output is still in another language, "+
			"so the model has only %v.\nContinue with a larger budget (train.max_epochs or train.max_steps).\n\n",
			r.Unlearned, r.directions)
	}
	if len(r.Forgotten) > 0 {
		fmt.Fprintf(&text, "Warning: %v was forgotten: the output is now in another language, "+
			"so the model has only %v.\nTo keep a direction, train on its pairs too.\n\n", r.Forgotten, r.directions)
	}
	return text.String()
}

// command returns what translates as a sample was.
func (r *Results) command(s Sample) string {
	command := "tolk translate " + shellQuote(r.folder)
	if len(r.directions) > 1 {
		command += fmt.Sprintf(" --from %s --to %s", shellQuote(s.Direction.From), shellQuote(s.Direction.To))
	}
	if s.Pivot != "" {
		command += " --pivot " + shellQuote(s.Pivot)
	}
	return command
}

var needsNoQuotes = regexp.MustCompile(`^[\w./:-]+$`)

func shellQuote(text string) string {
	if needsNoQuotes.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

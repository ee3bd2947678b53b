package report

import (
	"fmt"
	"strings"
	"time"

	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/run/folder"
	"github.com/tolk-mt/tolk/run/report/layout"
	"github.com/tolk-mt/tolk/train"
)

// facts is a list that leaves out what has no value.
type facts []layout.Fact

func (f *facts) add(name, format string, args ...any) {
	if value := fmt.Sprintf(format, args...); value != "" {
		*f = append(*f, layout.Fact{Name: name, Value: value})
	}
}

// modelFacts takes 0 for parameters that have not been counted.
func modelFacts(c model.Config, parameters int) facts {
	var f facts
	var directions, size []string
	for _, d := range c.Directions {
		directions = append(directions, d.String())
	}
	if parameters > 0 {
		size = append(size, layout.Count(parameters)+" parameters")
	}
	f.add("Directions", "%s", strings.Join(directions, ", "))
	f.add("Model", "%s", describeArchitecture(c.Architecture))
	f.add("Size", "%s", strings.Join(append(size, layout.Count(c.Vocabulary)+" subwords"), ", "))
	return f
}

// usageFacts say how a model translates unless it is told otherwise.
func usageFacts(c model.Config) facts {
	var f facts
	var routes, rules []string
	for _, r := range c.Routes {
		routes = append(routes, fmt.Sprintf("%s %s", r.Direction, describeRoute(r.Kind, r.Pivot)))
	}
	if c.Text.Normalize != "" {
		rules = append(rules, "Unicode "+strings.ToUpper(c.Text.Normalize))
	}
	if n := len(c.Text.Replace); n > 0 {
		rules = append(rules, fmt.Sprint("replacements: ", n))
	}
	f.add("Untrained routes", "%s", strings.Join(routes, ", "))
	f.add("Search", "beam %d, %s length penalty with alpha %g", c.Search.Beam, c.Search.LengthPenalty, c.Search.Alpha)
	f.add("Text rules", "%s", strings.Join(rules, ", "))
	f.add("Longest source in training", "%d subwords; longer text is translated in parts", c.LongestSource)
	f.add("Format version", "%d", c.FormatVersion)
	return f
}

func describeRoute(route lang.Route, pivot string) string {
	return strings.TrimSpace(string(route) + " " + pivot)
}

func describeArchitecture(a model.Architecture) string {
	layers := fmt.Sprintf("%d+%d layers, width %d", a.EncoderLayers, a.DecoderLayers, a.Width)
	if a.Kind == model.KindRecurrent {
		return fmt.Sprintf("%s with attention, %s, state %d", strings.ToUpper(a.Cell), layers, a.State)
	}
	return fmt.Sprintf("%s, %s, feed-forward %d, %d heads", a.Kind, layers, a.FeedForward, a.Heads)
}

// runFacts say how the run was trained, and on what.
func (r *Run) runFacts() facts {
	var f facts
	f.add("Budget", "%s", r.describeBudget())
	f = append(f, r.trainingFacts()...)
	if r.Finished() {
		t := r.Results.Train
		speed := layout.Count(int(t.TargetTokensPerSecond + 0.5))
		f.add("Time in updates", "%s, at %s target tokens a second", duration(t), speed)
	}
	phases := r.Manifest.AllPhases()
	f.add("Device", "%s", folder.DescribePhases(phases, hardware))
	f.add("Build", "tolk %s", folder.DescribePhases(phases, func(p folder.Phase) string { return p.Build.String() }))
	return f
}

func hardware(p folder.Phase) string {
	if p.Ranks > 1 {
		return fmt.Sprintf("%s, %d ranks", p.Device, p.Ranks)
	}
	return p.Device
}

func duration(t train.Summary) time.Duration {
	return time.Duration(t.Seconds * float64(time.Second)).Round(100 * time.Millisecond)
}

// describeBudget names each budget that the run has had.
func (r *Run) describeBudget() string {
	var budgets []string
	for _, s := range r.Manifest.Budgets() {
		budget := layout.Count(s.Budget) + " updates"
		if s.MaxEpochs > 0 {
			budget += fmt.Sprintf(" (max_epochs: %g)", s.MaxEpochs)
		}
		if s.From > 0 {
			budget = fmt.Sprintf("raised at update %s to %s", layout.Count(s.From), budget)
		}
		budgets = append(budgets, budget)
	}
	if rounds := r.Manifest.Rounds; rounds > 0 {
		budgets = append(budgets, fmt.Sprint("rounds of back-translation: ", rounds))
	}
	return strings.Join(budgets, "; ")
}

// trainingFacts follow from the configuration and the seed alone.
func (r *Run) trainingFacts() facts {
	var f facts
	settings := r.Manifest.Settings
	if r.Finished() {
		t, round := r.Results.Train, ""
		if best := r.Results.BestRound(); best >= 0 {
			round = fmt.Sprint(" of round ", best)
		} else if r.Results.KeptFrom != "" {
			round = " of " + r.Results.KeptFrom
		}
		f.add("Length", "%s updates, %.1f epochs; kept update %s%s",
			layout.Count(t.Steps), t.Epochs, layout.Count(t.BestStep), round)
	}
	if optimizer := settings["train.optimizer"]; optimizer != "" { // a round of back-translation has no settings
		size := settings["train.batch_tokens"] + " target tokens"
		if settings["train.batch_tokens"] == "" {
			size = settings["train.batch_sentences"] + " sentences"
		}
		f.add("Training", "%s, batches of %s, dropout %s, seed %s",
			optimizer, size, settings["model.dropout"], settings["seed"])
	}
	f.add("Fine-tuned from", "%s", settings[folder.BaseKey])
	f.add("Back-translated by", "%s", settings[folder.ReverseKey])
	return f
}

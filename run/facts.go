package run

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/run/report/layout"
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
func (r *Record) runFacts() facts {
	var f facts
	m := r.manifest
	f.add("Budget", "%s", r.describeBudget())
	f = append(f, r.trainingFacts()...)
	if r.Finished() {
		t := r.results.Train
		f.add("Time in updates", "%s, at %s target tokens a second", t.duration(), layout.Count(int(t.TargetTokensPerSecond+0.5)))
	}
	var devices, builds []string
	for _, s := range m.conditions() {
		devices, builds = append(devices, s.hardware()), append(builds, s.Build.String())
	}
	f.add("Device", "%s", strings.Join(slices.Compact(devices), ", then "))
	f.add("Build", "tolk %s", strings.Join(slices.Compact(builds), ", then "))
	return f
}

func (t Summary) duration() time.Duration {
	return time.Duration(t.Seconds * float64(time.Second)).Round(100 * time.Millisecond)
}

// describeBudget names each budget that the run has had.
func (r *Record) describeBudget() string {
	var budgets []string
	for _, s := range r.manifest.budgets() {
		budget := layout.Count(s.Budget) + " updates"
		if s.MaxEpochs > 0 {
			budget += fmt.Sprintf(" (max_epochs: %g)", s.MaxEpochs)
		}
		if s.From > 0 {
			budget = fmt.Sprintf("raised at update %s to %s", layout.Count(s.From), budget)
		}
		budgets = append(budgets, budget)
	}
	if rounds := r.manifest.Rounds; rounds > 0 {
		budgets = append(budgets, fmt.Sprint("rounds of back-translation: ", rounds))
	}
	return strings.Join(budgets, "; ")
}

// trainingFacts follow from the configuration and the seed alone.
func (r *Record) trainingFacts() facts {
	var f facts
	settings := r.manifest.Settings
	if r.Finished() {
		t, round := r.results.Train, ""
		if best := r.results.bestRound(); best >= 0 {
			round = fmt.Sprint(" of round ", best)
		} else if r.results.KeptFrom != "" {
			round = " of " + r.results.KeptFrom
		}
		f.add("Length", "%s updates, %.1f epochs; kept update %s%s", layout.Count(t.Steps), t.Epochs, layout.Count(t.BestStep), round)
	}
	if optimizer := settings["train.optimizer"]; optimizer != "" { // a round of back-translation has no settings
		unit := "target tokens"
		if settings["train.batch_tokens"] == "" {
			unit = "sentences"
		}
		f.add("Training", "%s, batches of %s %s, dropout %s, seed %s",
			optimizer, cmp.Or(settings["train.batch_tokens"], settings["train.batch_sentences"]), unit, settings["model.dropout"], settings["seed"])
	}
	f.add("Fine-tuned from", "%s", settings["model.from"])
	f.add("Back-translated by", "%s", settings["backtranslation.model"])
	return f
}

package train

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tolk-mt/tolk/internal/portable"
	"github.com/tolk-mt/tolk/internal/report"
)

// repeatSection has all that a reader needs to train the same model, but the input files themselves.
func (r *Record) repeatSection() report.Section {
	content, readErr := os.ReadFile(filepath.Join(r.dir, configFile))
	config, parseErr := portable.New(content)
	if readErr != nil || parseErr != nil {
		return report.Section{
			Title: "Settings and input files", Folded: true,
			Note:   "The run folder has no config.yaml, as when a Go program or a round of back-translation made it.",
			Tables: []report.Table{r.settingsTable(), r.inputsTable(baseName)},
		}
	}
	inputs := r.inputsTable(config.Path)
	inputs.Caption = "Input files"
	for _, key := range []string{"model.from", "backtranslation.model"} {
		if model := r.manifest.Settings[key]; model != "" {
			inputs.Notes = append(inputs.Notes, fmt.Sprintf("%s is %s, as tolk info shows it.", key, model))
		}
	}
	return report.Section{
		Title: "Repeating the run", Note: r.repeatNote(config),
		Listings: []report.Listing{
			{Caption: "Command", Language: "sh", Text: r.repeatCommands()},
			{Caption: configFile, Language: "yaml", Text: config.Text},
		},
		Tables: []report.Table{inputs},
	}
}

func (r *Record) repeatNote(config *portable.Config) string {
	sentences := []string{"Save the configuration below as config.yaml."}
	if config.NeedsFiles {
		sentences = append(sentences,
			"Put the input files under its data.root, by the paths that it gives: the run's own folders and hosts are left out.")
	}
	last := r.manifest.latest()
	sentences = append(sentences, fmt.Sprintf("With tolk %s on %s, the command then trains the same model.",
		last.Build.Version, last.arithmetic()))
	if strings.Contains(last.Device, "AVX2") {
		sentences = append(sentences, "On a processor with AVX-512, put GODEBUG=cpu.avx512f=off before it.")
	}
	if len(otherArithmetic(r.allConditions(), []stretch{last})) > 0 {
		sentences = append(sentences, "But this run changed its device or build on the way, so expect a close model only.")
	}
	budgets := r.manifest.budgets()
	for i, later := range budgets[1:] {
		if later.From < budgets[i].Budget {
			sentences = append(sentences, fmt.Sprintf(
				"Its budget was raised early, at update %s; only tolk reproduce, given the run folder, stops there too.",
				report.Count(later.From)))
		}
	}
	return strings.Join(sentences, " ")
}

// repeatCommands has a line for each budget that the run had, since the schedule follows the budget.
func (r *Record) repeatCommands() string {
	m := r.manifest
	machine := m.nearest(Machine{})
	command := "tolk train " + configFile + " --out again"
	if m.Ranks > 1 {
		command = fmt.Sprintf("mpirun -np %d %s", m.Ranks, command)
	}
	if machine.Device != "" {
		command += " --device " + shellQuote(machine.Device)
	}
	if machine.Precision != "" && machine.Precision != "auto" {
		command += " --precision " + shellQuote(machine.Precision)
	}
	var lines []string
	budgets := m.budgets()
	for _, earlier := range budgets[:len(budgets)-1] {
		line := command + " --set train.max_steps=" + strconv.Itoa(earlier.Budget)
		if earlier.MaxEpochs > 0 && earlier.MaxSteps == 0 {
			line = command + " --set train.max_epochs=" + strconv.FormatFloat(earlier.MaxEpochs, 'f', -1, 64)
		}
		if m.Rounds > 0 {
			line += " --set backtranslation.rounds=0"
		}
		lines = append(lines, line)
	}
	return strings.Join(append(lines, command), "\n")
}

// budgets returns the conditions at the start, and wherever the budget grew.
func (m *manifest) budgets() []stretch {
	return slices.CompactFunc(slices.Clone(m.conditions()), func(a, b stretch) bool { return a.Budget == b.Budget })
}

// settingsTable leaves out a list whose entries have rows of their own.
func (r *Record) settingsTable() report.Table {
	t := report.Table{Header: []string{"key", "value"}}
	t.Rows = append(t.Rows, []string{"budget", r.describeBudget()})
	for _, key := range slices.Sorted(maps.Keys(r.manifest.Settings)) {
		if value := r.manifest.Settings[key]; value != "" && !strings.HasPrefix(value, "a list of ") {
			t.Rows = append(t.Rows, []string{key, value})
		}
	}
	return t
}

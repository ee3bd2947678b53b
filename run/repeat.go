package run

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tolk-mt/tolk/data"
	"github.com/tolk-mt/tolk/run/report/layout"
	"github.com/tolk-mt/tolk/run/report/portable"
)

// repeatSection has all that a reader needs to train the same model, but the input files themselves.
func (r *Record) repeatSection() layout.Section {
	content, readErr := os.ReadFile(filepath.Join(r.dir, configFile))
	config, parseErr := portable.New(content)
	if readErr != nil || parseErr != nil {
		return layout.Section{
			Title: "Settings and input files", Folded: true,
			Note:   "The run folder has no config.yaml, as when a Go program or a round of back-translation made it.",
			Tables: []layout.Table{r.settingsTable(), r.inputsTable(baseName)},
		}
	}
	inputs := r.inputsTable(config.Path)
	inputs.Caption = "Input files"
	for _, key := range []string{"model.from", "backtranslation.model"} {
		if model := r.manifest.Settings[key]; model != "" {
			inputs.Notes = append(inputs.Notes, fmt.Sprintf("%s is %s, as tolk info shows it.", key, model))
		}
	}
	return layout.Section{
		Title: "Repeating the run", Note: r.repeatNote(config),
		Listings: []layout.Listing{
			{Caption: "Command", Language: "sh", Text: r.repeatCommands()},
			{Caption: configFile, Language: "yaml", Text: config.Text},
		},
		Tables: []layout.Table{inputs},
	}
}

func (r *Record) repeatNote(config *portable.Config) string {
	note := "Save the configuration below as config.yaml."
	if config.NeedsFiles {
		note += " Put the input files where it names them; the run's own folders and hosts are left out."
	}
	last := r.manifest.latest()
	note += fmt.Sprintf(" With tolk %s on %s, the command trains the same model.",
		last.Build.Version, last.arithmetic())
	if strings.Contains(last.Device, "AVX2") {
		note += " On a processor with AVX-512, put GODEBUG=cpu.avx512f=off before it."
	}
	if len(otherArithmetic(r.allConditions(), []stretch{last})) > 0 {
		note += " But this run changed its device or build on the way, so expect a close model only."
	}
	if history := r.beyondCommands(); len(history) > 0 {
		note += " Only tolk reproduce, given the run folder, also repeats " + strings.Join(history, ", and ") + "."
	}
	return note
}

// beyondCommands lists what happened to the run that no configuration or flag can ask for.
func (r *Record) beyondCommands() []string {
	var history []string
	m := r.manifest
	budgets := m.budgets()
	for i, later := range budgets[1:] {
		if later.From < budgets[i].Budget {
			history = append(history, "the stop at update "+layout.Count(later.From)+", where its budget grew")
		}
	}
	if m.Monolingual > 0 && m.gainedText() {
		history = append(history, "the late start of some monolingual text")
	}
	if r.DataVersion() < data.Version {
		history = append(history, "the rules for data of the earlier tolk that began it")
	}
	inExperiment := strings.HasPrefix(baseName(folderName(r.dir)), "seed-")
	holdsOutTests := slices.ContainsFunc(m.HeldOut, func(h heldOutFile) bool { return h.Role == "test" })
	if inExperiment && holdsOutTests {
		history = append(history, "any held-out test lines that came from a variant with other data")
	}
	return history
}

// gainedText reports whether monolingual text was added after round 0 began.
func (m *manifest) gainedText() bool {
	return m.Settings[fmt.Sprintf("%s[%d].language", monolingualKey, m.Monolingual)] != ""
}

// repeatCommands has a line for each budget that the run had, since the schedule follows the budget,
// and one for the settings that it began with.
func (r *Record) repeatCommands() string {
	m := r.manifest
	command, began := m.trainCommand(), m.beginningFlags()
	const noRounds = " --set backtranslation.rounds=0"
	if m.Monolingual == 0 && m.gainedText() {
		began += " --set " + shellQuote(monolingualKey+"=[]") + noRounds
	}
	earlierRoundKept := r.Finished() && r.results.KeptFrom != ""
	var lines []string
	budgets := m.budgets()
	for _, earlier := range budgets[:len(budgets)-1] {
		budget := "train.max_steps=" + strconv.Itoa(earlier.Budget)
		if earlier.MaxEpochs > 0 && earlier.MaxSteps == 0 {
			budget = "train.max_epochs=" + decimal(earlier.MaxEpochs)
		}
		line := command + " --set " + budget + began
		if m.Rounds > 0 && !earlierRoundKept && !strings.HasSuffix(line, noRounds) {
			line += noRounds
		}
		lines = append(lines, line)
	}
	if len(lines) == 0 && began != "" {
		lines = append(lines, command+began)
	}
	return strings.Join(append(lines, command), "\n")
}

func decimal(x float64) string { return strconv.FormatFloat(x, 'f', -1, 64) }

// trainCommand asks for the run's own kind of device, precision and number of ranks.
func (m *manifest) trainCommand() string {
	command := "tolk train " + configFile + " --out again"
	if m.Ranks > 1 {
		command = fmt.Sprintf("mpirun -np %d %s", m.Ranks, command)
	}
	machine := m.nearest(Machine{})
	if machine.Device != "" {
		command += " --device " + shellQuote(machine.Device)
	}
	if machine.Precision != "" && machine.Precision != "auto" {
		command += " --precision " + shellQuote(machine.Precision)
	}
	return command
}

// beginningFlags set the search that the run began with, where it has changed since.
func (m *manifest) beginningFlags() string {
	ratio := "auto"
	if m.Search.MaxLengthRatio > 0 {
		ratio = decimal(m.Search.MaxLengthRatio)
	}
	var flags strings.Builder
	for _, was := range [][2]string{
		{"translate.beam", strconv.Itoa(m.Search.Beam)}, {"translate.length_penalty", m.Search.LengthPenalty},
		{"translate.alpha", decimal(m.Search.Alpha)}, {"translate.max_length_ratio", ratio},
	} {
		if key, value := was[0], was[1]; m.Settings[key] != "" && m.Settings[key] != value {
			flags.WriteString(" --set " + key + "=" + shellQuote(value))
		}
	}
	return flags.String()
}

// budgets returns the conditions at the start, and wherever the budget grew.
func (m *manifest) budgets() []stretch {
	return slices.CompactFunc(slices.Clone(m.conditions()), func(a, b stretch) bool { return a.Budget == b.Budget })
}

// settingsTable leaves out a list whose entries have rows of their own.
func (r *Record) settingsTable() layout.Table {
	t := layout.Table{Header: []string{"key", "value"}}
	t.Rows = append(t.Rows, []string{"budget", r.describeBudget()})
	for _, key := range slices.Sorted(maps.Keys(r.manifest.Settings)) {
		if value := r.manifest.Settings[key]; value != "" && !strings.HasPrefix(value, "a list of ") {
			t.Rows = append(t.Rows, []string{key, value})
		}
	}
	return t
}

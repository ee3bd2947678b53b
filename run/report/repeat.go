package report

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tolk-mt/tolk/data"
	"github.com/tolk-mt/tolk/internal/shell"
	"github.com/tolk-mt/tolk/run/folder"
	"github.com/tolk-mt/tolk/run/report/internal/portable"
	"github.com/tolk-mt/tolk/run/report/layout"
	"github.com/tolk-mt/tolk/train"
)

// repeatSection has all that a reader needs to train the same model, but the input files themselves.
func (r *Run) repeatSection() layout.Section {
	content, readErr := os.ReadFile(filepath.Join(r.Dir, folder.ConfigFile))
	rewritten, parseErr := portable.New(content)
	if readErr != nil || parseErr != nil {
		return layout.Section{
			Title: "Settings and input files", Folded: true,
			Note:   "The run folder has no config.yaml, as when a Go program or a round of back-translation made it.",
			Tables: []layout.Table{r.settingsTable(), r.inputsTable(baseName)},
		}
	}
	inputs := r.inputsTable(rewritten.Path)
	inputs.Caption = "Input files"
	for _, key := range []string{folder.BaseKey, folder.ReverseKey} {
		if model := r.Manifest.Settings[key]; model != "" {
			inputs.Notes = append(inputs.Notes, fmt.Sprintf("%s is %s, as tolk info shows it.", key, model))
		}
	}
	return layout.Section{
		Title: "Repeating the run", Note: r.repeatNote(rewritten),
		Listings: []layout.Listing{
			{Caption: "Command", Language: "sh", Text: r.repeatCommands()},
			{Caption: folder.ConfigFile, Language: "yaml", Text: rewritten.Text},
		},
		Tables: []layout.Table{inputs},
	}
}

func (r *Run) repeatNote(rewritten *portable.Config) string {
	note := "Save the configuration below as config.yaml."
	if rewritten.NeedsFiles {
		note += " Put the input files where it names them; the run's own folders and hosts are left out."
	}
	last := r.Manifest.Latest()
	note += fmt.Sprintf(" With tolk %s on %s, the command trains the same model.",
		last.Build.Version, last.Arithmetic())
	if last.Uses("AVX2") {
		note += " On a processor with AVX-512, put GODEBUG=cpu.avx512f=off before it."
	}
	if len(folder.ArithmeticChanges(r.Phases(), []folder.Phase{last})) > 0 {
		note += " But this run changed its device or build on the way, so expect a close model only."
	}
	if history := r.beyondCommands(); len(history) > 0 {
		note += " Only tolk reproduce, given the run folder, also repeats " + strings.Join(history, ", and ") + "."
	}
	return note
}

// beyondCommands lists what happened to the run that no configuration or flag can ask for.
func (r *Run) beyondCommands() []string {
	var history []string
	m := r.Manifest
	budgets := m.Budgets()
	for i, later := range budgets[1:] {
		if later.From < budgets[i].Budget {
			history = append(history, "the stop at update "+layout.Count(later.From)+", where its budget grew")
		}
	}
	if m.Monolingual > 0 && m.GainedText() {
		history = append(history, "the late start of some monolingual text")
	}
	if m.DataRules() < data.Version {
		history = append(history, "the rules for data of the earlier tolk that began it")
	}
	inExperiment := strings.HasPrefix(baseName(folder.NameOf(r.Dir)), "seed-")
	holdsOutTests := slices.ContainsFunc(m.HeldOut, func(h folder.HeldOutFile) bool { return h.Role == "test" })
	if inExperiment && holdsOutTests {
		history = append(history, "any held-out test lines that came from a variant with other data")
	}
	return history
}

// repeatCommands has a line for each budget that the run had, since the schedule follows the budget,
// and one for the settings that it began with.
func (r *Run) repeatCommands() string {
	m := r.Manifest
	command, began := trainCommand(m), beginningFlags(m)
	const noRounds = " --set backtranslation.rounds=0"
	if m.Monolingual == 0 && m.GainedText() {
		began += " --set " + shell.Quote(folder.MonolingualKey+"=[]") + noRounds
	}
	earlierRoundKept := r.Finished() && r.Results.KeptFrom != ""
	var lines []string
	budgets := m.Budgets()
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
func trainCommand(m *folder.Manifest) string {
	command := "tolk train " + folder.ConfigFile + " --out again"
	if m.Ranks > 1 {
		command = fmt.Sprintf("mpirun -np %d %s", m.Ranks, command)
	}
	machine := m.Nearest(train.Machine{})
	if machine.Device != "" {
		command += " --device " + shell.Quote(machine.Device)
	}
	if machine.Precision != "" && machine.Precision != "auto" {
		command += " --precision " + shell.Quote(machine.Precision)
	}
	return command
}

// beginningFlags set the search that the run began with, where it has changed since.
func beginningFlags(m *folder.Manifest) string {
	ratio := "auto"
	if m.Search.MaxLengthRatio > 0 {
		ratio = decimal(m.Search.MaxLengthRatio)
	}
	var flags strings.Builder
	for _, was := range [][2]string{
		{"translate.beam", strconv.Itoa(m.Search.Beam)}, {"translate.length_penalty", m.Search.LengthPenalty},
		{"translate.alpha", decimal(m.Search.Alpha)}, {"translate.max_length_ratio", ratio},
	} {
		key, value := was[0], was[1]
		if m.Settings[key] != "" && m.Settings[key] != value {
			flags.WriteString(" --set " + key + "=" + shell.Quote(value))
		}
	}
	return flags.String()
}

// settingsTable leaves out a list whose entries have rows of their own.
func (r *Run) settingsTable() layout.Table {
	t := layout.Table{Header: []string{"key", "value"}}
	t.Rows = append(t.Rows, []string{"budget", r.describeBudget()})
	for _, key := range slices.Sorted(maps.Keys(r.Manifest.Settings)) {
		if value := r.Manifest.Settings[key]; value != "" && !strings.HasPrefix(value, "a list of ") {
			t.Rows = append(t.Rows, []string{key, value})
		}
	}
	return t
}

package run

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tolk-mt/tolk/data"
)

const (
	searchKeys     = "translate."
	monolingualKey = "data.monolingual"
)

// forbiddenChanges lists the changed settings that would make another run. The search may change,
// and monolingual text may be added until there are rounds.
func (m *manifest) forbiddenChanges(o Options) []string {
	settings := o.boundSettings()
	maps.DeleteFunc(settings, func(key, _ string) bool {
		if m.Rounds == 0 && strings.HasPrefix(key, monolingualKey) {
			return m.concernsAddedText(key, o)
		}
		return strings.HasPrefix(key, searchKeys)
	})
	return m.changedSettings(settings)
}

// concernsAddedText reports whether a key of data.monolingual leaves the texts of round 0 as they are.
func (m *manifest) concernsAddedText(key string, o Options) bool {
	var entry int
	if _, err := fmt.Sscanf(key, monolingualKey+"[%d]", &entry); err == nil {
		return entry >= m.Monolingual
	}
	return len(o.Data.Monolingual) >= m.Monolingual
}

// changedSettings skips keys that only one side has: a list's length speaks for its entries.
func (m *manifest) changedSettings(settings map[string]string) []string {
	var changes []string
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		if was, known := m.Settings[key]; known && was != settings[key] {
			now := cmp.Or(settings[key], "unset")
			changes = append(changes, fmt.Sprintf("%s was %s and is now %s", key, cmp.Or(was, "unset"), now))
		}
	}
	return changes
}

// changedInputs matches inputs by their place in the list, since their paths may change.
func (m *manifest) changedInputs(inputs []data.Input) []string {
	if len(m.Inputs) != len(inputs) {
		return []string{fmt.Sprintf("it read %d files and would now read %d", len(m.Inputs), len(inputs))}
	}
	var changes []string
	for i, input := range inputs {
		if was := m.Inputs[i]; was.SHA256 != input.SHA256 {
			changes = append(changes, fmt.Sprintf("the %s file %s has changed (its sha256 was %.12s and is now %.12s)",
				input.Role, input.Name, was.SHA256, input.SHA256))
		}
	}
	return changes
}

func (m *manifest) changedData(now manifest) []string {
	inputs := now.Inputs
	if m.Rounds == 0 { // text may still be added
		inputs = now.firstInputs
	}
	changes := m.changedInputs(inputs)
	if len(changes) == 0 {
		changes = m.changedHeldOut(now.dataRecord)
	}
	if len(changes) > 0 {
		return changes
	}
	var change string
	switch {
	case m.Corpus != now.Corpus || m.BPE != now.BPE:
		change = fmt.Sprintf("the same files now give other subwords or pairs (the run was made by tolk %s)",
			m.Build.Version)
	case now.Budget < m.Budget:
		change = fmt.Sprintf("the budget (train.max_steps or train.max_epochs) was %d steps and is now %d, "+
			"but it may only grow", m.Budget, now.Budget)
	case now.Rounds < m.Rounds:
		change = fmt.Sprintf("backtranslation.rounds was %d and is now %d, but it may only grow", m.Rounds, now.Rounds)
	default:
		return nil
	}
	return []string{change}
}

// refuse returns an error that lists the changes, if there are any.
func (f *folder) refuse(changes []string) error {
	if len(changes) == 0 {
		return nil
	}
	return fmt.Errorf("%s holds a different run: %s. Undo that to continue it, or train into a new folder with --out",
		f.dir, strings.Join(changes, "; "))
}

package folder

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tolk-mt/tolk/data"
)

// ForbiddenChanges lists the changed settings that would make another run. The search may change,
// and until there are rounds, so may the number of monolingual texts.
func (m *Manifest) ForbiddenChanges(settings map[string]string, texts int) []string {
	bound := maps.Clone(settings)
	maps.DeleteFunc(bound, func(key, _ string) bool {
		if m.Rounds == 0 && strings.HasPrefix(key, MonolingualKey) {
			return m.concernsAddedText(key, texts)
		}
		return strings.HasPrefix(key, searchKeys)
	})
	return m.ChangedSettings(bound)
}

// concernsAddedText reports whether a key of data.monolingual leaves the texts of round 0 as they are.
func (m *Manifest) concernsAddedText(key string, texts int) bool {
	var entry int
	if _, err := fmt.Sscanf(key, MonolingualKey+"[%d]", &entry); err == nil {
		return entry >= m.Monolingual
	}
	return texts >= m.Monolingual
}

// SearchChanged reports whether some settings ask for another search than the run's.
func (m *Manifest) SearchChanged(settings map[string]string) bool {
	search := maps.Clone(settings)
	maps.DeleteFunc(search, func(key, _ string) bool { return !strings.HasPrefix(key, searchKeys) })
	return len(m.ChangedSettings(search)) > 0
}

// ChangedSettings skips keys that only one side has: a list's length speaks for its entries.
func (m *Manifest) ChangedSettings(settings map[string]string) []string {
	var changes []string
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		if was, known := m.Settings[key]; known && was != settings[key] {
			now := cmp.Or(settings[key], "unset")
			changes = append(changes, fmt.Sprintf("%s was %s and is now %s", key, cmp.Or(was, "unset"), now))
		}
	}
	return changes
}

// ChangedInputs matches inputs by their place in the list, since their paths may change.
func (m *Manifest) ChangedInputs(inputs []data.Input) []string {
	if len(m.Inputs) != len(inputs) {
		return []string{fmt.Sprintf("it read %d files and would now read %d", len(m.Inputs), len(inputs))}
	}
	var changes []string
	for i, input := range inputs {
		if was := m.Inputs[i]; was.SHA256 != input.SHA256 {
			const change = "the %s file %s has changed (its sha256 was %.12s and is now %.12s)"
			changes = append(changes, fmt.Sprintf(change, input.Role, input.Name, was.SHA256, input.SHA256))
		}
	}
	return changes
}

// ChangedData lists what, in the corpus and the budget of a new manifest, would make another run.
func (m *Manifest) ChangedData(now Manifest) []string {
	inputs := now.Inputs
	if m.Rounds == 0 { // text may still be added
		inputs = now.FirstInputs
	}
	changes := m.ChangedInputs(inputs)
	if len(changes) == 0 {
		changes = m.ChangedHeldOut(now.DataRecord)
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

// Refuse returns an error that lists the changes, if there are any.
func (f *Folder) Refuse(changes []string) error {
	if len(changes) == 0 {
		return nil
	}
	return fmt.Errorf("%s holds a different run: %s. Undo that to continue it, or train into a new folder with --out",
		f.Dir, strings.Join(changes, "; "))
}

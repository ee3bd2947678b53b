package run

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/translate"
)

// beginning is what a run began with. It holds whatever later calls or builds would choose.
type beginning struct {
	// Defaults are the values of the settings that were left to tolk.
	Defaults map[string]string `json:"defaults,omitempty"`
	// Search serves validation and back-translation. A later one is only for the finished model and its tests.
	Search model.Search `json:"first_search"`
	// Monolingual counts the texts that round 0 reads. Any others were added later, for the rounds.
	Monolingual int `json:"first_monolingual"`
}

// tailored returns options with nothing left open, for a run with that manifest or with none.
func (o Options) tailored(ctx context.Context, earlier *manifest) (Options, error) {
	t, err := o.settled(ctx, earlier)
	if err != nil {
		return t, err
	}
	t.Folder, t.Machine, t.StopAfter, t.Refreshed = o.Folder, o.Machine, o.StopAfter, o.Refreshed
	t.Tailor, t.Restore, t.Data.Pinned = nil, nil, o.Data.Pinned
	if earlier != nil {
		if t.Data.Pinned, err = earlier.pin(earlier.dir, t.Data.Pinned); err != nil {
			return t, err
		}
	}
	switch {
	case t.began != nil: // a round or a reproduction has that of the run which it serves
	case earlier != nil:
		t.began = &earlier.beginning
	default:
		t.began = &beginning{Search: t.Search, Monolingual: len(t.Data.Monolingual)}
	}
	return t, nil
}

// settled gives each open setting the value that it had earlier, or else the one that suits the corpus.
func (o Options) settled(ctx context.Context, earlier *manifest) (t Options, err error) {
	if err := o.Machine.Check(); err != nil {
		return o, err
	}
	var values map[string]string
	if earlier != nil {
		values = earlier.openValues()
	}
	if o.Tailor != nil {
		if o, err = o.Tailor(ctx, o.Machine, values); err != nil {
			return o, err
		}
	}
	if o.Restore == nil || earlier == nil {
		return o, nil
	}
	restored := o.Restore(values)
	restored.Chosen = o.Chosen
	for _, key := range slices.Sorted(maps.Keys(restored.Settings)) {
		if was, now := restored.Settings[key], o.Settings[key]; was != now {
			notice := fmt.Sprintf("%s stays %s, as the run began; the default is %s", key, was, now)
			restored.kept = append(restored.kept, notice)
		}
	}
	return restored, nil
}

// openValues returns what the run's open settings came to.
func (m *manifest) openValues() map[string]string { return merged(m.Defaults, m.Chosen) }

// Defaults returns the settings that were left to tolk in the run of a model, or nil without a run.
func Defaults(dir string) map[string]string {
	m := manifestAround(dir)
	if m == nil {
		return nil
	}
	return m.openValues()
}

// manifestAround returns that of the run which holds a model, or nil.
func manifestAround(dir string) *manifest {
	run := folder{dir: filepath.Join(translate.ModelDir(dir), "..")}
	m, _ := run.readManifest() // a model needs no run around it
	return m
}

// merged returns the entries of both maps. The second's win.
func merged(first, second map[string]string) map[string]string {
	all := map[string]string{}
	maps.Copy(all, first)
	maps.Copy(all, second)
	return all
}

// fromVersion1 works out the beginning of a run whose manifest holds only its settings. Those do not say
// which were given, so each is taken for a default. Its search could not change, nor could text be added.
func (m *manifest) fromVersion1() {
	m.Defaults = merged(m.Settings, nil)
	maps.DeleteFunc(m.Defaults, func(_, value string) bool { return value == "" })

	// A run that was made from Go has no settings, and then searches as each model says.
	m.Search.Beam, _ = strconv.Atoi(m.Settings["translate.beam"])
	m.Search.LengthPenalty = m.Settings["translate.length_penalty"]
	m.Search.Alpha, _ = strconv.ParseFloat(m.Settings["translate.alpha"], 64)
	m.Search.MaxLengthRatio, _ = strconv.ParseFloat(m.Settings["translate.max_length_ratio"], 64)

	for _, input := range m.Inputs {
		if input.Role == "monolingual" {
			m.Monolingual++
		}
	}
	// Where a text is several files, or is not used, only the settings have the number.
	_, _ = fmt.Sscanf(m.Settings[monolingualKey], "a list of %d", &m.Monolingual)
}

// withSearch returns a copy of a model with another search. A zero search or length ratio leaves the model's own.
func withSearch(m *model.Model, search model.Search) *model.Model {
	changed := m.With(m.Weights)
	changed.Search = cmp.Or(search, m.Search)
	changed.Search.MaxLengthRatio = cmp.Or(search.MaxLengthRatio, m.Search.MaxLengthRatio)
	return changed
}

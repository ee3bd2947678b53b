package folder

import (
	"fmt"
	"maps"
	"path/filepath"

	"github.com/tolk-mt/tolk/data"
	"github.com/tolk-mt/tolk/internal/build"
	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/train"
)

// Version is the format of manifest.json, metrics.jsonl, results.json and analysis.json. Version 1
// did not record what a run began with: its defaults, data rules and held-out lines.
const Version = 2

// Manifest says what a run was made from. Its presence binds the folder to those settings and inputs.
type Manifest struct {
	Version int          `json:"run_version"`
	Inputs  []data.Input `json:"inputs"`
	// RootFromRun leads from the run folder to data.root.
	RootFromRun string `json:"root_from_run,omitempty"`
	// Corpus is the fingerprint of the encoded corpus, and BPE the SHA-256 of its subword model.
	Corpus string `json:"corpus"`
	BPE    string `json:"bpe"`
	// Budget is in updates.
	Budget int `json:"budget"`
	// Rounds are those of back-translation.
	Rounds int `json:"rounds"`
	// These are of the latest call that trained.
	Build  build.Info `json:"build"`
	Device string     `json:"device"`
	Ranks  int        `json:"ranks"`
	// Settings holds, by the key that the user knows, each choice that must not change while the run lasts.
	Settings map[string]string `json:"settings"`
	// Chosen are the settings that the corpus decided. They hold for as long as the run lasts.
	Chosen map[string]string `json:"chosen,omitempty"`
	// Data is what `tolk data check` prints.
	Data []data.Stream `json:"data"`
	// Phases has a new entry wherever the budget, the build or the device changed.
	Phases []Phase `json:"stretches"`
	// Select says which model and round are kept. Version 1 has it only in Settings.
	Select *train.Select `json:"select,omitempty"`
	Beginning
	DataRecord

	// Dir is the folder that it was read from.
	Dir string `json:"-"`
	// FirstInputs are those of round 0, in a manifest that is new.
	FirstInputs []data.Input `json:"-"`
}

// Beginning is what a run began with. It holds whatever later calls or builds would choose.
type Beginning struct {
	// Defaults are the values of the settings that were left to tolk.
	Defaults map[string]string `json:"defaults,omitempty"`
	// Search serves validation and back-translation. A later one is only for the finished model and its tests.
	Search model.Search `json:"first_search"`
	// Monolingual counts the texts that round 0 reads. Any others were added later, for the rounds.
	Monolingual int `json:"first_monolingual"`
}

// FirstRoundData leaves out the monolingual text that was added later, which would give round 0 other subwords.
func (b *Beginning) FirstRoundData(o data.Options) data.Options {
	if len(o.Monolingual) > b.Monolingual {
		o.Monolingual, o.Backtranslation = o.Monolingual[:max(0, b.Monolingual)], nil
	}
	return o
}

// WithDefaults returns the beginning with those of some defaults that it has no value for.
func (b Beginning) WithDefaults(defaults map[string]string) Beginning {
	b.Defaults = merged(defaults, b.Defaults)
	return b
}

// OpenValues returns, by key, what the settings that were left to tolk came to.
func (m *Manifest) OpenValues() map[string]string { return merged(m.Defaults, m.Chosen) }

// Inherit carries over the history of the manifest that m will replace, which may be nil.
func (m *Manifest) Inherit(earlier *Manifest) {
	if earlier == nil {
		return
	}
	m.Phases = earlier.Phases
	m.Chosen = merged(earlier.Chosen, m.Chosen) // a key that this call was given may be open again in the next
}

// merged returns the entries of both maps. The second's win.
func merged(first, second map[string]string) map[string]string {
	all := map[string]string{}
	maps.Copy(all, first)
	maps.Copy(all, second)
	return all
}

// SameLength reports whether two manifests ask for the same amount of work.
func (m *Manifest) SameLength(other Manifest) bool {
	return m.Budget == other.Budget && m.Rounds == other.Rounds
}

// Defaults returns the [Manifest.OpenValues] of the run that holds a model, or nil without a run.
func Defaults(modelDir string) map[string]string {
	m := ManifestAround(modelDir)
	if m == nil {
		return nil
	}
	return m.OpenValues()
}

// ManifestAround returns that of the run which holds a model, or nil.
func ManifestAround(modelDir string) *Manifest {
	m, _ := Around(modelDir).ReadManifest() // a model needs no run around it
	return m
}

// RootFromRun is empty unless a corpus lies in a folder that a relative path can reach from a run's.
func RootFromRun(dir, root string) string {
	dir, err := filepath.Abs(dir)
	if err != nil || !filepath.IsAbs(root) {
		return ""
	}
	relative, _ := filepath.Rel(dir, root) // which is empty between drives
	return filepath.ToSlash(relative)
}

// RootBeside returns where data.root is if it has moved along with a run folder, or "" if it cannot have.
func RootBeside(dir string) (string, error) {
	m, err := At(dir).RequireManifest()
	if err != nil || m.RootFromRun == "" {
		return "", err
	}
	return filepath.Abs(filepath.Join(dir, m.RootFromRun))
}

// ReadManifest returns nil if there is none.
func (f *Folder) ReadManifest() (*Manifest, error) {
	return f.parseManifest("choose a new or empty folder with --out")
}

// RequireManifest serves the commands that read a run and train nothing into its folder.
func (f *Folder) RequireManifest() (*Manifest, error) {
	m, err := f.parseManifest("restore it from a copy")
	if m == nil && err == nil {
		err = fmt.Errorf("%s is not a run folder, since it has no %s; name a folder that tolk train made",
			f.Dir, ManifestFile)
	}
	return m, err
}

func (f *Folder) parseManifest(remedy string) (*Manifest, error) {
	m := Manifest{Dir: f.Dir}
	found, err := f.readJSON(ManifestFile, &m)
	switch {
	case !found:
		return nil, err
	case m.Version > Version:
		return nil, fmt.Errorf("%s: %w", f.Path(ManifestFile), train.ErrNewerVersion)
	case err != nil || m.Version < 1:
		return nil, fmt.Errorf("%s is damaged or is not tolk's; %s", f.Path(ManifestFile), remedy)
	case m.Version == 1:
		m.fromVersion1()
	}
	m.recoverPrecisions()
	return &m, nil
}

package run

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"path/filepath"
	"strconv"

	"github.com/tolk-mt/tolk/data"
	"github.com/tolk-mt/tolk/internal/build"
	"github.com/tolk-mt/tolk/model"
)

// runVersion is the format of manifest.json, metrics.jsonl, results.json and analysis.json. Version 1
// did not record what a run began with: its defaults, data rules and held-out lines.
const runVersion = 2

// manifest says what a run was made from. Its presence binds the folder to those settings and inputs.
type manifest struct {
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
	Build    build.Info        `json:"build"`
	Device   string            `json:"device"`
	Ranks    int               `json:"ranks"`
	Settings map[string]string `json:"settings"`
	// Chosen are the settings that the corpus decided. They hold for as long as the run lasts.
	Chosen map[string]string `json:"chosen,omitempty"`
	// Data is what `tolk data check` prints.
	Data []data.Stream `json:"data"`
	// Stretches has a new entry wherever the budget, the build or the device changed.
	Stretches []stretch `json:"stretches"`
	// Select says which model and round are kept. Version 1 has it only in Settings.
	Select *Select `json:"select,omitempty"`
	beginning
	dataRecord

	// dir is the folder that it was read from, and firstInputs those of round 0 in one that is new.
	dir         string
	firstInputs []data.Input
}

func newManifest(o Options, c *runCorpus) manifest {
	began := *o.began
	began.Defaults = merged(o.Defaults, began.Defaults)
	return manifest{
		Select: &o.Select, beginning: began, dataRecord: newDataRecord(c.Prepared), firstInputs: c.Inputs,
		Version: runVersion, Inputs: c.Inputs, Corpus: c.Fingerprint, BPE: fmt.Sprintf("%x", sha256.Sum256(c.BPE.Bytes())),
		Budget: c.budget, Rounds: o.Backtranslation.Rounds, Ranks: 1, Settings: o.boundSettings(), Data: c.Report.Corpora,
		Build: build.Current(), RootFromRun: rootFromRun(o), Chosen: o.Chosen,
	}
}

// rootFromRun is empty unless the corpus lies in a folder that a relative path can reach.
func rootFromRun(o Options) string {
	dir, err := filepath.Abs(o.Folder)
	if err != nil || !filepath.IsAbs(o.Data.Root) {
		return ""
	}
	relative, _ := filepath.Rel(dir, o.Data.Root) // which is empty between drives
	return filepath.ToSlash(relative)
}

// RootBeside returns where data.root is if it has moved along with a run folder, or "" if it cannot have.
func RootBeside(dir string) (string, error) {
	m, err := (&folder{dir: dir}).requireManifest()
	if err != nil || m.RootFromRun == "" {
		return "", err
	}
	return filepath.Abs(filepath.Join(dir, m.RootFromRun))
}

// boundSettings adds to the settings the content of the models that they name, whose paths may change.
func (o Options) boundSettings() map[string]string {
	settings := map[string]string{}
	maps.Copy(settings, o.Settings)
	bind := func(key string, m *model.Model) {
		if settings[key] = ""; m != nil {
			settings[key] = "the model with sha256 " + m.Hash()
		}
	}
	if bind("model.from", o.Base); o.Backtranslation.Rounds > 0 {
		bind("backtranslation.model", o.Backtranslation.Reverse)
	}
	return settings
}

// withVocabulary returns options that give the run's subwords: with their size, if that is open, and their text.
func (m *manifest) withVocabulary(o data.Options) data.Options {
	o = m.firstRoundData(o)
	if o.BPE == (data.BPEOptions{}) {
		o.BPE.Size, _ = strconv.Atoi(m.Settings["bpe.size"]) // a run with given subwords has no number there
	}
	return o
}

// sameLength reports whether two manifests plan the same amount of work.
func (m *manifest) sameLength(other manifest) bool {
	return m.Budget == other.Budget && m.Rounds == other.Rounds
}

// readManifest returns nil if there is none.
func (f *folder) readManifest() (*manifest, error) {
	return f.parseManifest("choose a new or empty folder with --out")
}

// requireManifest serves the commands that read a run and train nothing into its folder.
func (f *folder) requireManifest() (*manifest, error) {
	m, err := f.parseManifest("restore it from a copy")
	if m == nil && err == nil {
		err = fmt.Errorf("%s is not a run folder, since it has no %s; name a folder that tolk train made", f.dir, manifestFile)
	}
	return m, err
}

func (f *folder) parseManifest(remedy string) (*manifest, error) {
	m := manifest{dir: f.dir}
	switch found, err := f.readJSON(manifestFile, &m); {
	case !found:
		return nil, err
	case m.Version > runVersion:
		return nil, fmt.Errorf("%s: %w", f.path(manifestFile), errNewerVersion)
	case err != nil || m.Version < 1:
		return nil, fmt.Errorf("%s is damaged or is not tolk's; %s", f.path(manifestFile), remedy)
	case m.Version == 1:
		m.fromVersion1()
	}
	return &m, nil
}

package folder

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/tolk-mt/tolk/internal/atomicfile"
	"github.com/tolk-mt/tolk/internal/lock"
	"github.com/tolk-mt/tolk/internal/progress"
	"github.com/tolk-mt/tolk/langid"
	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/train"
	"github.com/tolk-mt/tolk/translate"
)

// These are the names of what a run folder holds.
const (
	ConfigFile      = "config.yaml"
	ManifestFile    = "manifest.json"
	LogFile         = "metrics.jsonl"
	ResultsFile     = "results.json"
	AnalysisFile    = "analysis.json"
	LockFile        = ".lock"
	CheckpointsDir  = "checkpoints"
	ModelDir        = "model"
	HeldOutDir      = "held-out"
	TranslationsDir = "translations"

	roundsDir       = "rounds"
	modelConfigFile = ModelDir + "/" + model.ConfigFile
)

// ErrInUse is wrapped by the error for a folder that another process has locked.
var ErrInUse = errors.New("in use by another tolk train")

// Folder is a run folder. It is locked if it comes from [Open].
type Folder struct {
	Dir string
	// Progress, unless nil, is told of the user's files that are set aside.
	Progress *progress.Reporter

	lock *lock.Lock
}

// At returns a folder to read.
func At(dir string) *Folder { return &Folder{Dir: dir} }

// Around returns the folder of the run that holds a model, if it lies in one. It takes a run folder too.
func Around(modelDir string) *Folder { return At(filepath.Join(translate.ModelDir(modelDir), "..")) }

// Open locks a folder that is new, empty or a run.
func Open(dir string, reporter *progress.Reporter) (f *Folder, err error) {
	f = &Folder{Dir: dir, Progress: reporter}
	if err := f.checkIsRun(); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, fmt.Errorf("cannot make the run folder: %w; choose another with --out", err)
	}
	f.lock, err = lock.Try(context.Background(), f.Path(LockFile))
	if errors.Is(err, lock.ErrHeld) {
		return nil, fmt.Errorf("%s is %w; wait for it, or choose another folder with --out", dir, ErrInUse)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot lock %s: %w; choose another folder with --out", dir, err)
	}
	f.removeLeftovers()
	return f, nil
}

// checkIsRun refuses a folder that holds someone's files.
func (f *Folder) checkIsRun() error {
	entries, err := os.ReadDir(f.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("cannot use the run folder: %w; choose another with --out", err)
	}
	m, err := f.ReadManifest()
	if m != nil || err != nil {
		return err
	}
	for _, entry := range entries {
		name := entry.Name()
		harmless := lock.Owns(LockFile, name) || name == ".DS_Store" || strings.HasPrefix(name, atomicfile.PartialPrefix)
		if !harmless {
			return fmt.Errorf("%s is not a run folder, and it holds %s; choose a new or empty folder with --out",
				f.Dir, name)
		}
	}
	return nil
}

// removeLeftovers removes the temporary files of a killed process, which are harmless if they stay.
func (f *Folder) removeLeftovers() {
	for _, dir := range []string{".", CheckpointsDir, ModelDir, HeldOutDir, TranslationsDir} {
		partials, _ := fs.Glob(os.DirFS(f.Path(dir)), atomicfile.PartialPrefix+"*") // the pattern is valid
		for _, name := range partials {
			_ = os.Remove(f.Path(dir, name))
		}
	}
}

// Close gives up the lock of [Open].
func (f *Folder) Close() error { return f.lock.Close() }

// Within returns a folder that f's lock covers.
func (f *Folder) Within(name string) *Folder { return &Folder{Dir: f.Path(name), Progress: f.Progress} }

// Path returns that of something in the folder.
func (f *Folder) Path(names ...string) string { return filepath.Join(f.Dir, filepath.Join(names...)) }

// Has reports whether a file or folder is there.
func (f *Folder) Has(name string) bool {
	_, err := os.Stat(f.Path(name))
	return err == nil
}

// These are what [Status] returns.
const (
	New      = "new"
	Started  = "started"
	Finished = "finished"
)

// Status says how far the run in a folder is, whatever its settings and budget were.
func Status(dir string) string {
	switch {
	case At(dir).Has(ResultsFile):
		return Finished
	case At(dir).Has(ManifestFile):
		return Started
	}
	return New
}

// Checkpoints returns those of the folder's own training.
func (f *Folder) Checkpoints() *train.Checkpoints {
	return &train.Checkpoints{Dir: f.Path(CheckpointsDir), Progress: f.Progress}
}

// SaveModel writes model/.
func (f *Folder) SaveModel(m *model.Model) error { return WithRemedy(m.Save(f.Path(ModelDir))) }

// LoadModel reads model/.
func (f *Folder) LoadModel() (*model.Model, error) { return model.Load(os.DirFS(f.Path(ModelDir))) }

// SaveIdentifier writes a language identifier beside the model.
func (f *Folder) SaveIdentifier(identifier *langid.Identifier) error {
	return f.writeJSON(filepath.Join(ModelDir, langid.FileName), identifier, "")
}

// SearchesOtherwise reports whether [model.Model.WithSearch] would change the folder's model.
func (f *Folder) SearchesOtherwise(search model.Search) bool {
	stored, _ := readOptional[model.Config](f, modelConfigFile) // whoever loads the model reports any damage
	return stored != nil && stored.Search.ChangedTo(search) != stored.Search
}

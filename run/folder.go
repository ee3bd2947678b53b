package run

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/tolk-mt/tolk/internal/atomicfile"
	"github.com/tolk-mt/tolk/internal/lock"
	"github.com/tolk-mt/tolk/internal/progress"
	"github.com/tolk-mt/tolk/internal/textio"
	"github.com/tolk-mt/tolk/model"
)

// What a run folder holds.
const (
	configFile         = "config.yaml"
	manifestFile       = "manifest.json"
	metricsFile        = "metrics.jsonl"
	resultsFile        = "results.json"
	checkpointsFolder  = "checkpoints"
	modelFolder        = "model"
	modelConfigFile    = modelFolder + "/" + model.ConfigFile
	translationsFolder = "translations"
	roundsFolder       = "rounds"
	lockFile           = ".lock"
	partialPrefix      = atomicfile.PartialPrefix
)

const afterFailedWrite = "put that right and run the same command, which continues from the last checkpoint"

// ErrInUse is wrapped by the error of a [Run] whose folder another process has locked.
var ErrInUse = errors.New("in use by another tolk train")

// folder is a run folder. It is locked if it comes from [openFolder].
type folder struct {
	dir      string
	lock     *lock.Lock
	progress *progress.Reporter
	metrics  *os.File // nil until openMetrics
	sound    []string // the newest checkpoints known to be whole, oldest first
	views    views
	// modelIn is where the model in training goes while model/ holds a better one. It is usually empty.
	modelIn string
}

// leftovers match the temporary files of a killed process, which are harmless if they stay.
var leftovers = []string{
	partialPrefix + "*",
	checkpointsFolder + "/" + partialPrefix + "*",
	modelFolder + "/" + partialPrefix + "*",
	heldOutFolder + "/" + partialPrefix + "*",
	translationsFolder + "/" + partialPrefix + "*",
}

// openFolder locks a folder that is new, empty or a run.
func openFolder(dir string, reporter *progress.Reporter) (f *folder, err error) {
	f = &folder{dir: dir, progress: reporter}
	if err := f.checkIsRun(); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, fmt.Errorf("cannot make the run folder: %w; choose another with --out", err)
	}
	f.lock, err = lock.Try(context.Background(), f.path(lockFile))
	if errors.Is(err, lock.ErrHeld) {
		return nil, fmt.Errorf("%s is %w; wait for it, or choose another folder with --out", dir, ErrInUse)
	} else if err != nil {
		return nil, fmt.Errorf("cannot lock %s: %w; choose another folder with --out", dir, err)
	}
	for _, pattern := range leftovers {
		partials, _ := fs.Glob(os.DirFS(dir), pattern) // the patterns are valid
		for _, name := range partials {
			_ = os.Remove(f.path(name))
		}
	}
	return f, nil
}

// within returns a folder that f's lock covers.
func (f *folder) within(name string) *folder { return &folder{dir: f.path(name), progress: f.progress} }

// checkIsRun refuses a folder that holds someone's files. A run writes its manifest before all else.
func (f *folder) checkIsRun() error {
	entries, err := os.ReadDir(f.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return fmt.Errorf("cannot use the run folder: %w; choose another with --out", err)
	}
	if m, err := f.readManifest(); m != nil || err != nil {
		return err
	}
	for _, entry := range entries {
		name := entry.Name()
		if !lock.Owns(lockFile, name) && name != ".DS_Store" && !strings.HasPrefix(name, partialPrefix) {
			return fmt.Errorf("%s is not a run folder, and it holds %s; choose a new or empty folder with --out", f.dir, name)
		}
	}
	return nil
}

func (f *folder) close() error {
	return errors.Join(f.closeMetrics(), f.lock.Close())
}

func (f *folder) path(names ...string) string {
	return filepath.Join(f.dir, filepath.Join(names...))
}

// write replaces a file atomically and durably. It streams, since a checkpoint may be gigabytes.
func (f *folder) write(name string, content func(io.Writer) error) error {
	return f.replace(name, func(path string) error { return atomicfile.Write(path, content) })
}

// replace makes the folder of a file that save writes, and says what to do if that fails.
func (f *folder) replace(name string, save func(path string) error) error {
	err := os.MkdirAll(filepath.Dir(f.path(name)), 0o777)
	if err == nil {
		err = save(f.path(name))
	}
	if err != nil {
		return fmt.Errorf("%w; %s", err, afterFailedWrite)
	}
	return nil
}

func (f *folder) writeText(name, text string) error {
	return f.write(name, func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	})
}

func (f *folder) writeJSON(name string, value any) error {
	return f.write(name, func(w io.Writer) error { return textio.NewJSONEncoder(w, "  ").Encode(value) })
}

// readJSON reports whether the file exists.
func (f *folder) readJSON(name string, value any) (bool, error) {
	content, err := os.ReadFile(f.path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	return true, json.Unmarshal(content, value)
}

func (f *folder) saveModel(m *model.Model) error {
	if err := m.Save(f.path(f.modelIn, modelFolder)); err != nil {
		return fmt.Errorf("%w; %s", err, afterFailedWrite)
	}
	return nil
}

func (f *folder) has(name string) bool {
	_, err := os.Stat(f.path(name))
	return err == nil
}

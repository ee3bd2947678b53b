package run

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/tolk-mt/tolk/internal/atomicfile"
	"github.com/tolk-mt/tolk/internal/progress"
	"github.com/tolk-mt/tolk/langid"
	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/model/shortlist"
	"github.com/tolk-mt/tolk/model/weights"
	"github.com/tolk-mt/tolk/translate"
)

// unrelatedBelow is the cosine under which two sets of weights cannot have a common past.
const unrelatedBelow = 0.1

// Average writes to the new folder out a model whose weights are the mean of those of the inputs: model
// folders, run folders, checkpoints and folders of checkpoints. A run folder stands for its model or,
// if it is the only input, for its checkpoints. The rest of the model is that of the first input.
func Average(inputs []string, out string, reporter *progress.Reporter) error {
	if entries, err := os.ReadDir(out); len(entries) > 0 || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s is not an empty folder; choose a new one with --out", out)
	}
	stages, err := findStages(inputs)
	if err != nil {
		return err
	}
	var mean model.Mean
	for _, s := range stages {
		m, err := s.load()
		if err != nil {
			return err
		}
		cosine, err := mean.Add(m)
		if err != nil {
			return fmt.Errorf("%s: %w", s.path, err)
		}
		if reporter.Printf("averaging %s", s.path); cosine < unrelatedBelow {
			reporter.Printf("%s did not start from the same weights as those before it, so their mean will translate badly; "+
				"give such models to tolk translate together, as an ensemble", s.path)
		}
	}
	for _, name := range []string{langid.FileName, shortlist.FileName} {
		if err := copyIfPresent(filepath.Join(translate.ModelDir(stages[0].modelDir), name), out); err != nil {
			return err
		}
	}
	if err := mean.Model().Save(out); err != nil {
		return err
	}
	reporter.Printf("wrote %s", out)
	return nil
}

// stage is a model at some point of training.
type stage struct {
	// path is that of a checkpoint, or else the same as modelDir, which has the architecture and the subwords.
	path, modelDir string
}

func findStages(inputs []string) (stages []stage, err error) {
	for _, input := range inputs {
		info, err := os.Stat(input)
		if err != nil {
			return nil, fmt.Errorf("%w; name model folders, run folders or checkpoints", err)
		}
		var names []string
		dir := input
		if info.IsDir() {
			if run := (&folder{dir: input}); len(inputs) == 1 && run.has(checkpointsFolder) {
				dir = run.keptCheckpoints()
			}
			names, _ = fs.Glob(os.DirFS(dir), checkpointPattern) // the pattern is valid
		} else {
			dir, names = filepath.Dir(input), []string{filepath.Base(input)}
		}
		if len(names) == 0 || names[0] == model.WeightsFile {
			stages = append(stages, stage{dir, dir})
			continue
		}
		for _, name := range names {
			stages = append(stages, stage{filepath.Join(dir, name), filepath.Join(dir, "..")})
		}
	}
	if len(stages) < 2 {
		return nil, errors.New("there is only one model or checkpoint to average; name two or more")
	}
	return stages, nil
}

// keptCheckpoints returns the folder of those behind a run's model, which may be a later round's.
func (f *folder) keptCheckpoints() string {
	switch results := f.finishedResults(); {
	case results == nil:
	case results.KeptFrom != "":
		return f.path(results.KeptFrom, checkpointsFolder)
	case results.bestRound() > 0:
		return f.path(roundFolder(results.bestRound(), ""), checkpointsFolder)
	}
	return f.path(checkpointsFolder)
}

func (s stage) load() (*model.Model, error) {
	m, err := translate.Load(s.modelDir)
	if s.path == s.modelDir {
		return m, err
	} else if err != nil {
		return nil, fmt.Errorf("%s has to lie in a folder within its run, whose model has the architecture and the subwords: %w", s.path, err)
	}
	content, err := os.ReadFile(s.path)
	if err != nil {
		return nil, err
	}
	c, err := parseCheckpoint(content)
	if err != nil {
		return nil, fmt.Errorf("cannot read the checkpoint %s: %w", s.path, err)
	}
	flat, averaged := c.learner["average"]
	if !averaged {
		flat = c.learner["weights"]
	}
	layout := weights.NewLayout(m.Declared())
	if len(flat.Data) != layout.Size {
		return nil, fmt.Errorf("%s is not a checkpoint of the model in %s; put it back in its own run", s.path, s.modelDir)
	}
	return m.With(layout.Split(flat.Data)), nil
}

func copyIfPresent(path, dir string) error {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	return atomicfile.Copy(filepath.Join(dir, filepath.Base(path)), path)
}

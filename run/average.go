package run

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/tolk-mt/tolk/internal/progress"
	"github.com/tolk-mt/tolk/langid"
	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/model/shortlist"
	"github.com/tolk-mt/tolk/run/folder"
	"github.com/tolk-mt/tolk/train"
	"github.com/tolk-mt/tolk/translate"
)

// unrelatedBelow is the cosine under which two sets of weights cannot have a common past.
const unrelatedBelow = 0.1

// Average writes to the new folder out a model whose weights are the mean of those of the inputs: model
// folders, run folders, checkpoints and folders of checkpoints. A run folder stands for its model or,
// if it is the only input, for its checkpoints. The rest of the model is that of the first input.
func Average(inputs []string, out string, reporter *progress.Reporter) error {
	entries, err := os.ReadDir(out)
	unreadable := err != nil && !errors.Is(err, fs.ErrNotExist)
	if unreadable || len(entries) > 0 {
		return fmt.Errorf("%s is not an empty folder; choose a new one with --out", out)
	}
	snapshots, err := findSnapshots(inputs)
	if err != nil {
		return err
	}
	var mean model.Mean
	for _, s := range snapshots {
		m, err := s.load()
		if err != nil {
			return err
		}
		cosine, err := mean.Add(m)
		if err != nil {
			return fmt.Errorf("%s: %w", s.path, err)
		}
		reporter.Printf("averaging %s", s.path)
		if cosine < unrelatedBelow {
			reporter.Printf("%s did not start from the same weights as those before it, "+
				"so their mean will translate badly; give such models to tolk translate together, as an ensemble", s.path)
		}
	}
	first := folder.At(translate.ModelDir(snapshots[0].modelDir))
	for _, name := range []string{langid.FileName, shortlist.FileName} {
		if err := folder.At(out).Copy(name, first); err != nil {
			return err
		}
	}
	if err := mean.Model().Save(out); err != nil {
		return err
	}
	reporter.Printf("wrote %s", out)
	return nil
}

// snapshot is a model at some point of training.
type snapshot struct {
	// path is that of a checkpoint, or else the same as modelDir, which has the architecture and the subwords.
	path, modelDir string
}

func findSnapshots(inputs []string) (snapshots []snapshot, err error) {
	for _, input := range inputs {
		info, err := os.Stat(input)
		if err != nil {
			return nil, fmt.Errorf("%w; name model folders, run folders or checkpoints", err)
		}
		var names []string
		dir := input
		if info.IsDir() {
			if f := folder.At(input); len(inputs) == 1 && f.Has(folder.CheckpointsDir) {
				dir = f.KeptTraining().Path(folder.CheckpointsDir)
			}
			names, _ = fs.Glob(os.DirFS(dir), train.CheckpointPattern) // the pattern is valid
		} else {
			dir, names = filepath.Dir(input), []string{filepath.Base(input)}
		}
		if len(names) == 0 || names[0] == model.WeightsFile {
			snapshots = append(snapshots, snapshot{dir, dir})
			continue
		}
		for _, name := range names {
			snapshots = append(snapshots, snapshot{filepath.Join(dir, name), filepath.Join(dir, "..")})
		}
	}
	if len(snapshots) < 2 {
		return nil, errors.New("there is only one model or checkpoint to average; name two or more")
	}
	return snapshots, nil
}

func (s snapshot) load() (*model.Model, error) {
	m, err := translate.Load(s.modelDir)
	if s.path == s.modelDir {
		return m, err
	}
	if err != nil {
		return nil, fmt.Errorf("%s has to lie in a folder within its run, "+
			"whose model has the architecture and the subwords: %w", s.path, err)
	}
	content, err := os.ReadFile(s.path)
	if err != nil {
		return nil, err
	}
	c, err := train.ParseCheckpoint(content)
	if err != nil {
		return nil, fmt.Errorf("cannot read the checkpoint %s: %w", s.path, err)
	}
	trained, fits := c.Model(m)
	if !fits {
		return nil, fmt.Errorf("%s is not a checkpoint of the model in %s; put it back in its own run", s.path, s.modelDir)
	}
	return trained, nil
}

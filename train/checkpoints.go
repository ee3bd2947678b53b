package train

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tolk-mt/tolk/internal/atomicfile"
	"github.com/tolk-mt/tolk/internal/progress"
)

// CheckpointPattern matches the names of checkpoints, and of copies that the user has named.
const CheckpointPattern = "step-*.safetensors"

const checkpointFormat = "step-%09d.safetensors"

// checkpointName leaves out such a copy, as step-000000400-good.safetensors is.
var checkpointName = regexp.MustCompile(`^step-\d{9,}\.safetensors$`)

// Checkpoints is a folder that keeps the last two checkpoints of a training.
type Checkpoints struct {
	Dir      string
	Progress *progress.Reporter

	sound []string // the newest that are known to be whole, oldest first
}

// names lists them oldest first.
func (c *Checkpoints) names() []string {
	names, _ := fs.Glob(os.DirFS(c.Dir), CheckpointPattern) // the pattern is valid
	return slices.DeleteFunc(names, func(name string) bool { return !checkpointName.MatchString(name) })
}

// LatestStep returns that of the newest checkpoint, or 0.
func (c *Checkpoints) LatestStep() (step int) {
	if names := c.names(); len(names) > 0 {
		_, _ = fmt.Sscanf(names[len(names)-1], "step-%d", &step) // each name has a number
	}
	return step
}

// Load returns the newest sound checkpoint, or nil if none was ever saved.
func (c *Checkpoints) Load() (*Checkpoint, error) {
	var damaged []string
	for _, name := range slices.Backward(c.names()) {
		path := filepath.Join(c.Dir, name)
		content, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		checkpoint, err := ParseCheckpoint(content)
		if errors.Is(err, ErrNewerVersion) {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		if err != nil {
			damaged = append(damaged, fmt.Sprintf("%s is damaged (%v)", path, err))
			continue
		}
		for _, problem := range damaged {
			c.Progress.Printf("%s; using %s", problem, name)
		}
		c.sound = []string{name}
		return &checkpoint, nil
	}
	if len(damaged) > 0 {
		return nil, fmt.Errorf("%s; restore a checkpoint, or remove %s to train from the start",
			strings.Join(damaged, "; "), c.Dir)
	}
	return nil, nil
}

// Save keeps the previous sound checkpoint, and removes the others only once the new one is safe.
func (c *Checkpoints) Save(checkpoint Checkpoint) error {
	if err := os.MkdirAll(c.Dir, 0o777); err != nil {
		return err
	}
	name := fmt.Sprintf(checkpointFormat, checkpoint.state.Step)
	if err := atomicfile.Write(filepath.Join(c.Dir, name), checkpoint.write); err != nil {
		return err
	}
	if !slices.Contains(c.sound, name) {
		c.sound = append(c.sound[max(0, len(c.sound)-1):], name)
	}
	var errs []error
	for _, other := range c.names() {
		mayBePrevious := len(c.sound) == 1 && other < name
		if !mayBePrevious && !slices.Contains(c.sound, other) {
			errs = append(errs, os.Remove(filepath.Join(c.Dir, other)))
		}
	}
	return errors.Join(errs...)
}

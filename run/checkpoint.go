package run

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tolk-mt/tolk/model"
)

// A checkpoint is a safetensors file. Its metadata holds the version, the loop's state as JSON and a checksum.
const (
	checkpointVersion = 1
	checkpointPattern = "step-*.safetensors"
	learnerPrefix     = "learner/"
	bestPrefix        = "best/"
)

// checkpointName leaves out a copy that the user has named, such as step-000000400-good.safetensors.
var checkpointName = regexp.MustCompile(`^step-\d{9,}\.safetensors$`)

var errNewerVersion = errors.New("it was written by a newer tolk; update tolk")

// checkpoint is all that is needed to continue.
type checkpoint struct {
	state   state
	learner model.Weights
	best    model.Weights // empty while state.Best is nil
}

func (c checkpoint) write(w io.Writer) error {
	tensors := model.Weights{}
	for name, matrix := range c.learner {
		tensors[learnerPrefix+name] = matrix
	}
	for name, matrix := range c.best {
		tensors[bestPrefix+name] = matrix
	}
	encoded, err := json.Marshal(c.state)
	if err != nil {
		return err
	}
	return model.WriteSafetensors(w, tensors, map[string]string{
		"checkpoint_version": strconv.Itoa(checkpointVersion),
		"state":              string(encoded),
		"sha256":             checksum(string(encoded), tensors),
	})
}

func parseCheckpoint(content []byte) (checkpoint, error) {
	c := checkpoint{learner: model.Weights{}, best: model.Weights{}}
	tensors, metadata, err := model.ReadSafetensors(content)
	if err != nil {
		return c, err
	}
	switch version, _ := strconv.Atoi(metadata["checkpoint_version"]); {
	case version > checkpointVersion:
		return c, errNewerVersion
	case version != checkpointVersion || metadata["sha256"] != checksum(metadata["state"], tensors):
		return c, errors.New("its contents do not match its checksum")
	}
	for name, matrix := range tensors {
		if name, ok := strings.CutPrefix(name, learnerPrefix); ok {
			c.learner[name] = matrix
		}
		if name, ok := strings.CutPrefix(name, bestPrefix); ok {
			c.best[name] = matrix
		}
	}
	return c, json.Unmarshal([]byte(metadata["state"]), &c.state)
}

// checksum covers the state and each tensor's name, shape and values, however a file lays them out.
func checksum(encodedState string, tensors model.Weights) string {
	const chunk = 1 << 14
	hash := sha256.New()
	buffer := []byte(encodedState)
	hash.Write(buffer)
	for _, name := range slices.Sorted(maps.Keys(tensors)) {
		matrix := tensors[name]
		hash.Write(fmt.Appendf(buffer[:0], "\n%s %d %d\n", name, matrix.Rows, matrix.Cols))
		for values := range slices.Chunk(matrix.Data, chunk) {
			buffer, _ = binary.Append(buffer[:0], binary.LittleEndian, values) // fails only on other types
			hash.Write(buffer)
		}
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// checkpointNames lists the checkpoints, oldest first.
func (f *folder) checkpointNames() []string {
	names, _ := fs.Glob(os.DirFS(f.path(checkpointsFolder)), checkpointPattern) // the pattern is valid
	return slices.DeleteFunc(names, func(name string) bool { return !checkpointName.MatchString(name) })
}

// loadCheckpoint returns the newest sound checkpoint, or nil if none was ever saved.
func (f *folder) loadCheckpoint() (*checkpoint, error) {
	var damaged []string
	for _, name := range slices.Backward(f.checkpointNames()) {
		path := f.path(checkpointsFolder, name)
		content, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		c, err := parseCheckpoint(content)
		if errors.Is(err, errNewerVersion) {
			return nil, fmt.Errorf("%s: %w", path, err)
		} else if err != nil {
			damaged = append(damaged, fmt.Sprintf("%s is damaged (%v)", path, err))
			continue
		}
		for _, problem := range damaged {
			f.progress.Printf("%s; using %s", problem, name)
		}
		f.sound = []string{name}
		return &c, nil
	}
	if len(damaged) > 0 {
		return nil, fmt.Errorf("%s; restore a checkpoint, or remove %s to train from the start",
			strings.Join(damaged, "; "), f.path(checkpointsFolder))
	}
	return nil, nil
}

// saveCheckpoint keeps the previous sound checkpoint, and removes the others only once the new one is safe.
func (f *folder) saveCheckpoint(c checkpoint) error {
	if err := f.metrics.Sync(); err != nil { // the checkpoint counts these rows
		return fmt.Errorf("%w; %s", err, afterFailedWrite)
	}
	name := strings.Replace(checkpointPattern, "*", fmt.Sprintf("%09d", c.state.Step), 1)
	if err := f.write(filepath.Join(checkpointsFolder, name), c.write); err != nil {
		return err
	}
	if !slices.Contains(f.sound, name) {
		f.sound = append(f.sound[max(0, len(f.sound)-1):], name)
	}
	var errs []error
	for _, other := range f.checkpointNames() {
		// With one known to be sound, an older file stays too: it is the previous checkpoint.
		if !slices.Contains(f.sound, other) && (len(f.sound) > 1 || other > name) {
			errs = append(errs, os.Remove(f.path(checkpointsFolder, other)))
		}
	}
	return errors.Join(errs...)
}

package train

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/model/weights"
)

// CheckpointVersion is that of the format: a safetensors file whose metadata holds the version, the loop's state
// as JSON and a checksum.
const CheckpointVersion = 1

// These begin the names of its tensors.
const (
	learnerPrefix = "learner/"
	bestPrefix    = "best/"
)

// ErrNewerVersion is wrapped by the error for a file that is too new to read.
var ErrNewerVersion = errors.New("it was written by a newer tolk; update tolk")

// Checkpoint is all that is needed to continue a training.
type Checkpoint struct {
	state   state
	learner model.Weights
	best    model.Weights // empty while state.Best is nil
}

// Model returns the model that was being trained, with the checkpoint's weights: their moving average, if
// it has one. It reports false if they do not fit that model.
func (c Checkpoint) Model(trained *model.Model) (*model.Model, bool) {
	flat, averaged := c.learner["average"]
	if !averaged {
		flat = c.learner["weights"]
	}
	arrangement := weights.NewLayout(trained.Declared())
	if len(flat.Data) != arrangement.Size {
		return nil, false
	}
	return trained.With(arrangement.Split(flat.Data)), true
}

func (c Checkpoint) write(w io.Writer) error {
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
		"checkpoint_version": strconv.Itoa(CheckpointVersion),
		"state":              string(encoded),
		"sha256":             checksum(string(encoded), tensors),
	})
}

// ParseCheckpoint reads the content of a checkpoint's file, and notices any damage to it.
func ParseCheckpoint(content []byte) (Checkpoint, error) {
	c := Checkpoint{learner: model.Weights{}, best: model.Weights{}}
	tensors, metadata, err := model.ReadSafetensors(content)
	if err != nil {
		return c, err
	}
	version, _ := strconv.Atoi(metadata["checkpoint_version"]) // or 0, which is none
	switch {
	case version > CheckpointVersion:
		return c, ErrNewerVersion
	case version != CheckpointVersion || metadata["sha256"] != checksum(metadata["state"], tensors):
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

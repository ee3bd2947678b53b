package model

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/tolk-mt/tolk/bpe"
	"github.com/tolk-mt/tolk/internal/atomicfile"
	"github.com/tolk-mt/tolk/internal/engine/cpu/vec"
	"github.com/tolk-mt/tolk/internal/mapped"
	"github.com/tolk-mt/tolk/internal/textio"
)

// FormatVersion is the version of the model folder that this package writes.
const FormatVersion = 1

// The files of a model folder, besides [bpe.FileName].
const (
	ConfigFile  = "config.json"
	WeightsFile = "model.safetensors"
)

// Save writes the model's folder. Each file is replaced whole or not at all, and other files stay.
func (m *Model) Save(dir string) error {
	if m.members != nil {
		return errors.New("an ensemble has no folder of its own; save its members")
	}
	subwords, err := m.AsBPE()
	if err := cmp.Or(err, m.checkWeights()); err != nil {
		return fmt.Errorf("the model was not saved: %w", err)
	}
	if holdsOtherModel(dir) {
		return fmt.Errorf("%s has a %s that is not tolk's; save the model in another folder", dir, ConfigFile)
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	subwordsFile := subwords.Bytes()
	if err := atomicfile.WriteBytes(filepath.Join(dir, bpe.FileName), subwordsFile); err != nil {
		return err
	}
	err = atomicfile.Write(filepath.Join(dir, WeightsFile), func(w io.Writer) error {
		return WriteSafetensors(w, m.Weights, checksums(m.Weights, subwordsFile))
	})
	if err != nil {
		return err
	}
	// The configuration goes last, so that a folder which has one is complete.
	return atomicfile.Write(filepath.Join(dir, ConfigFile), func(w io.Writer) error {
		return textio.NewJSONEncoder(w, "  ").Encode(m.Config)
	})
}

// holdsOtherModel reports whether a folder has another program's configuration: sound JSON without tolk's version.
func holdsOtherModel(dir string) bool {
	var config struct {
		Version int `json:"format_version"`
	}
	content, _ := os.ReadFile(filepath.Join(dir, ConfigFile)) // a new folder has none
	return json.Unmarshal(content, &config) == nil && config.Version == 0
}

// Load reads a model folder.
func Load(folder fs.FS) (*Model, error) {
	d, err := describe(folder)
	if err != nil {
		return nil, err
	}
	return parseFile(folder, WeightsFile, d.complete)
}

// Map is [Load] without a copy of the weights: they lie in a read-only mapping of their file until
// use returns. A file that is replaced meanwhile changes nothing, and one that is cut short is an error.
func Map(folder fs.FS, use func(*Model) error) error {
	d, err := describe(folder)
	if err != nil {
		return err
	}
	return mapped.Read(folder, WeightsFile, func(content []byte) error {
		m, err := d.complete(content)
		if err != nil {
			return fmt.Errorf("%s: %w", WeightsFile, err)
		}
		return use(m)
	})
}

// described is a model folder but for its weights.
type described struct {
	model        *Model
	subwordsFile []byte
}

func describe(folder fs.FS) (d described, err error) {
	config, err := parseFile(folder, ConfigFile, parseConfig)
	if err != nil {
		return d, err
	}
	subwords, err := parseFile(folder, bpe.FileName, func(content []byte) (*bpe.Model, error) {
		d.subwordsFile = content
		return bpe.Parse(content)
	})
	if err != nil {
		return d, err
	}
	d.model, err = assemble(config, subwords)
	if err != nil {
		return d, fmt.Errorf("%s: %w", ConfigFile, err)
	}
	return d, nil
}

// complete returns the model with the weights in the content of its [WeightsFile].
func (d described) complete(content []byte) (*Model, error) {
	weights, metadata, err := ReadSafetensors(content)
	if err != nil {
		return nil, err
	}
	m := d.model.With(weights)
	if err := m.checkWeights(); err != nil {
		return nil, err
	}
	return m, verify(metadata, checksums(weights, d.subwordsFile))
}

func parseFile[T any](folder fs.FS, name string, parse func([]byte) (T, error)) (T, error) {
	var none T
	content, err := fs.ReadFile(folder, name)
	if err != nil {
		return none, err
	}
	value, err := parse(content)
	if err != nil {
		return none, fmt.Errorf("%s: %w", name, err)
	}
	return value, nil
}

func parseConfig(content []byte) (Config, error) {
	var c Config
	err := json.NewDecoder(textio.Decode(bytes.NewReader(content))).Decode(&c)
	switch {
	case c.FormatVersion > FormatVersion:
		return c, fmt.Errorf("its format is version %d, and this tolk reads up to %d; upgrade tolk",
			c.FormatVersion, FormatVersion)
	case err == nil && c.FormatVersion < 1:
		return c, errors.New("it has no format_version, so this is not a tolk model")
	}
	return c, err
}

// checkWeights reports weights that are missing, unknown, of the wrong shape, or not finite.
func (m *Model) checkWeights() error {
	primitives := vec.Best()
	for _, p := range m.parameters {
		w, ok := m.Weights[p.Name]
		if !ok {
			return fmt.Errorf("the weights lack %s", p.Name)
		}
		if w.Rows != p.Rows || w.Cols != p.Cols {
			return fmt.Errorf("%s is [%d, %d], and the architecture needs [%d, %d]", p.Name, w.Rows, w.Cols, p.Rows, p.Cols)
		}
		if _, sum := primitives.MaxSum(w.Data); isFinite(sum) {
			continue
		}
		if i := slices.IndexFunc(w.Data, func(value float32) bool { return !isFinite(value) }); i >= 0 {
			return fmt.Errorf("%s holds %v", p.Name, w.Data[i])
		}
	}
	if len(m.Weights) != len(m.parameters) {
		return fmt.Errorf("there are %d weight matrices, and the architecture has %d", len(m.Weights), len(m.parameters))
	}
	return nil
}

func isFinite(x float32) bool { return math.Abs(float64(x)) <= math.MaxFloat32 }

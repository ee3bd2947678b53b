package model_test

import (
	"bytes"
	"errors"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"testing/fstest"

	"pgregory.net/rapid"

	_ "github.com/tolk-mt/tolk/internal/seeded"

	"github.com/tolk-mt/tolk/bpe"
	"github.com/tolk-mt/tolk/internal/mapped"
	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/model/modeltest"
	"github.com/tolk-mt/tolk/subword"
)

var folderFiles = []string{model.ConfigFile, model.WeightsFile, bpe.FileName}

func saved(t *testing.T, m *model.Model) fstest.MapFS {
	t.Helper()
	dir, folder := t.TempDir(), fstest.MapFS{}
	if err := m.Save(dir); err != nil {
		t.Fatal(err)
	}
	for _, name := range folderFiles {
		content, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			t.Fatal(err)
		}
		folder[name] = &fstest.MapFile{Data: content}
	}
	return folder
}

func TestAFolderLoadsAsItWasSaved(t *testing.T) {
	for name, architecture := range modeltest.Architectures {
		m := modeltest.New(t, architecture, "it", "zh-Hant")
		loaded, err := model.Load(saved(t, m))
		if err != nil || !reflect.DeepEqual(loaded.Config, m.Config) || !reflect.DeepEqual(loaded.Weights, m.Weights) {
			t.Errorf("%s came back different: %v", name, err)
		}
	}
}

func TestAChangedFolderIsRefusedByName(t *testing.T) {
	m := modeltest.New(t, modeltest.Architectures["pre-norm"])
	for _, c := range []struct{ file, old, changed, want string }{
		{model.ConfigFile, `"format_version": 1`, `"format_version": 2`, "upgrade tolk"},
		{model.ConfigFile, `"format_version"`, `"model_type"`, "not a tolk model"},
		{model.ConfigFile, `"width": 18`, `"width": 60000`, "the architecture needs"},
		{model.ConfigFile, `"decoder_layers": 2`, `"decoder_layers": 1`, "weight matrices"},
		{model.ConfigFile, `"encoder_layers": 2`, `"encoder_layers": 2000000000`, "from 1 to 100"},
		{model.ConfigFile, `"relu"`, `"gelu"`, "conventions"},
		{model.ConfigFile, `"eos_id": 2`, `"eos_id": 5`, "other subwords"},
		{model.WeightsFile, `"F32"`, `"F16"`, "not a float32"},
		{model.WeightsFile, `decoder.norm.bias`, `decoder.norm.beta`, "lack decoder.norm.bias"},
	} {
		folder := saved(t, m)
		folder[c.file].Data = bytes.Replace(folder[c.file].Data, []byte(c.old), []byte(c.changed), 1)
		if _, err := model.Load(folder); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("with %s: %v", c.changed, err)
		}
	}
}

func TestDamagedWeightsNeverPanic(t *testing.T) {
	whole := saved(t, modeltest.New(t, modeltest.Architectures["gru"]))[model.WeightsFile].Data
	rapid.Check(t, func(t *rapid.T) {
		if _, _, err := model.ReadSafetensors(whole[:rapid.IntRange(0, len(whole)-1).Draw(t, "length")]); err == nil {
			t.Fatal("a truncated file was read")
		}
		damaged := bytes.Clone(whole)
		damaged[rapid.IntRange(0, 2000).Draw(t, "at")] = rapid.SampledFrom([]byte("-09,]\xff")).Draw(t, "byte")
		weights, _, _ := model.ReadSafetensors(damaged)
		for name, m := range weights {
			if m.Rows*m.Cols != len(m.Data) {
				t.Fatalf("%s is [%d, %d] with %d values", name, m.Rows, m.Cols, len(m.Data))
			}
		}
	})
}

func TestNonFiniteWeightsAreNotSaved(t *testing.T) {
	m, dir := modeltest.New(t, modeltest.Architectures["gru"]), filepath.Join(t.TempDir(), "model")
	m.Weights["output.bias"].Data[3] = float32(math.Inf(1))
	err := m.Save(dir)
	if _, absent := os.Stat(dir); err == nil || absent == nil {
		t.Errorf("saving returned %v", err)
	}
}

func TestPresetSizes(t *testing.T) {
	// Without the embeddings, by the formulas for each layer.
	for name, want := range map[string]int{
		"transformer-tiny": 1_325_568, "transformer-base": 44_140_544, "gru-small": 2_560_512,
	} {
		architecture, err := model.Preset(name)
		if err != nil {
			t.Fatal(err)
		}
		small := modeltest.New(t, modeltest.Architectures["gru"])
		small.Architecture = architecture
		m, err := model.New(small.Description, modeltest.BPE(t, small))
		if err != nil {
			t.Fatal(err)
		}
		got := 0
		for _, p := range m.Declared() {
			if p.Rows != m.Vocabulary && p.Cols != m.Vocabulary {
				got += p.Rows * p.Cols
			}
		}
		if got != want {
			t.Errorf("%s has %d weights, not %d", name, got, want)
		}
	}
}

func TestRecurrentMatricesStartOrthogonal(t *testing.T) {
	m := modeltest.New(t, modeltest.Architectures["gru"]).Initialized(5).Weights["decoder.0.second.state.weight"]
	for i := range m.Rows {
		for j := i / m.Cols * m.Cols; j <= i; j++ {
			dot, want := float32(0), float32(0)
			if i == j {
				want = 1
			}
			for k := range m.Cols {
				dot += m.Data[i*m.Cols+k] * m.Data[j*m.Cols+k]
			}
			if !(math.Abs(float64(dot-want)) < 1e-5) || m.Data[i*m.Cols+j%m.Cols] == 0 {
				t.Fatalf("rows %d and %d have the product %g, or are sparse", i, j, dot)
			}
		}
	}
}

func TestAFlippedBitIsRefused(t *testing.T) {
	m := modeltest.New(t, modeltest.Architectures["gru"])
	folder := saved(t, m)
	weights := folder[model.WeightsFile].Data
	weights[len(weights)-4] ^= 1
	_, err := model.Load(folder)
	if err == nil || !strings.Contains(err.Error(), "model.safetensors: the file is damaged") {
		t.Errorf("in the weights: %v", err)
	}
	folder = saved(t, m)
	folder[bpe.FileName].Data = bytes.Replace(folder[bpe.FileName].Data, []byte("<unk>"), []byte("<unj>"), 1)
	if _, err := model.Load(folder); err == nil || !strings.Contains(err.Error(), bpe.FileName) {
		t.Errorf("in the subwords: %v", err)
	}
}

func TestMappedWeightsOutliveTheirFile(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows lets nobody change a mapped file")
	}
	m, dir := modeltest.New(t, modeltest.Architectures["post-norm"]), t.TempDir()
	hashAfter := func(change func() error) (hash string, err error) {
		err = errors.Join(m.Save(dir), model.Map(os.DirFS(dir), func(opened *model.Model) error {
			err := change()
			hash = opened.Hash()
			return err
		}))
		return hash, err
	}
	if hash, err := hashAfter(func() error { return m.Initialized(9).Save(dir) }); err != nil || hash != m.Hash() {
		t.Errorf("a replaced file changed the weights: %v", err)
	}
	truncate := func() error { return os.Truncate(filepath.Join(dir, model.WeightsFile), 0) }
	if _, err := hashAfter(truncate); !errors.Is(err, mapped.ErrChanged) {
		t.Errorf("a file that was cut short gave %v", err)
	}
	if err := model.Map(os.DirFS(dir), nil); err == nil || !strings.Contains(err.Error(), "cut short") {
		t.Errorf("an empty file gave %v", err)
	}
}

// foreign is a tokenizer of another kind than tolk's.
type foreign struct{ subword.Tokenizer }

func TestOnlyBPEIsSavedAsBPE(t *testing.T) {
	m := modeltest.New(t, modeltest.Architectures["gru"])
	m.Tokenizer = foreign{m.Tokenizer}
	if err := m.Save(t.TempDir()); err == nil || !strings.Contains(err.Error(), "not tolk's BPE") {
		t.Errorf("saving returned %v", err)
	}
}

func TestAnArchitectureErrorNamesItsFields(t *testing.T) {
	a := modeltest.Architectures["pre-norm"]
	a.Heads = 5
	mistake, ok := errors.AsType[*model.ArchitectureError](a.Validate())
	if !ok || !reflect.DeepEqual(mistake.Fields, []string{"heads", "width"}) {
		t.Errorf("got %#v", mistake)
	}
}

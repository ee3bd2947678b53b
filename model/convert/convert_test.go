package convert_test

import (
	"bytes"
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tolk-mt/tolk/internal/engine/kernel"
	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/model/convert"
	"github.com/tolk-mt/tolk/model/modeltest"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		check(t, err)
		return value
	}
}

func exported(t *testing.T, m *model.Model, format string) string {
	dir := filepath.Join(t.TempDir(), "new", format)
	must(convert.Write(m, format, dir))(t)
	return dir
}

func TestModelBinHoldsEachWeightOnce(t *testing.T) {
	for _, m := range variants(t) {
		content := must(os.ReadFile(filepath.Join(exported(t, m, convert.CTranslate2), "model.bin")))(t)
		if !bytes.HasPrefix(content, []byte("\x06\x00\x00\x00\x10\x00TransformerSpec\x00\x07\x00\x00\x00")) {
			t.Errorf("it starts with %q", content[:30])
		}
		for name, w := range m.Weights {
			head := binary.LittleEndian.AppendUint32([]byte{convert.TypeFloat32}, uint32(4*len(w.Data)))
			stored := slices.Concat(head, kernel.Bytes(w.Data))
			if n := bytes.Count(content, stored); n != 1 {
				t.Errorf("%s is stored %d times", name, n)
			}
		}
	}
}

func TestWhatATargetCannotExpressIsRefused(t *testing.T) {
	swapping := modeltest.New(t, modeltest.Architectures["pre-norm"])
	swapping.Text.Replace = [][2]string{{"a", "b"}, {"b", "a"}}
	recurrent := modeltest.New(t, modeltest.Architectures["gru"])
	for _, c := range []struct {
		*model.Model
		format, want string
	}{
		{recurrent, convert.CTranslate2, "cannot express a recurrent model"},
		{recurrent, convert.HuggingFace, "cannot express a recurrent model"},
		{swapping, convert.HuggingFace, `["a" "b"] would change what ["b" "a"] finds`},
		{swapping, "onnx", "choose ctranslate2 or huggingface"},
	} {
		dir := filepath.Join(t.TempDir(), "out")
		if _, err := convert.Write(c.Model, c.format, dir); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: %v, not %q", c.format, err, c.want)
		}
		if _, err := os.Stat(dir); err == nil {
			t.Errorf("%s: the refusal made a folder", c.format)
		}
	}
}

func TestNotesSayWhatIsLeftToTheUser(t *testing.T) {
	m := modeltest.New(t, modeltest.Architectures["pre-norm"], "it", "ro")
	m.Text = lang.Rules{Normalize: "nfc", Replace: [][2]string{{"ş", "ș"}}}
	m.Search.LengthPenalty = model.GNMTPenalty
	m.Routes = []model.Route{{Direction: lang.Direction{From: "it", To: "ro"}, Kind: lang.Pivot, Pivot: "en"}}
	for format, wanted := range map[string][]string{
		convert.CTranslate2: {"NFC", `["ş" "ș"]`, "<2it>, <2ro>", "gnmt", "it>ro"},
		convert.HuggingFace: {"<2it>, <2ro>", "gnmt", "it>ro"},
	} {
		if notes := must(convert.Write(m, format, t.TempDir()))(t); !slices.EqualFunc(notes, wanted, strings.Contains) {
			t.Errorf("%s: %q", format, notes)
		}
	}
}

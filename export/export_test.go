package export

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/tolk-mt/tolk/internal/seeded"

	"github.com/tolk-mt/tolk/internal/engine/kernel"
	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/model"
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
	must(Write(m, format, dir))(t)
	return dir
}

func TestModelBinHoldsEachWeightOnce(t *testing.T) {
	for _, m := range variants(t) {
		content := must(os.ReadFile(filepath.Join(exported(t, m, CTranslate2), "model.bin")))(t)
		if !bytes.HasPrefix(content, []byte("\x06\x00\x00\x00\x10\x00TransformerSpec\x00\x07\x00\x00\x00")) {
			t.Errorf("it starts with %q", content[:30])
		}
		for name, w := range m.Weights {
			stored := append(binary.LittleEndian.AppendUint32([]byte{typeFloat32}, uint32(4*len(w.Data))), kernel.Bytes(w.Data)...)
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
		{recurrent, CTranslate2, "cannot express a recurrent model"},
		{recurrent, HuggingFace, "cannot express a recurrent model"},
		{swapping, HuggingFace, `["a" "b"] would change what ["b" "a"] finds`},
		{swapping, "onnx", "choose ctranslate2 or huggingface"},
	} {
		dir := filepath.Join(t.TempDir(), "out")
		if _, err := Write(c.Model, c.format, dir); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: %v, not %q", c.format, err, c.want)
		}
		if _, err := os.Stat(dir); err == nil {
			t.Errorf("%s: the refusal made a folder", c.format)
		}
	}
}

func TestNotesSayWhatIsLeftToTheUser(t *testing.T) {
	m := modeltest.New(t, modeltest.Architectures["pre-norm"], "it", "ro")
	m.Text, m.Search.LengthPenalty = lang.Rules{Normalize: "nfc", Replace: [][2]string{{"ş", "ș"}}}, model.GNMTPenalty
	m.Routes = []model.Route{{Direction: lang.Direction{From: "it", To: "ro"}, Kind: lang.Pivot, Pivot: "en"}}
	for format, wanted := range map[string][]string{CTranslate2: {"NFC", `["ş" "ș"]`, "<2it>, <2ro>", "gnmt", "it>ro"}, HuggingFace: {"<2it>, <2ro>", "gnmt", "it>ro"}} {
		if notes := must(Write(m, format, t.TempDir()))(t); !slices.EqualFunc(notes, wanted, strings.Contains) {
			t.Errorf("%s: %q", format, notes)
		}
	}
}

func TestAFailedExportLeavesNoFiles(t *testing.T) {
	dir, full := t.TempDir(), errors.New("no space left")
	c := contents{files: map[string]writer{"a": jsonFile(1), "b": func(io.Writer) error { return full }, "c": jsonFile(2)}}
	if err, left := c.write(dir), must(os.ReadDir(dir))(t); !errors.Is(err, full) || len(left) > 0 {
		t.Errorf("%v, leaving %v", err, left)
	}
}

func TestAcceptedRulesWorkOneAfterAnother(t *testing.T) {
	m, letters := modeltest.New(t, modeltest.Architectures["pre-norm"]), rapid.RuneFrom([]rune("abcdé"))
	rule := rapid.Custom(func(t *rapid.T) [2]string {
		return [2]string{rapid.StringOfN(letters, 1, 3, -1).Draw(t, "old"), rapid.StringOfN(letters, 0, 2, -1).Draw(t, "new")}
	})
	rapid.Check(t, func(t *rapid.T) {
		m.Text.Replace = nil
		for _, r := range rapid.SliceOfN(rule, 12, 12).Draw(t, "rules") {
			m.Text.Replace = append(m.Text.Replace, r)
			if _, err := normalizersOf(m); err != nil {
				m.Text.Replace = m.Text.Replace[:len(m.Text.Replace)-1]
			}
		}
		rewrite, _ := m.Text.Compile()
		text := rapid.StringOfN(letters, 200, 200, -1).Draw(t, "text")
		got := text
		for _, r := range m.Text.Replace {
			got = strings.ReplaceAll(got, r[0], r[1])
		}
		if want := rewrite(text); got != want {
			t.Fatalf("%q gives %q in turn, and %q at once", m.Text.Replace, got, want)
		}
	})
}

package convert

import (
	"errors"
	"io"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/tolk-mt/tolk/internal/seeded"

	"github.com/tolk-mt/tolk/model/modeltest"
)

// For the external tests.
const TypeFloat32 = typeFloat32

var NeverWritten = neverWritten

func TestAFailedExportLeavesNoFiles(t *testing.T) {
	dir, full := t.TempDir(), errors.New("no space left")
	failing := func(io.Writer) error { return full }
	c := contents{files: map[string]writer{"a": jsonFile(1), "b": failing, "c": jsonFile(2)}}
	err := c.write(dir)
	if left, readErr := os.ReadDir(dir); !errors.Is(err, full) || readErr != nil || len(left) > 0 {
		t.Errorf("%v, leaving %v", err, left)
	}
}

func TestAcceptedRulesWorkOneAfterAnother(t *testing.T) {
	m, letters := modeltest.New(t, modeltest.Architectures["pre-norm"]), rapid.RuneFrom([]rune("abcdé"))
	rule := rapid.Custom(func(t *rapid.T) [2]string {
		old := rapid.StringOfN(letters, 1, 3, -1).Draw(t, "old")
		return [2]string{old, rapid.StringOfN(letters, 0, 2, -1).Draw(t, "new")}
	})
	rapid.Check(t, func(t *rapid.T) {
		m.Text.Replace = nil
		for _, r := range rapid.SliceOfN(rule, 12, 12).Draw(t, "rules") {
			m.Text.Replace = append(m.Text.Replace, r)
			if _, err := normalizersOf(original{Model: m}); err != nil {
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

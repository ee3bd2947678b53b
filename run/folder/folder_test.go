package folder

import (
	"errors"
	"io"
	"math"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/tolk-mt/tolk/internal/atomicfile"
	"github.com/tolk-mt/tolk/train"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAFullDiskLeavesTheOldFile(t *testing.T) {
	f := At(t.TempDir())
	must(t, f.Write(ResultsFile, []byte("old")))
	err := f.replace(ResultsFile, func(path string) error {
		return atomicfile.Write(path, func(w io.Writer) error {
			_, err := w.Write(make([]byte, 2<<20))
			return errors.Join(err, syscall.ENOSPC)
		})
	})
	if !errors.Is(err, syscall.ENOSPC) || !strings.Contains(err.Error(), ResultsFile) {
		t.Errorf("got %v", err)
	}
	entries, _ := os.ReadDir(f.Dir)
	if content, _ := os.ReadFile(f.Path(ResultsFile)); string(content) != "old" || len(entries) != 1 {
		t.Errorf("the folder holds %v, with %.20q", entries, content)
	}
}

// notANumber is a row that is written as null.
type notANumber struct{ train.Number }

func (notANumber) Updates() int { return 0 }

func TestTheLogIsCutBackToWholeRows(t *testing.T) {
	for rows, want := range map[int]string{0: "null\n", 1: "1\nnull\n", 5: "1\n2\nnull\n"} {
		f := At(t.TempDir())
		must(t, f.Write(LogFile, []byte("1\n2\n{\"torn")))
		l, kept, err := f.OpenLog(rows)
		must(t, err)
		must(t, errors.Join(l.Append(notANumber{train.Number(math.NaN())}), l.Close()))
		if got, _ := os.ReadFile(f.Path(LogFile)); string(got) != want || kept != min(rows, 2) {
			t.Errorf("asked for %d rows, kept %d: %q", rows, kept, got)
		}
	}
}

func TestOnlyWhatChangesArithmeticIsBlamed(t *testing.T) {
	on := func(devices ...string) (phases []Phase) {
		for _, device := range devices {
			phases = append(phases, Phase{Device: device})
		}
		return phases
	}
	const narrow, wide = "cpu (AVX2, 1 thread, float32)", "cpu (AVX-512, 2 threads, float32)"
	for _, c := range []struct {
		was, now []Phase
		want     string // empty for no cause
	}{
		{on(narrow, "cpu (AVX2, 16 threads, float32)"), on(narrow), ""},
		{on("cuda:0 (T4, fp16)"), on("cuda:1 (T4, fp16)"), ""},
		{on(narrow), on(wide), "GODEBUG=cpu.avx512f=off"},
		{on(wide), on(narrow), "Only a processor with AVX-512"},
		{on(narrow, wide), on(wide), "was cpu (AVX2, float32), then cpu (AVX-512, float32) and"},
		{[]Phase{{Ranks: 2}}, []Phase{{Ranks: 1}}, "ranks was 2 and is now 1"},
	} {
		got := strings.Join(ArithmeticChanges(c.was, c.now), "\n")
		advisesRightly := strings.Contains(got, "GODEBUG") == strings.Contains(c.want, "GODEBUG")
		if !strings.Contains(got, c.want) || (got == "") != (c.want == "") || !advisesRightly {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestARunInFloat32IsRepeatedInIt(t *testing.T) {
	for phase, want := range map[string]string{
		`{"device": "cpu (AVX2, 2 threads, float32)", "precision": "auto"}`: "float32",
		`{"device": "cpu (AMX, 2 threads, bf16)", "precision": "auto"}`:     "auto",
		`{"device": "cpu", "used_precision": "float32"}`:                    "float32",
	} {
		f := At(t.TempDir())
		must(t, f.Write(ManifestFile, []byte(`{"run_version": 1, "stretches": [`+phase+`]}`)))
		m, err := f.RequireManifest()
		must(t, err)
		if got := m.Nearest(train.Machine{}); got.Device != "cpu" || got.Precision != want {
			t.Errorf("%s gives %+v", phase, got)
		}
	}
}

package textio

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf16"

	"github.com/klauspost/compress/gzip"
	"pgregory.net/rapid"

	_ "github.com/tolk-mt/tolk/internal/seeded"
)

func read(content string) ([]string, error) {
	return NewReader(strings.NewReader(content), "input").All()
}

func inUTF16(order binary.AppendByteOrder, text string) string {
	var encoded []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + text)) {
		encoded = order.AppendUint16(encoded, unit)
	}
	return string(encoded)
}

func gzipped(t *testing.T, text string) []byte {
	t.Helper()
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	if _, err := w.Write([]byte(text)); errors.Join(err, w.Close()) != nil {
		t.Fatal("cannot compress")
	}
	return packed.Bytes()
}

func readFile(t *testing.T, name string, content []byte) ([]string, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	return ReadLines(path)
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got %v, want an error with %q", err, part)
	}
}

func TestOnlyALineFeedEndsALine(t *testing.T) {
	for content, want := range map[string][]string{
		"":                            nil,
		"\ufeff":                      nil,
		"a":                           {"a"},
		"\n\r\n":                      {"", ""},
		" a \n\nb":                    {" a ", "", "b"},
		"a\rb\u2028c\u0085d\x00\te\n": {"a\rb\u2028c\u0085d\x00\te"},
		"a\n\ufeffb\n":                {"a", "\ufeffb"},
	} {
		if got, err := read(content); err != nil || !slices.Equal(got, want) {
			t.Errorf("%q: got %q, %v; want %q", content, got, err, want)
		}
	}
}

func TestCarriageReturnsEndLinesWhereNoLineFeedDoes(t *testing.T) {
	const many = startBytes
	for content, want := range map[string][]string{
		"a\rb":     {"a", "b"},
		"a\r\rb\r": {"a", "", "b"},
		"a\r":      {"a"},
		strings.Repeat("a\r", many) + "b\nc\r\nd": append(slices.Repeat([]string{"a"}, many), "b c", "d"),
	} {
		got, err := read(content)
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("%.20q: got %d lines, %v; want %d", content, len(got), err, len(want))
		}
	}
}

func TestCutBlankEnd(t *testing.T) {
	for n, want := range []int{4, 1, 2, 3, 4, 4} {
		got := CutBlankEnd([]string{"a", "", " ", ""}, n)
		if len(got) != want {
			t.Errorf("for %d lines: got %q", n, got)
		}
	}
}

func TestEveryWayOfSavingGivesTheSameLines(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.SliceOfN(rapid.StringMatching(`[^\r\n\x{feff}]+`), 1, 8).Draw(t, "lines")
		want[0] = strings.ReplaceAll(want[0], "\x00", "0") // a first line full of NULs is taken for UTF-16 without its mark
		ending := rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "ending")
		text := strings.Join(want, ending) + rapid.SampledFrom([]string{"", ending}).Draw(t, "last ending")
		for _, saved := range []string{text, "\ufeff" + text, inUTF16(binary.LittleEndian, text),
			inUTF16(binary.BigEndian, text)} {
			got, err := NewReader(iotest.OneByteReader(strings.NewReader(saved)), "input").All()
			if err != nil || !slices.Equal(got, want) {
				t.Fatalf("%q: got %q, %v", saved, got, err)
			}
		}
	})
}

func TestInvalidUTF8(t *testing.T) {
	for _, mark := range []string{"", "\ufeff"} {
		content := mark + "good\ncaf\xe9\nlast\n"
		_, err := read(content)
		wantError(t, err, "input:2: the line is not UTF-8")

		r := NewReader(strings.NewReader(content), "input")
		r.AllowInvalid = true
		if got, err := r.All(); err != nil || !slices.Equal(got, []string{"good", "caf\xe9", "last"}) || r.Number() != 3 {
			t.Errorf("with AllowInvalid: got %q, %v, at line %d", got, err, r.Number())
		}
	}
}

func TestLongLines(t *testing.T) {
	long := strings.Repeat("a", 1<<20)
	if got, err := read(long + "\nb"); err != nil || !slices.Equal(got, []string{long, "b"}) {
		t.Errorf("a line of 1 MiB: got %d lines, %v", len(got), err)
	}
	_, err := read("a\n" + strings.Repeat("a", MaxLineBytes+1))
	wantError(t, err, "input:2: the line is longer than 16 MiB")
}

func TestFiles(t *testing.T) {
	packed := gzipped(t, "\ufeffa\r\nb\r\n")
	for name, content := range map[string][]byte{
		"plain.txt": []byte("a\nb\n"),
		"upper.GZ":  packed,
		"joined.gz": slices.Concat(gzipped(t, "a\n"), gzipped(t, "b\n")),
	} {
		if got, err := readFile(t, name, content); err != nil || !slices.Equal(got, []string{"a", "b"}) {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
	_, err := readFile(t, "plain.gz", []byte("this is not compressed\n"))
	wantError(t, err, "plain.gz is not a gzip file")
	_, err = readFile(t, "cut.gz", packed[:len(packed)-4])
	wantError(t, err, "cut.gz:")
	if _, err := ReadLines(filepath.Join(t.TempDir(), "missing")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file: got %v", err)
	}
}

func TestAShortFirstLineNeedsNoMoreInput(t *testing.T) {
	for _, line := range []string{"", "a"} {
		r := NewReader(io.MultiReader(strings.NewReader(line+"\n"), readerFunc(func([]byte) (int, error) {
			t.Errorf("%q waited for more", line)
			return 0, io.EOF
		})), "pipe")
		if !r.Scan() || r.Text() != line {
			t.Errorf("got %q, %v", r.Text(), r.Err())
		}
	}
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

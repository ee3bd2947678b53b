package tensorboard

import (
	"bytes"
	"encoding/hex"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// written is the record that TensorBoard 2.20.0 makes of dev/bleu 31.5 at step 300.
const written = "1f00000000000000514b441809000000000000f83f10ac022a110a0f0a086465762f626c6575150000fc41843568a7"

// extend keeps some events of a file, adds others, and returns the file.
func extend(t *testing.T, path string, keep, add int) (content []byte, kept int) {
	t.Helper()
	w, kept, err := Open(path, keep)
	if err != nil {
		t.Fatal(err)
	}
	for range add {
		err = errors.Join(err, w.Add(300, []Scalar{{"dev/bleu", 31.5}}))
	}
	content, readErr := os.ReadFile(path)
	if err := errors.Join(err, readErr, w.Close()); err != nil {
		t.Fatal(err)
	}
	return content, kept
}

func TestARecordIsTensorBoards(t *testing.T) {
	want, _ := hex.DecodeString(written)
	if recordSize(want) != len(want) {
		t.Error("its checksums are not ours")
	}
	content, _ := extend(t, filepath.Join(t.TempDir(), FileName), 0, 1)
	got := content[recordSize(content):]
	const timeEnd = headerBytes + 9
	untimed := func(record []byte) []byte { return record[timeEnd : len(record)-checksumBytes] }
	if recordSize(got) != len(want) || !bytes.Equal(untimed(got), untimed(want)) {
		t.Errorf("got %x", got)
	}
}

func TestOpenKeepsOnlyWholeEvents(t *testing.T) {
	path := filepath.Join(t.TempDir(), FileName)
	whole, _ := extend(t, path, 0, 3)
	first, size := recordSize(whole), len(written)/2
	if content, kept := extend(t, path, 2, 0); kept != 2 || !bytes.Equal(content, whole[:first+2*size]) {
		t.Errorf("asked to keep 2 events, it kept %d in %d bytes", kept, len(content))
	}
	for i := range whole {
		flipped := slices.Clone(whole)
		flipped[i] ^= 0x80
		for _, damaged := range [][]byte{whole[:i], flipped} {
			if err := os.WriteFile(path, damaged, 0o666); err != nil {
				t.Fatal(err)
			}
			if content, kept := extend(t, path, 9, 1); kept != max(0, i-first)/size || len(content) != first+(kept+1)*size {
				t.Errorf("damage at byte %d: kept %d events in %d bytes", i, kept, len(content))
			}
		}
	}
}

package backtranslate

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/tolk-mt/tolk/internal/atomicfile"
	"github.com/tolk-mt/tolk/internal/textio"
)

const outputVersion = 1

// output is the JSON file beside a corpus. It is written after the text that it counts.
type output struct {
	Version int `json:"version"`
	Counts
	// Bytes are the sizes of the source and the target file.
	Bytes [2]int64 `json:"bytes"`
}

func (j Job) path(ending string) string {
	return filepath.Join(j.Folder, fmt.Sprintf("%s.%s-%s.%s", j.Name, j.Direction.From, j.Direction.To, ending))
}

func (j Job) files() [2]string { return [2]string{j.Corpus().Source, j.Corpus().Target} }

// resume returns what is saved so far. It starts afresh if some of that text has been lost.
func (j Job) resume() (output, error) {
	fresh := output{Version: outputVersion}
	fresh.Counts = Counts{Name: j.Name, Direction: j.Direction, Dropped: map[Fault]int{}}
	content, err := os.ReadFile(j.path("json"))
	if errors.Is(err, fs.ErrNotExist) {
		return fresh, os.MkdirAll(j.Folder, 0o777)
	}
	if err != nil {
		return fresh, err
	}
	var saved output
	err = json.Unmarshal(content, &saved)
	if saved.Version > outputVersion {
		return fresh, fmt.Errorf("%s was written by a newer tolk; update tolk", j.path("json"))
	}
	if err != nil || saved.Dropped == nil || saved.Read < 0 || saved.Read > j.Text.Len() {
		return fresh, fmt.Errorf("%s is damaged; remove it to translate that text again", j.path("json"))
	}
	for side, path := range j.files() {
		info, err := os.Stat(path)
		if err != nil || info.Size() < saved.Bytes[side] {
			return fresh, nil //nolint:nilerr // the text is made again
		}
	}
	return saved, nil
}

func (j Job) save(out *output, sides [2][]byte) error {
	for side, path := range j.files() {
		if err := writeFrom(path, out.Bytes[side], sides[side]); err != nil {
			return err
		}
		out.Bytes[side] += int64(len(sides[side]))
	}
	return atomicfile.Write(j.path("json"), func(w io.Writer) error { return textio.NewJSONEncoder(w, "  ").Encode(out) })
}

// writeFrom durably replaces all of a file after an offset.
func writeFrom(path string, offset int64, content []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	_, err = file.WriteAt(content, offset)
	return errors.Join(err, file.Truncate(offset+int64(len(content))), file.Sync(), file.Close())
}

package folder

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/tolk-mt/tolk/internal/atomicfile"
	"github.com/tolk-mt/tolk/internal/textio"
)

// WithRemedy adds what to do to the error of a failed write, which may be nil.
func WithRemedy(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w; put that right and run the same command, which continues from the last checkpoint", err)
}

// Write replaces a file atomically and durably.
func (f *Folder) Write(name string, content []byte) error {
	return f.replace(name, func(path string) error { return atomicfile.WriteBytes(path, content) })
}

// WriteJSON is [Folder.Write] for a value.
func (f *Folder) WriteJSON(name string, value any) error { return f.writeJSON(name, value, "  ") }

func (f *Folder) writeJSON(name string, value any, indent string) error {
	var content bytes.Buffer
	if err := textio.NewJSONEncoder(&content, indent).Encode(value); err != nil {
		return fmt.Errorf("%s: %w", f.Path(name), err)
	}
	return f.Write(name, content.Bytes())
}

// Copy gives f a file of another folder, if that has it.
func (f *Folder) Copy(name string, from *Folder) error {
	if !from.Has(name) {
		return nil
	}
	return f.replace(name, func(path string) error { return atomicfile.Copy(path, from.Path(name)) })
}

// replace makes the folder of a file that save writes.
func (f *Folder) replace(name string, save func(path string) error) error {
	if err := os.MkdirAll(filepath.Dir(f.Path(name)), 0o777); err != nil {
		return WithRemedy(err)
	}
	return WithRemedy(save(f.Path(name)))
}

// readJSON reports whether the file exists.
func (f *Folder) readJSON(name string, value any) (bool, error) {
	content, err := os.ReadFile(f.Path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	return true, json.Unmarshal(content, value)
}

// readOptional returns nil for a file that is absent.
func readOptional[T any](f *Folder, name string) (*T, error) {
	value := new(T)
	found, err := f.readJSON(name, value)
	if !found {
		return nil, err
	}
	if err != nil {
		return nil, fmt.Errorf("%s is damaged (%w); restore it, or remove it and repeat the run's command",
			f.Path(name), err)
	}
	return value, nil
}

// setAside renames a file or folder, if it exists, and replaces nothing.
func (f *Folder) setAside(name, newName string) error {
	err := os.Rename(f.Path(name), f.Path(f.freeName(newName)))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// freeName returns a name, with a number if it is taken.
func (f *Folder) freeName(name string) string {
	extension := filepath.Ext(name)
	free := name
	for n := 2; f.Has(free); n++ {
		free = fmt.Sprintf("%s-%d%s", strings.TrimSuffix(name, extension), n, extension)
	}
	return free
}

package toy

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tolk-mt/tolk/run"
	"github.com/tolk-mt/tolk/run/folder"
)

// MustRun trains, and fails the test on an error.
func MustRun(t *testing.T, o run.Options) *folder.Results {
	t.Helper()
	results, err := o.Train(t.Context())
	Must(t, err)
	return results
}

// RunError trains, and returns only the error.
func RunError(t *testing.T, o run.Options) error {
	t.Helper()
	_, err := o.Train(t.Context())
	return err
}

// Snapshot returns the content of every file below a folder.
func Snapshot(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	Must(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || path == folder.LockFile {
			return err
		}
		content, err := os.ReadFile(filepath.Join(dir, path))
		files[path] = string(content)
		return err
	}))
	return files
}

// WantUntouched fails the test unless a folder is as its snapshot was.
func WantUntouched(t *testing.T, dir string, before map[string]string) {
	t.Helper()
	if !maps.Equal(Snapshot(t, dir), before) {
		t.Errorf("the files of %s have changed", dir)
	}
}

// Elsewhere returns the options with a new folder.
func Elsewhere(t *testing.T, o run.Options) run.Options {
	t.Helper()
	o.Folder = t.TempDir()
	return o
}

// TextOf returns the content of a file.
func TextOf(t *testing.T, names ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(names...))
	Must(t, err)
	return string(content)
}

// WantWords fails the test unless a text has all the words.
func WantWords(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("no %q in %.2000s", word, text)
		}
	}
}

// WantError ends the test unless an error has all the parts.
func WantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("got error %v, want one with %q", err, part)
		}
	}
}

// Must ends the test on an error.
func Must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

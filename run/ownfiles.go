package run

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// ledgerFile holds the SHA-256 of each file that tolk wrote and that people edit: the configuration and the
// translations. Such a file is replaced or removed only while it is as tolk left it.
const ledgerFile = ".written.json"

// ledger is by the files' names, with slashes.
type ledger map[string]string

// readLedger returns an empty one if it is absent or damaged, so that every file counts as the user's.
func (f *folder) readLedger() ledger {
	var written ledger
	if _, err := f.readJSON(ledgerFile, &written); err != nil || written == nil {
		return ledger{}
	}
	return written
}

func (l ledger) owns(name string, content []byte) bool {
	return l[filepath.ToSlash(name)] == hashText(string(content))
}

// writeEditable writes a file, after moving aside one that may hold the user's work.
func (f *folder) writeEditable(name string, content []byte) error {
	written := f.readLedger()
	old, err := os.ReadFile(f.path(name))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	exists, recorded := err == nil, written[filepath.ToSlash(name)] != ""
	if exists && recorded && bytes.Equal(old, content) { // an edited file stays known as such
		return nil
	}
	if exists && !bytes.Equal(old, content) && !written.owns(name, old) {
		extension := filepath.Ext(name)
		aside := f.freeName(strings.TrimSuffix(name, extension) + ".earlier" + extension)
		if err := os.Rename(f.path(name), f.path(aside)); err != nil {
			return err
		}
		f.progress.Printf("%s may have been edited, and is kept as %s", f.path(name), f.path(aside))
	}
	if err := f.writeText(name, string(content)); err != nil {
		return err
	}
	written[filepath.ToSlash(name)] = hashText(string(content))
	return f.writeJSON(ledgerFile, written)
}

// removeTranslationsBut removes those that tolk wrote for other scores, unless they have been edited.
func (f *folder) removeTranslationsBut(tests Scores) error {
	written, current := f.readLedger(), map[string]bool{}
	for _, test := range tests {
		current[test.TranslationFile()] = true
	}
	entries, _ := os.ReadDir(f.path(translationsFolder)) // a run without tests has none
	for _, entry := range entries {
		name := filepath.Join(translationsFolder, entry.Name())
		content, unreadable := os.ReadFile(f.path(name))
		if current[name] || unreadable != nil || !written.owns(name, content) {
			continue
		}
		if err := os.Remove(f.path(name)); err != nil {
			return err
		}
	}
	return nil
}

// setAside renames a file or folder, if it exists, and replaces nothing.
func (f *folder) setAside(name, format string, number int) error {
	err := os.Rename(f.path(name), f.path(f.freeName(fmt.Sprintf(format, number))))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// freeName returns a name, with a number if it is taken.
func (f *folder) freeName(name string) string {
	extension := filepath.Ext(name)
	free := name
	for n := 2; f.has(free); n++ {
		free = fmt.Sprintf("%s-%d%s", strings.TrimSuffix(name, extension), n, extension)
	}
	return free
}

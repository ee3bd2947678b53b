package folder

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/tolk-mt/tolk/train"
)

// ledgerFile holds the SHA-256 of each file that tolk wrote and that people edit: the configuration and the
// translations. Such a file is replaced or removed only while it is as tolk left it.
const ledgerFile = ".written.json"

// ledger is by the files' names, with slashes.
type ledger map[string]string

// readLedger returns an empty one if it is absent or damaged, so that every file counts as the user's.
func (f *Folder) readLedger() ledger {
	var written ledger
	if _, err := f.readJSON(ledgerFile, &written); err != nil || written == nil {
		return ledger{}
	}
	return written
}

func (l ledger) owns(name string, content []byte) bool {
	return l[filepath.ToSlash(name)] == Hash(content)
}

// WriteEditable writes a file, after moving aside one that may hold the user's work.
func (f *Folder) WriteEditable(name string, content []byte) error {
	written := f.readLedger()
	old, err := os.ReadFile(f.Path(name))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	exists := err == nil
	unchanged := exists && bytes.Equal(old, content)
	if unchanged && written[filepath.ToSlash(name)] != "" { // an edited file stays known as such
		return nil
	}
	if exists && !unchanged && !written.owns(name, old) {
		extension := filepath.Ext(name)
		aside := f.freeName(strings.TrimSuffix(name, extension) + ".earlier" + extension)
		if err := os.Rename(f.Path(name), f.Path(aside)); err != nil {
			return err
		}
		f.Progress.Printf("%s may have been edited, and is kept as %s", f.Path(name), f.Path(aside))
	}
	if err := f.Write(name, content); err != nil {
		return err
	}
	written[filepath.ToSlash(name)] = Hash(content)
	return f.WriteJSON(ledgerFile, written)
}

// RemoveTranslationsBut removes those that tolk wrote for other scores, unless they have been edited.
func (f *Folder) RemoveTranslationsBut(tests train.Scores) error {
	written, current := f.readLedger(), map[string]bool{}
	for _, test := range tests {
		current[TranslationFile(test)] = true
	}
	entries, _ := os.ReadDir(f.Path(TranslationsDir)) // a run without tests has none
	for _, entry := range entries {
		name := filepath.Join(TranslationsDir, entry.Name())
		content, unreadable := os.ReadFile(f.Path(name))
		if current[name] || unreadable != nil || !written.owns(name, content) {
			continue
		}
		if err := os.Remove(f.Path(name)); err != nil {
			return err
		}
	}
	return nil
}

// Hash returns the SHA-256 of some content, as a folder's files give it.
func Hash(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

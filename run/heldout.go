package run

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tolk-mt/tolk/data"
)

const heldOutFolder = "held-out"

// dataRecord is the part of a manifest with which a run prepares its corpus again as it first did.
type dataRecord struct {
	// DataVersion is that of the data rules. Manifests of the first version lack it.
	DataVersion int           `json:"data_version,omitempty"`
	HeldOut     []heldOutFile `json:"held_out,omitempty"`
}

// heldOutFile is one language of a held-out set, stored as a sentence a line.
type heldOutFile struct {
	Role     string `json:"role"`
	Name     string `json:"name"`
	Language string `json:"language"`
	SHA256   string `json:"sha256"`
}

func (h heldOutFile) path() string {
	return filepath.Join(heldOutFolder, h.Role+"."+h.Name+"."+h.Language)
}

func (h heldOutFile) isOf(set data.HeldOutSet) bool { return h.Role == set.Role && h.Name == set.Name }

func hashText(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

// heldOutFiles returns the files of a corpus's held-out sets, and their texts.
func heldOutFiles(c *data.Prepared) (files []heldOutFile, texts []string) {
	for _, set := range c.Pinned.HeldOut {
		for side, language := range set.Languages {
			text := strings.Join(set.Lines[side], "\n") + "\n"
			files = append(files, heldOutFile{set.Role, set.Name, language, hashText(text)})
			texts = append(texts, text)
		}
	}
	return files, texts
}

func newDataRecord(c *data.Prepared) dataRecord {
	files, _ := heldOutFiles(c)
	return dataRecord{c.Pinned.Version, files}
}

func (f *folder) writeHeldOut(c *data.Prepared) error {
	files, texts := heldOutFiles(c)
	for i, file := range files {
		if f.has(file.path()) { // pin has checked it
			continue
		}
		if err := f.writeText(file.path(), texts[i]); err != nil {
			return err
		}
	}
	return nil
}

// pin returns p with the rules and the stored sets of the run in dir. A set whose files are gone is
// left to be drawn again.
func (d dataRecord) pin(dir string, p data.Pinned) (data.Pinned, error) {
	p.Version = cmp.Or(d.DataVersion, 1)
	var stored []data.HeldOutSet
	whole := true
	for _, file := range d.HeldOut {
		lines, err := file.read(dir)
		if errors.Is(err, fs.ErrNotExist) {
			whole = false
			continue
		} else if err != nil {
			return p, err
		}
		if !slices.ContainsFunc(stored, file.isOf) {
			stored = append(stored, data.HeldOutSet{Role: file.Role, Name: file.Name})
		}
		set := &stored[slices.IndexFunc(stored, file.isOf)]
		set.Languages, set.Lines = append(set.Languages, file.Language), append(set.Lines, lines)
	}
	if whole { // else a lost set may have come from those that are pinned
		p.HeldOut = nil
	}
	p.HeldOut = slices.Concat(stored, p.HeldOut)
	return p, nil
}

func (h heldOutFile) read(dir string) ([]string, error) {
	path := filepath.Join(dir, h.path())
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if hashText(string(content)) != h.SHA256 {
		return nil, fmt.Errorf("%s is not as the run wrote it; "+
			"restore it from a copy, or remove it to have it drawn again", path)
	}
	return strings.Split(strings.TrimSuffix(string(content), "\n"), "\n"), nil
}

// changedHeldOut names the sets that are not the ones that the run stored.
func (d dataRecord) changedHeldOut(now dataRecord) (changes []string) {
	for _, file := range d.HeldOut {
		same := func(other heldOutFile) bool { return other.Role == file.Role && other.SHA256 == file.SHA256 }
		if !slices.ContainsFunc(now.HeldOut, same) {
			changes = append(changes, fmt.Sprintf("its %s set %s would now be other lines", file.Role, file.Name))
		}
	}
	return slices.Compact(changes)
}

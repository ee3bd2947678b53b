package folder

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tolk-mt/tolk/data"
)

// DataRecord is the part of a manifest with which a run prepares its corpus again as it first did.
type DataRecord struct {
	// DataVersion is that of the data rules. Manifests of the first version lack it.
	DataVersion int           `json:"data_version,omitempty"`
	HeldOut     []HeldOutFile `json:"held_out,omitempty"`
}

// HeldOutFile is one language of a held-out set, stored as a sentence a line.
type HeldOutFile struct {
	Role     string `json:"role"`
	Name     string `json:"name"`
	Language string `json:"language"`
	SHA256   string `json:"sha256"`
}

func (h HeldOutFile) path() string {
	return filepath.Join(HeldOutDir, h.Role+"."+h.Name+"."+h.Language)
}

func (h HeldOutFile) isOf(set data.HeldOutSet) bool { return h.Role == set.Role && h.Name == set.Name }

// heldOutFiles returns the files of a corpus's held-out sets, and their texts.
func heldOutFiles(c *data.Prepared) (files []HeldOutFile, texts []string) {
	for _, set := range c.Pinned.HeldOut {
		for side, language := range set.Languages {
			text := strings.Join(set.Lines[side], "\n") + "\n"
			files = append(files, HeldOutFile{set.Role, set.Name, language, Hash([]byte(text))})
			texts = append(texts, text)
		}
	}
	return files, texts
}

// NewDataRecord returns that of a corpus.
func NewDataRecord(c *data.Prepared) DataRecord {
	files, _ := heldOutFiles(c)
	return DataRecord{c.Pinned.Version, files}
}

// DataRules returns the version of the rules by which the run reads, holds out and cleans its data.
func (d DataRecord) DataRules() int { return cmp.Or(d.DataVersion, 1) }

// WriteHeldOut stores the held-out sets of a corpus.
func (f *Folder) WriteHeldOut(c *data.Prepared) error {
	files, texts := heldOutFiles(c)
	for i, file := range files {
		if f.Has(file.path()) { // Pin has checked it
			continue
		}
		if err := f.Write(file.path(), []byte(texts[i])); err != nil {
			return err
		}
	}
	return nil
}

// Pin returns p with the rules and the stored sets of the run. A set whose files are gone is
// left to be drawn again.
func (m *Manifest) Pin(p data.Pinned) (data.Pinned, error) {
	p.Version = m.DataRules()
	var stored []data.HeldOutSet
	whole := true
	for _, file := range m.HeldOut {
		lines, err := file.read(m.Dir)
		if errors.Is(err, fs.ErrNotExist) {
			whole = false
			continue
		}
		if err != nil {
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

func (h HeldOutFile) read(dir string) ([]string, error) {
	path := filepath.Join(dir, h.path())
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if Hash(content) != h.SHA256 {
		return nil, fmt.Errorf("%s is not as the run wrote it; "+
			"restore it from a copy, or remove it to have it drawn again", path)
	}
	return strings.Split(strings.TrimSuffix(string(content), "\n"), "\n"), nil
}

// ChangedHeldOut names the sets that are not the ones that the run stored.
func (d DataRecord) ChangedHeldOut(now DataRecord) (changes []string) {
	for _, file := range d.HeldOut {
		same := func(other HeldOutFile) bool { return other.Role == file.Role && other.SHA256 == file.SHA256 }
		if !slices.ContainsFunc(now.HeldOut, same) {
			changes = append(changes, fmt.Sprintf("its %s set %s would now be other lines", file.Role, file.Name))
		}
	}
	return slices.Compact(changes)
}

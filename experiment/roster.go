package experiment

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/tolk-mt/tolk/internal/atomicfile"
	"github.com/tolk-mt/tolk/internal/lock"
	"github.com/tolk-mt/tolk/run/folder"
	"github.com/tolk-mt/tolk/run/report/layout"
)

// rosterVersion is the format of rosterFile. An experiment of version 1 has none.
const rosterVersion = 2

// roster is what the experiment's latest command asked for and wrote. A report needs it, since the
// run folders show neither the runs that have not begun nor those that must go on.
type roster struct {
	Version int      `json:"format_version"`
	Runs    []member `json:"runs"`
	// Compared is the [roster.digest] of the runs in Comparison, which names a JSON file.
	Compared   string `json:"compared,omitempty"`
	Comparison string `json:"comparison,omitempty"`
	// Written has the hash of each file of the comparison, by which an edit shows.
	Written map[string]string `json:"written,omitempty"`

	// unnamed counts the runs that version 1 asked for, and that have no folder.
	unnamed int
}

// member is a run of a roster.
type member struct {
	Variant string `json:"variant"`
	Seed    uint64 `json:"seed"`
	// Outdated is the hash of results that no longer count, such as those of a smaller budget.
	Outdated string `json:"outdated,omitempty"`
}

func (m member) folder(experiment string) string {
	return filepath.Join(experiment, m.Variant, seedFolder(m.Seed))
}

func hashOf(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

// hashResults returns "" for a run that has none.
func hashResults(dir string) string {
	content, err := os.ReadFile(filepath.Join(dir, folder.ResultsFile))
	if err != nil {
		return ""
	}
	return hashOf(content)
}

// digest changes whenever the list of runs or the results of one do.
func (r *roster) digest(dir string) string {
	var all []byte
	for _, m := range r.Runs {
		all = fmt.Appendf(all, "%q %d %s\n", m.Variant, m.Seed, hashResults(m.folder(dir)))
	}
	return hashOf(all)
}

var errDamagedRoster = errors.New("is damaged; the experiment's command writes it again")

func readRoster(dir string) (*roster, error) {
	path := filepath.Join(dir, rosterFile)
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return rosterOfVersion1(dir), nil
	}
	if err != nil {
		return nil, err
	}
	r := &roster{Written: map[string]string{}}
	err = json.Unmarshal(content, r)
	leadsOut := slices.ContainsFunc(r.Runs, func(m member) bool { return !filepath.IsLocal(m.Variant) })
	switch {
	case r.Version > rosterVersion:
		return nil, fmt.Errorf("%s was written by a newer tolk; update tolk", path)
	case err != nil || r.Version != rosterVersion || r.Written == nil || leadsOut:
		return nil, fmt.Errorf("%s %w", path, errDamagedRoster)
	}
	return r, nil
}

// withRoster calls change under the folder's lock, and saves the roster if that succeeds.
func (r *runner) withRoster(ctx context.Context, change func(*roster) error) error {
	err := os.MkdirAll(r.Folder, 0o777)
	if err != nil {
		return fmt.Errorf("cannot make the experiment's folder: %w; choose another with --out", err)
	}
	return r.locked(ctx, func() error {
		roster, err := readRoster(r.Folder)
		if errors.Is(err, errDamagedRoster) {
			roster, err = rosterOfVersion1(r.Folder), nil
		}
		if err != nil {
			return err
		}
		roster.Runs = nil
		for _, j := range r.jobs() {
			roster.Runs = append(roster.Runs, member{j.variant, j.Seed, r.outdated[j.Folder]})
		}
		err = change(roster)
		if err != nil {
			return err
		}
		content, _ := json.MarshalIndent(roster, "", "  ") // it holds only text and numbers
		return atomicfile.WriteBytes(filepath.Join(r.Folder, rosterFile), append(content, '\n'))
	})
}

// enrol notes the runs that this call asks for.
func (r *runner) enrol(ctx context.Context) error {
	return r.withRoster(ctx, func(*roster) error { return nil })
}

// locked does work that writes the experiment's own files, which several processes share.
func (r *runner) locked(ctx context.Context, work func() error) error {
	held, err := lock.Wait(ctx, filepath.Join(r.Folder, lockFile))
	if err != nil {
		return fmt.Errorf("cannot lock %s: %w", r.Folder, err)
	}
	return errors.Join(work(), held.Close())
}

// write saves a file of the comparison, beside the user's if there is one of that name, and returns its path.
func (r *roster) write(path, content string) (string, error) {
	own := func(old []byte) bool {
		for _, hash := range r.Written {
			if hash == hashOf(old) {
				return true
			}
		}
		return string(old) == content
	}
	place, err := layout.Place(path, own)
	if err != nil {
		return "", err
	}
	r.Written[filepath.Base(place)] = hashOf([]byte(content))
	return place, atomicfile.WriteBytes(place, []byte(content))
}

package data

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
)

// Version is that of the newest rules for reading, holding out and cleaning. A change that gives other
// pairs or subwords for the same files needs a new one, and stored runs keep the old behaviour.
const Version = 2

// firstVersion has the rules of version1.go.
const firstVersion = 1

// Pinned is what an earlier preparation settled, for a later one to keep. The zero value pins nothing.
type Pinned struct {
	// Version is that of the rules. Zero is the newest.
	Version int
	// HeldOut sets take the place of those that would be drawn with their role, name, size and languages.
	HeldOut []HeldOutSet
	// Files, unless nil, has the preparation refused if a file is not as an earlier one found it.
	Files *FileLog
}

func (o Options) version() int { return cmp.Or(o.Pinned.Version, Version) }

// HeldOutSet is a dev or test set that was taken out of a training corpus.
type HeldOutSet struct {
	// Role is "dev" or "test".
	Role, Name string
	Languages  []string
	// Lines holds the sentences of each language.
	Lines [][]string
}

// tableFor returns the set's text for the columns of c, or nil if it is another set.
func (s HeldOutSet) tableFor(c *corpus) table {
	if s.Role != c.role || s.Name != c.name {
		return nil
	}
	var t table
	for _, col := range c.columns {
		side := slices.Index(s.Languages, col.language)
		if side < 0 || c.holdout != 0 && len(s.Lines[side]) != c.holdout {
			return nil
		}
		t = append(t, s.Lines[side])
	}
	return t
}

func (s HeldOutSet) check() error {
	sound := len(s.Lines) > 0 && len(s.Lines) == len(s.Languages)
	for _, lines := range s.Lines {
		sound = sound && len(lines) > 0 && len(lines) == len(s.Lines[0])
	}
	if !sound {
		return fmt.Errorf("the held-out set %s needs the same number of sentences in each of its languages", s.Name)
	}
	return nil
}

// pinnedTable returns the text that is given for a held-out set, or nil.
func (p Pinned) pinnedTable(c *corpus) table {
	for _, s := range p.HeldOut {
		if t := s.tableFor(c); t != nil {
			return t
		}
	}
	return nil
}

// FileLog remembers the content of the files that preparations have read. The zero value is empty.
// It is safe for concurrent use.
type FileLog struct {
	// hashes are by the root, a path and its languages, which may choose among an archive's members.
	hashes sync.Map
}

// check notes the files of a source, or compares them with its earlier ones.
func (l *FileLog) check(root string, s *source) error {
	var now []string
	for _, f := range s.files {
		now = append(now, f.sha256)
	}
	noted, _ := l.hashes.LoadOrStore([3]string{root, s.path, strings.Join(s.request.Languages, ",")}, now)
	was := noted.([]string)
	const remedy = "put back what the earlier training read, or start again in a new folder"
	if len(was) != len(now) {
		return fmt.Errorf("data.%s: %s named %d files and now names %d; %s",
			s.role, RedactURL(s.path), len(was), len(now), remedy)
	}
	for i, f := range s.files {
		if f.sha256 != was[i] {
			return fmt.Errorf("data.%s: %s has changed (its sha256 was %.12s and is now %.12s); %s",
				s.role, f.name, was[i], f.sha256, remedy)
		}
	}
	return nil
}

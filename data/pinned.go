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

// firstVersion is that of runs that stored no held-out lines, and must find the same ones again. Beside the
// rules for it in read and clean, the seed enters the fingerprint, language codes are compared letter for
// letter, and only a run without data.dev gets a default dev set.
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

func (p Pinned) check() error {
	if v := cmp.Or(p.Version, Version); v < firstVersion || v > Version {
		return fmt.Errorf("the rules for data are version %d, and this tolk knows up to %d; upgrade tolk", v, Version)
	}
	for _, set := range p.HeldOut {
		if err := set.check(); err != nil {
			return err
		}
	}
	return nil
}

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
		if side < 0 {
			return nil
		}
		if c.holdout != 0 && len(s.Lines[side]) != c.holdout {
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

// tableFor returns the text that is given for a held-out set, or nil.
func (p Pinned) tableFor(c *corpus) table {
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
	for _, f := range s.Files {
		now = append(now, f.SHA256)
	}
	noted, _ := l.hashes.LoadOrStore([3]string{root, s.Location(), strings.Join(s.Languages, ",")}, now)
	was := noted.([]string)
	const remedy = "put back what the earlier training read, or start again in a new folder"
	if len(was) != len(now) {
		return fmt.Errorf("data.%s: %s named %d files and now names %d; %s",
			s.role, s, len(was), len(now), remedy)
	}
	for i, f := range s.Files {
		if f.SHA256 != was[i] {
			return fmt.Errorf("data.%s: %s has changed (its sha256 was %.12s and is now %.12s); %s",
				s.role, f.Name, was[i], f.SHA256, remedy)
		}
	}
	return nil
}

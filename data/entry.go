package data

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"reflect"
	"slices"

	"github.com/tolk-mt/tolk/data/internal/cache"
)

const corporaFolder = "corpora"

// load opens the job's encoded corpus in the cache, and builds it if it is not there.
func (j *job) load(ctx context.Context, fingerprint string) (*Prepared, error) {
	key := j.entryKey(fingerprint, roleTest, roleDev)
	// A run that continues pins the sets that it drew, so the corpus that it built then still serves.
	for _, earlier := range distinct([]string{fingerprint, j.entryKey(fingerprint, roleTest)}) {
		if earlier == key {
			break
		}
		if p, err := j.reuse(ctx, earlier); p != nil || err != nil {
			return p, err
		}
	}
	var p *Prepared
	err := j.cache.With(ctx, corporaFolder, key, func(dir string) (err error) {
		if p, err = j.open(dir); err == nil {
			return nil
		}
		if _, absent := os.Stat(dir); absent == nil {
			j.options.Progress.Printf("rebuilding the cached corpus %s: %v", dir, err)
		}
		if err := j.build(ctx, dir); err != nil {
			return err
		}
		p, err = j.open(dir)
		return err
	})
	if err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

// reuse returns nil unless the cache has that entry, whole and with the pinned sets.
func (j *job) reuse(ctx context.Context, key string) (p *Prepared, err error) {
	err = j.cache.With(ctx, corporaFolder, key, func(dir string) error {
		p, _ = j.open(dir)
		return nil
	})
	if err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

// entryKey adds to a fingerprint the pinned sets of some roles.
func (j *job) entryKey(fingerprint string, roles ...string) string {
	pinned := map[int]table{}
	for i, c := range j.scored {
		if c.heldOut && j.tables[i] != nil && slices.Contains(roles, c.role) {
			pinned[i] = j.tables[i]
		}
	}
	if len(pinned) == 0 {
		return fingerprint
	}
	content, _ := json.Marshal(pinned) // strings always marshal
	return cache.Key(append(content, fingerprint...))
}

// fits reports whether an encoded corpus has the job's streams and pinned sets.
func (j *job) fits(built summary) bool {
	sameCounts := len(built.Streams) == len(j.streams) && len(built.HeldOut) == len(j.scored) &&
		len(built.Remarks) == len(sourcesOf(j.columns))
	if !sameCounts {
		return false
	}
	for i, c := range j.scored {
		if c.heldOut && j.tables[i] != nil && !reflect.DeepEqual(j.tables[i], built.HeldOut[i]) {
			return false
		}
	}
	return true
}

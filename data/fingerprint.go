package data

import (
	"encoding/json"
	"slices"

	"github.com/tolk-mt/tolk/data/internal/cache"
	"github.com/tolk-mt/tolk/lang"
)

// fingerprintVersions holds the number that each version of the rules has in its fingerprints. A number
// is never used again once the rules that had it have changed.
var fingerprintVersions = map[int]int{firstVersion: 4, Version: 6}

// preparationKey is hashed as JSON, so the names and the order of its fields, and of theirs, must stay.
type preparationKey struct {
	Version  int
	Corpora  []corpusKey
	Text     lang.Rules
	BPE      BPEOptions
	Filter   Filter
	Sampling Sampling
	Seed     uint64
}

type corpusKey struct {
	Role       string
	Sources    []sourceKey
	Directions []lang.Direction
	Weight     float64
	HeldOut    bool
	Holdout    int
	FirstIndex int // tells apart two corpora of the same text
}

type sourceKey struct {
	Files               [][2]string // format and SHA-256
	Languages, Columns  []string
	MaxLines, SkipLines int
}

// fingerprint hashes all that shapes the encoded corpus, and no name or path.
func (prep *preparation) fingerprint() (string, error) {
	o := prep.options
	key := preparationKey{
		Version: fingerprintVersions[prep.version], Text: o.Text, BPE: o.BPE, Filter: o.Filter,
	}
	for _, c := range slices.Concat(prep.trained(), prep.scored) {
		key.Corpora = append(key.Corpora, c.key())
		if c.heldOut && prep.version == firstVersion {
			key.Seed = o.Seed
		}
	}
	if prep.subwords != nil {
		key.BPE.From = cache.Key(prep.subwords.Bytes())
	} else if len(prep.realStreams()) > 1 {
		key.Sampling = o.Sampling
	}
	content, err := json.Marshal(key)
	return cache.Key(content), err
}

func (c *corpus) key() corpusKey {
	key := corpusKey{c.role, nil, c.directions, c.weight, c.heldOut, c.holdout, c.columns[0].index}
	for _, s := range sourcesOf(c) {
		var files [][2]string
		for _, f := range s.Files {
			files = append(files, [2]string{s.FormatOf(f), f.SHA256})
		}
		key.Sources = append(key.Sources, sourceKey{files, s.Languages, s.Columns, s.MaxLines, s.SkipLines})
	}
	return key
}

// cacheKey adds to a fingerprint the pinned sets of some roles.
func (prep *preparation) cacheKey(fingerprint string, roles ...string) string {
	pinned := map[int]table{}
	for i, c := range prep.scored {
		if prep.isPinned(i) && slices.Contains(roles, c.role) {
			pinned[i] = prep.tables[i]
		}
	}
	if len(pinned) == 0 {
		return fingerprint
	}
	content, _ := json.Marshal(pinned) // strings always marshal
	return cache.Key(append(content, fingerprint...))
}

func (prep *preparation) isPinned(set int) bool {
	return prep.scored[set].heldOut && prep.tables[set] != nil
}

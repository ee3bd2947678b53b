package data

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/tolk-mt/tolk/bpe"
	"github.com/tolk-mt/tolk/data/internal/cache"
	"github.com/tolk-mt/tolk/lang"
)

// The first version of the rules has firstFingerprint in its fingerprints, and later ones count on.
const firstFingerprint = 4

// job is a plan whose files are at hand and whose dev and test files are read.
type job struct {
	*plan
	options  Options // with defaults filled in
	cache    *cache.Cache
	inputs   []Input
	tables   []table    // for each of plan.scored; nil for one that is to be drawn
	subwords *bpe.Model // nil unless given
}

// Prepare fetches, checks, cleans and encodes the corpora, or finds that work in the cache.
// The caller closes the result.
func Prepare(ctx context.Context, o Options) (*Prepared, error) {
	j, err := newJob(ctx, o)
	if err != nil {
		return nil, err
	}
	if j.tables, err = j.readTables(); err != nil {
		return nil, err
	}
	fingerprint, err := j.fingerprint()
	if err != nil {
		return nil, err
	}
	p, err := j.load(ctx, fingerprint)
	if err != nil {
		return nil, err
	}
	p.Fingerprint = fingerprint
	return p, nil
}

// Inputs returns what [Prepared.Inputs] would be. It fetches and hashes the files, and parses none.
func Inputs(ctx context.Context, o Options) ([]Input, error) {
	j, err := newJob(ctx, o)
	if err != nil {
		return nil, err
	}
	return j.inputs, nil
}

// HoldsOutTests reports whether a test set is held out of the training text.
func (o Options) HoldsOutTests() bool { return slices.ContainsFunc(o.Test, Corpus.isHoldout) }

// DrawsTests reports whether a test set is held out and not pinned.
func (o Options) DrawsTests() (bool, error) {
	p, err := newPlan(o)
	if err != nil {
		return false, err
	}
	return slices.ContainsFunc(p.scored, func(c *corpus) bool {
		return c.role == roleTest && c.heldOut && o.Pinned.pinnedTable(c) == nil
	}), nil
}

// TestSets returns the test sets that [Prepare] would. It reads the training files only if a test
// set must be drawn from them.
func TestSets(ctx context.Context, o Options) ([]Set, error) {
	draws, err := o.DrawsTests()
	if err != nil {
		return nil, err
	}
	if draws {
		p, err := Prepare(ctx, o)
		if err != nil {
			return nil, err
		}
		return p.Test, p.Close()
	}
	p, err := newPlan(o)
	if err != nil {
		return nil, err
	}
	p.columns = nil
	p.scored = slices.DeleteFunc(p.scored, func(c *corpus) bool { return c.role != roleTest })
	j := &job{plan: p, options: o}
	if err := j.gather(ctx); err != nil {
		return nil, err
	}
	tables, err := j.readTables()
	if err != nil {
		return nil, err
	}
	return p.sets(roleTest, tables), nil
}

// TestFiles returns options that hold o's test files alone, for [TestSets] to read in directions
// of any choice. It leaves out the sets that are held out of a training corpus.
func (o Options) TestFiles(directions []lang.Direction) Options {
	o.Test = slices.DeleteFunc(slices.Clone(o.Test), Corpus.isHoldout)
	o.Train, o.Dev, o.Directions, o.AllDirections = slices.Clone(o.Test), nil, directions, len(directions) == 0
	o.Monolingual, o.Denoising, o.Backtranslation = nil, 0, nil
	for i := range o.Train {
		o.Train[i].Name = "" // test entries may share one
	}
	return o
}

func newJob(ctx context.Context, o Options) (*job, error) {
	p, err := newPlan(o)
	if err != nil {
		return nil, err
	}
	return p.newJob(ctx, o)
}

func (p *plan) newJob(ctx context.Context, o Options) (*job, error) {
	j := &job{plan: p, options: o}
	j.options.Filter.MaxLength = cmp.Or(o.Filter.MaxLength, DefaultMaxLength)
	j.options.Filter.MaxRatio = cmp.Or(o.Filter.MaxRatio, DefaultMaxRatio)
	j.options.BPE = cmp.Or(o.BPE, BPEOptions{Size: DefaultBPESize})
	if o.BPE.From != "" || o.Base != nil {
		if err := j.loadSubwords(); err != nil {
			return nil, err
		}
	}
	return j, j.gather(ctx)
}

func (j *job) loadSubwords() (err error) {
	if base := j.options.Base; base != nil {
		j.subwords, j.options.BPE = base.Subwords, BPEOptions{}
	} else if j.subwords, err = bpe.Load(j.options.BPE.From); err != nil {
		return fmt.Errorf("bpe.from: %w", err)
	} else {
		j.inputs = append(j.inputs, Input{roleBPE, j.options.BPE.From, cache.Key(j.subwords.Bytes())})
	}
	if j.tagged {
		j.subwords, err = j.subwords.WithLanguages(j.tagLanguages()...)
	}
	return err
}

// gather finds and hashes the plan's files.
func (j *job) gather(ctx context.Context) (err error) {
	for _, notice := range j.notices {
		j.options.Progress.Printf("%s", notice)
	}
	if j.cache, err = cache.New(j.options.CacheDir, j.options.Progress); err != nil {
		return err
	}
	l, err := newLocator(ctx, j.options, j.cache)
	if err != nil {
		return err
	}
	if err := l.locateCorpora(ctx, j.plan); err != nil {
		return err
	}
	j.options.Pinned.Files = cmp.Or(j.options.Pinned.Files, new(FileLog))
	for _, s := range j.sources() {
		if err := j.options.Pinned.Files.check(j.options.Root, s); err != nil {
			return err
		}
		for _, f := range s.files {
			j.inputs = append(j.inputs, Input{s.role, f.given, f.sha256})
		}
	}
	return nil
}

// checkUnchanged keeps text that changed after it was hashed from being cached under the old hash.
func (j *job) checkUnchanged(ctx context.Context) error {
	var files []file
	for _, s := range sourcesOf(j.columns) {
		files = append(files, s.files...)
	}
	return inParallel(len(files), parallelFiles, func(i int) error {
		f := files[i]
		sum, err := j.cache.Hash(ctx, f.local)
		if err == nil && sum != f.sha256 {
			return fmt.Errorf("%s changed while it was being read; run again once it is complete", f.name)
		}
		return err
	})
}

// fingerprint hashes all that shapes the encoded corpus, and no name or path.
func (j *job) fingerprint() (string, error) {
	type sourceKey struct {
		Files               [][2]string // format and SHA-256
		Languages, Columns  []string
		MaxLines, SkipLines int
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
	o := j.options
	key := struct {
		Version  int
		Corpora  []corpusKey
		Text     lang.Rules
		BPE      BPEOptions
		Filter   Filter
		Sampling Sampling
		Seed     uint64
	}{Version: firstFingerprint + j.version - firstVersion, Text: o.Text, BPE: o.BPE, Filter: o.Filter}
	for _, c := range slices.Concat(j.train, j.extra, j.scored) {
		k := corpusKey{c.role, nil, c.directions, c.weight, c.heldOut, c.holdout, c.columns[0].index}
		for _, s := range sourcesOf(c.columns) {
			var files [][2]string
			for _, f := range s.files {
				files = append(files, [2]string{s.request.FormatOf(f.name), f.sha256})
			}
			k.Sources = append(k.Sources, sourceKey{files, s.request.Languages, s.request.Columns, s.maxLines, s.skipLines})
		}
		key.Corpora = append(key.Corpora, k)
		if c.heldOut && j.version == firstVersion {
			key.Seed = o.Seed
		}
	}
	if j.subwords != nil {
		key.BPE.From = cache.Key(j.subwords.Bytes())
	} else if len(j.realStreams()) > 1 {
		key.Sampling = o.Sampling
	}
	content, err := json.Marshal(key)
	return cache.Key(content), err
}

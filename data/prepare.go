package data

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"strings"

	"github.com/tolk-mt/tolk/bpe"
	"github.com/tolk-mt/tolk/data/internal/cache"
	"github.com/tolk-mt/tolk/data/read"
	"github.com/tolk-mt/tolk/data/synthetic"
)

// preparation is a layout whose files are at hand.
type preparation struct {
	*layout
	options  Options // with defaults filled in
	cache    *cache.Cache
	locator  *read.Locator
	inputs   []Input
	tables   []table    // for each of layout.scored, once read; nil for one that is to be drawn
	subwords *bpe.Model // nil unless given
}

// Prepare fetches, checks, cleans and encodes the corpora, or finds that work in the cache.
// The caller closes the result.
func Prepare(ctx context.Context, o Options) (*Prepared, error) {
	l, err := newLayout(o)
	if err != nil {
		return nil, err
	}
	prep, err := newPreparation(ctx, l, o)
	if err != nil {
		return nil, err
	}
	if err := prep.readTables(); err != nil {
		return nil, err
	}
	fingerprint, err := prep.fingerprint()
	if err != nil {
		return nil, err
	}
	p, err := prep.openOrBuild(ctx, fingerprint)
	if err != nil {
		return nil, err
	}
	p.Fingerprint = fingerprint
	return p, nil
}

// Inputs returns what [Prepared.Inputs] would be. It fetches and hashes the files, and parses none.
func Inputs(ctx context.Context, o Options) ([]Input, error) {
	l, err := newLayout(o)
	if err != nil {
		return nil, err
	}
	prep, err := newPreparation(ctx, l, o)
	if err != nil {
		return nil, err
	}
	return prep.inputs, nil
}

func newPreparation(ctx context.Context, l *layout, o Options) (*preparation, error) {
	o.Filter = o.Filter.WithDefaults()
	o.BPE = cmp.Or(o.BPE, BPEOptions{Size: DefaultBPESize})
	if o.Threads <= 0 {
		o.Threads = runtime.GOMAXPROCS(0)
	}
	prep := &preparation{layout: l, options: o}
	if err := prep.loadSubwords(); err != nil {
		return nil, err
	}
	if err := prep.locate(ctx); err != nil {
		return nil, err
	}
	return prep, prep.avoidSeen()
}

// loadSubwords takes those of the base model or of bpe.from, if there is either.
func (prep *preparation) loadSubwords() (err error) {
	switch o := &prep.options; {
	case o.Base != nil:
		prep.subwords, o.BPE = o.Base.Subwords, BPEOptions{}
	case o.BPE.From != "":
		prep.subwords, err = bpe.Load(o.BPE.From)
		if err != nil {
			return fmt.Errorf("bpe.from: %w", err)
		}
		prep.inputs = append(prep.inputs, Input{roleBPE, o.BPE.From, cache.Key(prep.subwords.Bytes())})
	default:
		return nil
	}
	if prep.tagged {
		prep.subwords, err = prep.subwords.WithLanguages(prep.tagLanguages()...)
	}
	return err
}

// locate finds and hashes the layout's files.
func (prep *preparation) locate(ctx context.Context) (err error) {
	o := &prep.options
	for _, notice := range prep.notices {
		o.Progress.Printf("%s", notice)
	}
	prep.cache, err = cache.New(o.CacheDir, o.Progress)
	if err != nil {
		return err
	}
	prep.locator, err = prep.newLocator(ctx)
	if err != nil {
		return err
	}
	var corpora []read.Corpus
	for _, c := range prep.withFiles() {
		corpora = append(corpora, c.files())
	}
	if err := prep.locator.Locate(ctx, corpora...); err != nil {
		return err
	}
	o.Pinned.Files = cmp.Or(o.Pinned.Files, new(FileLog))
	for _, s := range sourcesOf(prep.withFiles()...) {
		if err := o.Pinned.Files.check(o.Root, s); err != nil {
			return err
		}
		for _, f := range s.Files {
			prep.inputs = append(prep.inputs, Input{s.role, f.Given, f.SHA256})
		}
	}
	return nil
}

// newLocator writes the quickstart's corpus into the cache, if that is the root.
func (prep *preparation) newLocator(ctx context.Context) (_ *read.Locator, err error) {
	o := prep.options
	root := o.Root
	if root == QuickstartRoot {
		root, err = prep.cache.Folder(ctx, "quickstart", synthetic.Generate().Files())
	} else if strings.HasPrefix(root, "builtin:") {
		err = fmt.Errorf("data.root: there is no corpus %s; the only one built in is %s", root, QuickstartRoot)
	}
	if err != nil {
		return nil, err
	}
	checksums := map[string]string{}
	for _, c := range o.Checksums {
		checksums[read.RedactURL(c.Path)] = c.SHA256
	}
	return read.NewLocator(read.LocatorOptions{
		Root: root, Checksums: checksums, CacheDir: o.CacheDir, Progress: o.Progress,
	})
}

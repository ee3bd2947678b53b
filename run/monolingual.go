package run

import (
	"context"
	"errors"

	"github.com/tolk-mt/tolk/data"
)

// firstRoundData leaves out the monolingual text that was added later, which would give round 0 other subwords.
func (b *beginning) firstRoundData(o data.Options) data.Options {
	if len(o.Monolingual) > b.Monolingual {
		o.Monolingual, o.Backtranslation = o.Monolingual[:max(0, b.Monolingual)], nil
	}
	return o
}

// hasAddedText reports whether there is monolingual text that round 0 does not read.
func (o Options) hasAddedText() bool { return len(o.Data.Monolingual) > o.began.Monolingual }

// inputs hashes the files that the run reads, in the order of its manifest.
func (o Options) inputs(ctx context.Context) ([]data.Input, error) {
	files := o.DataWithBase()
	if o.Backtranslation.Rounds == 0 {
		files = o.began.firstRoundData(files)
	}
	files.Threads, files.Progress = o.Threads, o.Progress
	return data.Inputs(ctx, files)
}

// openData prepares the corpus of round 0 and gives it any text that was added for the rounds.
// It returns the manifest that describes them, and a function that closes both.
func openData(ctx context.Context, o Options) (*runCorpus, manifest, func() error, error) {
	first := o
	first.Data = o.began.firstRoundData(o.Data)
	c, err := openCorpus(ctx, first)
	if err != nil {
		return nil, manifest{}, nil, err
	}
	m := newManifest(o, c)
	if !o.hasAddedText() || o.Backtranslation.Rounds == 0 {
		return c, m, c.Close, nil
	}
	added, err := c.prepareAddedText(ctx, o)
	if err == nil {
		c.Monolingual, c.Backtranslated = added.Monolingual, added.Backtranslated
		m.Inputs, err = o.inputs(ctx)
	}
	closeBoth := func() error { return errors.Join(c.Close(), added.Close()) }
	if err != nil {
		return nil, manifest{}, nil, errors.Join(err, closeBoth())
	}
	return c, m, closeBoth, nil
}

// prepareAddedText prepares all the text with the subwords of round 0.
func (c *runCorpus) prepareAddedText(ctx context.Context, o Options) (_ *data.Prepared, err error) {
	o.Data.Pinned = c.Pinned
	if o.Base, err = c.newModel(o); err != nil {
		return nil, err
	}
	return Prepare(ctx, o)
}

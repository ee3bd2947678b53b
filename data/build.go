package data

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"unsafe"

	"github.com/tolk-mt/tolk/bpe"
	"github.com/tolk-mt/tolk/data/clean"
	"github.com/tolk-mt/tolk/data/inspect"
	"github.com/tolk-mt/tolk/data/internal/cache"
	"github.com/tolk-mt/tolk/data/internal/store"
	"github.com/tolk-mt/tolk/data/internal/sweep"
	"github.com/tolk-mt/tolk/data/read"
)

// builder makes an encoded corpus in passes over a mapped copy of the text.
type builder struct {
	*preparation
	out     *store.Store
	text    []mappedText // by column
	cleaner *clean.Cleaner
	summary summary
}

// mappedText gives the lines of a column where they are mapped, so they must not outlast the builder.
type mappedText struct{ store.Rows[byte] }

func (t *mappedText) At(line int) string {
	text := t.Rows.At(line)
	return unsafe.String(unsafe.SliceData(text), len(text))
}

func (t *mappedText) all(yield func(string) bool) {
	for line := range t.Len() {
		if !yield(t.At(line)) {
			return
		}
	}
}

// build writes the encoded corpus into dir, or leaves nothing there.
func (prep *preparation) build(ctx context.Context, dir string) error {
	return prep.withCleanText(ctx, dir, func(b *builder) error {
		rewrite := b.rewriter()
		for column := range b.text {
			b.summary.Entities = append(b.summary.Entities, inspect.CountEntities(b.text[column].all, rewrite))
		}
		subwords, err := b.split(ctx)
		if err != nil {
			return err
		}
		return b.commit(subwords)
	})
}

// rewriter returns the function that applies the text rules.
func (prep *preparation) rewriter() func(string) string {
	rewrite, _ := prep.options.Text.Compile() // the layout has checked them
	return rewrite
}

// withCleanText calls finish once the text is read, and judged as far as it can be without subwords.
// The store in dir is removed if anything fails.
func (prep *preparation) withCleanText(ctx context.Context, dir string, finish func(*builder) error) (err error) {
	out, err := store.Create(dir)
	if err != nil {
		return cache.Unwritable(err)
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, out.Remove())
		} else {
			err = out.Close()
		}
	}()
	scratch, err := store.Create(filepath.Join(dir, "text"))
	if err != nil {
		return cache.Unwritable(err)
	}
	defer func() { err = errors.Join(err, scratch.Remove()) }()

	b := &builder{preparation: prep, out: out}
	verdicts, err := b.copyText(ctx, scratch)
	if err != nil {
		return err
	}
	if err := prep.checkUnchanged(ctx); err != nil {
		return err
	}
	if err := b.clean(ctx, verdicts); err != nil {
		return err
	}
	return finish(b)
}

// checkUnchanged keeps text that changed after it was hashed from being cached under the old hash.
func (prep *preparation) checkUnchanged(ctx context.Context) error {
	var files []read.LocalFile
	for _, s := range sourcesOf(prep.trained()...) {
		files = append(files, s.Files...)
	}
	return prep.locator.CheckUnchanged(ctx, files)
}

// clean goes on from what reading found wrong with each column's lines.
func (b *builder) clean(ctx context.Context, verdicts [][]clean.Verdict) (err error) {
	var columns []clean.Column
	for i, col := range b.columns {
		columns = append(columns, clean.Column{
			Language: col.language, Lines: &b.text[i], Verdicts: verdicts[i], Synthetic: col.source.role == roleSynthetic,
		})
	}
	var streams []clean.Stream
	for _, s := range b.streams {
		streams = append(streams, clean.Stream{Source: s.source, Target: s.target})
	}
	o := b.options
	b.cleaner, err = clean.New(columns, streams, clean.Options{
		Filter: o.Filter, Text: o.Text, Languages: languagesOf(b.directions),
		Version: b.version, Seed: o.Seed, Threads: o.Threads, Progress: o.Progress,
	})
	if err != nil {
		return err
	}
	if err := b.holdOut(); err != nil {
		return err
	}
	return b.cleaner.Screen(ctx)
}

// holdOut reserves the sentences of the dev and test files, and then takes out the held-out sets.
func (b *builder) holdOut() (err error) {
	for i, c := range b.scored {
		if !c.heldOut {
			b.cleaner.Reserve(b.tables[i])
		}
	}
	b.summary.HeldOut = make([]table, len(b.scored))
	for i, c := range b.scored {
		if !c.heldOut {
			continue
		}
		var columns []int
		for _, col := range c.columns {
			columns = append(columns, col.index)
		}
		b.summary.HeldOut[i], err = b.cleaner.HoldOut(columns, c.holdout, b.tables[i])
		if err != nil {
			return fmt.Errorf("data.%s: %s %w; lower holdout", c.role, c.name, err)
		}
	}
	return nil
}

// split encodes the text with the subwords that are given, or else with those that it learns.
func (b *builder) split(ctx context.Context) (subwords *bpe.Model, err error) {
	subwords = b.subwords
	if subwords == nil {
		subwords, err = b.learnSubwords(ctx)
	}
	if err != nil {
		return nil, err
	}
	return subwords, b.encode(ctx, subwords)
}

func (b *builder) commit(subwords *bpe.Model) error {
	content, err := json.Marshal(b.summary)
	if err != nil {
		return err
	}
	err = errors.Join(store.Put(b.out, summaryArray, content), store.Put(b.out, subwordsArray, subwords.Bytes()))
	if err == nil {
		err = b.out.Commit()
	}
	if err != nil {
		return cache.Unwritable(err)
	}
	return nil
}

// startPass opens a progress bar for one pass over every column.
func (b *builder) startPass(label string) *sweep.Pass {
	var lines int64
	for _, text := range b.text {
		lines += int64(text.Len())
	}
	return sweep.Start(b.options.Progress, label, lines, b.options.Threads)
}

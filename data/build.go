package data

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"unsafe"

	"github.com/tolk-mt/tolk/bpe"
	"github.com/tolk-mt/tolk/data/internal/cache"
	"github.com/tolk-mt/tolk/data/internal/store"
)

// The arrays of an encoded corpus.
const (
	summaryArray  = "summary.json"
	subwordsArray = "bpe.model"
)

// idsArray holds a row for each line of a column: its pieces, or nothing if it was left out.
func idsArray(column int) string { return fmt.Sprintf("column-%d.ids", column) }

// keptArray holds the lines that a stream keeps, in order.
func keptArray(stream int) string { return fmt.Sprintf("stream-%d.lines", stream) }

// summary is what an encoded corpus holds beside its arrays. It has no name or path, because runs
// that differ only in those share it.
type summary struct {
	Streams  []streamSummary
	HeldOut  []table       // for each of plan.scored
	Remarks  [][]remark    // for each training source
	Entities []entityTally // for each column
	Notices  []string
}

type streamSummary struct {
	Read    int
	Dropped map[Reason]int
	// SharedWithUnasked counts the overlapping pairs that have just one side in an unasked-for dev set.
	SharedWithUnasked int
	// Lengths are in pieces.
	TargetPieces                 int64
	LongestSource, LongestTarget int
}

// builder makes an encoded corpus in passes over a mapped copy of the text. It holds a byte a line
// in memory, and 12 more while it looks for duplicates.
type builder struct {
	*plan
	options Options
	rules   func(string) string
	threads int

	// Indexed by column.
	text     []store.Rows[byte]
	verdicts [][]verdict
	// pairVerdicts are indexed by stream.
	pairVerdicts [][]verdict

	// reserved holds every dev and test sentence, and unasked those of the dev sets that were not asked for.
	reserved, unasked sentenceSet
	summary           summary
}

// build writes the encoded corpus into dir, or leaves nothing there. It learns subwords if the job has none.
func (j *job) build(ctx context.Context, dir string) error {
	return j.withScreenedText(ctx, dir, func(b *builder, out *store.Store) error {
		b.tallyEntities()
		subwords, err := b.split(ctx, j.subwords, out)
		if err != nil {
			return err
		}
		return b.commit(subwords, out)
	})
}

// withScreenedText calls finish once the text is read, and judged as far as it can be without subwords.
// The store in dir is removed if anything fails.
func (j *job) withScreenedText(ctx context.Context, dir string, finish func(*builder, *store.Store) error) (err error) {
	b := &builder{plan: j.plan, options: j.options, threads: j.options.Threads}
	b.reserved, b.unasked = sentenceSet{}, sentenceSet{}
	b.pairVerdicts = make([][]verdict, len(b.streams))
	if b.threads <= 0 {
		b.threads = runtime.GOMAXPROCS(0)
	}
	if b.rules, err = j.options.Text.Compile(); err != nil {
		return err
	}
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

	if err := b.copyText(ctx, scratch, out); err != nil {
		return err
	}
	if err := j.checkUnchanged(ctx); err != nil {
		return err
	}
	if err := b.holdOut(j.tables); err != nil {
		return err
	}
	if err := b.screen(ctx); err != nil {
		return err
	}
	if j.options.Filter.DropWrongLanguage {
		if err := b.screenLanguages(ctx); err != nil {
			return err
		}
	}
	if err := b.screenPairs(ctx); err != nil {
		return err
	}
	return finish(b, out)
}

// split encodes the text with the given subwords, or if there are none with those that it learns.
func (b *builder) split(ctx context.Context, subwords *bpe.Model, out *store.Store) (_ *bpe.Model, err error) {
	if subwords == nil {
		if subwords, err = b.learnSubwords(ctx); err != nil {
			return nil, err
		}
	}
	return subwords, b.encode(ctx, subwords, out)
}

func (b *builder) commit(subwords *bpe.Model, out *store.Store) error {
	content, err := json.Marshal(b.summary)
	if err != nil {
		return err
	}
	if err = errors.Join(store.Put(out, summaryArray, content), store.Put(out, subwordsArray, subwords.Bytes())); err == nil {
		err = out.Commit()
	}
	if err != nil {
		return cache.Unwritable(err)
	}
	return nil
}

// raw returns a line of a column where it is mapped, so the string must not outlast the builder.
func (b *builder) raw(column, line int) string {
	text := b.text[column].At(line)
	return unsafe.String(unsafe.SliceData(text), len(text))
}

// line is raw after the text rules.
func (b *builder) line(column, line int) string { return b.rules(b.raw(column, line)) }

// startSweep opens a progress bar for one pass over every column.
func (b *builder) startSweep(label string) (s sweep, finish func()) {
	var total, done int64
	for _, text := range b.text {
		total += int64(text.Len())
	}
	bar := b.options.Progress.Start(label, total)
	return sweep{b.threads, func(lines int) {
		done += int64(lines)
		bar.Set(done, "")
	}}, bar.Finish
}

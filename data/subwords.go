package data

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/tolk-mt/tolk/bpe"
	"github.com/tolk-mt/tolk/data/internal/cache"
	"github.com/tolk-mt/tolk/data/internal/store"
	"github.com/tolk-mt/tolk/internal/parallel"
	"github.com/tolk-mt/tolk/internal/shuffle"
)

const (
	// weightUnit is the weight of a column whose lines count once each.
	weightUnit = 16
	// maxWeight keeps word counts far from overflowing, however lopsided the shares.
	maxWeight = 1e6
	// monolingualExcess is how many times the parallel corpora a monolingual text may be before it is thinned.
	monolingualExcess = 4
	// learnedBytes is about the most text that subwords are learned from. Learning takes some 50
	// bytes of memory for each character of the distinct words.
	learnedBytes = 64 << 20
)

// learnSubwords learns joint subwords from the lines that screening kept.
func (b *builder) learnSubwords(ctx context.Context) (*bpe.Model, error) {
	counter, err := b.countWords(ctx)
	if err != nil {
		return nil, err
	}
	return bpe.Learn(ctx, counter, bpe.LearnOptions{
		Size:      b.options.BPE.Size,
		Merges:    b.options.BPE.Merges,
		Languages: b.tagLanguages(),
		Notice:    func(text string) { b.summary.Notices = append(b.summary.Notices, text) },
	})
}

func (b *builder) countWords(ctx context.Context) (*bpe.Counter, error) {
	weights, err := b.columnWeights()
	if err != nil {
		return nil, err
	}
	counters := make([]*bpe.Counter, b.threads)
	for i := range counters {
		counters[i] = bpe.NewCounter()
	}
	sweep, finish := b.startSweep("counting words")
	defer finish()
	sizes := make([]int, len(b.text))
	for column, text := range b.text {
		sizes[column] = text.Size()
	}
	for column, oneIn := range thinning(sizes, learnedBytes) {
		weight := weights[column] * int64(oneIn)
		streams := slices.DeleteFunc(slices.Clone(b.streams), func(s stream) bool { return s.source != column && s.target != column })
		err := sweep.run(ctx, b.text[column].Len(), func(worker, _, from, to int) {
			for line := from; line < to; line++ {
				if (oneIn == 1 || shuffle.Mix(0, uint64(line))%uint64(oneIn) == 0) &&
					slices.ContainsFunc(streams, func(s stream) bool { return b.verdict(s, line) == keep }) {
					// A weight of 1.5 counts lines once and twice in turn.
					times := weight*int64(line+1)/weightUnit - weight*int64(line)/weightUnit
					counters[worker].Add(b.line(column, line), times)
				}
			}
		}, nil)
		if err != nil {
			return nil, err
		}
	}
	for _, other := range counters[1:] {
		counters[0].Merge(other)
	}
	return counters[0], nil
}

// thinning says one in how many lines of each column fit in a budget. What a small column leaves of
// its even part goes to the larger ones.
func thinning(sizes []int, budget int) []int {
	part := budget
	for i, size := range slices.Sorted(slices.Values(sizes)) {
		if part = max(1, budget/(len(sizes)-i)); size > part {
			break
		}
		budget -= size
	}
	oneIn := make([]int, len(sizes))
	for i, size := range sizes {
		oneIn[i] = max(1, (size+part-1)/part)
	}
	return oneIn
}

// columnWeights says how often training will see each column's lines, in units of weightUnit for
// the least seen. UniMax is given one epoch, so that a larger budget keeps the same subwords.
func (b *builder) columnWeights() ([]int64, error) {
	sizes := make([]float64, len(b.streams))
	parallel := len(b.realStreams())
	for i, s := range b.streams {
		var t tally
		for line := range b.verdicts[s.source] {
			t[b.verdict(s, line)]++
		}
		if err := b.checkKept(s, t); err != nil {
			return nil, err
		}
		sizes[i] = float64(t[keep])
	}
	passes := make([]float64, len(b.columns)-len(b.extra)) // the others are monolingual
	for i, share := range b.shares(b.options.Sampling, sizes[:parallel], sum(sizes[:parallel])) {
		passes[b.streams[i].source] += share / sizes[i]
		passes[b.streams[i].target] += share / sizes[i]
	}
	least := max(slices.Min(passes), slices.Max(passes)/maxWeight)
	weights := make([]int64, len(b.columns))
	for column, p := range passes {
		weights[column] = int64(math.Round(weightUnit * max(1, p/least)))
	}
	for i, s := range b.streams[parallel:] {
		weights[s.source] = int64(max(1, weightUnit*min(1, monolingualExcess*sum(sizes[:parallel])/sizes[parallel+i])))
	}
	return weights, nil
}

// encode stores each column's pieces and each stream's kept lines.
func (b *builder) encode(ctx context.Context, subwords *bpe.Model, out *store.Store) error {
	sweep, finish := b.startSweep("encoding")
	defer finish()
	encoders := make([]*bpe.Encoder, b.threads)
	blocks := make([]encodedBlock, sweep.slots())
	ids := make([]store.Rows[int32], len(b.columns))
	for column := range b.columns {
		rows := store.NewRowWriter[int32](out, idsArray(column))
		err := sweep.run(ctx, b.text[column].Len(), func(worker, slot, from, to int) {
			if encoders[worker] == nil {
				encoders[worker] = subwords.NewEncoder()
			}
			blocks[slot] = b.encodeBlock(blocks[slot], encoders[worker], column, from, to)
		}, func(slot int) { blocks[slot].writeTo(rows) })
		if err != nil {
			return err
		}
		if ids[column], err = rows.Finish(); err != nil {
			return cache.Unwritable(err)
		}
	}
	parallel.Each(len(b.streams), b.threads, func(_, i int) {
		if s := b.streams[i]; s.twin == s.index {
			b.screenRatio(s, ids)
		}
	})
	if b.options.Filter.MinAlignment != nil {
		if err := b.screenAlignment(ctx, subwords, ids); err != nil {
			return err
		}
	}
	b.summary.Streams = make([]streamSummary, len(b.streams))
	return inParallel(len(b.streams), b.threads, func(i int) (err error) {
		b.summary.Streams[i], err = b.writeStream(b.streams[i], ids, out)
		return err
	})
}

// encodedBlock is consecutive lines: line i ends at ids[ends[i]].
type encodedBlock struct {
	ids  []int32
	ends []int
}

// encodeBlock reuses the memory of an old block, and marks the lines that prove too long.
func (b *builder) encodeBlock(old encodedBlock, encoder *bpe.Encoder, column, from, to int) encodedBlock {
	ids, ends := old.ids[:0], old.ends[:0]
	for line := from; line < to; line++ {
		if start := len(ids); b.verdicts[column][line] == keep {
			if ids = encoder.Append(ids, b.line(column, line)); len(ids)-start > b.options.Filter.MaxLength {
				ids, b.verdicts[column][line] = ids[:start], dropTooLong
			}
		}
		ends = append(ends, len(ids))
	}
	return encodedBlock{ids, ends}
}

func (e encodedBlock) writeTo(rows *store.RowWriter[int32]) {
	start := 0
	for _, end := range e.ends {
		rows.Append(e.ids[start:end])
		start = end
	}
}

func (p *plan) tagLanguages() []string {
	return slices.Sorted(slices.Values(languagesOf(p.directions)))
}

// prefix returns the tags that stand before the pieces of a stream's sources.
func (j *job) prefix(s stream, subwords *bpe.Model) ([]int32, error) {
	var tags []int32
	if j.tagged {
		tag, ok := subwords.LanguageTag(s.direction.To)
		if !ok {
			return nil, fmt.Errorf("the subword model has no tag for %s", s.direction.To)
		}
		tags = append(tags, tag)
	}
	// Without real pairs, a model would see the direction only with a tag that its users never give.
	if s.corpus.role == roleSynthetic && j.options.Backtranslation.Tagged && slices.Contains(j.realDirections(), s.direction) {
		if subwords.BackTranslationTag() < 0 {
			return nil, errors.New("the subword model has no tag for back-translation; set backtranslation.tagged to false")
		}
		tags = append(tags, subwords.BackTranslationTag())
	}
	return tags, nil
}

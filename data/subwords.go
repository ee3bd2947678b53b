package data

import (
	"context"
	"math"
	"slices"

	"github.com/tolk-mt/tolk/bpe"
	"github.com/tolk-mt/tolk/data/clean"
	"github.com/tolk-mt/tolk/data/internal/lists"
	"github.com/tolk-mt/tolk/data/internal/sweep"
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
	counters := make([]*bpe.Counter, b.options.Threads)
	for i := range counters {
		counters[i] = bpe.NewCounter()
	}
	pass := b.startPass("counting words")
	defer pass.Finish()
	sizes := make([]int, len(b.text))
	for column, text := range b.text {
		sizes[column] = text.Size()
	}
	for column, oneIn := range thinning(sizes, learnedBytes) {
		weight, isKept := weights[column]*int64(oneIn), b.keptByAny(column)
		err := pass.Run(ctx, b.text[column].Len(), func(block sweep.Block) {
			for line := block.From; line < block.To; line++ {
				isSampled := oneIn == 1 || shuffle.Mix(0, uint64(line))%uint64(oneIn) == 0
				if isSampled && isKept(line) {
					// A weight of 1.5 counts lines once and twice in turn.
					times := weight*int64(line+1)/weightUnit - weight*int64(line)/weightUnit
					counters[block.Worker].Add(b.cleaner.Line(column, line), times)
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

// keptByAny returns a test of whether some stream keeps a line of a column.
func (b *builder) keptByAny(column int) func(line int) bool {
	streams := slices.DeleteFunc(slices.Clone(b.streams), func(s stream) bool { return !s.has(column) })
	return func(line int) bool {
		return slices.ContainsFunc(streams, func(s stream) bool { return b.cleaner.Verdict(s.index, line) == clean.Keep })
	}
}

// thinning says one in how many lines of each column fit in a budget. What a small column leaves of
// its even part goes to the larger ones.
func thinning(sizes []int, budget int) []int {
	part := budget
	for i, size := range slices.Sorted(slices.Values(sizes)) {
		part = max(1, budget/(len(sizes)-i))
		if size > part {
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
	for i, s := range b.streams {
		kept, _, err := b.countKept(s)
		if err != nil {
			return nil, err
		}
		sizes[i] = float64(kept)
	}
	realSizes := sizes[:len(b.realStreams())]
	realPairs := lists.Sum(realSizes)
	passes := make([]float64, len(b.columns)-len(b.extra)) // the others are monolingual
	for i, share := range b.mixture(realSizes, realPairs).Shares() {
		passes[b.streams[i].source] += share / sizes[i]
		passes[b.streams[i].target] += share / sizes[i]
	}
	least := max(slices.Min(passes), slices.Max(passes)/maxWeight)
	weights := make([]int64, len(b.columns))
	for column, p := range passes {
		weights[column] = int64(math.Round(weightUnit * max(1, p/least)))
	}
	for _, s := range b.streams[len(realSizes):] {
		weights[s.source] = int64(max(1, weightUnit*min(1, monolingualExcess*realPairs/sizes[s.index])))
	}
	return weights, nil
}

func (l *layout) tagLanguages() []string {
	return slices.Sorted(slices.Values(languagesOf(l.directions)))
}

package translate

import (
	"cmp"
	"context"
	"math/bits"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/tolk-mt/tolk/model"
)

// searchAll decodes segments in batches of like length, longest first, on as many lanes as are free.
func (t *Translator) searchAll(ctx context.Context, segments []*segment, r request) error {
	slices.SortStableFunc(segments, func(a, b *segment) int { return cmp.Compare(len(b.source), len(a.source)) })
	rules, full, lanes := t.rules(r), t.capacity(segments, r), t.lanes.count
	// Batches of even size, as many for each lane, leave no lane idle at the end.
	size := ceilDiv(len(segments), lanes*max(1, ceilDiv(len(segments), lanes*r.batchSize)))
	brief := len(segments)*r.Beam <= briefHypotheses
	group, groupCtx := errgroup.WithContext(ctx)
	for rest := segments; len(rest) > 0; {
		batch := rest[:fitting(rest[:min(len(rest), size)], full, rules)]
		rest = rest[len(batch):]
		lane, err := t.lanes.take(groupCtx, brief)
		if err != nil {
			break
		}
		group.Go(func() error {
			defer lane.leave()
			return t.searchOne(groupCtx, lane, batch, t.least(batch, r, full), r)
		})
	}
	return cmp.Or(group.Wait(), ctx.Err())
}

// searchOne decodes a batch.
func (t *Translator) searchOne(
	ctx context.Context, lane *lane, batch []*segment, need model.DecodingCapacity, r request,
) error {
	d, err := t.decoders.take(need)
	if err != nil {
		return err
	}
	defer t.decoders.put(d)
	d.beforeRun = func() error { return lane.giveWay(ctx) }
	defer func() { d.beforeRun = nil }()
	d.list(batch, r.shortlist)
	if err := searchBatch(ctx, d, batch, t.rules(r)); err != nil || !r.alignments {
		return err
	}
	return d.attend(batch, t.model.BOS)
}

// capacity sizes a decoder for full batches of ordinary sentences, and for the longest one alone.
// Only given text can be longer than the model allows; its length is rounded up, so that a decoder lasts.
func (t *Translator) capacity(segments []*segment, r request) model.DecodingCapacity {
	const ordinary = 32 // pieces
	rules, source, target := t.rules(r), longestSource(t.model), r.MaxLength(longestSource(t.model))
	for _, s := range segments {
		if len(s.source) > source {
			source = 1 << bits.Len(uint(len(s.source)))
		}
		if limit := rules.limit(s); limit > target {
			target = 1 << bits.Len(uint(limit))
		}
	}
	slots := r.Beam * max(target, r.batchSize*r.MaxLength(ordinary))
	banned := r.batchSize * r.bannedByPrefix(t.model.Vocabulary)
	if r.noRepeat > 0 {
		banned += slots
	}
	return model.DecodingCapacity{
		Sentences: r.batchSize, Hypotheses: r.batchSize * r.Beam, Choices: min(r.Beam, mostChoices, t.model.Vocabulary),
		SourceTokens: max(source, r.batchSize*2*ordinary),
		Slots:        slots,
		Length:       max(source, target),
		Drawing:      r.sampling.drawing(t.model.Vocabulary),
		Listed:       r.shortlist != nil, Banned: banned,
	}
}

// least returns the first of a few sizes, up to full, that holds a batch. A small decoder starts sooner.
func (t *Translator) least(batch []*segment, r request, full model.DecodingCapacity) model.DecodingCapacity {
	for r.batchSize = 1; 2*r.batchSize <= full.Sentences; r.batchSize *= 4 {
		if small := t.capacity(batch, r); fitting(batch, small, t.rules(r)) == len(batch) {
			return small
		}
	}
	return full
}

// fitting returns how many of the segments make one batch.
func fitting(segments []*segment, capacity model.DecodingCapacity, r rules) int {
	tokens, slots := 0, 0
	for i, s := range segments {
		tokens, slots = tokens+len(s.source), slots+r.Beam*r.limit(s)
		if i == capacity.Sentences || tokens > capacity.SourceTokens || slots > capacity.Slots {
			return i
		}
	}
	return len(segments)
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

func (t *Translator) rules(r request) rules {
	return rules{
		Search: r.Search, nBest: r.nBest, bos: t.model.BOS, classes: t.classes,
		noRepeat: r.noRepeat, banning: r.noRepeat > 0 || r.prefix.forces(), spell: t.spell,
	}
}

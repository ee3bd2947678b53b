package neural

import (
	"cmp"
	"context"
	"math/bits"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/tolk-mt/tolk/model"
)

// searchAll decodes parts in batches of like length, longest first, on as many lanes as are free.
func (s *System) searchAll(ctx context.Context, parts []*part, r request) error {
	slices.SortStableFunc(parts, func(a, b *part) int { return cmp.Compare(len(b.source), len(a.source)) })
	rules := s.rules(r)
	full := s.capacity(parts, r)
	// Batches of even size, as many for each lane, leave no lane idle at the end.
	batchesPerLane := max(1, ceilDiv(len(parts), s.lanes.count*r.batchSize))
	size := ceilDiv(len(parts), s.lanes.count*batchesPerLane)
	brief := len(parts)*r.Beam <= briefHypotheses
	group, groupCtx := errgroup.WithContext(ctx)
	for rest := parts; len(rest) > 0; {
		batch := rest[:fitting(rest[:min(len(rest), size)], full, rules)]
		rest = rest[len(batch):]
		lane, err := s.lanes.take(groupCtx, brief)
		if err != nil {
			break
		}
		group.Go(func() error {
			defer lane.leave()
			return s.searchOne(groupCtx, lane, batch, s.least(batch, r, full), r)
		})
	}
	return cmp.Or(group.Wait(), ctx.Err())
}

// searchOne decodes a batch.
func (s *System) searchOne(
	ctx context.Context, lane *lane, batch []*part, need model.DecodingCapacity, r request,
) error {
	d, err := s.decoders.take(need)
	if err != nil {
		return err
	}
	defer s.decoders.put(d)
	d.beforeRun = func() error { return lane.giveWay(ctx) }
	defer func() { d.beforeRun = nil }()
	d.list(batch, r.shortlist)
	err = searchBatch(ctx, d, batch, s.rules(r))
	if err != nil || !r.alignments {
		return err
	}
	return d.attend(batch, s.model.Template().Start())
}

// capacity sizes a decoder for full batches of ordinary sentences, and for the longest one alone.
// Only given text can be longer than the model allows; its length is rounded up, so that a decoder lasts.
func (s *System) capacity(parts []*part, r request) model.DecodingCapacity {
	const ordinary = 32 // pieces
	rules := s.rules(r)
	source := longestSource(s.model)
	target := r.MaxLength(source)
	for _, p := range parts {
		if len(p.source) > source {
			source = 1 << bits.Len(uint(len(p.source)))
		}
		if limit := rules.limit(p); limit > target {
			target = 1 << bits.Len(uint(limit))
		}
	}
	slots := r.Beam * max(target, r.batchSize*r.MaxLength(ordinary))
	banned := r.batchSize * r.bannedByPrefix(s.model.Vocabulary)
	if r.noRepeat > 0 {
		banned += slots
	}
	return model.DecodingCapacity{
		Sentences:    r.batchSize,
		Hypotheses:   r.batchSize * r.Beam,
		Choices:      min(r.Beam, mostChoices, s.model.Vocabulary),
		SourceTokens: max(source, r.batchSize*2*ordinary),
		Slots:        slots,
		Length:       max(source, target),
		Drawing:      drawing(r.sampling, s.model.Vocabulary),
		Listed:       r.shortlist != nil,
		Banned:       banned,
	}
}

// least returns the first of a few sizes, up to full, that holds a batch. A small decoder starts sooner.
func (s *System) least(batch []*part, r request, full model.DecodingCapacity) model.DecodingCapacity {
	for r.batchSize = 1; 2*r.batchSize <= full.Sentences; r.batchSize *= 4 {
		if small := s.capacity(batch, r); fitting(batch, small, s.rules(r)) == len(batch) {
			return small
		}
	}
	return full
}

// fitting returns how many of the parts make one batch.
func fitting(parts []*part, capacity model.DecodingCapacity, r rules) int {
	tokens, slots := 0, 0
	for i, p := range parts {
		tokens += len(p.source)
		slots += r.Beam * r.limit(p)
		if i == capacity.Sentences || tokens > capacity.SourceTokens || slots > capacity.Slots {
			return i
		}
	}
	return len(parts)
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

func (s *System) rules(r request) rules {
	return rules{
		Search: r.Search, nBest: r.nBest, start: s.model.Template().Start(), classes: s.classes,
		noRepeat: r.noRepeat, banning: r.noRepeat > 0 || r.prefix.Forces(), spell: s.spell,
	}
}

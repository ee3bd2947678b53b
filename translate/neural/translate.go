package neural

import (
	"context"
	"slices"
	"strings"

	"github.com/tolk-mt/tolk/translate/system"
)

// Translate implements [system.System].
func (s *System) Translate(
	ctx context.Context, segments []system.Segment, asked system.Request,
) ([][]system.Hypothesis, error) {
	return s.TranslateParts(ctx, segments, asked, nil)
}

// TranslateParts implements [system.Divider]. Without a choice, it keeps what search found.
func (s *System) TranslateParts(
	ctx context.Context, segments []system.Segment, asked system.Request, choose system.Choice,
) ([][]system.Hypothesis, error) {
	r, err := s.resolve(asked)
	if err == nil && asked.Shortlist {
		r.shortlist, err = s.section(asked)
	}
	if err != nil {
		return nil, err
	}
	divided, all, err := s.divide(ctx, segments, r)
	if err != nil {
		return nil, err
	}
	if err := s.decode(ctx, all, r); err != nil {
		return nil, err
	}
	if choose != nil {
		if err := s.keepChosen(ctx, all, choose); err != nil {
			return nil, err
		}
	}
	lists := make([][]system.Hypothesis, len(segments))
	for i, lines := range divided {
		lists[i] = join(lines)
		if r.alignments {
			addLinks(s.model, s.rewrite(segments[i].Text), slices.Concat(lines...), lists[i])
		}
	}
	return lists, nil
}

// divide returns the parts of each line of each segment, ready for search, and all of them in one list.
func (s *System) divide(
	ctx context.Context, segments []system.Segment, r request,
) (divided [][][]*part, all []*part, err error) {
	splitter, prefixes := newSplitter(s.model, r.direction), s.newPrefixer()
	divided = make([][][]*part, len(segments))
	for i, segment := range segments {
		first := len(all)
		for line := range strings.SplitSeq(segment.Text, "\n") {
			if err := ctx.Err(); err != nil {
				return nil, nil, err
			}
			parts := splitter.split(s.rewrite(line))
			divided[i] = append(divided[i], parts)
			all = append(all, parts...)
		}
		own := all[first:]
		if r.sampling != nil {
			seed(own, *r.sampling, segment.Place)
		}
		if r.prefix != nil && len(own) > 0 {
			text, name := r.prefix.For(segment)
			if err := prefixes.force(own[0], text, name); err != nil {
				return nil, nil, err
			}
		}
	}
	return divided, all, nil
}

// decode gives each part its results.
func (s *System) decode(ctx context.Context, parts []*part, r request) error {
	if r.sampling == nil {
		return s.searchAll(ctx, parts, r)
	}
	one := r
	one.nBest = 1
	return drawAll(parts, r.nBest, func(copies []*part) error { return s.searchAll(ctx, copies, one) })
}

// keepChosen leaves each part the results that a choice keeps, with their new scores.
// What the length limit cut short is a candidate only where nothing ended.
func (s *System) keepChosen(ctx context.Context, parts []*part, choose system.Choice) error {
	sources := make([]string, len(parts))
	candidates := make([][]system.Hypothesis, len(parts))
	for i, p := range parts {
		if slices.ContainsFunc(p.results, func(r result) bool { return r.ended }) {
			p.results = slices.DeleteFunc(p.results, func(r result) bool { return !r.ended })
		}
		sources[i] = s.model.Tokenizer.Decode(p.source)
		candidates[i] = join([][]*part{{p}})
	}
	chosen, err := choose(ctx, sources, candidates)
	if err != nil {
		return err
	}
	for i, p := range parts {
		kept := make([]result, len(chosen[i]))
		for rank, c := range chosen[i] {
			kept[rank] = p.results[c.Index]
			kept[rank].score = c.Score
		}
		p.results = kept
	}
	return nil
}

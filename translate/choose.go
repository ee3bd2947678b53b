package translate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tolk-mt/tolk/model"
)

// DefaultSamples is the number of [Options.Candidates] that are drawn.
const DefaultSamples = 32

func (o Options) chooses() bool { return o.MBR || o.Rerank != nil }

// candidates returns how many results search is to find so that n can be returned.
func (o Options) candidates(n int, defaults model.Search) (int, error) {
	switch {
	case !o.chooses() && o.Candidates != 0:
		return 0, errors.New("candidates are for MBR or reranking; choose one of those, or leave the number out")
	case !o.chooses():
		return n, nil
	case o.MBR && o.Rerank != nil:
		return 0, errors.New("MBR and reranking are alternatives; choose one")
	}
	count := cmp.Or(o.Candidates, o.Beam, min(model.MaxBeam, max(n, defaults.Beam)))
	if o.Sampling != nil {
		count = cmp.Or(o.Candidates, min(model.MaxBeam, max(n, DefaultSamples)))
	}
	switch {
	case count < 2 || count > model.MaxBeam:
		return 0, fmt.Errorf("cannot choose among %d candidates; ask for 2 to %d, or as wide a beam", count, model.MaxBeam)
	case n < 1 || n > count:
		return 0, fmt.Errorf("cannot give the %d best of %d candidates; ask for 1 to %d", n, count, count)
	}
	return count, nil
}

// distinct keeps the best of the results that spell one text. What the length limit cut
// short counts only where nothing ended.
func distinct(s *segment) (all []result) {
	someEnded := slices.ContainsFunc(s.results, func(r result) bool { return r.ended })
	seen := map[string]bool{}
	for _, r := range s.results {
		if !seen[r.text] && (r.ended || !someEnded) {
			all, seen[r.text] = append(all, r), true
		}
	}
	return all
}

// choose scores each segment's results anew, if the request says how, and keeps the best.
func (t *Translator) choose(ctx context.Context, segments []*segment, r request) (err error) {
	if !r.mbr && r.rerank == nil {
		return nil
	}
	candidates := make([][]result, len(segments))
	for i, s := range segments {
		candidates[i] = distinct(s)
	}
	if r.mbr {
		err = rescoreByRisk(ctx, candidates, t.threads)
	} else {
		err = r.rerank.rescore(ctx, t, segments, candidates)
	}
	for i, s := range segments {
		s.results = candidates[i]
		slices.SortStableFunc(s.results, betterFirst)
		s.results = s.results[:min(len(s.results), r.kept)]
	}
	return err
}

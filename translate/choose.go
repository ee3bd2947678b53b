package translate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/translate/system"
)

// DefaultSamples is the number of [Options.Candidates] that are drawn.
const DefaultSamples = 32

// CandidateTemperature is the default one for drawing candidates. It keeps them clear of the unlikely pieces
// that label smoothing makes room for.
const CandidateTemperature = 0.5

const mostCandidates = model.MaxBeam

func (o Options) chooses() bool { return o.MBR || o.Rerank != nil }

// candidates returns how many hypotheses a system with the given beam is to find so that n can be returned.
func (o Options) candidates(n, beam int) (int, error) {
	switch {
	case !o.chooses() && o.Candidates != 0:
		return 0, errors.New("candidates are for MBR or reranking; choose one of those, or leave the number out")
	case !o.chooses():
		return n, nil
	case o.MBR && o.Rerank != nil:
		return 0, errors.New("MBR and reranking are alternatives; choose one")
	}
	count := cmp.Or(o.Candidates, o.Beam, min(mostCandidates, max(n, beam)))
	if o.Sampling != nil {
		count = cmp.Or(o.Candidates, min(mostCandidates, max(n, DefaultSamples)))
	}
	switch {
	case count < 2 || count > mostCandidates:
		return 0, fmt.Errorf("cannot choose among %d candidates; ask for 2 to %d, or as wide a beam", count, mostCandidates)
	case n < 1 || n > count:
		return 0, fmt.Errorf("cannot give the %d best of %d candidates; ask for 1 to %d", n, count, count)
	}
	return count, nil
}

// sampling returns [Options.Sampling] as it draws, which for candidates is cautiously unless it says how.
func (o Options) sampling() *Sampling {
	if o.Sampling == nil {
		return nil
	}
	s := *o.Sampling
	unshaped := s.Temperature == 0 && s.TopK == 0 && s.TopP == 0
	if o.chooses() && unshaped {
		s.Temperature = CandidateTemperature
	}
	return &s
}

// rescorer replaces the scores of each source's candidates.
type rescorer func(ctx context.Context, sources []string, candidates [][]Hypothesis) error

// choice returns how the options keep n of a request's hypotheses, or nil if they make no choice.
func (t *Translator) choice(o Options, r system.Request, n int) (system.Choice, error) {
	switch {
	case o.MBR:
		return keepBest(n, byRisk(t.threads)), nil
	case o.Rerank != nil:
		rescore, err := o.Rerank.rescorer(t, r)
		return keepBest(n, rescore), err
	}
	return nil, nil
}

// keepBest scores the different texts among each source's candidates anew, and keeps the n best.
func keepBest(n int, rescore rescorer) system.Choice {
	return func(ctx context.Context, sources []string, candidates [][]Hypothesis) ([][]system.Chosen, error) {
		different := make([][]Hypothesis, len(candidates))
		chosen := make([][]system.Chosen, len(candidates))
		for i, own := range candidates {
			seen := map[string]bool{}
			for index, h := range own {
				if !seen[h.Text] {
					different[i] = append(different[i], h)
					chosen[i] = append(chosen[i], system.Chosen{Index: index})
				}
				seen[h.Text] = true
			}
		}
		if err := rescore(ctx, sources, different); err != nil {
			return nil, err
		}
		for i, own := range chosen {
			for j := range own {
				own[j].Score = different[i][j].Score
			}
			slices.SortStableFunc(own, func(a, b system.Chosen) int { return cmp.Compare(b.Score, a.Score) })
			chosen[i] = own[:min(len(own), n)]
		}
		return chosen, nil
	}
}

// keepChosen makes a choice among the translations of whole segments.
func keepChosen(
	ctx context.Context, segments []system.Segment, candidates [][]Hypothesis, choose system.Choice,
) ([][]Hypothesis, error) {
	sources := make([]string, len(segments))
	for i, segment := range segments {
		sources[i] = segment.Text
	}
	chosen, err := choose(ctx, sources, candidates)
	if err != nil {
		return nil, err
	}
	kept := make([][]Hypothesis, len(segments))
	for i := range kept {
		for _, c := range chosen[i] {
			h := candidates[i][c.Index]
			h.Score = c.Score
			kept[i] = append(kept[i], h)
		}
	}
	return kept, nil
}

package neural

import (
	"context"
	"fmt"
	"slices"

	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/translate/system"
)

// Score implements [system.Scorer]. Neither side of a pair is split into parts.
func (s *System) Score(ctx context.Context, pairs []system.Pair, asked system.Request) ([]system.Likelihood, error) {
	r, err := s.scoring(asked)
	if err != nil {
		return nil, err
	}
	splitter := newSplitter(s.model, r.direction)
	targetFrame := s.model.Template().Target(r.direction)
	parts := make([]*part, len(pairs))
	for i, pair := range pairs {
		source := splitter.encode(s.rewrite(pair.Source))
		target := splitter.encode(s.rewrite(pair.Target))
		if longer := max(len(source), len(target)); longer > MaxGivenPieces {
			const tooLong = "has a side of %d pieces, and the limit is %d; split it into sentences"
			return nil, &system.PairError{Index: i, Problem: fmt.Sprintf(tooLong, longer, MaxGivenPieces)}
		}
		parts[i] = &part{source: splitter.frame.Wrap(source), forced: targetFrame.Wrap(target)}
	}
	if err := s.searchAll(ctx, slices.Clone(parts), r); err != nil {
		return nil, err
	}
	scores := make([]system.Likelihood, len(parts))
	for i, p := range parts {
		scores[i] = system.Likelihood{LogProb: p.results[0].score, Pieces: len(p.forced)}
	}
	return scores, nil
}

// scoring is a search in which each piece is forced, and whose scores are plain log-probabilities.
func (s *System) scoring(asked system.Request) (request, error) {
	return s.resolve(system.Request{
		Direction: asked.Direction, BatchSize: asked.BatchSize,
		Hypotheses: 1, Beam: 1, LengthPenalty: model.PowerPenalty, Alpha: new(0.0),
	})
}

package translate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/tolk-mt/tolk/translate/system"
)

// DefaultRerankWeight is that of the reverse model, beside 1 for the forward one.
const DefaultRerankWeight = 0.2

// Reranking is the noisy channel: it adds to each candidate's score Weight times the log-probability,
// per piece, that a model of the reverse direction gives the source.
type Reranking struct {
	// Reverse may be the translator itself. Its subwords may differ. The caller closes it.
	Reverse *Translator
	// Weight is [DefaultRerankWeight] if it is zero.
	Weight float64
}

// rescorer returns the reranking of what forward finds for a request. It is called while forward is in use.
func (k Reranking) rescorer(forward *Translator, r system.Request) (rescorer, error) {
	weight := cmp.Or(k.Weight, DefaultRerankWeight)
	languages := forward.description.SourcesOf(r)
	switch {
	case k.Reverse == nil:
		return nil, errors.New("reranking needs a model of the reverse direction")
	case !(weight > 0 && weight <= 100):
		return nil, fmt.Errorf("the reverse model's weight is %g; choose above 0 and up to 100", weight)
	case len(languages) != 1:
		choices := strings.Join(languages, ", ")
		return nil, fmt.Errorf("reranking needs the language of the input; choose the source from %s", choices)
	}
	back := Options{From: r.Direction.To, To: languages[0], BatchSize: r.BatchSize}
	reverse, err := k.Reverse.newScoring(back)
	if err != nil {
		return nil, fmt.Errorf("reranking needs a model from %s into %s: %w", back.From, back.To, err)
	}
	return func(ctx context.Context, sources []string, candidates [][]Hypothesis) error {
		if k.Reverse != forward {
			k.Reverse.inUse.RLock()
			defer k.Reverse.inUse.RUnlock()
		}
		return addReverseScores(ctx, reverse, weight, sources, candidates)
	}, nil
}

func addReverseScores(
	ctx context.Context, reverse scoring, weight float64, sources []string, candidates [][]Hypothesis,
) error {
	var pairs []system.Pair
	for i, source := range sources {
		for _, h := range candidates[i] {
			pairs = append(pairs, system.Pair{Source: h.Text, Target: source})
		}
	}
	scores, err := reverse.score(ctx, pairs, func(int) string { return "a candidate for reranking" })
	if err != nil {
		return err
	}
	for _, own := range candidates {
		for j := range own {
			own[j].Score += weight * scores[j].Mean()
		}
		scores = scores[len(own):]
	}
	return nil
}

package translate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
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

// reranker is a [Reranking] for one direction.
type reranker struct {
	Reranking
	request
}

func (k Reranking) resolve(sources []string, to string, batchSize int) (*reranker, error) {
	switch k.Weight = cmp.Or(k.Weight, DefaultRerankWeight); {
	case k.Reverse == nil:
		return nil, errors.New("reranking needs a model of the reverse direction")
	case !(k.Weight > 0 && k.Weight <= 100):
		return nil, fmt.Errorf("the reverse model's weight is %g; choose above 0 and up to 100", k.Weight)
	case len(sources) != 1:
		return nil, fmt.Errorf("reranking needs the language of the input; choose the source from %s", strings.Join(sources, ", "))
	}
	r, err := k.Reverse.scoring(Options{From: to, To: sources[0], BatchSize: batchSize})
	if err != nil {
		return nil, fmt.Errorf("reranking needs a model from %s into %s: %w", to, sources[0], err)
	}
	return &reranker{k, r}, nil
}

// rescore is called while forward is in use.
func (k *reranker) rescore(ctx context.Context, forward *Translator, segments []*segment, candidates [][]result) error {
	if k.Reverse != forward {
		k.Reverse.inUse.RLock()
		defer k.Reverse.inUse.RUnlock()
	}
	var translations, sources []string
	for i, s := range segments {
		source := forward.model.BPE.Decode(s.source)
		for _, c := range candidates[i] {
			translations, sources = append(translations, c.text), append(sources, source)
		}
	}
	back, err := k.Reverse.score(ctx, translations, sources, k.request, func(int) string { return "a candidate for reranking" })
	if err != nil {
		return err
	}
	for _, own := range candidates {
		for j := range own {
			own[j].score += k.Weight * back[j].Mean()
		}
		back = back[len(own):]
	}
	return nil
}

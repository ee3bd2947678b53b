package translate

import (
	"cmp"
	"context"
	"io"

	"github.com/tolk-mt/tolk/lang"
)

// Chain pivots through two models: First translates into [Options.Pivot], and Second out of it.
// Each searches with its own defaults. The caller closes both.
type Chain struct{ First, Second *Translator }

// Translate is [Translator.Translate] through both models.
func (c Chain) Translate(ctx context.Context, sentences []string, o Options) ([]string, error) {
	return best(c.NBest(ctx, sentences, 1, o))
}

// NBest returns the second model's hypotheses for the first one's best.
func (c Chain) NBest(ctx context.Context, sentences []string, n int, o Options) ([][]Hypothesis, error) {
	legs, err := c.legs(o, n)
	if err != nil {
		return nil, err
	}
	return follow(ctx, legs, sentences)
}

// Stream is [Translator.Stream] through both models.
func (c Chain) Stream(ctx context.Context, out io.Writer, in io.Reader, o StreamOptions) error {
	legs, err := c.legs(o.Options, cmp.Or(o.NBest, 1))
	if err != nil {
		return err
	}
	return stream(ctx, legs, out, in, o)
}

func (c Chain) legs(o Options, nBest int) ([]leg, error) {
	through, err := findBridge(c.First.model, c.Second.model, o.Pivot)
	if err != nil {
		return nil, err
	}
	into, outOf := o, o
	into.To, into.Prefix, outOf.From = through.written, nil, through.read
	first, err := c.First.leg(into, 1)
	if err != nil {
		return nil, err
	}
	second, err := c.Second.leg(outOf, nBest)
	if err != nil {
		return nil, err
	}
	return []leg{first, second}, checkPivot(o, lang.Direction{From: first.from, To: second.to}, through)
}

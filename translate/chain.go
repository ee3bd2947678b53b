package translate

import (
	"context"
	"io"

	"github.com/tolk-mt/tolk/lang"
)

// Chain pivots through two models: First translates into [Options.Pivot], and Second out of it.
// Each searches with its own defaults. The caller closes both.
type Chain struct{ First, Second *Translator }

// Translate is [Translator.Translate] through both models.
func (c Chain) Translate(ctx context.Context, sentences []string, o Options) ([]string, error) {
	lists, err := c.NBest(ctx, sentences, 1, o)
	return bestTexts(lists), err
}

// NBest returns the second model's hypotheses for the first one's best.
func (c Chain) NBest(ctx context.Context, sentences []string, n int, o Options) ([][]Hypothesis, error) {
	return nBestBy(ctx, c, sentences, n, o)
}

// Stream is [Translator.Stream] through both models.
func (c Chain) Stream(ctx context.Context, out io.Writer, in io.Reader, o StreamOptions) error {
	steps, err := c.steps(o.Options, o.hypotheses())
	if err != nil {
		return err
	}
	return stream(ctx, steps, out, in, o)
}

func (c Chain) steps(o Options, n int) ([]step, error) {
	through, err := findBridge(c.First.description.Directions, c.Second.description.Directions, o.Pivot)
	if err != nil {
		return nil, err
	}
	into := o
	into.To, into.Prefix = through.written, nil
	first, err := c.First.newStep(into, 1)
	if err != nil {
		return nil, err
	}
	outOf := o
	outOf.From = through.read
	second, err := c.Second.newStep(outOf, n)
	if err != nil {
		return nil, err
	}
	whole := lang.Direction{From: first.request.Direction.From, To: second.request.Direction.To}
	return []step{first, second}, checkPivot(o, whole, through)
}

package translate

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tolk-mt/tolk/align"
)

// Hypothesis is one translation of a sentence.
type Hypothesis struct {
	Text string
	// Score is the log-probability divided by the length penalty. For text that was translated in
	// several segments it is their mean, and for blank text 0. After [Options.MBR] it is the
	// expected chrF instead, and [Reranking] adds to it.
	Score float64
	// Links, if asked for, join each word of Text to the source word that the model attended to
	// most. Words are what white space separates.
	Links []align.Link
	// Attention comes with Links, one for each segment. Through a pivot it is that of the second step.
	Attention []Attention
}

// Translate returns the translation of each sentence, in order. Blank text stays blank. Text
// beyond the length that the model was trained on is translated in segments, and a line feed in it is kept.
func (t *Translator) Translate(ctx context.Context, sentences []string, o Options) ([]string, error) {
	return best(t.NBest(ctx, sentences, 1, o))
}

// NBest is [Translator.Translate] with n different hypotheses for each sentence, best first; blank text
// has one, and samples may coincide. Through a pivot they are those of the second step, for the best of the first.
func (t *Translator) NBest(ctx context.Context, sentences []string, n int, o Options) ([][]Hypothesis, error) {
	legs, err := t.legs(o, n)
	if err != nil {
		return nil, err
	}
	return follow(ctx, legs, sentences)
}

// step translates once.
func (t *Translator) step(ctx context.Context, sentences []string, r request) ([][]Hypothesis, error) {
	t.inUse.RLock()
	defer t.inUse.RUnlock()
	if t.closed {
		return nil, ErrClosed
	}
	if err := r.prefix.check(len(sentences)); err != nil {
		return nil, err
	}
	splitter, prefixes := newSplitter(t.model, r.to), t.newPrefixer()
	lines := make([][][]*segment, len(sentences)) // by sentence and line
	var all []*segment
	for i, sentence := range sentences {
		if !utf8.ValidString(sentence) {
			return nil, fmt.Errorf("sentence %d is not UTF-8", i+1)
		}
		first := len(all)
		for line := range strings.SplitSeq(sentence, "\n") {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			segments := splitter.split(t.rewrite(line))
			lines[i], all = append(lines[i], segments), append(all, segments...)
		}
		r.sampling.seed(all[first:], i)
		if err := r.prefix.force(all[first:], i, prefixes); err != nil {
			return nil, err
		}
	}
	if err := t.decode(ctx, all, r); err != nil {
		return nil, err
	}
	if err := t.choose(ctx, all, r); err != nil {
		return nil, err
	}
	lists := make([][]Hypothesis, len(sentences))
	for i := range lists {
		lists[i] = join(lines[i])
		if r.alignments {
			addLinks(t.model.BPE, t.rewrite(sentences[i]), slices.Concat(lines[i]...), lists[i])
		}
	}
	return lists, ctx.Err()
}

// decode gives each segment its results.
func (t *Translator) decode(ctx context.Context, segments []*segment, r request) error {
	if r.sampling == nil {
		return t.searchAll(ctx, segments, r)
	}
	one := r
	one.nBest = 1
	return drawAll(segments, r.nBest, func(copies []*segment) error { return t.searchAll(ctx, copies, one) })
}

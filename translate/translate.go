package translate

import (
	"context"
	"fmt"

	"github.com/tolk-mt/tolk/align"
)

// Translate returns the translation of each sentence, in order. Blank text stays blank. Text
// beyond the length that a model was trained on is translated in parts, and a line feed in it is kept.
func (t *Translator) Translate(ctx context.Context, sentences []string, o Options) ([]string, error) {
	lists, err := t.NBest(ctx, sentences, 1, o)
	return bestTexts(lists), err
}

// NBest is [Translator.Translate] with up to n different hypotheses for each sentence, best first; blank text
// has one, and samples may coincide. Through a pivot they are those of the second step, for the best of the first.
func (t *Translator) NBest(ctx context.Context, sentences []string, n int, o Options) ([][]Hypothesis, error) {
	return nBestBy(ctx, t, sentences, n, o)
}

// router is a [Translator] or a [Chain].
type router interface {
	// steps checks options, and returns the steps that give n hypotheses by them.
	steps(o Options, n int) ([]step, error)
}

func nBestBy(ctx context.Context, r router, sentences []string, n int, o Options) ([][]Hypothesis, error) {
	steps, err := r.steps(o, n)
	if err != nil {
		return nil, err
	}
	if err := checkPrefixes(o.Prefix, len(sentences)); err != nil {
		return nil, err
	}
	return follow(ctx, steps, sentences, 0)
}

func checkPrefixes(p *Prefix, sentences int) error {
	if p == nil || p.Each == nil || len(p.Each) == sentences {
		return nil
	}
	return fmt.Errorf("there are %d prefixes for %d sentences; give one for each, blank where there is none",
		len(p.Each), sentences)
}

// follow gives each step the best translations of the one before. The first sentence has the given place.
func follow(ctx context.Context, steps []step, sentences []string, first int) ([][]Hypothesis, error) {
	var earlier [][]Hypothesis
	for _, s := range steps {
		lists, err := s.take(ctx, sentences, first)
		if err != nil {
			return nil, err
		}
		if earlier != nil && s.request.Alignments {
			for i, list := range lists {
				for rank := range list {
					list[rank].Links = compose(earlier[i][0].Links, list[rank].Links)
				}
			}
		}
		earlier, sentences = lists, bestTexts(lists)
	}
	return earlier, nil
}

// bestTexts returns nil for nil.
func bestTexts(lists [][]Hypothesis) []string {
	if lists == nil {
		return nil
	}
	texts := make([]string, len(lists))
	for i, list := range lists {
		texts[i] = list[0].Text
	}
	return texts
}

// compose follows each link of a second translation back through the first.
func compose(first, second []align.Link) []align.Link {
	origins := map[int]int{}
	for _, l := range first {
		origins[l.Target] = l.Source
	}
	var links []align.Link
	for _, l := range second {
		if origin, ok := origins[l.Source]; ok {
			links = append(links, align.Link{Source: origin, Target: l.Target})
		}
	}
	align.SortLinks(links)
	return links
}

package translate

import (
	"context"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/tolk-mt/tolk/translate/system"
)

// step is one translation on a route, with its options checked.
type step struct {
	translator *Translator
	request    system.Request
	// choose is nil unless the request's hypotheses are candidates.
	choose system.Choice
}

// newStep returns the step that gives n hypotheses, once it has found all that the step needs.
func (t *Translator) newStep(o Options, n int) (step, error) {
	r, err := t.request(o, n)
	if err != nil {
		return step{}, err
	}
	if r.Shortlist {
		shortlister, ok := t.system.(system.Shortlister)
		if !ok {
			return step{}, cannot("use a shortlist")
		}
		if err := shortlister.CheckShortlist(r); err != nil {
			return step{}, err
		}
	}
	choose, err := t.choice(o, r, n)
	return step{t, r, choose}, err
}

// take translates sentences, of which the first has the given place. Blank ones never reach the system.
func (s step) take(ctx context.Context, sentences []string, first int) ([][]Hypothesis, error) {
	lists := make([][]Hypothesis, len(sentences))
	segments := make([]system.Segment, 0, len(sentences))
	for i, sentence := range sentences {
		switch {
		case !utf8.ValidString(sentence):
			return nil, fmt.Errorf("sentence %d is not UTF-8", first+i+1)
		case strings.TrimSpace(sentence) == "":
			lists[i] = []Hypothesis{{Text: strings.Repeat("\n", strings.Count(sentence, "\n"))}}
		default:
			segments = append(segments, system.Segment{Text: sentence, Place: first + i})
		}
	}
	found, err := s.translate(ctx, segments)
	if err != nil {
		return nil, err
	}
	for i, segment := range segments {
		lists[segment.Place-first] = found[i]
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return lists, nil
}

// translate calls the system, and makes any choice among what that found.
func (s step) translate(ctx context.Context, segments []system.Segment) ([][]Hypothesis, error) {
	t := s.translator
	t.inUse.RLock()
	defer t.inUse.RUnlock()
	if t.closed {
		return nil, ErrClosed
	}
	if len(segments) == 0 {
		return nil, nil
	}
	var lists [][]Hypothesis
	var err error
	divider, divides := t.system.(system.Divider)
	if divides && s.choose != nil {
		lists, err = divider.TranslateParts(ctx, segments, s.request, s.choose)
	} else {
		lists, err = t.system.Translate(ctx, segments, s.request)
	}
	if err != nil {
		return nil, err
	}
	if err := checkAnswer(segments, lists, s.request.Hypotheses); err != nil {
		return nil, err
	}
	if divides || s.choose == nil {
		return lists, nil
	}
	return keepChosen(ctx, segments, lists, s.choose)
}

// checkAnswer refuses what would shift the lines of the output against those of the input.
func checkAnswer(segments []system.Segment, lists [][]Hypothesis, most int) error {
	if len(lists) != len(segments) {
		return fmt.Errorf("the model answered %d of %d sentences", len(lists), len(segments))
	}
	for i, segment := range segments {
		if count := len(lists[i]); count == 0 || count > most {
			return fmt.Errorf("the model gave sentence %d %d translations, not 1 to %d", segment.Place+1, count, most)
		}
		for _, h := range lists[i] {
			if strings.Count(h.Text, "\n") > strings.Count(segment.Text, "\n") {
				return fmt.Errorf("the model added a line to its translation of sentence %d", segment.Place+1)
			}
		}
	}
	return nil
}

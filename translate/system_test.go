package translate

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/translate/system"
)

// scripted is a system without abilities, whose answer a test gives.
type scripted struct {
	from, to string
	answer   func(segments []system.Segment) [][]Hypothesis
}

func (s scripted) Describe() system.Description {
	return system.Description{Directions: lang.Directions{{From: s.from, To: s.to}}, Beam: 5}
}

func (s scripted) Translate(_ context.Context, segments []system.Segment, _ system.Request) ([][]Hypothesis, error) {
	return s.answer(segments), nil
}

// offering translates every sentence as the given texts.
func offering(texts ...string) *Translator {
	var list []Hypothesis
	for _, text := range texts {
		list = append(list, Hypothesis{Text: text})
	}
	return FromSystem(scripted{"en", "it", func(segments []system.Segment) [][]Hypothesis {
		return slices.Repeat([][]Hypothesis{list}, len(segments))
	}})
}

// brevity finds a pair likelier the shorter its source is.
type brevity struct{ scripted }

func (brevity) Score(_ context.Context, pairs []system.Pair, _ system.Request) (scores []Likelihood, _ error) {
	for _, pair := range pairs {
		scores = append(scores, Likelihood{LogProb: -float64(len(pair.Source)), Pieces: 1})
	}
	return scores, nil
}

func TestMBRAndRerankingChooseAmongAnySystemsHypotheses(t *testing.T) {
	translator := offering("the cat sleeps", "a dog runs", "a dog runs off", "猫", "猫")
	reverse := FromSystem(brevity{scripted{from: "it", to: "en"}})
	for want, o := range map[string]Options{"a dog runs": {MBR: true}, "猫": {Rerank: &Reranking{Reverse: reverse}}} {
		lists := nBest(t, translator, []string{"", "x"}, 2, o)
		if got := lists[1]; len(got) != 2 || got[0].Text != want || got[0].Score <= got[1].Score || lists[0][0].Text != "" {
			t.Errorf("got %v, want %q first", lists, want)
		}
	}
}

func TestWhatASystemLacksIsRefusedByName(t *testing.T) {
	translator := offering("a")
	translating := func(o Options) error {
		_, err := translator.Translate(t.Context(), sentences, o)
		return err
	}
	_, scoreErr := translator.Score(t.Context(), nil, nil, Options{})
	for want, err := range map[string]error{
		"draw samples":             translating(Options{Sampling: &Sampling{}}),
		"forbid repeats":           translating(Options{NoRepeat: 2}),
		"begin with a prefix":      translating(Options{Prefix: &Prefix{All: "a"}}),
		"give word links":          translating(Options{Alignments: true}),
		"use a shortlist":          translating(Options{Shortlist: true}),
		"score given translations": scoreErr,
		"take new weights":         translator.SetWeights(nil),
	} {
		if !errors.Is(err, errors.ErrUnsupported) || !strings.Contains(err.Error(), "cannot "+want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	check(t, translating(Options{Beam: 1, MaxLengthRatio: 2, BatchSize: 3, Prefix: &Prefix{}}))
}

func TestASystemCannotShiftLines(t *testing.T) {
	silent := FromSystem(scripted{"en", "it", func([]system.Segment) [][]Hypothesis { return nil }})
	for want, translator := range map[string]*Translator{
		"answered 0 of 1": silent,
		"0 translations":  offering(),
		"2 translations":  offering("a", "b"),
		"added a line":    offering("a\nb"),
	} {
		_, err := translator.Translate(t.Context(), []string{" ", "x"}, Options{})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTheRoutesToCompareAreThoseThatADirectionCanTake(t *testing.T) {
	translator := open(t, englishCentric(t))
	for o, want := range map[Options][]Options{
		{From: "en", To: "it"}: {{From: "en", To: "it"}},
		{From: "de", To: "ro"}: {{From: "de", To: "ro", ZeroShot: true}},
		{From: "ro", To: "it"}: {{From: "ro", To: "it", ZeroShot: true}, {From: "ro", To: "it", Pivot: "en"}},
	} {
		if got := translator.Routes(o); !slices.Equal(got, want) {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}

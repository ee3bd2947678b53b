package translate

import (
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/tolk-mt/tolk/model/modeltest"
)

func TestSampling(t *testing.T) {
	m, _ := halfTrained(t, "pre-norm")
	translator, sentences := open(t, m), slices.Repeat(modeltest.Text[:4], 5)
	run := func(sentences []string, o Options) []string {
		translations, err := translator.Translate(t.Context(), sentences, o)
		check(t, err)
		return translations
	}
	sample := func(s Sampling) []string { return run(sentences, Options{Sampling: &s}) }
	drawn, greedy := sample(Sampling{Seed: 1}), run(sentences, Options{Beam: 1})

	for name, s := range map[string]Sampling{
		"seed":        {Seed: 2},
		"temperature": {Seed: 1, Temperature: 0.5},
		"top-k":       {Seed: 1, TopK: 2},
		"top-p":       {Seed: 1, TopP: 0.8},
	} {
		if got := sample(s); slices.Equal(got, drawn) || slices.Equal(got, greedy) {
			t.Errorf("the %s changes nothing, or leaves nothing to chance", name)
		}
	}
	for _, s := range []Sampling{{TopK: 1}, {TopP: 1e-9}} {
		if got := sample(s); !slices.Equal(got, greedy) {
			t.Errorf("%+v gives %q, and greedy search %q", s, got, greedy)
		}
	}
	if slices.Equal(drawn[:4], drawn[4:8]) {
		t.Error("a repeated sentence gets the same sample")
	}
	got := run(sentences[7:], Options{Sampling: &Sampling{Seed: 1, First: 7}, BatchSize: 2})
	if !slices.Equal(got, drawn[7:]) {
		t.Errorf("from the eighth on, in other batches: got %q, want %q", got, drawn[7:])
	}

	var out strings.Builder
	in := iotest.OneByteReader(strings.NewReader(strings.Join(sentences, "\n")))
	check(t, translator.Stream(t.Context(), &out, in, StreamOptions{Options: Options{Sampling: &Sampling{Seed: 1}}}))
	if want := strings.Join(drawn, "\n") + "\n"; out.String() != want {
		t.Errorf("a stream gives %q, want %q", &out, want)
	}

	list := nBest(t, translator, sentences[:1], 8, Options{Sampling: &Sampling{}})[0]
	if len(list) != 8 || list[0].Score <= list[7].Score {
		t.Errorf("want 8 samples, best first; got %v", list)
	}
	for _, o := range []Options{
		{Sampling: &Sampling{}, Beam: 2}, {Sampling: &Sampling{TopP: 2}}, {Sampling: &Sampling{Temperature: -1}},
	} {
		if _, err := translator.Translate(t.Context(), sentences, o); err == nil {
			t.Errorf("%+v with a beam of %d is accepted", *o.Sampling, o.Beam)
		}
	}
}

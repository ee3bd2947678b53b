package data

import (
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tolk-mt/tolk/data/clean"
)

func withMonolingual(t *testing.T) *fixture {
	f := newFixture(t, 60)
	f.writeCorpus("dev", 3, enDe...)
	f.Dev, f.Monolingual = []Corpus{pathCorpus("dev")}, []Monolingual{{Language: "de", Path: "mono.de"}}
	f.write("mono.de", append([]string{"", numbered("dev", "de", 3)[2]}, numbered("mono", "de", 90)...)...)
	return f
}

// countSources draws sentences and returns the share of each kind of source.
func countSources(t *testing.T, p *Prepared, kind func(source []int32, target string) string) map[string]float64 {
	t.Helper()
	const batches, size = 100, 10
	sampler, err := p.NewSampler(SamplerOptions{BatchSentences: size})
	must(t, err)
	shares := map[string]float64{}
	for range batches {
		b := sampler.Next()
		for i, source := range b.Source {
			shares[kind(source, p.BPE.Decode(b.Target[i]))] += 1.0 / (batches * size)
		}
	}
	return shares
}

func wantShares(t *testing.T, got, want map[string]float64) {
	t.Helper()
	for kind, share := range want {
		if math.Abs(got[kind]-share) > 0.01 || len(got) != len(want) {
			t.Fatalf("drew %v, want %v", got, want)
		}
	}
}

func TestMonolingualTextIsScreenedAndNotDrawn(t *testing.T) {
	f := withMonolingual(t)
	f.Text.Replace = [][2]string{{"word", "wordy"}}
	p := f.prepare()
	s := p.Report.Corpora[1]
	equal(t, "kind, kept and share", []any{s.Kind, s.Kept, s.Share}, []any{MonolingualText, 90, 0.0})
	equal(t, "dropped", s.Dropped, map[clean.Reason]int{clean.Overlap: 1, clean.Empty: 1})
	var rest []string
	for sentence, err := range p.Monolingual[0].From(85) {
		must(t, err)
		rest = append(rest, sentence)
	}
	equal(t, "the last sentences, as in the file", rest, numbered("mono", "de", 90)[85:])
	firstWord := func(_ []int32, target string) string { return strings.Fields(target)[0] }
	wantShares(t, countSources(t, p, firstWord), map[string]float64{"train": 1})

	f.Monolingual[0].SkipLines, f.Monolingual[0].MaxLines = 12, 5
	for sentence := range f.prepare().Monolingual[0].From(4) {
		equal(t, "the last of a range of lines", sentence, numbered("mono", "de", 90)[14])
	}
}

func TestARoundMixesRealSyntheticAndNoisedText(t *testing.T) {
	f := withMonolingual(t)
	f.Denoising, f.Noise = 0.2, Noise{Blank: 0.99}
	f.writeCorpus("made", 200, enDe...)
	first := f.prepare()
	f.Base = &Base{Subwords: first.BPE, Directions: first.Directions}
	f.Options = f.ForRound(Backtranslation{Ratio: 3, Tagged: true},
		[]Synthetic{{"mono", first.Directions[0], filepath.Join(f.Root, "made.en"), filepath.Join(f.Root, "made.de")}})
	p := f.prepare()
	wantShares(t, countSources(t, p, func(source []int32, target string) string {
		kind := strings.Fields(target)[0]
		if source[0] == p.BPE.BackTranslationTag() {
			kind += " tagged"
		}
		if slices.Contains(source, p.BPE.Unknown()) {
			kind += " noised"
		}
		return kind
	}), map[string]float64{"train": 0.6, "made tagged": 0.2, "mono noised": 0.2})
}

func TestBacktranslatedDirections(t *testing.T) {
	f := withMonolingual(t)
	f.writeCorpus("other", 20, "en", "fr")
	f.Train = append(f.Train, Corpus{Languages: []string{"en", "fr"}, Path: "other.{lang}"})
	f.Backtranslation = &Backtranslation{Ratio: 1}
	equal(t, "by default", f.prepare().Backtranslated, directions(t, "en>de"))
	f.Directions = directions(t, "en>de fr>en fr>de")
	equal(t, "with one that has no pairs", f.prepare().Backtranslated, directions(t, "en>de fr>de"))
	f.Backtranslation.Directions = directions(t, "fr>en")
	f.refuses("backtranslation.directions", "fr>en", "monolingual")
	f.Backtranslation = nil
	f.refuses("no training corpus has fr>de")
}

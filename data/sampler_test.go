package data

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tolk-mt/tolk/data/batch"
	"github.com/tolk-mt/tolk/data/internal/lists"
)

func near(t testing.TB, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

func newSampler(t testing.TB, p *Prepared, o SamplerOptions) *batch.Sampler {
	t.Helper()
	s, err := p.NewSampler(o)
	must(t, err)
	return s
}

// mixture has corpora a, b and c of 300, 100 and 25 pairs, from English into de, fr and de.
func mixture(t testing.TB) *fixture {
	t.Helper()
	f := newFixture(t, 0)
	f.Train, f.Directions = nil, directions(t, "en>de en>fr")
	for i, name := range []string{"a", "b", "c"} {
		languages := []string{"en", []string{"de", "fr", "de"}[i]}
		f.writeCorpus(name, []int{300, 100, 25}[i], languages...)
		f.Train = append(f.Train, Corpus{Languages: languages, Path: name + ".{lang}"})
	}
	return f
}

func TestBatchesMatchTheShares(t *testing.T) {
	for name, c := range map[string]struct {
		set  func(*fixture)
		want []float64
	}{
		"size":        {func(*fixture) {}, []float64{300, 100, 25}},
		"temperature": {func(f *fixture) { f.Sampling.Temperature = 2 }, []float64{math.Sqrt(300), 10, 5}},
		"weights":     {func(f *fixture) { f.Train[0].Weight, f.Train[2].Weight = 2, 5 }, []float64{2, 1, 5}},
		"UniMax":      {func(f *fixture) { f.Sampling.UniMaxEpochs, f.Budget.Epochs = 3, 2 }, []float64{475, 300, 75}},
		"UniMax by steps": {
			func(f *fixture) { f.Sampling.UniMaxEpochs, f.Budget = 3, Budget{Steps: 10, BatchSentences: 50} },
			[]float64{212.5, 212.5, 75},
		},
	} {
		f := mixture(t)
		c.set(f)
		p := f.prepare()
		s := newSampler(t, p, SamplerOptions{BatchSentences: 200})
		for range 10 {
			b, counts := s.Next(), make([]float64, 3)
			for i, source := range b.Source {
				words := strings.Fields(p.BPE.Decode(b.Target[i]))
				tag, _ := p.BPE.LanguageTag(words[1])
				equal(t, "tag", source[0], tag)
				equal(t, "source", strings.Fields(p.BPE.Decode(source)), slices.Replace(words, 1, 2, "en"))
				counts[words[0][0]-'a']++
			}
			for i, weight := range c.want {
				share := weight / lists.Sum(c.want)
				near(t, name+": the stated share", p.Report.Corpora[i].Share, share, 1e-12)
				near(t, name+": sentences in a batch", counts[i], 200*share, 4)
			}
		}
	}
}

func TestEachEpochSeesEachPairOnce(t *testing.T) {
	const pairs = 257
	p := newFixture(t, pairs).prepare()
	equal(t, "tagged", p.Tagged, false)
	var orders []string
	for seed := range uint64(2) {
		var drawn []string
		for s := newSampler(t, p, SamplerOptions{Seed: seed, BatchTokens: 100}); s.Epochs() < 3; {
			for _, source := range s.Next().Source {
				drawn = append(drawn, p.BPE.Decode(source))
			}
		}
		for epoch := range slices.Chunk(drawn[:3*pairs], pairs) {
			equal(t, "an epoch", slices.Sorted(slices.Values(epoch)),
				slices.Sorted(slices.Values(numbered("train", "en", pairs))))
			orders = lists.AppendNew(orders, fmt.Sprint(epoch))
		}
	}
	equal(t, "distinct orders", len(orders), 6)
	equal(t, "the largest batch", len(newSampler(t, p, SamplerOptions{BatchTokens: 1 << 30}).Next().Target), pairs)
}

func TestBatchesAreFullBoundedAndResumable(t *testing.T) {
	f := mixture(t)
	f.Sampling.Alpha = new(0.5)
	p := f.prepare()
	rapid.Check(t, func(r *rapid.T) {
		o := SamplerOptions{
			Seed:        rapid.Uint64().Draw(r, "seed"),
			BatchTokens: rapid.IntRange(1, 300).Draw(r, "tokens"),
			BPEDropout:  rapid.SampledFrom([]float64{0, 0.1, 1}).Draw(r, "dropout"),
		}
		s, resumed := newSampler(t, p, o), newSampler(t, p, o)
		previous := o.BatchTokens
		for range rapid.IntRange(1, 30).Draw(r, "steps") {
			b := s.Next()
			if b.TargetTokens() > o.BatchTokens && len(b.Target) > 1 || previous+len(b.Target[0]) <= o.BatchTokens {
				r.Fatalf("a batch of %d tokens follows one of %d", b.TargetTokens(), previous)
			}
			previous = b.TargetTokens()
			for i, source := range b.Source {
				target := b.Target[i]
				if len(source) > p.LongestSource || len(target) > p.LongestTarget ||
					source[len(source)-1] != p.BPE.EOS() || target[len(target)-1] != p.BPE.EOS() {
					r.Fatalf("malformed pair %v, %v", source, target)
				}
			}
		}
		saved, err := json.Marshal(s.State())
		must(t, err)
		var state batch.State
		must(t, json.Unmarshal(saved, &state))
		must(t, resumed.Restore(state))
		for range 3 {
			if fmt.Sprint(resumed.Next(), resumed.Epochs()) != fmt.Sprint(s.Next(), s.Epochs()) {
				r.Fatal("the restored sampler differs")
			}
		}
	})
	for _, drawn := range [][]int64{nil, {1}, {1, -1, 1}} {
		if newSampler(t, p, SamplerOptions{BatchTokens: 1}).Restore(batch.State{Drawn: drawn}) == nil {
			t.Errorf("the state %v is accepted", drawn)
		}
	}
}

func TestDropoutChangesPiecesAndNotText(t *testing.T) {
	const pairs = 100
	p := newFixture(t, pairs).prepare()
	plain := newSampler(t, p, SamplerOptions{BatchSentences: pairs})
	noisy := newSampler(t, p, SamplerOptions{BatchSentences: pairs, BPEDropout: 0.2})
	splits := map[string]bool{}
	for range 3 {
		want, got := plain.Next(), noisy.Next()
		for i := range pairs {
			equal(t, "source", p.BPE.Decode(got.Source[i]), p.BPE.Decode(want.Source[i]))
			equal(t, "target", p.BPE.Decode(got.Target[i]), p.BPE.Decode(want.Target[i]))
			splits[fmt.Sprint(got.Target[i])] = true
		}
		if got.SourceTokens() <= want.SourceTokens() {
			t.Error("dropout does not lengthen the sources")
		}
	}
	if len(splits) < 3*pairs/2 {
		t.Errorf("three epochs gave only %d splits of %d sentences", len(splits), pairs)
	}
}

func TestStepsPredictsTheRun(t *testing.T) {
	p := mixture(t).prepare()
	for _, o := range []SamplerOptions{
		{BatchTokens: 200}, {BatchTokens: 200, BPEDropout: 0.1}, {BatchSentences: 64}, {BatchSentences: 999},
	} {
		s := newSampler(t, p, o)
		steps := 0
		for _, epochs := range []float64{1, 2.5, 100} {
			for ; s.Epochs() < epochs; steps++ {
				s.Next()
			}
			tolerance := 0.0
			if o.BPEDropout > 0 && epochs == 100 { // extrapolated
				tolerance = 0.005 * float64(steps)
			}
			near(t, fmt.Sprintf("steps for %v epochs of %+v", epochs, o), float64(s.Steps(epochs)), float64(steps), tolerance)
		}
		near(t, "steps per epoch", s.StepsPerEpoch(), float64(steps)/100, float64(steps)/2000)
	}
}

func TestNextAllocatesNothingOfItsOwn(t *testing.T) {
	const sentences = 50
	p := mixture(t).prepare()
	encoder, ids := p.BPE.NewEncoder(), make([]int32, 0, 100)
	bySplit := testing.AllocsPerRun(10, func() { encoder.AppendDropout(ids, "a word", 0.1, 1) })
	for dropout, want := range map[float64]float64{0: 0, 0.1: 2 * sentences * bySplit} {
		s := newSampler(t, p, SamplerOptions{BatchSentences: sentences, BPEDropout: dropout})
		for range 50 {
			s.Next()
		}
		near(t, fmt.Sprint("allocations at dropout ", dropout), testing.AllocsPerRun(50, func() { s.Next() }), want, 0)
	}
}

func BenchmarkNext(b *testing.B) {
	p := multi30k(b).prepare()
	for _, dropout := range []float64{0, 0.1} {
		b.Run(fmt.Sprint("dropout=", dropout), func(b *testing.B) {
			s := newSampler(b, p, SamplerOptions{BatchTokens: 4096, BPEDropout: dropout})
			b.ReportAllocs()
			for b.Loop() {
				s.Next()
			}
		})
	}
}

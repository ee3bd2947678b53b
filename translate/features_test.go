package translate

import (
	"cmp"
	"maps"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/tolk-mt/tolk/eval"
	"github.com/tolk-mt/tolk/internal/engine"
	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/model/modeltest"
	"github.com/tolk-mt/tolk/model/shortlist"
)

func near(a, b float64) bool { return math.Abs(a-b) < 1e-4*max(1, math.Abs(b)) }

func sameHypotheses(a, b [][]Hypothesis) bool {
	same := func(x, y Hypothesis) bool { return x.Text == y.Text && near(x.Score, y.Score) }
	return slices.EqualFunc(slices.Concat(a...), slices.Concat(b...), same)
}

// saveWithShortlist returns the folder of a model with a shortlist of so many frequent pieces.
func saveWithShortlist(t *testing.T, m *model.Model, frequent int) string {
	t.Helper()
	var pairs []shortlist.Pair
	for i := range 3 {
		source, target := modeltest.Text[i], modeltest.Text[i+3]
		pairs = append(pairs, shortlist.Pair{Direction: m.Directions[0], Source: source, Target: target})
	}
	list, err := shortlist.Learn(t.Context(), m, slices.Values(pairs), shortlist.Options{Frequent: frequent, Best: 3})
	check(t, err)
	dir := t.TempDir()
	check(t, m.Save(dir))
	check(t, os.WriteFile(filepath.Join(dir, shortlist.FileName), list.Bytes(m.Tokenizer), 0o600))
	return dir
}

func withShortlist(t *testing.T, m *model.Model, frequent int, settings ...Setting) *Translator {
	t.Helper()
	dir := saveWithShortlist(t, m, frequent)
	translator, err := Open(dir, append(settings, WithDevice("cpu"))...)
	check(t, err)
	t.Cleanup(func() { check(t, translator.Close()) })
	check(t, os.Truncate(filepath.Join(dir, model.WeightsFile), 0)) // which an open translator no longer needs
	return translator
}

// precisions are those in which this processor translates.
func precisions() []string { return append(engine.CPUPrecisions(), engine.Int8) }

// tolerances are relative, for a mean log-probability.
var tolerances = map[string]float64{"float32": 1e-4, "bf16": 0.01, engine.Int8: 0.03}

func TestFastDecodingDiffersButNotByNeighbours(t *testing.T) {
	for _, name := range []string{"pre-norm", "deep-gru"} {
		m, _ := halfTrained(t, name)
		plain := nBest(t, open(t, m), sentences, 2, Options{})
		for _, precision := range precisions() {
			alone := withShortlist(t, m, 5, WithPrecision(precision), WithThreads(1))
			together := withShortlist(t, m, 5, WithPrecision(precision), WithThreads(3))
			for _, listed := range []bool{false, true} {
				var want [][]Hypothesis
				for _, sentence := range sentences {
					want = append(want, nBest(t, alone, []string{sentence}, 2, Options{Shortlist: listed})...)
				}
				if got := nBest(t, together, sentences, 2, Options{Shortlist: listed}); !reflect.DeepEqual(got, want) ||
					reflect.DeepEqual(got, plain) != (precision == "float32" && !listed) {
					t.Errorf("%s in %s with shortlist %t:\n%v\nalone\n%v\nplain\n%v", name, precision, listed, got, want, plain)
				}
			}
		}
		got := nBest(t, withShortlist(t, m, m.Vocabulary), sentences, 2, Options{Shortlist: true})
		if !sameHypotheses(got, plain) {
			t.Errorf("%s with every piece listed:\n%v\nwant\n%v", name, got, plain)
		}
	}
}

func TestGivenPairsScoreAsInTraining(t *testing.T) {
	for _, name := range []string{"post-norm", "deep-lstm"} {
		m, learner := halfTrained(t, name)
		sources := []string{"The cat", "", "A dog runs.", strings.Repeat("dog ", 30) + "dog"}
		targets := []string{"Il gatto vede </s>", "Un cane", "", strings.Repeat("Un cane ", 30) + "corre"}
		for _, precision := range precisions() {
			scores, err := open(t, m, WithPrecision(precision)).Score(t.Context(), sources, targets, Options{})
			check(t, err)
			for i, got := range scores {
				target := modeltest.Target(m, targets[i])
				loss, err := learner.Loss([][]int32{modeltest.Source(m, sources[i], "it")}, [][]int32{target})
				check(t, err)
				if got.Pieces != len(target) || !(math.Abs(got.Mean()+loss) < tolerances[precision]*max(1, loss)) {
					t.Errorf("%s in %s scores pair %d %+v where the loss is %g", name, precision, i, got, loss)
				}
			}
		}
	}
}

func TestAnEnsembleHeedsNeitherOrderNorRepeatsAndNeedsLikeMembers(t *testing.T) {
	var members []*model.Model
	for _, name := range []string{"gru", "post-norm"} {
		m, _ := halfTrained(t, name, "it", "ro")
		if name == "gru" { // a bilingual member, which reads no tag
			m = m.With(m.Weights)
			m.Tagged, m.Directions = false, m.Directions[:1]
		}
		members = append(members, m)
	}
	ensemble := func(members ...*model.Model) *model.Model {
		e, err := model.Ensemble(members...)
		check(t, err)
		return e
	}
	o := Options{To: "it", Alignments: true}
	for _, m := range members {
		got, want := nBest(t, open(t, ensemble(m, m)), sentences, 2, o), nBest(t, open(t, m), sentences, 2, o)
		if !sameHypotheses(got, want) {
			t.Errorf("a model with itself gives\n%v\nwant\n%v", got, want)
		}
	}
	forward, backward := open(t, ensemble(members[0], members[1])), open(t, ensemble(members[1], members[0]))
	if !sameHypotheses(nBest(t, forward, sentences, 2, o), nBest(t, backward, sentences, 2, o)) {
		t.Error("the order of the members matters")
	}
	rewriting, reverse := members[1].With(members[1].Weights), members[1].With(members[1].Weights)
	rewriting.Text.Replace, reverse.Directions = [][2]string{{"a", "b"}}, []lang.Direction{{From: "it", To: "en"}}
	for want, other := range map[string]*model.Model{"other text rules": rewriting, "no direction in common": reverse} {
		if _, err := model.Ensemble(members[1], other); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestEnsemblesAndShortlistsScoreAlikeInEachPrecision(t *testing.T) {
	var dirs []string
	for _, name := range []string{"post-norm", "gru"} {
		m, _ := halfTrained(t, name)
		dirs = append(dirs, saveWithShortlist(t, m, 40))
	}
	for _, listed := range []bool{false, true} {
		var want [][]Hypothesis
		for _, precision := range precisions() {
			translator, err := OpenEnsemble(dirs, WithDevice("cpu"), WithPrecision(precision))
			check(t, err)
			got := nBest(t, translator, modeltest.Text[:3], 1, Options{Shortlist: listed})
			check(t, translator.Close())
			if want == nil {
				want = got
			}
			for i := range got {
				if g, w := got[i][0], want[i][0]; g.Text != w.Text || !(math.Abs(g.Score-w.Score) < tolerances[precision]) {
					t.Errorf("%s with shortlist %t gave %v, want %v", precision, listed, g, w)
				}
			}
		}
	}
}

func TestAPrefixIsForced(t *testing.T) {
	m, _ := halfTrained(t, "pre-norm")
	translator, long := withShortlist(t, m, 5), strings.Repeat("猫 cane ", 40)
	each := []string{" Un gatto", "Il", "", long}
	for _, o := range []Options{{}, {Shortlist: true, NoRepeat: 1}, {Sampling: &Sampling{TopK: 2}}} {
		free := nBest(t, translator, sentences[:4], 2, o)
		o.Prefix = &Prefix{Each: each}
		got := nBest(t, translator, sentences[:4], 2, o)
		for _, i := range []int{0, 3} {
			strays := func(h Hypothesis) bool { return !strings.HasPrefix(h.Text, strings.TrimSpace(each[i])) }
			if slices.ContainsFunc(got[i], strays) {
				t.Errorf("%+v gave %v", o, got[i])
			}
		}
		if !reflect.DeepEqual(got[1:3], free[1:3]) {
			t.Errorf("a blank sentence and a blank prefix gave %v, not %v", got[1:3], free[1:3])
		}
	}
}

var unseen = []string{"dog", "A", "The old cat reads near the garden.", "Un libro vede"}

func TestMBRScoresAreExpectedChrF(t *testing.T) {
	m, _ := halfTrained(t, "pre-norm")
	const count = 20
	chrF := func(a, b string) float64 {
		score, err := eval.ChrF([]string{a}, [][]string{{b}}, eval.ChrFOptions{})
		check(t, err)
		return score.Score
	}
	translator, sampling := open(t, m), &Sampling{TopK: 3}
	// The length penalty has no say in it.
	mbr := Options{MBR: true, Candidates: count, Sampling: sampling, MaxLengthRatio: 20, Alpha: new(1.01)}
	chosen := nBest(t, translator, unseen, 2, mbr)
	for i, samples := range nBest(t, translator, unseen, count, Options{Sampling: sampling, MaxLengthRatio: 20}) {
		weights, total, utilities := map[string]float64{}, 0.0, map[string]float64{}
		for _, h := range samples {
			if weights[h.Text] == 0 {
				weights[h.Text] = math.Exp(beliefPieces * h.Score)
				total += weights[h.Text]
			}
		}
		for a := range weights {
			for b, weight := range weights {
				utilities[a] += weight / total * 2 / (1/chrF(a, b) + 1/chrF(b, a))
			}
		}
		best := chosen[i][0]
		if !near(best.Score, utilities[best.Text]) || !near(best.Score, slices.Max(slices.Collect(maps.Values(utilities)))) {
			t.Errorf("chose %v from %v", best, utilities)
		}
	}
}

func TestMBRPrefersAgreementAmongLikelyCandidates(t *testing.T) {
	for gap, want := range map[float64]string{0.01: "a dog runs", 1: "the cat sleeps"} {
		var candidates []Hypothesis
		for i, text := range []string{"the cat sleeps", "a dog runs", "a dog runs off", "a dog ran", "猫"} {
			likelihood := Likelihood{LogProb: -gap * float64(i), Pieces: 1}
			candidates = append(candidates, Hypothesis{Text: text, Likelihood: likelihood})
		}
		check(t, expectChrF(t.Context(), candidates))
		best := slices.MaxFunc(candidates, func(a, b Hypothesis) int { return cmp.Compare(a.Score, b.Score) })
		if best.Text != want {
			t.Errorf("with log-probabilities %g apart, chose %q from %v", gap, best.Text, candidates)
		}
	}
}

func TestCandidatesAreDrawnCautiouslyUnlessTold(t *testing.T) {
	m, _ := halfTrained(t, "pre-norm")
	translator := open(t, m)
	streamed := func(s Sampling) string {
		var out strings.Builder
		o := StreamOptions{Options: Options{MBR: true, Candidates: 4, Sampling: &s}, NBest: 4}
		check(t, translator.Stream(t.Context(), &out, strings.NewReader(strings.Join(unseen, "\n")), o))
		return out.String()
	}
	usual := streamed(Sampling{})
	if usual != streamed(Sampling{Temperature: CandidateTemperature}) || usual == streamed(Sampling{Temperature: 1}) {
		t.Error("the default is not the candidates' temperature")
	}
	if streamed(Sampling{TopK: 9}) != streamed(Sampling{TopK: 9, Temperature: 1}) {
		t.Error("truncated draws were tempered too")
	}
}

func TestRerankingAddsTheReverseScore(t *testing.T) {
	m, _ := halfTrained(t, "post-norm")
	m.Directions = append(m.Directions, lang.Direction{From: "it", To: "en"})
	other, _ := halfTrained(t, "gru")
	other.Directions = m.Directions[1:]
	translator := open(t, m)
	plain := nBest(t, translator, unseen, 5, Options{To: "it"})
	changed := false
	for _, reverse := range []*Translator{translator, open(t, other)} {
		for i, list := range nBest(t, translator, unseen, 2, Options{To: "it", Rerank: &Reranking{reverse, 30}}) {
			rank := slices.IndexFunc(plain[i], func(h Hypothesis) bool { return h.Text == list[0].Text })
			back, err := reverse.Score(t.Context(), []string{list[0].Text}, unseen[i:i+1], Options{To: "en"})
			check(t, err)
			if want := plain[i][rank].Score + 30*back[0].Mean(); !near(list[0].Score, want) || list[0].Score < list[1].Score {
				t.Errorf("got %v, want a best score of %g", list, want)
			}
			changed = changed || rank > 0
		}
	}
	if !changed {
		t.Error("reranking changed nothing")
	}
}

func TestBadDecodingOptionsAreRefused(t *testing.T) {
	m := modeltest.New(t, modeltest.Architectures["gru"], "it", "ro")
	translator := withShortlist(t, m, 5)
	for want, o := range map[string]Options{
		"without text from en into ro":  {To: "ro", Shortlist: true},
		"sampling needs every piece":    {Shortlist: true, Sampling: &Sampling{}},
		"runs of -1":                    {NoRepeat: -1},
		"are for MBR or reranking":      {Candidates: 3},
		"among 1 candidates":            {MBR: true, Beam: 1},
		"alternatives":                  {MBR: true, Rerank: &Reranking{}},
		"needs a model from it into en": {Rerank: &Reranking{Reverse: translator}},
		"weight is NaN":                 {Rerank: &Reranking{translator, math.NaN()}},
		"2 prefixes for 1":              {Prefix: &Prefix{Each: []string{"a", "b"}}},
		"not one line":                  {Prefix: &Prefix{All: "a\nb"}},
		"shorten it":                    {Prefix: &Prefix{All: strings.Repeat("猫", 2000)}},
	} {
		o.To = cmp.Or(o.To, "it")
		if _, err := translator.Translate(t.Context(), sentences[:1], o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

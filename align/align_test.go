package align

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/tolk-mt/tolk/internal/seeded"

	"github.com/tolk-mt/tolk/data/synthetic"
	"github.com/tolk-mt/tolk/internal/testenv"
	"github.com/tolk-mt/tolk/internal/textio"
)

func train(t rapid.TB, pairs []Pair, o Options) (*Aligner, []Alignment) {
	t.Helper()
	a, err := Train(context.Background(), func(yield func(Pair, error) bool) {
		for _, pair := range pairs {
			if !yield(pair, nil) {
				return
			}
		}
	}, o)
	if err != nil {
		t.Fatal(err)
	}
	var all []Alignment
	err = a.Each(context.Background(), func(found Alignment) error {
		all = append(all, found)
		return nil
	})
	if err := cmp.Or(err, a.Close()); err != nil {
		t.Fatal(err)
	}
	return a, all
}

func smallCorpus(t *rapid.T) []Pair {
	sentence := rapid.SliceOfN(rapid.SampledFrom(strings.Fields("a b c d e f g")), 1, 6)
	return rapid.SliceOfN(rapid.Custom(func(t *rapid.T) Pair {
		return Pair{sentence.Draw(t, "source"), sentence.Draw(t, "target")}
	}), 1, 12).Draw(t, "pairs")
}

// directModel1 follows the equations of Brown et al. It returns t(target | source) and the likelihoods.
func directModel1(pairs []Pair, iterations int) (map[[2]string]float64, []float64) {
	table, targets := map[[2]string]float64{}, map[string]bool{}
	for _, pair := range pairs {
		for _, f := range pair.Target {
			targets[f] = true
		}
	}
	t := func(e, f string) float64 {
		if p, ok := table[[2]string{e, f}]; ok {
			return p
		}
		return 1 / float64(len(targets))
	}
	likelihoods := make([]float64, iterations)
	for iteration := range likelihoods {
		counts, totals := map[[2]string]float64{}, map[string]float64{}
		for _, pair := range pairs {
			source := append([]string{""}, pair.Source...)
			for _, f := range pair.Target {
				sum := 0.0
				for _, e := range source {
					sum += t(e, f)
				}
				likelihoods[iteration] += math.Log(sum / float64(len(source)))
				for _, e := range source {
					counts[[2]string{e, f}] += t(e, f) / sum
					totals[e] += t(e, f) / sum
				}
			}
		}
		for words, count := range counts {
			table[words] = count / totals[words[0]]
		}
	}
	return table, likelihoods
}

func TestModel1EqualsItsEquationsAndNeverLosesLikelihood(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pairs := smallCorpus(t)
		a, _ := train(t, pairs, Options{Model: Model1, Iterations: 8, Threads: 1})
		for direction := range 2 {
			want, likelihoods := directModel1(pairs, 8)
			for row := range a.Table(0) {
				words, got := [2]string{row.Source, row.Target}, row.Forward
				if direction == reverse {
					words, got = [2]string{row.Target, row.Source}, row.Reverse
				}
				if !(math.Abs(got-want[words]) < 1e-6) {
					t.Fatalf("t(%q | %q) is %g, not %g", words[1], words[0], got, want[words])
				}
				delete(want, words)
			}
			for i, got := range a.Likelihoods {
				const rounding = 1e-5 // of float32 probabilities
				agrees := math.Abs(got[direction]-likelihoods[i]) < rounding
				fell := i > 0 && got[direction] < a.Likelihoods[i-1][direction]-rounding
				if len(want) > 0 || !agrees || fell {
					t.Fatalf("the likelihoods are %v, not %v; missing: %v", a.Likelihoods, likelihoods, want)
				}
			}
			for i, pair := range pairs {
				pairs[i] = Pair{pair.Target, pair.Source}
			}
		}
	})
}

// enumerate sums over every alignment, given the probability of each step.
// It returns the posteriors and the likelihood.
func enumerate(g *grid, step func(j, from, to int) float64) ([]float64, float64) {
	posteriors := make([]float64, len(g.cells))
	var walk func(j, from int, probability float64) float64
	walk = func(j, from int, probability float64) (total float64) {
		if j == g.rows {
			return probability
		}
		for to, translation := range g.row(j) {
			through := walk(j+1, cmp.Or(to, from), probability*step(j, from, to)*translation)
			posteriors[j*g.cols+to] += through
			total += through
		}
		return total
	}
	total := walk(0, 0, 1)
	for i := range posteriors {
		posteriors[i] /= total
	}
	return posteriors, total
}

func TestPosteriorsEqualASumOverAllAlignments(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rows, cols, hmm := rapid.IntRange(1, 3).Draw(t, "rows"), rapid.IntRange(2, 17).Draw(t, "cols"), newMarkov()
		for model, weight := range map[positionModel]func(j, from, to int) float64{
			&diagonal{3}: func(j, _, to int) float64 {
				return math.Exp(-3 * math.Abs((float64(j)+0.5)/float64(rows)-(float64(to)-0.5)/float64(cols-1)))
			},
			hmm: func(_, from, to int) float64 {
				if jump := to - from; -longestJump <= jump && jump <= longestJump {
					return 1 + hmm.extra[jump+longestJump]
				}
				return 1
			},
		} {
			random := rand.New(rand.NewPCG(uint64(rows), uint64(cols)))
			g := &grid{rows: rows, cols: cols, chances: make([]float64, rows)}
			for range rows * cols {
				g.cells = append(g.cells, random.Float64())
			}
			want, likelihood := enumerate(g, func(j, from, to int) float64 {
				total := 0.0
				for other := 1; other < cols; other++ {
					total += weight(j, from, other)
				}
				return map[bool]float64{true: nullShare, false: (1 - nullShare) * weight(j, from, to) / total}[to == 0]
			})
			model.infer(g, new(statistics))
			for _, chance := range g.chances {
				likelihood /= chance
			}
			near := func(a, b float64) bool { return math.Abs(a-b) < 1e-9 }
			if !slices.EqualFunc(append(g.cells, likelihood), append(want, 1), near) {
				t.Fatalf("%T: got %v, want %v; the likelihood is off by a factor of %g", model, g.cells, want, likelihood)
			}
		}
	})
}

func TestSymmetries(t *testing.T) {
	best := [2][]int{forward: {0, 1, 1, -1, 4, 0}, reverse: {0, 1, -1, 3, 5}}
	for symmetry, want := range map[Symmetry]string{
		Forward: "0-0 0-5 1-1 1-2 4-4", Reverse: "0-0 1-1 3-3 4-5", Intersection: "0-0 1-1",
		Union: "0-0 0-5 1-1 1-2 3-3 4-4 4-5", GrowDiagFinalAnd: "0-0 1-1 1-2 3-3 4-4",
	} {
		if got := string(AppendLinks(nil, new(linkSet).combine(best, symmetry))); got != want {
			t.Errorf("%s gives %s, not %s", symmetry, got, want)
		}
	}
}

func grammar(from, to string) (pairs []Pair, sentences []synthetic.Sentence) {
	corpus := synthetic.Generate()
	sentences = slices.Concat(corpus.Test, corpus.Train)
	for _, s := range sentences {
		pairs = append(pairs, Pair{Words(s.Text(from)), Words(s.Text(to))})
	}
	return pairs, sentences
}

func TestErrorRateOnTheGrammar(t *testing.T) {
	for _, languages := range [][2]string{{"en", "it"}, {"en", "ro"}, {"it", "ro"}} {
		pairs, sentences := grammar(languages[0], languages[1])
		_, all := train(t, pairs, Options{})
		var found, truth, right, crossing, crossingRight float64
		for i, alignment := range all[:500] { // the test sentences
			links := sentences[i].Links(languages[0], languages[1])
			found, truth = found+float64(len(alignment.Links)), truth+float64(len(links))
			for _, l := range links {
				hit := map[bool]float64{true: 1}[slices.Contains(alignment.Links, Link{l.From, l.To})]
				right += hit
				crosses := func(other synthetic.Link) bool { return (other.From-l.From)*(other.To-l.To) < 0 }
				if slices.ContainsFunc(links, crosses) {
					crossing, crossingRight = crossing+1, crossingRight+hit
				}
			}
		}
		rate := 1 - 2*right/(found+truth)
		t.Logf("%v: error rate %.2f%%; %.0f of %.0f crossing links found", languages, 100*rate, crossingRight, crossing)
		if rate >= 0.05 || languages[0] == "en" && crossingRight < 0.95*crossing {
			t.Fail()
		}
	}
}

func TestThreadsChangeNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	pairs := make([]Pair, 1500) // several blocks, and more than the hot entries
	for i := range pairs {
		for range 1 + random.IntN(20) {
			word := fmt.Sprint(random.IntN(400))
			pairs[i] = Pair{append(pairs[i].Source, word), append(pairs[i].Target, word)}
		}
	}
	for _, model := range []Model{Model2, HMM} {
		one, want := train(t, pairs, Options{Model: model, Iterations: 2, Threads: 1})
		many, got := train(t, pairs, Options{Model: model, Iterations: 2, Threads: 5})
		if !reflect.DeepEqual(got, want) || !slices.Equal(one.Likelihoods, many.Likelihoods) {
			t.Errorf("model %s differs", model)
		}
	}
}

func TestPairsThatCannotBeAlignedKeepTheirPlace(t *testing.T) {
	word, longest := []string{"a"}, slices.Repeat([]string{"a", "b"}, MaxWords/2)
	pairs := []Pair{{word, nil}, {append(longest, "c"), word}, {}, {longest, longest}, {word, word}}
	_, all := train(t, pairs, Options{Iterations: 1})
	for i, alignment := range all {
		aligned := i >= 3
		wrongScore := math.IsInf(alignment.Score, -1) == aligned || math.IsNaN(alignment.Score)
		strayLinks := !aligned && alignment.Links != nil
		if len(all) != 5 || wrongScore || strayLinks {
			t.Errorf("pair %d: %v", i, alignment)
		}
	}
}

func TestMismatchedPairsScoreLowest(t *testing.T) {
	var sides [2][]string
	for side, language := range []string{"en", "de"} {
		lines, err := textio.ReadLines(testenv.Data(t, "multi30k/raw/train."+language+".gz"))
		if err != nil {
			t.Fatal(err)
		}
		sides[side] = lines
	}
	pairs := make([]Pair, len(sides[0]))
	for i := range pairs {
		pairs[i] = Pair{Words(sides[0][i]), Words(sides[1][i])}
	}
	order := rand.New(rand.NewPCG(1, 2)).Perm(len(pairs))
	wrong, mismatched := order[:len(order)/10], map[int]bool{}
	for i, at := range wrong {
		pairs[at].Target, mismatched[at] = Words(sides[1][wrong[(i+1)%len(wrong)]]), true
	}
	_, all := train(t, pairs, Options{})
	slices.Sort(order)
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(all[a].Score, all[b].Score) })
	caught := len(slices.DeleteFunc(order[:len(mismatched)], func(i int) bool { return !mismatched[i] }))
	t.Logf("the lowest tenth holds %d of %d mismatched pairs", caught, len(mismatched))
	if caught*10 < len(mismatched)*9 {
		t.Fail()
	}
}

package neural

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/tolk-mt/tolk/internal/seeded"

	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/subword"
)

// The pieces of the toy model.
const (
	toyEnd = iota
	toyControl
	toyBlank
	toyA
	toyB
)

var toyClasses = []int32{
	subword.ClassEnd, subword.ClassNever, subword.ClassBlank, subword.ClassVisible, subword.ClassVisible,
}

// toy is a model whose probabilities are a hash of the source and the prefix.
type toy struct {
	seed    uint64
	endBias float64 // added to the logit of the end
	limit   int     // the length at which only the end is possible; 0 for none
	rows    [][]int32
}

func (m *toy) logProbs(history []int32) []float32 {
	seed := m.seed
	for _, piece := range history {
		seed = model.Noise(seed, uint64(piece))
	}
	random, logits, total := rand.New(rand.NewPCG(seed, 0)), make([]float64, len(toyClasses)), 0.0
	for i := range logits {
		logits[i] = 2 * random.NormFloat64()
		if i == toyEnd {
			logits[i] += m.endBias
		} else if len(history) == m.limit+1 && m.limit > 0 {
			logits[i] = math.Inf(-1)
		}
		total += math.Exp(logits[i])
	}
	logProbs := make([]float32, len(logits))
	for i := range logits {
		logProbs[i] = float32(logits[i] - math.Log(total))
	}
	return logProbs
}

func (m *toy) start(sources [][]int32) error {
	m.rows = slices.Clone(sources)
	return nil
}

func (m *toy) step(rows model.Step) (choices, error) {
	last, levels := rows.Last, rows.Levels
	offered := choices{each: len(toyClasses)}
	for i := range m.rows {
		m.rows[i] = append(slices.Clone(m.rows[i]), last[i])
		logProbs, pieces := m.logProbs(m.rows[i]), []int32{0, 1, 2, 3, 4}
		pieces = slices.DeleteFunc(pieces, func(p int32) bool { return toyClasses[p] > levels[i] })
		slices.SortFunc(pieces, func(a, b int32) int { return cmp.Compare(logProbs[b], logProbs[a]) })
		for _, piece := range append(pieces, -1, -1, -1)[:offered.each] {
			offered.pieces = append(offered.pieces, piece)
			offered.logProbs = append(offered.logProbs, logProbs[max(0, piece)])
		}
	}
	return offered, nil
}

func (m *toy) reorder(parents []int) {
	before := m.rows
	m.rows = nil
	for _, parent := range parents {
		m.rows = append(m.rows, before[parent])
	}
}

// exhaustive returns every translation that ends, shows something, and opens with at most one blank.
func (m *toy) exhaustive(history []int32, logProb float64, search model.Search) (all []result) {
	prefix := history[2:]
	visible := slices.Contains(prefix, toyA) || slices.Contains(prefix, toyB)
	for piece, p := range m.logProbs(history) {
		switch total := logProb + float64(p); {
		case math.IsInf(total, -1) || piece == toyControl:
		case piece == toyEnd && visible:
			all = append(all, result{pieces: prefix, score: total / search.Penalty(len(prefix)+1)})
		case piece >= toyA || piece == toyBlank && (visible || len(prefix) == 0):
			all = append(all, m.exhaustive(append(slices.Clone(history), int32(piece)), total, search)...)
		}
	}
	return all
}

// spellApart gives each sequence of pieces its own text.
func spellApart(pieces []int32, _ int) ([]int32, string) { return pieces, fmt.Sprint(pieces) }

// spellWithoutBlanks gives many sequences one text.
func spellWithoutBlanks(pieces []int32, _ int) ([]int32, string) {
	return pieces, fmt.Sprint(slices.DeleteFunc(slices.Clone(pieces), func(p int32) bool { return p == toyBlank }))
}

type speller = func([]int32, int) ([]int32, string)

func searchToy(t interface{ Fatal(...any) }, m *toy, search model.Search, nBest int, spell speller) []*part {
	parts := []*part{{source: []int32{7}}, {source: []int32{8}}, {source: []int32{9}}}
	r := rules{Search: search, nBest: nBest, start: toyControl, classes: toyClasses, spell: spell}
	if err := searchBatch(context.Background(), m, parts, r); err != nil {
		t.Fatal(err)
	}
	return parts
}

func bestOfEachText(sorted []result) (kept []result) {
	seen := map[string]bool{}
	for _, r := range sorted {
		if !seen[r.text] {
			kept = append(kept, r)
		}
		seen[r.text] = true
	}
	return kept
}

func TestAWideBeamAgreesWithExhaustiveSearch(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := &toy{seed: rapid.Uint64().Draw(t, "seed"), endBias: rapid.Float64Range(-3, 3).Draw(t, "bias"), limit: 5}
		search := model.Search{
			Beam: 200, MaxLengthRatio: 1, Alpha: rapid.Float64Range(0, 2).Draw(t, "alpha"),
			LengthPenalty: rapid.SampledFrom([]string{model.PowerPenalty, model.GNMTPenalty}).Draw(t, "penalty"),
		}
		nBest := rapid.IntRange(1, 6).Draw(t, "n")
		spell := rapid.SampledFrom([]speller{spellApart, spellWithoutBlanks}).Draw(t, "spell")
		for _, s := range searchToy(t, m, search, nBest, spell) {
			want := m.exhaustive([]int32{s.source[0], toyControl}, 0, search)
			slices.SortFunc(want, func(a, b result) int { return cmp.Compare(b.score, a.score) })
			for i := range want {
				_, want[i].text = spell(want[i].pieces, 0)
			}
			want = bestOfEachText(want)
			same := func(a, b result) bool { return slices.Equal(a.pieces, b.pieces) && a.score == b.score }
			if !slices.EqualFunc(s.results, want[:nBest], same) {
				t.Fatalf("got %v, want %v", s.results, want[:nBest])
			}
		}
	})
}

func TestOutputIsNeitherEmptyNorEndless(t *testing.T) {
	search := model.DefaultSearch()
	for _, endBias := range []float64{50, math.Inf(-1)} {
		for _, search.Beam = range []int{1, 3, 50} {
			for _, s := range searchToy(t, &toy{endBias: endBias}, search, 1, spellApart) {
				pieces := s.results[0].pieces
				if len(pieces) > search.MaxLength(1) || slices.Max(pieces) < toyA || slices.Min(pieces) < toyBlank {
					t.Errorf("with a bias of %g and a beam of %d: %v", endBias, search.Beam, pieces)
				}
			}
		}
	}
}

func TestPenalties(t *testing.T) {
	power := model.Search{LengthPenalty: model.PowerPenalty, Alpha: 0.5}
	gnmt := model.Search{LengthPenalty: model.GNMTPenalty, Alpha: 2}
	if power.Penalty(9) != 3 || gnmt.Penalty(13) != 9 {
		t.Errorf("got %g and %g", power.Penalty(9), gnmt.Penalty(13))
	}
}

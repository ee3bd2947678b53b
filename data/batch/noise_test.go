package batch

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tolk-mt/tolk/bpe"
)

import _ "github.com/tolk-mt/tolk/internal/seeded"

func TestNoiseKeepsWordsWholeAndNear(t *testing.T) {
	counter := bpe.NewCounter()
	counter.Add("theta zeta beta", 2)
	subwords, err := bpe.Learn(t.Context(), counter, bpe.LearnOptions{Merges: 4})
	if err != nil {
		t.Fatal(err)
	}
	words := strings.Fields("alpha beta gamma delta epsilon zeta eta theta iota kappa")
	rapid.Check(t, func(t *rapid.T) {
		n := noiser{subwords: subwords}
		n.Drop = rapid.SampledFrom([]float64{0, 0.3, 0.99}).Draw(t, "drop")
		n.Shuffle = rapid.IntRange(0, 3).Draw(t, "shuffle")
		noised := n.apply(subwords.Encode(strings.Join(words, " ")), rapid.Uint64().Draw(t, "seed"))
		got := strings.Fields(subwords.Decode(noised))
		if len(got) == 0 || n.Drop == 0 && len(got) != len(words) {
			t.Fatalf("got %q", got)
		}
		for i, word := range got {
			was := slices.Index(words, word)
			if was < 0 || slices.Index(got, word) != i || n.Drop == 0 && max(was-i, i-was) > n.Shuffle {
				t.Fatalf("got %q", got)
			}
		}
	})
}

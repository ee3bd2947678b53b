package config

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/tolk-mt/tolk/data"
)

func pairsOf(count int64) data.Size {
	return data.Size{Directions: 1, Pairs: count, Tokens: 20 * count, Text: 40 * count}
}

func sizedFor(t rapid.TB, dir string, size data.Size, sets ...string) Options {
	t.Helper()
	o, err := loadFor(size, dir, minimal, sets...)
	if err != nil {
		t.Fatal(err)
	}
	return o
}

func TestMoreTextGetsMoreRoomAndLessNoise(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		pairs := int64(5000) << rapid.IntRange(0, 16).Draw(t, "doublings")
		times := rapid.Int64Range(1, 9).Draw(t, "times")
		small, large := sizedFor(t, dir, pairsOf(pairs)), sizedFor(t, dir, pairsOf(pairs*times))
		budget := small.Training.Budget
		lessRoom := large.Data.BPE.Size < small.Data.BPE.Size || large.Architecture.Width < small.Architecture.Width
		moreNoise := large.Training.Budget.BatchTokens < budget.BatchTokens || large.Training.Dropout > small.Training.Dropout
		if lessRoom || moreNoise {
			t.Fatalf("%d pairs get %v, and more get %v", pairs, small.Chosen, large.Chosen)
		}
		steps := budget.Epochs * float64(20*pairs) / float64(budget.BatchTokens)
		if steps < 1000 || steps > 1.05*mostSteps {
			t.Fatalf("%d pairs get %.0f steps", pairs, steps)
		}
	})
}

func TestChoicesFollowWhatIsGiven(t *testing.T) {
	dir, few, many := t.TempDir(), pairsOf(5000), pairsOf(10e6)
	usual := sizedFor(t, dir, few)
	if usual.Training.Dropout < 0.2 || usual.Training.BothWays == 0 || sizedFor(t, dir, many).Architecture.Width != 512 {
		t.Fatalf("a small corpus gets %v", usual.Chosen)
	}
	for _, short := range []string{"train.max_epochs=5", "train.max_steps=300"} {
		o := sizedFor(t, dir, few, short).Training
		equal(t, short, []float64{o.Dropout, o.WordDropout, o.Consistency, o.BothWays}, []float64{0.1, 0, 0, 0})
	}
	equal(t, "a trial on much text", sizedFor(t, dir, many, "train.max_steps=100").Architecture.Width, 128)
	equal(t, "a shape without a preset", sizedFor(t, dir, many, "model.layers=2").Architecture.Width, 128)
	equal(t, "consistency without dropout", sizedFor(t, dir, few, "model.dropout=0").Training.Consistency, 0.0)
	few.Directions, few.Signs = 2, 3100
	equal(t, "room for a large script", sizedFor(t, dir, few).Data.BPE.Size, 7000)
	equal(t, "both ways with two directions", sizedFor(t, dir, few).Training.BothWays, 0.0)

	o := sizedFor(t, dir, few, "model.dropout=0.25", "bpe.merges=10")
	equal(t, "a given key", o.Training.Dropout, 0.25)
	chosen := []string{o.Chosen["model.dropout"], o.Chosen["bpe.size"], o.Chosen["model.preset"]}
	equal(t, "chosen keys", chosen, []string{"", "", "transformer-mini"})
}

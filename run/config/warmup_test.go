package config

import "testing"

func TestNoDefaultBudgetIsShorterThanItsWarmup(t *testing.T) {
	dir := t.TempDir()
	for _, pairs := range []int64{1, 20, 500, 5000, 1e6} {
		for _, set := range []string{
			"seed=1", "train.warmup_steps=4000", "train.batch_tokens=1000000", "train.batch_sentences=4096",
			"model.preset=transformer-base", "model.width=512",
		} {
			size := pairsOf(pairs)
			o := sizedFor(t, dir, size, set).Training
			batch := min(int64(o.Budget.BatchTokens+20*o.Budget.BatchSentences), size.Tokens)
			steps := o.Budget.Epochs * float64(size.Tokens) / float64(batch)
			if steps < 1.99*float64(o.Schedule.WarmupSteps) {
				t.Errorf("%d pairs with %s get %.0f updates, and %d of warm-up",
					pairs, set, steps, o.Schedule.WarmupSteps)
			}
		}
	}
	equal(t, "a given budget", sizedFor(t, dir, pairsOf(20), "train.max_epochs=3").Training.Budget.Epochs, 3.0)
}

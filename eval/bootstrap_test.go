package eval

import (
	"math"
	"reflect"
	"runtime"
	"testing"
)

// coinFlips returns 400 lines whose chrF is 100 where right and 0 elsewhere, so that a corpus
// score is a binomial mean.
func coinFlips(right func(line int) bool) []Stats {
	lines := make([]Stats, 400)
	for i := range lines {
		lines[i].NGrams[0] = Counts{Hypothesis: 1, Reference: 1}
		if right(i) {
			lines[i].NGrams[0].Matched = 1
		}
	}
	return lines
}

func TestBootstrap(t *testing.T) {
	m := setting{}.metric(t, [][]string{{""}})
	baseline := coinFlips(func(i int) bool { return i < 200 })
	systems := [][]Stats{
		baseline,
		baseline,
		coinFlips(func(i int) bool { return i >= 198 }), // as good, on other lines
		coinFlips(func(i int) bool { return i < 210 }),  // a gain that only pairing can show
	}
	got := Bootstrap(m, systems, 1)

	const margin = 1.96 * 50 / 20 // of the mean of 400 flips
	if in := got[0].Interval; math.Abs(in[0]-(50-margin)) > 0.6 || math.Abs(in[1]-(50+margin)) > 0.6 {
		t.Errorf("interval %v, want 50 ± %v", *in, margin)
	}
	if got[0].PValue != nil || *got[1].PValue != 1 || *got[2].PValue < 0.2 || *got[3].PValue > 0.01 {
		t.Errorf("p-values %v, %v, %v, %v; want none, 1, large, small",
			got[0].PValue, *got[1].PValue, *got[2].PValue, *got[3].PValue)
	}

	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(7))
	if !reflect.DeepEqual(got, Bootstrap(m, systems, 1)) {
		t.Error("the same seed gave another result on more threads")
	}
	if *got[2].PValue == *Bootstrap(m, systems, 2)[2].PValue {
		t.Error("another seed gave the same p-value")
	}
}

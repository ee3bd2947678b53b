package conformance

import (
	"math"
	"slices"
	"testing"
)

func TestCompareRowsSeesFaultsBesideLargeValues(t *testing.T) {
	const rows, cols = 9, 200
	want := slices.Repeat([]float32{1e-5, -2e-5}, rows*cols/2)
	want[0] = 1
	for name, fault := range map[string]struct {
		at    int
		value float32
	}{
		"a small row":                {3 * cols, 1.2e-5},
		"the far end of a large row": {cols - 1, 0},
		"a NaN":                      {5, float32(math.NaN())},
		"an infinity":                {5, float32(math.Inf(1))},
	} {
		got := slices.Clone(want)
		got[fault.at] = fault.value
		if CompareRows(got, want, cols, tolerances["bf16"]) == nil {
			t.Errorf("%s passed", name)
		}
	}
}

func TestCompareRowsAllowsRounding(t *testing.T) {
	want := slices.Concat(slices.Repeat([]float32{1, -3}, 32), make([]float32, 32))
	got := slices.Clone(want)
	got[0], got[64] = 1.01, 0.01 // the second is in a row whose terms cancel
	if err := CompareRows(got, want, 32, tolerances["bf16"]); err != nil {
		t.Error(err)
	}
}

func TestCompareRowsRefusesNaNOnBothSides(t *testing.T) {
	nan := []float32{float32(math.NaN())}
	if CompareRows(nan, nan, 1, 1) == nil {
		t.Error("it passed")
	}
}

func TestEveryCaseHasItsOwnName(t *testing.T) {
	seen := map[string]bool{}
	for _, c := range slices.Concat(Cases(), Large()) {
		if seen[c.Name] {
			t.Errorf("two cases are called %q", c.Name)
		}
		seen[c.Name] = true
	}
}

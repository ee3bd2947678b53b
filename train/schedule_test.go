package train

import (
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/tolk-mt/tolk/data"
)

func TestScheduleValues(t *testing.T) {
	for kind, want := range map[string]map[int]float64{
		Linear:      {1: 0.01, 50: 0.5, 100: 1, 401: 1, 701: 0.5, 1000: 1.0 / 600},
		InverseSqrt: {1: 0.01, 100: 1, 400: 0.5, 900: 1.0 / 3},
		Constant:    {50: 0.5, 100: 1, 1000: 1},
	} {
		for step, factor := range want {
			s := Schedule{Kind: kind, WarmupSteps: 100, DecayFraction: 0.6}
			if got := s.Factor(step, 1000); math.Abs(got-factor) > 1e-12 {
				t.Errorf("%s at step %d: got %v, want %v", kind, step, got, factor)
			}
		}
	}
}

func TestNoUpdateIsWastedOrAboveThePeak(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := Schedule{
			Kind:          rapid.SampledFrom([]string{Linear, InverseSqrt, Constant}).Draw(t, "kind"),
			WarmupSteps:   rapid.IntRange(0, 200).Draw(t, "warm-up"),
			DecayFraction: rapid.Float64Range(0.001, 1).Draw(t, "decay"),
		}
		budget := rapid.IntRange(1, 300).Draw(t, "budget")
		for step := 1; step <= budget; step++ {
			if factor := s.Factor(step, budget); !(factor > 0 && factor <= 1) {
				t.Fatalf("step %d has factor %v", step, factor)
			}
		}
	})
}

func TestBudgetSteps(t *testing.T) {
	for _, test := range []struct {
		budget         data.Budget
		perEpoch, want int
	}{
		{data.Budget{Steps: 7}, 200, 7},
		{data.Budget{Epochs: 0.5}, 200, 100},
		{data.Budget{Epochs: 2, Steps: 300}, 200, 300},
	} {
		steps := func(epochs float64) int { return ceil(epochs * float64(test.perEpoch)) }
		if got := budgetSteps(test.budget, steps); got != test.want {
			t.Errorf("%+v at %d steps an epoch: got %d, want %d", test.budget, test.perEpoch, got, test.want)
		}
	}
}

func TestDefaultPlanIsCheapAndPatient(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		budget := rapid.IntRange(1, 5000).Draw(t, "budget")
		devBatches := rapid.Float64Range(0, 100).Draw(t, "dev batches")
		if p := newTimetable(Options{}, budget, devBatches); float64(p.ValidateEvery) < 30*devBatches {
			t.Fatalf("%+v validates too often", p)
		}
		o := Options{ValidateEvery: rapid.IntRange(0, 50).Draw(t, "every")}
		if p := newTimetable(o, budget, devBatches); p.Patience*p.ValidateEvery < budget {
			t.Fatalf("%+v could cut a short run", p)
		}
	})
}

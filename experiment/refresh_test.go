package experiment

import (
	"testing"
	"time"
)

// Each run takes a second here, and the page a hundredth of one for each run that it shows.
func TestRefreshesTakeABoundedShareOfTheTime(t *testing.T) {
	for _, runs := range []int{20, 200, 1000} {
		var clock time.Time
		var cost, spent time.Duration
		r := &runner{Options: Options{Folder: t.TempDir()}}
		looks := 0
		r.now = func() time.Time {
			looks++
			if looks == 2 { // after writing
				clock, spent = clock.Add(cost), spent+cost
			}
			return clock
		}
		for range runs {
			clock, cost, looks = clock.Add(time.Second), cost+10*time.Millisecond, 0
			r.refresh(t.Context())
		}
		if limit := time.Duration(runs)*time.Second/refreshRest + cost; spent == 0 || spent > limit {
			t.Errorf("%d runs spent %v on the page", runs, spent)
		}
	}
}

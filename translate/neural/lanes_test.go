package neural

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
)

func TestALongCallGivesWayToABriefOneAndThenGoesOn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		all := &lanes{count: 1}
		var order []string
		arrive := func(name string, brief bool) {
			go func() {
				if l, err := all.take(t.Context(), brief); err == nil {
					order = append(order, name)
					l.leave()
				}
			}()
			synctest.Wait()
		}
		long, err := all.take(t.Context(), false)
		check(t, err)
		step := func() {
			check(t, long.giveWay(t.Context()))
			order = append(order, "step")
		}
		arrive("next batch", false)
		step()
		arrive("brief", true)
		arrive("another brief", true)
		step()
		step()
		long.leave()
		synctest.Wait()
		want := []string{"step", "brief", "step", "another brief", "step", "next batch"}
		if !slices.Equal(order, want) || all.busy != 0 {
			t.Errorf("got %q with %d lanes busy, want %q", order, all.busy, want)
		}
	})
}

func TestACallThatIsCancelledWhileItGivesWayLosesNoLane(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		all := &lanes{count: 1}
		long, err := all.take(t.Context(), false)
		check(t, err)
		ctx, cancel := context.WithCancel(t.Context())
		taken := make(chan *lane, 1)
		go func() {
			brief, _ := all.take(t.Context(), true)
			taken <- brief
			cancel()
		}()
		synctest.Wait()
		if err := long.giveWay(ctx); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
		long.leave()
		if !all.alone() {
			t.Errorf("%d lanes are busy while the brief call runs", all.busy)
		}
		(<-taken).leave()
		if all.busy != 0 || len(all.waiting) != 0 {
			t.Errorf("%d lanes are busy and %d wait", all.busy, len(all.waiting))
		}
	})
}

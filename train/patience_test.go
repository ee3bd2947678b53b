package train

import "testing"

func TestTheWarmUpUsesNoPatience(t *testing.T) {
	for _, c := range []struct{ warmup, patience, want int }{{100, 3, 130}, {45, 1, 50}, {0, 3, 70}} {
		f := &fake{chrF: peakAt(40)}
		l := f.loop(timetable{Budget: 200, ValidateEvery: 10, Patience: c.patience}, Interval{})
		l.options.Schedule.WarmupSteps = c.warmup
		must(t, l.run(t.Context()))
		if l.Step != c.want {
			t.Errorf("%+v: stopped at step %d", c, l.Step)
		}
	}
}

package report

import (
	"fmt"

	"github.com/tolk-mt/tolk/eval"
	"github.com/tolk-mt/tolk/run/report/layout"
	"github.com/tolk-mt/tolk/train"
)

// stateFacts say how far the run is, as of when, and whether more training would help.
func (r *Run) stateFacts() facts {
	var f facts
	f.add("State", "%s", r.State())
	if r.Finished() {
		f.add("Finished at", "%s", layout.Time(r.LastActive()))
	} else {
		const wording = "%s. If that is long ago, the run was stopped or killed, and its command continues it"
		f.add("Last active", wording, layout.Time(r.LastActive()))
	}
	f.add("Still improving", "%s", r.trend())
	return f
}

// State says in a few words how far the run is.
func (r *Run) State() string {
	switch {
	case r.Finished() && r.Results.Train.StoppedEarly:
		return "finished early, as dev scores had stopped improving"
	case r.Finished():
		return "finished"
	case len(r.Rounds) > 0:
		return fmt.Sprintf("not finished: round %d of %d", r.Rounds[len(r.Rounds)-1].Round, r.Manifest.Rounds)
	}
	return fmt.Sprintf("not finished: %s of %s updates", layout.Count(r.LastStep()), layout.Count(r.Manifest.Budget))
}

// trend says whether the dev score that chooses the model was at its best when last measured.
func (r *Run) trend() string {
	lineage := r.Lineage()
	latest := lineage[len(lineage)-1]
	validations := latest.Validations()
	switch {
	case len(validations) == 0 && r.Finished():
		return "unknown, as there is no dev set"
	case r.Finished() && r.Results.KeptFrom != "":
		return "no: a round of a smaller budget is still the best"
	case r.Finished() && len(r.Results.Rounds) > 1:
		return roundsTrend(r.Results.BestRound(), len(r.Results.Rounds)-1)
	case len(validations) == 0:
		return ""
	case len(validations) == 1:
		return "unknown after one validation"
	}
	previous, last := validations[len(validations)-2], validations[len(validations)-1]
	metric := selectedMetric(r.Manifest.Selection())
	value := func(v train.ValidationRow) string { return train.FormatValue(metric, v.Value(metric)) }
	if best := latest.Best(); best != nil && !last.Best {
		return fmt.Sprintf("no: dev %s was best at update %s with %s, and is %s at update %s",
			eval.Title(metric), layout.Count(best.Step), value(*best), value(last), layout.Count(last.Step))
	}
	if value(previous) == value(last) { // the loss decides between equal scores
		metric = train.Loss
	}
	trend := fmt.Sprintf("yes: dev %s went from %s to %s between updates %s and %s",
		eval.Title(metric), value(previous), value(last), layout.Count(previous.Step), layout.Count(last.Step))
	if r.Finished() {
		trend += ", so a larger budget may help"
	}
	return trend
}

func roundsTrend(best, last int) string {
	if best == last {
		return "yes: the last round of back-translation was the best, so another may help"
	}
	return fmt.Sprintf("no: round %d was the best, and the last was round %d", best, last)
}

package run

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/tolk-mt/tolk/run/report/layout"
)

// stateFacts say how far the run is, as of when, and whether more training would help.
func (r *Record) stateFacts() facts {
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
func (r *Record) State() string {
	switch {
	case r.Finished() && r.results.Train.StoppedEarly:
		return "finished early, as dev scores had stopped improving"
	case r.Finished():
		return "finished"
	case len(r.rounds) > 0:
		return fmt.Sprintf("not finished: round %d of %d", r.rounds[len(r.rounds)-1].round, r.manifest.Rounds)
	}
	return fmt.Sprintf("not finished: %s of %s updates", layout.Count(r.lastStep()), layout.Count(r.manifest.Budget))
}

// LastActive returns when training last wrote to the run folder. Making the report again does not count.
func (r *Record) LastActive() time.Time {
	var last time.Time
	for _, training := range r.trainings() {
		for _, name := range []string{manifestFile, metricsFile, resultsFile} {
			info, err := os.Stat(filepath.Join(training.dir, name))
			if err == nil && info.ModTime().After(last) {
				last = info.ModTime()
			}
		}
	}
	return last
}

// trend says whether the dev score that chooses the model was at its best when last measured.
func (r *Record) trend() string {
	lineage := r.lineage()
	latest := lineage[len(lineage)-1]
	validations := latest.validations()
	switch {
	case len(validations) == 0 && r.Finished():
		return "unknown, as there is no dev set"
	case r.Finished() && r.results.KeptFrom != "":
		return "no: a round of a smaller budget is still the best"
	case r.Finished() && len(r.results.Rounds) > 1:
		return roundsTrend(r.results.bestRound(), len(r.results.Rounds)-1)
	case len(validations) == 0:
		return ""
	case len(validations) == 1:
		return "unknown after one validation"
	}
	previous, last := validations[len(validations)-2], validations[len(validations)-1]
	metric := metricNamed(r.selection().Metric)
	if best := latest.best(); best != nil && !last.Best {
		return fmt.Sprintf("no: dev %s was best at update %s with %s, and is %s at update %s", metric.name,
			layout.Count(best.Step), metric.format(best.validation),
			metric.format(last.validation), layout.Count(last.Step))
	}
	if metric.format(previous.validation) == metric.format(last.validation) { // the loss decides between equal scores
		metric = devLoss
	}
	trend := fmt.Sprintf("yes: dev %s went from %s to %s between updates %s and %s", metric.name,
		metric.format(previous.validation), metric.format(last.validation),
		layout.Count(previous.Step), layout.Count(last.Step))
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

func (r *Record) validations() []validationRow {
	var validations []validationRow
	for _, row := range r.rows {
		if v, ok := row.(validationRow); ok {
			validations = append(validations, v)
		}
	}
	return validations
}

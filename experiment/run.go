package experiment

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/tolk-mt/tolk/data"
	"github.com/tolk-mt/tolk/run"
	"github.com/tolk-mt/tolk/run/folder"
	"github.com/tolk-mt/tolk/run/report"
)

// runner is one call of [Run].
type runner struct {
	Options
	now     func() time.Time
	started time.Time
	trained bool // any run, in this call
	pins    pins
	// These are by run folder: the results of a finished run, and the hash of any that an unfinished one has.
	results  map[string]*folder.Results
	outdated map[string]string

	page        string // where the report was last written
	nextRefresh time.Time
	warned      bool // that the report could not be written
}

// Run trains the runs that are neither finished nor in another process's hands. If all are then
// finished it writes the comparison and returns it; otherwise it returns nil. If ctx is cancelled or
// [Options.StopAfter] passes, it saves and returns a [run.Stopped].
func Run(ctx context.Context, o Options) (*Comparison, error) {
	r := &runner{
		Options: o, now: time.Now, started: time.Now(), pins: pins{tests: map[string][]data.HeldOutSet{}},
		results: map[string]*folder.Results{}, outdated: map[string]string{},
	}
	comparison, err := r.complete(ctx)
	if err != nil && errors.Is(err, ctx.Err()) {
		return nil, interrupted{}
	}
	return comparison, err
}

// interrupted is the error of a stop between runs.
type interrupted struct{}

func (interrupted) Error() string { return "stopped; run the same command to continue" }
func (interrupted) Unwrap() error { return run.Stopped{} }

func (r *runner) complete(ctx context.Context) (*Comparison, error) {
	err := r.check()
	if err != nil {
		return nil, err
	}
	for _, notice := range r.Notices {
		r.Progress.Printf("%s", notice)
	}
	// This also refuses a changed configuration before hours are spent on the runs ahead of it.
	left, err := r.unfinished(ctx)
	if err != nil {
		return nil, err
	}
	left = slices.DeleteFunc(left, func(j job) bool { return r.Only > 0 && j.number != r.Only })
	if len(left) > 0 {
		if err := r.pin(ctx); err != nil {
			return nil, err
		}
	}
	if err := r.enrol(ctx); err != nil {
		return nil, err
	}
	comparison, err := r.trainAndCompare(ctx, left)
	r.writeReport(ctx)
	if comparison != nil && r.page != "" {
		r.Progress.Printf("it is shown with the curves in %s", r.page)
	}
	return comparison, err
}

func (r *runner) check() error {
	total := len(r.jobs())
	switch {
	case total == 0:
		return errors.New("the experiment has no variants")
	case r.StopAfter < 0:
		return errors.New("the time to stop after must be positive")
	case r.Only < 0 || r.Only > total:
		return fmt.Errorf("there is no run %d; they are numbered 1 to %d, as --list shows", r.Only, total)
	}
	return nil
}

func (r *runner) trainAndCompare(ctx context.Context, left []job) (c *Comparison, err error) {
	total := len(r.jobs())
	if len(left) > 0 {
		r.refresh(ctx) // so that the page stops showing an earlier comparison
	}
	// Runs that were busy get another try, as their process may have been stopped meanwhile.
	for tried := 0; len(left) > 0 && len(left) != tried; {
		tried = len(left)
		left, err = r.trainEach(ctx, left, total)
		if err != nil {
			return nil, err
		}
	}
	// This reads each run's inputs again, and so refuses a file or a base model that was replaced meanwhile.
	left, err = r.unfinished(ctx)
	if err != nil {
		return nil, err
	}
	if len(left) == 0 {
		return r.publish(ctx)
	}
	r.Progress.Printf("%d of %d runs are finished; the process that finishes the last one writes the comparison",
		total-len(left), total)
	return nil, r.enrol(ctx)
}

// unfinished returns the runs that have work to do, and notes the results of the others.
func (r *runner) unfinished(ctx context.Context) ([]job, error) {
	var left []job
	for _, j := range r.jobs() {
		if r.results[j.Folder] != nil {
			continue
		}
		quiet := j.Run
		quiet.Progress = nil
		r.outdated[j.Folder] = hashResults(j.Folder) // first, since another process may finish it meanwhile
		results, err := quiet.Finished(ctx)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", j, err)
		}
		if results == nil {
			left = append(left, j)
			continue
		}
		r.results[j.Folder] = results
		delete(r.outdated, j.Folder)
	}
	return left, nil
}

// trainEach returns the runs that another process holds.
func (r *runner) trainEach(ctx context.Context, jobs []job, total int) (busy []job, err error) {
	for _, j := range jobs {
		if r.StopAfter > 0 {
			remaining := r.StopAfter - time.Since(r.started)
			if remaining <= 0 && r.trained { // every call gets something done
				return nil, interrupted{}
			}
			j.StopAfter = max(remaining, 1)
		}
		r.Progress.Printf("run %d of %d: %s, seed %d", j.number, total, j.variant, j.Seed)
		j.Refreshed = func() { r.refresh(ctx) }
		results, err := r.pins.apply(j).Train(ctx)
		if errors.Is(err, folder.ErrInUse) && r.Only == 0 {
			r.Progress.Printf("another process has it")
			busy = append(busy, j)
			continue
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", j, err)
		}
		r.trained = true
		r.Progress.Printf("%s is finished:\n%s", j, report.ScoreTable(results.Tests))
	}
	return busy, nil
}

// publish writes the comparison.
func (r *runner) publish(ctx context.Context) (c *Comparison, err error) {
	var places []string
	err = r.withRoster(ctx, func(roster *roster) error {
		roster.Compared = roster.digest(r.Folder)
		c, err = r.compare(ctx)
		if err != nil {
			return err
		}
		files, err := c.files()
		if err != nil {
			return err
		}
		for _, extension := range []string{".md", ".csv", ".json"} {
			path := filepath.Join(r.Folder, comparisonName+extension)
			place, err := roster.write(path, files[extension])
			if err != nil {
				return fmt.Errorf("cannot save the comparison: %w", err)
			}
			noteDisplaced(r.Progress, path, place)
			places = append(places, place)
		}
		roster.Comparison = filepath.Base(places[2])
		return nil
	})
	if err != nil {
		return nil, err
	}
	r.Progress.Printf("the comparison is in %s, %s and %s",
		places[0], filepath.Base(places[1]), filepath.Base(places[2]))
	return c, nil
}

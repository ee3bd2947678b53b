package run

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/tolk-mt/tolk/internal/progress"
	"github.com/tolk-mt/tolk/internal/tensorboard"
	"github.com/tolk-mt/tolk/run/report/layout"
)

// cardFile lies in the model folder, under the name that model hubs show.
const cardFile = "README.md"

const (
	// A refresh that took longer than cheapRefresh is not repeated for refreshRest times as long.
	cheapRefresh = 50 * time.Millisecond
	refreshRest  = 20
	// longestWithoutRefresh serves runs that validate seldom or never.
	longestWithoutRefresh = time.Minute
)

// views are the files that show a run: its page, its model card and its TensorBoard events. They
// follow from the other files, so a failure to write one is reported and training goes on.
type views struct {
	events *tensorboard.Writer // nil after a failure
	// then is [Options.Refreshed].
	then func()
	// refreshed is when the last refresh ended, and cost how long it took.
	refreshed time.Time
	cost      time.Duration
	warned    bool
	// places has, by name, where each file was last written. That is elsewhere if the user has one of that name.
	places map[string]string
}

// WriteViews writes the page, the model card and the TensorBoard events of a run folder again.
func WriteViews(dir string) error {
	_, err := WriteReport(dir, nil)
	return err
}

// WriteReport is [WriteViews] that says which files of the user's it left alone, and returns the page's path.
func WriteReport(dir string, reporter *progress.Reporter) (string, error) {
	record, err := ReadRecord(dir)
	if err != nil {
		return "", err
	}
	f, err := openFolder(dir, reporter)
	if err != nil {
		return "", err
	}
	err = errors.Join(f.openEvents(record.rows), f.writePages(record), f.close())
	for _, round := range record.rounds {
		_, roundErr := WriteReport(round.dir, reporter)
		err = errors.Join(err, roundErr)
	}
	return f.views.places[layout.FileName], err
}

// openEvents makes the events agree with the rows of metrics.jsonl, one for one.
func (f *folder) openEvents(rows []row) error {
	place, err := layout.Place(f.path(tensorboard.FileName), tensorboard.IsOwn)
	if err != nil {
		return err
	}
	f.notePlace(tensorboard.FileName, place)
	events, kept, err := tensorboard.Open(place, len(rows))
	if err != nil {
		return err
	}
	f.views.events = events
	return f.addEvents(rows[kept:]...)
}

func (f *folder) addEvents(rows ...row) error {
	for _, r := range rows {
		if f.views.events == nil {
			break
		}
		if err := f.views.events.Add(r.step(), r.scalars()); err != nil {
			err, f.views.events = errors.Join(err, f.views.events.Close()), nil // a later event would take this one's place
			return err
		}
	}
	return nil
}

// show follows each new row of metrics.jsonl.
func (f *folder) show(r row) {
	f.warnOfViews(f.addEvents(r))
	_, validated := r.(validationRow)
	v := &f.views
	rested := time.Since(v.refreshed)
	due := validated || rested >= longestWithoutRefresh
	affordable := v.cost < cheapRefresh || rested >= refreshRest*v.cost
	if due && affordable {
		f.refresh()
	}
}

// refreshViews ends a call of [Run]. One that failed before it trained leaves the folder as it was.
func (f *folder) refreshViews(failure error) {
	if failure == nil || f.metrics != nil {
		f.refresh()
	}
}

func (f *folder) refresh() {
	start := time.Now()
	record, err := ReadRecord(f.dir)
	if err == nil {
		err = f.writePages(record)
	}
	f.warnOfViews(err)
	if f.views.then != nil {
		f.views.then()
	}
	f.views.refreshed, f.views.cost = time.Now(), time.Since(start)
}

func (f *folder) warnOfViews(err error) {
	if err != nil && !f.views.warned {
		f.views.warned = true
		f.progress.Printf("warning: the run's report is not up to date, which does not affect training: %v", err)
	}
}

func (f *folder) writePages(r *Record) error {
	page, err := r.Page().HTML()
	if err != nil {
		return err
	}
	err = f.writeView(layout.FileName, page, layout.ClaimPage)
	if r.model == nil {
		return err
	}
	return errors.Join(err, f.writeView(filepath.Join(modelFolder, cardFile), r.card(), claimCard))
}

// writeView writes a file at the place that claim finds for it, unless it is there already.
func (f *folder) writeView(name string, content []byte, claim func(path string) (string, error)) error {
	place, err := claim(f.path(name))
	if err != nil {
		return err
	}
	f.notePlace(name, place)
	old, err := os.ReadFile(place)
	if err == nil && bytes.Equal(old, content) {
		return nil
	}
	return f.writeText(filepath.Join(filepath.Dir(name), filepath.Base(place)), string(content))
}

// notePlace says once that a file has given way to the user's.
func (f *folder) notePlace(name, place string) {
	if place != f.path(name) && place != f.views.places[name] {
		f.progress.Printf("%s", layout.Displaced(f.path(name), place))
	}
	if f.views.places == nil {
		f.views.places = map[string]string{}
	}
	f.views.places[name] = place
}

package report

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/tolk-mt/tolk/internal/progress"
	"github.com/tolk-mt/tolk/internal/tensorboard"
	"github.com/tolk-mt/tolk/run/folder"
	"github.com/tolk-mt/tolk/run/report/layout"
	"github.com/tolk-mt/tolk/train"
)

// CardFile lies in the model folder, under the name that model hubs show.
const CardFile = "README.md"

const (
	// A refresh that took longer than cheapRefresh is not repeated for refreshRest times as long.
	cheapRefresh = 50 * time.Millisecond
	refreshRest  = 20
	// longestWithoutRefresh serves runs that validate seldom or never.
	longestWithoutRefresh = time.Minute
)

// Views keeps the page, the model card and the TensorBoard events of a locked folder up to date while it is trained.
// The first failure to write one is reported to the folder's Progress.
type Views struct {
	Folder *folder.Folder
	// Refreshed, unless nil, is called whenever the page has been brought up to date.
	Refreshed func()

	events *tensorboard.Writer // nil after a failure
	// refreshedAt is when the last refresh ended, and cost how long it took.
	refreshedAt time.Time
	cost        time.Duration
	warned      bool
	// places has, by name, where each file was last written. That is elsewhere if the user has one of that name.
	places map[string]string
}

// Write makes the views of a run folder and of its rounds again. It says which files of the user's it left alone,
// and returns the page's path.
func Write(dir string, reporter *progress.Reporter) (string, error) {
	r, err := Read(dir)
	if err != nil {
		return "", err
	}
	f, err := folder.Open(dir, reporter)
	if err != nil {
		return "", err
	}
	v := Views{Folder: f}
	err = errors.Join(v.openEvents(r.Rows), v.writePages(r), v.Close(), f.Close())
	for _, round := range r.Rounds {
		_, roundErr := Write(round.Dir, reporter)
		err = errors.Join(err, roundErr)
	}
	return v.places[layout.FileName], err
}

// Begin makes the events agree with the log, before [Views.Show] adds to them.
func (v *Views) Begin() {
	rows, err := v.Folder.ReadRows()
	if err == nil {
		err = v.openEvents(rows)
	}
	v.warn(err)
	v.refreshedAt = time.Now()
}

// Close ends the events.
func (v *Views) Close() error { return v.events.Close() }

// openEvents leaves an event for each row.
func (v *Views) openEvents(rows []train.Row) error {
	place, err := layout.Place(v.Folder.Path(tensorboard.FileName), tensorboard.IsOwn)
	if err != nil {
		return err
	}
	v.notePlace(tensorboard.FileName, place)
	events, kept, err := tensorboard.Open(place, len(rows))
	if err != nil {
		return err
	}
	v.events = events
	return v.addEvents(rows[kept:]...)
}

func (v *Views) addEvents(rows ...train.Row) error {
	if v.events == nil {
		return nil
	}
	for _, row := range rows {
		if err := v.events.Add(row.Updates(), Scalars(row)); err != nil {
			err = errors.Join(err, v.events.Close())
			v.events = nil // a later event would take this one's place
			return err
		}
	}
	return nil
}

// Show follows each new row of the log.
func (v *Views) Show(row train.Row) {
	v.warn(v.addEvents(row))
	_, validated := row.(train.ValidationRow)
	rested := time.Since(v.refreshedAt)
	due := validated || rested >= longestWithoutRefresh
	affordable := v.cost < cheapRefresh || rested >= refreshRest*v.cost
	if due && affordable {
		v.Refresh()
	}
}

// Refresh writes the page and the card.
func (v *Views) Refresh() {
	start := time.Now()
	r, err := Read(v.Folder.Dir)
	if err == nil {
		err = v.writePages(r)
	}
	v.warn(err)
	if v.Refreshed != nil {
		v.Refreshed()
	}
	v.refreshedAt, v.cost = time.Now(), time.Since(start)
}

func (v *Views) warn(err error) {
	if err != nil && !v.warned {
		v.warned = true
		v.Folder.Progress.Printf("warning: the run's report is not up to date, which does not affect training: %v", err)
	}
}

func (v *Views) writePages(r *Run) error {
	page, err := r.Page().HTML()
	if err != nil {
		return err
	}
	err = v.write(layout.FileName, page, layout.ClaimPage)
	if r.Model == nil {
		return err
	}
	return errors.Join(err, v.write(filepath.Join(folder.ModelDir, CardFile), r.card(), claimCard))
}

// write puts a file at the place that claim finds for it, unless it is there already.
func (v *Views) write(name string, content []byte, claim func(path string) (string, error)) error {
	place, err := claim(v.Folder.Path(name))
	if err != nil {
		return err
	}
	v.notePlace(name, place)
	old, err := os.ReadFile(place)
	if err == nil && bytes.Equal(old, content) {
		return nil
	}
	return v.Folder.Write(filepath.Join(filepath.Dir(name), filepath.Base(place)), content)
}

// notePlace says once that a file has given way to the user's.
func (v *Views) notePlace(name, place string) {
	usual := v.Folder.Path(name)
	if place != usual && place != v.places[name] {
		v.Folder.Progress.Printf("%s", layout.Displaced(usual, place))
	}
	if v.places == nil {
		v.places = map[string]string{}
	}
	v.places[name] = place
}

// Package report shows a run: as a page, a model card, TensorBoard events, and text for a terminal.
//
// All of them are views of the run folder. They follow from its other files and nothing reads them back, so a
// failure to write one never stops training, and [Write] makes them again. What is meant to be shared, the page and
// the card, names no folder or host, and the card quotes no corpus. A file that the user has edited is never replaced.
//
// Package layout does the drawing.
package report

import "github.com/tolk-mt/tolk/run/folder"

// Run is a run folder, as it is shown.
type Run struct {
	*folder.Record
}

// Read reads a run folder, finished or not. It writes nothing and needs no lock.
func Read(dir string) (*Run, error) {
	record, err := folder.Read(dir)
	if err != nil {
		return nil, err
	}
	return &Run{record}, nil
}

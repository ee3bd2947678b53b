package run

import (
	"github.com/tolk-mt/tolk/model"
	"github.com/tolk-mt/tolk/run/folder"
	"github.com/tolk-mt/tolk/run/report"
	"github.com/tolk-mt/tolk/train"
)

// recorder is the [train.Recorder] that writes a run folder and its views.
type recorder struct {
	folder *folder.Folder
	// models is where the model in training goes. That is the same folder, unless it holds a better one.
	models      *folder.Folder
	views       *report.Views
	checkpoints *train.Checkpoints
	log         *folder.Log // nil until Rewind
}

func (r *recorder) Rewind(rows int) (kept int, err error) {
	r.log, kept, err = r.folder.OpenLog(rows)
	if err != nil {
		return 0, err
	}
	r.views.Begin()
	return kept, nil
}

func (r *recorder) AppendRow(row train.Row) error {
	if err := r.log.Append(row); err != nil {
		return err
	}
	r.views.Show(row)
	return nil
}

func (r *recorder) SaveModel(m *model.Model) error { return r.models.SaveModel(m) }

func (r *recorder) SaveCheckpoint(c train.Checkpoint) error {
	if err := r.log.Sync(); err != nil {
		return err
	}
	return folder.WithRemedy(r.checkpoints.Save(c))
}

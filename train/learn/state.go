package learn

import (
	"fmt"

	"github.com/tolk-mt/tolk/internal/engine/kernel"
	"github.com/tolk-mt/tolk/model"
)

// Tally sums up the recent steps.
type Tally struct {
	// Loss is the mean training loss per token of the updates taken since ResetTally; 0 if none was.
	Loss float64
	// GradientNorm is that of the last step, before clipping.
	GradientNorm float64
	// Skipped counts the updates of the whole run that had a non-finite loss or gradient, and
	// LongestSkipRun is the most of them in a row.
	Skipped, LongestSkipRun int
}

func (l *Learner) readStatus() (status [kernel.StatusCount]float32, err error) {
	err = l.device.Download(l.status, kernel.Bytes(status[:]))
	return status, err
}

// Tally waits for the device and changes nothing.
func (l *Learner) Tally() (Tally, error) {
	status, err := l.readStatus()
	return Tally{
		Loss:         float64(status[kernel.StatusLossSum] / max(1, status[kernel.StatusTaken])),
		GradientNorm: float64(status[kernel.StatusNorm]),
		Skipped:      int(status[kernel.StatusSkipped]), LongestSkipRun: int(status[kernel.StatusLongestSkipRun]),
	}, err
}

// ResetTally starts the mean loss afresh.
func (l *Learner) ResetTally() error {
	status, err := l.readStatus()
	if err != nil {
		return err
	}
	status[kernel.StatusLossSum], status[kernel.StatusTaken] = 0, 0
	return l.device.Upload(l.status, kernel.Bytes(status[:]))
}

// Model returns a copy of the model as trained so far, with averaged weights if that was asked for.
func (l *Learner) Model() (*model.Model, error) {
	weights, err := l.layout.Download(l.device, l.published)
	return l.model.With(weights), err
}

// State returns everything that is needed to continue bit for bit, the tally included. Its flat
// vectors follow [weights.Layout], whose order is therefore part of the checkpoint format.
func (l *Learner) State() (model.Weights, error) {
	state := model.Weights{}
	for name, t := range l.state {
		state[name] = model.Matrix{Rows: t.Rows, Cols: t.Cols, Data: make([]float32, t.Size())}
		if err := l.device.Download(t, kernel.Bytes(state[name].Data)); err != nil {
			return nil, err
		}
	}
	return state, nil
}

// Restore continues from a State of a learner with the same model and options, on any device.
func (l *Learner) Restore(state model.Weights) error {
	for name, t := range l.state {
		if len(state[name].Data) != t.Size() {
			return fmt.Errorf("the saved %s has %d values, and this model needs %d", name, len(state[name].Data), t.Size())
		}
		if err := l.device.Upload(t, kernel.Bytes(state[name].Data)); err != nil {
			return err
		}
	}
	return nil
}

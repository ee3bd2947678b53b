package run

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"time"

	"github.com/tolk-mt/tolk/internal/textio"
)

// trainingRow is a line of metrics.jsonl. Loss and Speed cover the updates since the last such row.
type trainingRow struct {
	Kind             string  `json:"kind"`
	Step             int     `json:"step"`
	Epoch            float64 `json:"epoch"`
	Loss             number  `json:"loss"`
	GradientNorm     number  `json:"gradient_norm"`
	LearningRate     float64 `json:"learning_rate"`
	MuonLearningRate float64 `json:"muon_learning_rate,omitempty"`
	Skipped          int     `json:"skipped"`
	work
	Speed float64 `json:"target_tokens_per_second"`
}

// validationRow is the other kind of line.
type validationRow struct {
	Kind string `json:"kind"`
	validation
	Epoch float64 `json:"epoch"`
	Best  bool    `json:"best"`
}

// number is null in JSON where it is not finite.
type number float64

// MarshalJSON implements [json.Marshaler].
func (n number) MarshalJSON() ([]byte, error) {
	if !isFinite(float64(n)) {
		return []byte("null"), nil
	}
	return json.Marshal(float64(n))
}

// UnmarshalJSON implements [json.Unmarshaler].
func (n *number) UnmarshalJSON(text []byte) error {
	*n = number(math.NaN()) // which null leaves
	return json.Unmarshal(text, (*float64)(n))
}

func isFinite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// openMetrics cuts metrics.jsonl back to the rows of a checkpoint, since the later ones will be
// written again. It returns how many are left, which is fewer only if someone has removed some.
func (f *folder) openMetrics(rows int) (kept int, err error) {
	if f.metrics, err = os.OpenFile(f.path(metricsFile), os.O_RDWR|os.O_CREATE, 0o666); err != nil {
		return 0, err
	}
	content, err := io.ReadAll(f.metrics)
	if err != nil {
		return 0, err
	}
	var size int64
	for line := range bytes.Lines(content) {
		if kept == rows || !bytes.HasSuffix(line, []byte("\n")) {
			break
		}
		kept++
		size += int64(len(line))
	}
	logged, err := f.parseRows(content[:size])
	if err == nil {
		err = f.openEvents(logged)
	}
	f.warnOfViews(err)
	f.views.refreshed = time.Now()
	_, err = f.metrics.Seek(size, io.SeekStart)
	return kept, errors.Join(err, f.metrics.Truncate(size))
}

func (f *folder) closeMetrics() error {
	err := f.views.events.Close()
	if f.metrics == nil {
		return err
	}
	return errors.Join(err, f.metrics.Close())
}

func (f *folder) appendMetrics(line any) error {
	if err := textio.NewJSONEncoder(f.metrics, "").Encode(line); err != nil {
		return fmt.Errorf("cannot log: %w; %s", err, afterFailedWrite)
	}
	if r, ok := line.(row); ok {
		f.show(r)
	}
	return nil
}

package run

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/tolk-mt/tolk/internal/tensorboard"
)

// The tags of a row's numbers, which are the same in TensorBoard, the report and a reproduction.
const (
	lossTag     = "train/loss"
	rateTag     = "train/learning_rate"
	muonRateTag = "train/muon_learning_rate"
	normTag     = "train/gradient_norm"
	epochTag    = "train/epoch"
	speedTag    = "train/target_tokens_per_second"
)

// devMetric is a score of validation.
type devMetric struct{ key, name string }

var (
	devLoss    = devMetric{"loss", "loss"}
	devBLEU    = devMetric{"bleu", "BLEU"}
	devChrF    = devMetric{"chrf", "chrF"}
	devMetrics = []devMetric{devLoss, devBLEU, devChrF}
)

// metricNamed returns that of a [Select], which is chrF by default.
func metricNamed(key string) devMetric {
	for _, m := range devMetrics {
		if m.key == key {
			return m
		}
	}
	return devChrF
}

func (m devMetric) format(v validation) string {
	switch m {
	case devLoss:
		return fmt.Sprintf("%.3f", v.Loss)
	case devBLEU:
		return fmt.Sprintf("%.2f", v.BLEU)
	}
	return fmt.Sprintf("%.2f", v.ChrF)
}

// tag is that of the mean over the selected sets.
func (m devMetric) tag() string { return "dev/" + m.key }

func (m devMetric) tagOf(set setKey) string {
	return fmt.Sprintf("dev_%s/%s.%s-%s", m.key, set.name, set.direction.From, set.direction.To)
}

// row is a line of metrics.jsonl.
type row interface {
	step() int
	scalars() []scalar
}

type scalar = tensorboard.Scalar

func (r trainingRow) step() int   { return r.Step }
func (r validationRow) step() int { return r.Step }

func (r trainingRow) scalars() []scalar {
	scalars := []scalar{
		{Tag: lossTag, Value: float64(r.Loss)}, {Tag: normTag, Value: float64(r.GradientNorm)},
		{Tag: rateTag, Value: r.LearningRate}, {Tag: epochTag, Value: r.Epoch}, {Tag: speedTag, Value: r.Speed},
	}
	if r.MuonLearningRate != 0 {
		scalars = append(scalars, scalar{Tag: muonRateTag, Value: r.MuonLearningRate})
	}
	return scalars
}

func (r validationRow) scalars() []scalar {
	var scalars []scalar
	for i, m := range devMetrics {
		scalars = append(scalars, scalar{Tag: m.tag(), Value: []float64{r.Loss, r.BLEU, r.ChrF}[i]})
		for _, set := range r.Sets {
			scalars = append(scalars, scalar{Tag: m.tagOf(set.key()), Value: []float64{set.Loss, set.BLEU, set.ChrF}[i]})
		}
	}
	return scalars
}

// parseRows leaves out a last line that is still being written.
func (f *folder) parseRows(content []byte) ([]row, error) {
	var rows []row
	for line := range bytes.Lines(content[:bytes.LastIndexByte(content, '\n')+1]) {
		r, err := parseRow(line)
		if err != nil {
			return nil, fmt.Errorf("%s:%d is damaged (%w); restore the file, or remove that line", f.path(metricsFile), len(rows)+1, err)
		}
		rows = append(rows, r)
	}
	return rows, nil
}

func parseRow(line []byte) (row, error) {
	var training trainingRow
	if err := json.Unmarshal(line, &training); err != nil || training.Kind == "train" {
		return training, err
	}
	if training.Kind != "validation" {
		return nil, errors.New("it is neither a train row nor a validation row")
	}
	var validation validationRow
	err := json.Unmarshal(line, &validation)
	return validation, err
}

package report

import (
	"fmt"

	"github.com/tolk-mt/tolk/internal/tensorboard"
	"github.com/tolk-mt/tolk/train"
)

// The tags of a row's numbers, which are the same in TensorBoard, the report and a reproduction.
const (
	lossTag     = "train/loss"
	rateTag     = "train/learning_rate"
	muonRateTag = "train/muon_learning_rate"
	normTag     = "train/gradient_norm"
	epochTag    = "train/epoch"
	// SpeedTag is that of the one number which depends on the clock.
	SpeedTag = "train/target_tokens_per_second"
)

// devTag is that of a metric's mean over the selected sets.
func devTag(metric string) string { return "dev/" + metric }

func setTag(metric string, set train.SetKey) string {
	return fmt.Sprintf("dev_%s/%s.%s-%s", metric, set.Name, set.Direction.From, set.Direction.To)
}

// Scalar is a number of a row, under its tag.
type Scalar = tensorboard.Scalar

// Scalars returns the numbers of a row of the log.
func Scalars(row train.Row) []Scalar {
	var scalars []Scalar
	add := func(tag string, value float64) { scalars = append(scalars, Scalar{Tag: tag, Value: value}) }
	switch row := row.(type) {
	case train.TrainingRow:
		add(lossTag, float64(row.Loss))
		add(normTag, float64(row.GradientNorm))
		add(rateTag, row.LearningRate)
		add(epochTag, row.Epoch)
		add(SpeedTag, row.Speed)
		if row.MuonLearningRate != 0 {
			add(muonRateTag, row.MuonLearningRate)
		}
	case train.ValidationRow:
		for _, metric := range withLoss(row.Metrics.Keys()) {
			add(devTag(metric), row.Value(metric))
			for _, set := range row.Sets {
				add(setTag(metric, set.Key()), set.Value(metric))
			}
		}
	}
	return scalars
}

func withLoss(metrics []string) []string { return append([]string{train.Loss}, metrics...) }

package train

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/tolk-mt/tolk/train/learn"
)

// Check finds the mistakes that no other package would.
func (o Options) Check() error {
	switch {
	case o.Budget.Epochs <= 0 && o.Budget.Steps <= 0:
		return errors.New("the budget has neither epochs nor steps")
	case o.LogEvery < 1 || o.ValidateEvery < 0:
		return errors.New("the intervals of logging and validation must be positive")
	}
	metrics := o.Scoring.Keys()
	return cmp.Or(o.Select.check(metrics), checkOptimizer(o.Optimizer), o.Schedule.check(), o.checkRanges())
}

func checkOptimizer(o Optimizer) error {
	switch {
	case !slices.Contains([]string{learn.Muon, learn.AdamW, learn.Adagrad}, o.Name):
		return fmt.Errorf("unknown Optimizer.Name %q; choose muon, adamw or adagrad", o.Name)
	case !isPositive(o.LearningRate):
		return fmt.Errorf("the learning rate Optimizer.LearningRate is %v; set it above 0", o.LearningRate)
	case o.Name == learn.Muon && !isPositive(o.MuonLearningRate):
		return fmt.Errorf("the learning rate Optimizer.MuonLearningRate is %v; set it above 0", o.MuonLearningRate)
	case o.Name != learn.Adagrad && o.Betas == [2]float64{}:
		return errors.New("both of Adam's betas are 0; set them, usually to 0.9 and 0.98")
	}
	return nil
}

func (s Schedule) check() error {
	isFraction := s.DecayFraction > 0 && s.DecayFraction <= 1
	switch {
	case !slices.Contains([]string{Linear, InverseSqrt, Constant}, s.Kind):
		return fmt.Errorf("unknown schedule %q; choose %s, %s or %s", s.Kind, Linear, InverseSqrt, Constant)
	case s.Kind == Linear && !isFraction:
		return fmt.Errorf("the linear schedule's DecayFraction is %v; choose above 0 and up to 1", s.DecayFraction)
	}
	return nil
}

// checkRanges covers the numbers whose zero means none.
func (o Options) checkRanges() error {
	const unlimited = 1 << 31
	for _, field := range []struct {
		name         string
		value, below float64
	}{
		{"Dropout", o.Dropout, 1},
		{"WordDropout", o.WordDropout, 1},
		{"LabelSmoothing", o.LabelSmoothing, 1},
		{"Consistency", o.Consistency, unlimited},
		{"BothWays", o.BothWays, 1},
		{"Optimizer.Betas[0]", o.Optimizer.Betas[0], 1},
		{"Optimizer.Betas[1]", o.Optimizer.Betas[1], 1},
		{"Optimizer.AverageDecay", o.Optimizer.AverageDecay, 1},
		{"Optimizer.WeightDecay", o.Optimizer.WeightDecay, unlimited},
		{"Schedule.WarmupSteps", float64(o.Schedule.WarmupSteps), unlimited},
		{"Budget.Epochs", o.Budget.Epochs, unlimited},
		{"Budget.Steps", float64(o.Budget.Steps), unlimited},
		{"Budget.BatchTokens", float64(o.Budget.BatchTokens), unlimited},
		{"Budget.BatchSentences", float64(o.Budget.BatchSentences), unlimited},
	} {
		inRange := field.value >= 0 && field.value < field.below
		if !inRange {
			return fmt.Errorf("%s is %v; choose from 0 to below %.0f", field.name, field.value, field.below)
		}
	}
	return nil
}

func isPositive(x float64) bool { return x > 0 && isFinite(x) }

func isFinite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

package run

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// check finds the mistakes that no other package would.
func (o Options) check() error {
	switch {
	case o.Folder == "":
		return errors.New("no run folder is given")
	case o.Backtranslation.Rounds < 0 || o.Backtranslation.Rounds > 0 && o.Data.Backtranslation == nil:
		return errors.New("rounds of back-translation need a positive number, and the data's options for them")
	case o.Tailor == nil && o.Budget.Epochs <= 0 && o.Budget.Steps <= 0:
		return errors.New("the budget has neither epochs nor steps")
	case o.LogEvery < 1 || o.ValidateEvery < 0 || o.StopAfter < 0:
		return errors.New("the intervals of logging and validation, and the time to stop after, must be positive")
	case !slices.Contains([]string{"chrf", "bleu", "loss"}, o.Select.Metric):
		return fmt.Errorf("unknown metric %q; choose chrf, bleu or loss", o.Select.Metric)
	}
	return cmp.Or(o.Machine.Check(), checkOptimizer(o.Optimizer), checkSchedule(o.Schedule), o.checkRanges())
}

func checkOptimizer(o Optimizer) error {
	switch {
	case !slices.Contains([]string{"muon", "adamw", "adagrad"}, o.Name):
		return fmt.Errorf("unknown Optimizer.Name %q; choose muon, adamw or adagrad", o.Name)
	case !isPositive(o.LearningRate):
		return fmt.Errorf("the learning rate Optimizer.LearningRate is %v; set it above 0", o.LearningRate)
	case o.Name == "muon" && !isPositive(o.MuonLearningRate):
		return fmt.Errorf("the learning rate Optimizer.MuonLearningRate is %v; set it above 0", o.MuonLearningRate)
	case o.Name != "adagrad" && o.Betas == [2]float64{}:
		return errors.New("both of Adam's betas are 0; set them, usually to 0.9 and 0.98")
	}
	return nil
}

func checkSchedule(s Schedule) error {
	switch {
	case !slices.Contains([]string{Linear, InverseSqrt, Constant}, s.Kind):
		return fmt.Errorf("unknown schedule %q; choose %s, %s or %s", s.Kind, Linear, InverseSqrt, Constant)
	case s.Kind == Linear && !(s.DecayFraction > 0 && s.DecayFraction <= 1):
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
		{"Backtranslation.Steps", float64(o.Backtranslation.Steps), unlimited},
		{"Backtranslation.LearningRate", o.Backtranslation.LearningRate, unlimited},
		{"Backtranslation.MuonLearningRate", o.Backtranslation.MuonLearningRate, unlimited},
	} {
		if !(field.value >= 0 && field.value < field.below) {
			return fmt.Errorf("%s is %v; choose from 0 to below %.0f", field.name, field.value, field.below)
		}
	}
	return nil
}

func isPositive(x float64) bool { return x > 0 && isFinite(x) }

package run

import (
	"math"
	"os"
	"testing"
)

func TestUnsetAndAbsurdOptionsAreRefused(t *testing.T) {
	sound := toyOptions(t)
	for want, spoil := range map[string]func(*Options){
		"Optimizer.Name":             func(o *Options) { o.Optimizer = Optimizer{} },
		"Optimizer.LearningRate":     func(o *Options) { o.Optimizer = Optimizer{Name: "adamw"} },
		"Optimizer.MuonLearningRate": func(o *Options) { o.Optimizer.MuonLearningRate = 0 },
		"LearningRate is NaN":        func(o *Options) { o.Optimizer.LearningRate = math.NaN() },
		"betas":                      func(o *Options) { o.Optimizer.Betas = [2]float64{} },
		"DecayFraction":              func(o *Options) { o.Schedule = Schedule{Kind: Linear} },
		"Dropout is 1":               func(o *Options) { o.Dropout = 1 },
		"Budget.BatchTokens":         func(o *Options) { o.Budget.BatchTokens = math.MaxInt },
		"threads":                    func(o *Options) { o.Threads = math.MaxInt32 },
	} {
		o := sound
		spoil(&o)
		wantError(t, runError(t, o), want)
	}
	if _, err := os.Stat(sound.Folder); err == nil {
		t.Error("a run folder was made")
	}
	sound.Threads = math.MaxInt32
	_, err := Prepare(t.Context(), sound)
	wantError(t, err, "threads")
}

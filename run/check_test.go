package run_test

import (
	"math"
	"os"
	"testing"

	"github.com/tolk-mt/tolk/run"
	"github.com/tolk-mt/tolk/run/internal/toy"
	"github.com/tolk-mt/tolk/train"
)

func TestUnsetAndAbsurdOptionsAreRefused(t *testing.T) {
	sound := toy.Options(t)
	for want, spoil := range map[string]func(*run.Options){
		"Optimizer.Name":             func(o *run.Options) { o.Training.Optimizer = train.Optimizer{} },
		"Optimizer.LearningRate":     func(o *run.Options) { o.Training.Optimizer = train.Optimizer{Name: "adamw"} },
		"Optimizer.MuonLearningRate": func(o *run.Options) { o.Training.Optimizer.MuonLearningRate = 0 },
		"LearningRate is NaN":        func(o *run.Options) { o.Training.Optimizer.LearningRate = math.NaN() },
		"betas":                      func(o *run.Options) { o.Training.Optimizer.Betas = [2]float64{} },
		"DecayFraction":              func(o *run.Options) { o.Training.Schedule = train.Schedule{Kind: train.Linear} },
		"Dropout is 1":               func(o *run.Options) { o.Training.Dropout = 1 },
		"Budget.BatchTokens":         func(o *run.Options) { o.Training.Budget.BatchTokens = math.MaxInt },
		"threads":                    func(o *run.Options) { o.Threads = math.MaxInt32 },
	} {
		o := sound
		spoil(&o)
		wantError(t, runError(t, o), want)
	}
	if _, err := os.Stat(sound.Folder); err == nil {
		t.Error("a run folder was made")
	}
	r, err := run.Load("quickstart")
	must(t, err)
	r.Threads = math.MaxInt32
	_, err = r.Prepare(t.Context())
	wantError(t, err, "threads")
}

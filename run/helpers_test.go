package run_test

import (
	"reflect"
	"testing"

	"github.com/tolk-mt/tolk/data"
	"github.com/tolk-mt/tolk/run"
	"github.com/tolk-mt/tolk/run/config"
	"github.com/tolk-mt/tolk/run/internal/toy"
	"github.com/tolk-mt/tolk/train"
)

var (
	must          = toy.Must
	wantError     = toy.WantError
	wantWords     = toy.WantWords
	textOf        = toy.TextOf
	snapshot      = toy.Snapshot
	wantUntouched = toy.WantUntouched
	mustRun       = toy.MustRun
	runError      = toy.RunError
	elsewhere     = toy.Elsewhere
)

func wantEqual[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func evaluate(t *testing.T, dir string, sets data.Options) (train.Scores, error) {
	t.Helper()
	o := run.EvaluateOptions{Evaluation: config.Evaluation{Data: sets}, Dirs: []string{dir}, Machine: toy.Machine}
	return run.EvaluateDirs(t.Context(), o)
}

package config_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tolk-mt/tolk/internal/progress"
	"github.com/tolk-mt/tolk/run"
	"github.com/tolk-mt/tolk/train"
)

const (
	storedBase = "../testdata/formats/transformer-model1-checkpoint1-run1"
	storedRun  = "testdata/tuned-run1"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantRates(t *testing.T, want string, folder ...string) {
	t.Helper()
	if got := peakRates(t, folder...); got != want {
		t.Errorf("%v has the rates %s, not %s", folder, got, want)
	}
}

// tuning returns the run of testdata/tuned.yaml, which fine-tunes a stored model of English and Italian.
func tuning(t *testing.T, folder string, sets ...string) run.Run {
	t.Helper()
	o, err := run.Load("testdata/tuned.yaml", append(sets, "model.from="+storedBase)...)
	check(t, err)
	o.Folder, o.Machine = folder, train.Machine{Device: "cpu", Threads: 1}
	return o
}

// peakRates returns those of Adam and Muon behind the last update that a folder has logged, in a warm-up of 100.
func peakRates(t *testing.T, folder ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(filepath.Join(folder...), "metrics.jsonl"))
	check(t, err)
	rates := ""
	for line := range strings.Lines(string(content)) {
		var row struct {
			Step float64
			Adam float64 `json:"learning_rate"`
			Muon float64 `json:"muon_learning_rate"`
		}
		check(t, json.Unmarshal([]byte(line), &row))
		if row.Adam > 0 {
			rates = fmt.Sprintf("%.2g %.2g", row.Adam*100/row.Step, row.Muon*100/row.Step)
		}
	}
	return rates
}

func TestRoundsKeepTheUsualRates(t *testing.T) {
	t.Setenv("TOLK_CACHE", t.TempDir())
	dir := t.TempDir()
	_, err := tuning(t, dir).Train(t.Context())
	check(t, err)
	wantRates(t, "0.00012 0.003", dir)
	wantRates(t, "0.004 0.01", dir, "rounds", "1")
}

func TestARunOfVersion1KeepsItsRates(t *testing.T) {
	t.Setenv("TOLK_CACHE", t.TempDir())
	dir := t.TempDir()
	check(t, os.CopyFS(dir, os.DirFS(storedRun)))
	o := tuning(t, dir)
	o.StopAfter = time.Nanosecond // so that the manifest of today's version is read too
	if _, err := o.Train(t.Context()); !errors.Is(err, run.Stopped{Step: 2, Budget: 3}) {
		t.Fatal(err)
	}
	var said strings.Builder
	o.StopAfter, o.Progress = 0, progress.New(&said)
	_, err := o.Train(t.Context())
	check(t, err)
	wantRates(t, "0.004 0.01", dir)
	wantRates(t, "0.004 0.01", dir, "rounds", "1")
	if !strings.Contains(said.String(), "train.learning_rate stays 0.004") {
		t.Errorf("it said:\n%s", &said)
	}
}

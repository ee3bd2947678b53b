package run_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tolk-mt/tolk/run"
	"github.com/tolk-mt/tolk/run/config"
	"github.com/tolk-mt/tolk/train"
)

// The run in testdata/stopped-run1 was stopped after one update by the last tolk that did not store held-out
// lines, and drawn/ has the lines that it held out. Its corpus has repeats, other cases and stray spaces,
// which later rules treat otherwise. It is never made again.
func TestAStoppedRunOfTheFirstVersionKeepsItsHeldOutLines(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	dir := t.TempDir()
	check(os.CopyFS(dir, os.DirFS("testdata/stopped-run1")))
	t.Setenv("TOLK_CACHE", t.TempDir())
	read := func(names ...string) string {
		content, err := os.ReadFile(filepath.Join(dir, filepath.Join(names...)))
		check(err)
		return string(content)
	}
	c, err := config.Load(filepath.Join(dir, "run.yaml"), nil)
	check(err)
	o, err := c.TrainOptions(filepath.Join(dir, "run"))
	check(err)
	o.Machine = train.Machine{Device: "cpu", Threads: 1}

	sets, err := run.TestSets(t.Context(), o)
	check(err)
	if got, want := strings.Join(sets[0].References, "\n")+"\n", read("drawn", "test.test.it"); got != want {
		t.Errorf("before it continues, its test set is %q; want %q", got, want)
	}
	reseeded := o
	reseeded.Data.Seed++
	if _, err := run.TestSets(t.Context(), reseeded); err == nil || !strings.Contains(err.Error(), "trained on") {
		t.Errorf("another seed gives %v", err)
	}

	results, err := run.Run(t.Context(), o)
	check(err)
	for _, name := range []string{"dev.train.en", "dev.train.it", "test.test.en", "test.test.it"} {
		if got, want := read("run", "held-out", name), read("drawn", name); got != want {
			t.Errorf("%s is %q; want %q", name, got, want)
		}
	}
	evaluation, err := c.EvaluateOptions()
	check(err)
	evaluation.Machine = o.Machine
	scores, err := run.Evaluate(t.Context(), o.Folder, evaluation)
	check(err)
	if !slices.Equal(scores, results.Tests) {
		t.Errorf("it is evaluated as %v, and scored %v", scores, results.Tests)
	}
	o.Budget.Steps++
	_, err = run.Run(t.Context(), o)
	check(err)
}

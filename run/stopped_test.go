package run_test

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/tolk-mt/tolk/run"
	"github.com/tolk-mt/tolk/run/config"
	"github.com/tolk-mt/tolk/run/internal/toy"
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
	r, err := run.Load(filepath.Join(dir, "run.yaml"))
	check(err)
	r.Folder, r.Machine = filepath.Join(dir, "run"), toy.Machine
	o, err := r.Options()
	check(err)

	sets, err := run.TestSets(t.Context(), o.Folder, o.Data)
	check(err)
	if got, want := strings.Join(sets[0].References, "\n")+"\n", read("drawn", "test.test.it"); got != want {
		t.Errorf("before it continues, its test set is %q; want %q", got, want)
	}
	reseeded := o.Data
	reseeded.Seed++
	_, err = run.TestSets(t.Context(), o.Folder, reseeded)
	if err == nil || !strings.Contains(err.Error(), "trained on") {
		t.Errorf("another seed gives %v", err)
	}

	results, err := r.Train(t.Context())
	check(err)
	for _, name := range []string{"dev.train.en", "dev.train.it", "test.test.en", "test.test.it"} {
		if got, want := read("run", "held-out", name), read("drawn", name); got != want {
			t.Errorf("%s is %q; want %q", name, got, want)
		}
	}
	evaluation, err := r.Config.Evaluation()
	check(err)
	scores, err := evaluate(t, o.Folder, evaluation.Data)
	check(err)
	if !reflect.DeepEqual(scores, results.Tests) {
		t.Errorf("it is evaluated as %v, and scored %v", scores, results.Tests)
	}
	longer := fmt.Sprint("train.max_steps=", o.Training.Budget.Steps+1)
	r.Config, err = config.Load(filepath.Join(dir, "run.yaml"), []string{longer})
	check(err)
	_, err = r.Train(t.Context())
	check(err)
}

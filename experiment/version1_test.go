package experiment_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tolk-mt/tolk/eval"
)

// workInVersion1 moves to a copy of an experiment that version 1 finished: held.yaml, in the folder held.
// Each of its two seeds drew its own test set.
func workInVersion1(t *testing.T) {
	t.Helper()
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS("testdata/version1")))
	t.Chdir(dir)
	t.Setenv("TOLK_CACHE", t.TempDir())
}

func TestStoredSeedsWithTheirOwnTestSetsAreNotCompared(t *testing.T) {
	workInVersion1(t)
	page := reportOf(t, "page.html", "held")
	wantCount(t, page, "2 of 2", false)
	wantText(t, page, "not to be compared with it: a, seed 2")
	wantRefusal(t, load(t, "held.yaml", "held"), "run 1 (a, seed 1) and run 2 (a, seed 2) hold out different lines")

	// One seed can be compared, and its files replace those of version 1.
	c := mustRun(t, load(t, "held.yaml", "held", "seeds=[1]"))
	if read(t, "held/comparison.md") != c.Markdown() || read(t, "held/comparison.csv") != c.CSV() {
		t.Error("the stored comparison was taken for the user's")
	}
	wantCount(t, read(t, "held/report.html"), "1 of 1", true)

	// Without a roster, that comparison shows for as long as it fits the runs.
	must(t, os.Remove("held/.experiment.json"))
	must(t, os.RemoveAll("held/a/seed-2"))
	wantCount(t, reportOf(t, "", "held"), "1 of 1", true)
	const results = "held/a/seed-1/results.json"
	write(t, results, strings.ReplaceAll(read(t, results), `"chrf": `, `"chrf": 7, "was": `))
	wantCount(t, reportOf(t, "", "held"), "1 of 1", false)
}

func TestAStoredExperimentContinuesWithItsTestSet(t *testing.T) {
	workInVersion1(t)
	must(t, os.RemoveAll("held/a/seed-2"))
	wantCount(t, reportOf(t, "", "held"), "1 of 2", false)
	write(t, "held.yaml", strings.Replace(read(t, "held.yaml"), "{name: a}", "{name: a}, {name: b}", 1))
	c := mustRun(t, load(t, "held.yaml", "held"))
	if b := c.Tests[0].Systems[1].Cells[0].Scores.Of(eval.KeyChrF); b.PValue == nil || b.Spread == nil {
		t.Errorf("the new variant has %+v", b)
	}
}

func TestStoredPagesAndCardsAreReplacedWithNoLoss(t *testing.T) {
	workInVersion1(t)
	const plain, edited = "held/a/seed-1/model/", "held/a/seed-2/model/"
	page, card := read(t, "held/report.html"), read(t, plain+"README.md")
	mine := strings.Replace(card, "library_name", "license: cc-by-4.0\nlibrary_name", 1)
	write(t, edited+"README.md", mine)
	for range 2 {
		for _, dir := range []string{"held", "held/a/seed-1", "held/a/seed-2"} {
			reportOf(t, "", dir)
		}
	}
	kept := map[string]string{"held/report.old.html": page, plain + "README.old.md": card, edited + "README.md": mine}
	for path, want := range kept {
		if read(t, path) != want {
			t.Errorf("%s is not what was stored", path)
		}
	}
	wantText(t, read(t, plain+"README.md")+read(t, "held/report.html"), "held out”", "Muon&#39;s learning rate")
	if cards, _ := filepath.Glob("held/a/*/model/README*"); len(cards) != 4 {
		t.Errorf("the cards are %v", cards)
	}
}

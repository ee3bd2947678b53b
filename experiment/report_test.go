package experiment_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/tolk-mt/tolk/eval"
	"github.com/tolk-mt/tolk/experiment"
	"github.com/tolk-mt/tolk/internal/progress"
)

func write(t *testing.T, path, content string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o777))
	must(t, os.WriteFile(path, []byte(content), 0o666))
}

// reportOf does what tolk report does, and returns the page.
func reportOf(t *testing.T, file string, dirs ...string) string {
	t.Helper()
	path, err := experiment.WriteReport(dirs, file, nil)
	must(t, err)
	return read(t, path)
}

func wantText(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("no %q in %.1500s", word, text[strings.Index(text, "<h1")+1:])
		}
	}
}

func wantCount(t *testing.T, page, count string, compared bool) {
	t.Helper()
	wantText(t, page, "Finished runs: "+count+".")
	if strings.Contains(page, "<h2>Test scores") != compared {
		t.Errorf("with %s finished, it is not %v that the page has a comparison", count, compared)
	}
}

func TestTheUsersFilesStay(t *testing.T) {
	workIn(t, base+"variants: [{name: a}]")
	mine := map[string]string{"out/report.html": "<h1>My study</h1>", "out/comparison.json": `{"mine": 1}`}
	for path, content := range mine {
		write(t, path, content)
	}
	var said strings.Builder
	o := load(t, "e.yaml", "out")
	o.Progress = progress.New(&said)
	mustRun(t, o)
	wantText(t, said.String(), "report.tolk.html", "comparison.tolk.json")

	for _, name := range []string{
		"report.tolk.html", "comparison.md", "a/seed-1/report.html", "a/seed-1/model/README.md",
	} {
		mine["out/"+name] = strings.Replace(read(t, "out/"+name), "BLEU", "BLEU, which I doubt", 1)
	}
	mine["out/a/seed-1/events.out.tfevents.tolk"] = "notes"
	for path, content := range mine {
		write(t, path, content)
	}
	c := mustRun(t, load(t, "e.yaml", "out", "train.max_steps=6"))
	wantCount(t, reportOf(t, "", "out"), "1 of 1", true)
	wantText(t, reportOf(t, "", "out/a/seed-1"), "6 updates")
	if _, err := experiment.WriteReport([]string{"out"}, "out/report.html", nil); err == nil {
		t.Error("--out took the user's page")
	}
	for path, content := range mine {
		if read(t, path) != content {
			t.Errorf("%s was changed", path)
		}
	}
	wantText(t, read(t, "out/a/seed-1/model/README.tolk.md"), "6 updates")
	if read(t, "out/comparison.tolk.md") != c.Markdown() || read(t, "out/comparison.csv") != c.CSV() {
		t.Error("the comparison is not up to date")
	}
	files, _ := filepath.Glob("out/[cr]*")
	if len(files) != 8 { // three pages, two each of Markdown and JSON, and the CSV
		t.Errorf("the folder holds %v", files)
	}
}

func TestAReportCountsTheRunsThatWereAskedFor(t *testing.T) {
	workIn(t, base+"seeds: [1, 2]\nvariants: [{name: a}, {name: b}]")
	first := func(sets ...string) {
		o := load(t, "e.yaml", "out", sets...)
		o.Only = 1
		mustRun(t, o)
	}
	check := func(count string, compared bool) {
		t.Helper()
		wantCount(t, read(t, "out/report.html"), count, compared)
		must(t, os.Remove("out/report.html"))
		wantCount(t, reportOf(t, "", "out"), count, compared)
	}
	first()
	check("1 of 4", false)
	mustRun(t, load(t, "e.yaml", "out"))
	check("4 of 4", true)
	first("seeds=[1, 2, 3]")
	check("4 of 6", false)
	first("train.max_steps=5")
	check("1 of 4", false)
	wantText(t, read(t, "out/report.html"), "b, seed 2 (outdated)")
}

// rates returns the last value of each curve in a chart.
func rates(page, title string) string {
	_, chart, _ := strings.Cut(page, "<figcaption>"+title)
	chart, _, _ = strings.Cut(chart, "</figure>")
	return strings.Join(regexp.MustCompile(`[\w/-]+ [\d.]+ at update`).FindAllString(chart, -1), ", ")
}

func TestAnOverlayHasEachRunsRatesScoresAndTime(t *testing.T) {
	workIn(t, base+`variants:
- {name: slow, set: {train.muon_learning_rate: 0.005}}
- {name: fast, set: {train.muon_learning_rate: 0.02}}
- {name: adam, set: {train.optimizer: adamw}}`)
	c := mustRun(t, load(t, "e.yaml", "out", "train.schedule=constant", "train.learning_rate=0.001"))
	const want = "slow 0.005 at update, fast 0.02 at update"
	if got := rates(read(t, "out/report.html"), "Muon"); got != want {
		t.Errorf("the experiment's page has the rates %q", got)
	}

	// One run is killed, long ago.
	must(t, os.Remove("out/fast/seed-1/results.json"))
	killed := time.Date(2024, 3, 1, 14, 5, 9, 0, time.UTC)
	for _, name := range []string{"metrics.jsonl", "manifest.json"} {
		must(t, os.Chtimes("out/fast/seed-1/"+name, killed, killed))
	}
	page := reportOf(t, "all.html", "out/slow/seed-1", "out/fast/seed-1", "out/adam/seed-1")
	if got := rates(page, "Muon"); got != strings.ReplaceAll(want, " 0", "/seed-1 0") {
		t.Errorf("the overlay has Muon's rates %q", got)
	}
	if got := rates(page, "Adam"); strings.Count(got, " 0.001 ") != 3 {
		t.Errorf("the overlay has Adam's rates %q", got)
	}
	aboveCharts, _, _ := strings.Cut(page, "<svg")
	for i, name := range map[int]string{0: "slow", 2: "adam"} {
		cell := c.Tests[0].Systems[i].Cells[0]
		bleu, chrf := cell.Scores.Of(eval.KeyBLEU), cell.Scores.Of(eval.KeyChrF)
		const layout = `<td>%s/seed-1</td><td class="number">%.2f</td><td class="number">%.2f</td>`
		wantText(t, aboveCharts, fmt.Sprintf(layout, name, bleu.Mean, chrf.Mean))
	}
	wantText(t, aboveCharts, "<td>not finished: 4 of 4 updates</td><td>2024-03-01 14:05:09 UTC</td>")
	wantText(t, reportOf(t, "", "out/fast/seed-1"), "Last active</dt><dd>2024-03-01 14:05:09 UTC")
}

func TestADirectionThatWasNotLearnedIsLeftOut(t *testing.T) {
	workIn(t, base+"variants: [{name: a}, {name: b}]")
	mustRun(t, load(t, "e.yaml", "out"))
	const results = "out/b/seed-1/results.json"
	write(t, results, strings.Replace(read(t, results), `"tests": [`, `"unlearned": ["en>it"], "was": [`, 1))
	c := mustRun(t, load(t, "e.yaml", "out"))
	if len(c.Tests[0].Systems) != 1 {
		t.Errorf("the comparison is\n%s", c.Markdown())
	}
	wantText(t, read(t, "out/report.html"), "or forgot it: b, en&gt;it.",
		"does not have en&gt;it, which it did not learn")
}

func TestAMetricsWarningStaysWithItsScores(t *testing.T) {
	workIn(t, strings.ReplaceAll(base, "[en, it]", "[en, ko]")+"variants: [{name: a}, {name: b}]")
	must(t, errors.Join(os.Rename("train.it", "train.ko"), os.Rename("test.it", "test.ko")))
	c := mustRun(t, load(t, "e.yaml", "out"))
	page, card := read(t, "out/a/seed-1/report.html"), read(t, "out/a/seed-1/model/README.md")
	for _, text := range []string{c.Markdown(), page, card} {
		if strings.Count(text, "Warning: ") != 1 || !strings.Contains(text, "sacreBLEU") {
			t.Errorf("there is not one warning in %s", text)
		}
	}
}

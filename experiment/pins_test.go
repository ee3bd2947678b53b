package experiment_test

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/tolk-mt/tolk/data/synthetic"
	"github.com/tolk-mt/tolk/eval"
	"github.com/tolk-mt/tolk/experiment"
	"github.com/tolk-mt/tolk/internal/progress"
	"github.com/tolk-mt/tolk/run/folder"
)

func wantRefusal(t *testing.T, o experiment.Options, words ...string) {
	t.Helper()
	_, err := experiment.Run(t.Context(), o)
	if err == nil {
		t.Fatal("the experiment went through")
	}
	wantText(t, err.Error(), words...)
}

const heldOut = `base:
  data:
    train: [{name: x, languages: [en, it], path: "train.{lang}"}]
    dev: []
    test: [{corpus: x, holdout: 200}]
  model: {layers: 1, width: 8, feed_forward: 8, heads: 1}
  train: {max_steps: 2, batch_tokens: 64, warmup_steps: 1}
  translate: {beam: 1, max_length_ratio: 0.1}
seeds: [1, 2]
`

func workWithLargerCorpus(t *testing.T, text string) {
	t.Helper()
	workIn(t, text)
	for name, content := range (synthetic.Corpus{Train: synthetic.Generate().Train[:500]}).Files() {
		write(t, name, string(content))
	}
}

func TestAllRunsHaveOneHeldOutTestSet(t *testing.T) {
	workWithLargerCorpus(t, heldOut+`variants:
- {name: a}
- {name: less, set: {data.train: [{name: x, languages: [en, it], path: "train.{lang}", max_lines: 300}]}}`)
	last := load(t, "e.yaml", "out")
	last.Only = 4
	mustRun(t, last)
	c := mustRun(t, load(t, "e.yaml", "out"))
	if c.Tests[0].Systems[1].Cells[0].Scores.Of(eval.KeyChrF).PValue == nil {
		t.Error("the variants were not tested against each other")
	}
	want := read(t, "out/a/seed-1/held-out/test.x.it")
	for _, run := range []string{"a/seed-2", "less/seed-1", "less/seed-2"} {
		if read(t, "out/"+run+"/held-out/test.x.it") != want || strings.Count(want, "\n") != 200 {
			t.Errorf("%s has another test set", run)
		}
	}
}

func TestSetsHeldOutOfOtherTextAreRefusedBeforeTraining(t *testing.T) {
	workWithLargerCorpus(t, heldOut+`variants:
- {name: a}
- {name: tokenised, set: {data.train: [{name: x, languages: [en, it], path: "tok.{lang}"}]}}`)
	for _, code := range []string{"en", "it"} {
		write(t, "tok."+code, strings.ReplaceAll(read(t, "train."+code), ".", " ."))
	}
	wantRefusal(t, load(t, "e.yaml", "out"), "hold out different lines as the test set x en>it", "as files")
	if folder.Status("out/a/seed-1") != "new" {
		t.Error("a run was trained first")
	}
}

func TestOtherTestFilesGiveNoGain(t *testing.T) {
	workIn(t, base+`variants: [{name: a}, {name: b, set: {data.test: [{languages: [en, it], path: "b/test.{lang}"}]}}]`)
	write(t, "b/test.en", "A cat.\n")
	write(t, "b/test.it", "Un gatto.\n")
	c := mustRun(t, load(t, "e.yaml", "out"))
	if gain := c.Tests[0].Systems[1].Gain; gain != nil {
		t.Errorf("the gain is %+v", gain)
	}
	wantText(t, c.Markdown(), "The row b was scored on other lines of test")
	wantText(t, reportOf(t, "both.html", "out/a/seed-1", "out/b/seed-1"), "not to be compared with it: b/seed-1")
}

// trigger calls a function when it is given some words.
type trigger struct {
	words string
	call  func()
}

func (w trigger) Write(text []byte) (int, error) {
	if strings.Contains(string(text), w.words) {
		w.call()
	}
	return len(text), nil
}

func TestAFileReplacedMeanwhileIsRefused(t *testing.T) {
	for _, c := range []struct{ file, when, second string }{
		{"train.it", "run 2 of 2", "new"},
		{"test.it", "run 2 (b, seed 1) is finished", "finished"},
	} {
		workIn(t, base+"variants: [{name: a}, {name: b}]")
		original := read(t, c.file)
		o := load(t, "e.yaml", "out")
		o.Progress = progress.New(trigger{c.when, func() { write(t, c.file, "Ecco: "+original) }})
		wantRefusal(t, o, c.file, "has changed")
		_, err := os.Stat("out/comparison.md")
		if status := folder.Status("out/b/seed-1"); err == nil || status != c.second {
			t.Errorf("after %s changed, the second run is %s and the comparison gives %v", c.file, status, err)
		}
		write(t, c.file, original)
		if mustRun(t, load(t, "e.yaml", "out")) == nil {
			t.Errorf("with %s put back there is no comparison", c.file)
		}
	}
}

func TestABaseModelReplacedMeanwhileIsRefused(t *testing.T) {
	workIn(t, base+"seeds: [1, 2]\nvariants: [{name: a}]")
	mustRun(t, load(t, "e.yaml", "bases"))
	const shape = "{layers: 1, width: 16, feed_forward: 16, heads: 2}"
	write(t, "e.yaml", strings.Replace(read(t, "e.yaml"), shape, "{from: bases/a/seed-1}", 1))
	o := load(t, "e.yaml", "out")
	o.Progress = progress.New(trigger{"run 2 of 2", func() {
		must(t, errors.Join(os.RemoveAll("bases/a/seed-1"), os.Rename("bases/a/seed-2", "bases/a/seed-1")))
	}})
	wantRefusal(t, o, "model.from was the model with sha256")
}

func TestVariantsMaySpellLanguagesTheirOwnWay(t *testing.T) {
	corpus := func(codes, first, second string) string {
		files := func(role string) string {
			const layout = "[{name: %s, languages: [%s], paths: [%[1]s.%[3]s, %[1]s.%[4]s]}]"
			return fmt.Sprintf(layout, role, codes, first, second)
		}
		return "data.train: " + files("train") + ", data.test: " + files("test")
	}
	workIn(t, base+`variants:
- {name: a, set: {data.test: [{languages: [en, it, ro], path: "test.{lang}"}]}}
- {name: same, set: {`+corpus("EN, ita_Latn", "en", "it")+`}}
- {name: onward, set: {`+corpus("it-IT, ron", "it", "ro")+`}}
- {name: other, set: {`+corpus("en, sc", "en", "it")+`}}
rows:
- {variants: [a]}
- {variants: [same]}
- {variants: [other]}
- {variants: [a, onward], pivot: ita}`)
	table := mustRun(t, load(t, "e.yaml", "out")).Tests[0]
	var columns []string
	for _, d := range table.Directions {
		columns = append(columns, d.String())
	}
	if got := strings.Join(columns, " "); got != "en>it en>sc en>ron" || table.Systems[1].Gain == nil {
		t.Errorf("the columns are %s, and the gain of the same languages is %v", got, table.Systems[1].Gain)
	}
}

package run

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tolk-mt/tolk/data"
	"github.com/tolk-mt/tolk/eval"
	"github.com/tolk-mt/tolk/internal/progress"
	"github.com/tolk-mt/tolk/internal/tensorboard"
	"github.com/tolk-mt/tolk/lang"
	"github.com/tolk-mt/tolk/run/report/layout"
)

func textOf(t *testing.T, names ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(names...))
	must(t, err)
	return string(content)
}

func wantWords(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("no %q in %.2000s", word, text)
		}
	}
}

func TestTheReportFollowsEachValidation(t *testing.T) {
	f := savedFolder(t)
	must(t, f.writeJSON(manifestFile, manifest{Version: runVersion, Budget: 30}))
	for _, step := range []int{10, 20} {
		f.views.cost = 0 // as on an idle machine
		scores := validation{Step: step, Sets: Scores{{Name: "val", Direction: countingDirection, BLEU: float64(step)}}}
		must(t, f.appendMetrics(validationRow{Kind: "validation", validation: scores, Best: true}))
		wantWords(t, textOf(t, f.dir, layout.FileName), fmt.Sprintf("not finished: %d of 30", step), fmt.Sprintf(">%d.00<", step))
	}
}

func TestEachEventIsWrittenOnce(t *testing.T) {
	o := toyOptions(t)
	count := func(after string) {
		t.Helper()
		events := textOf(t, o.Folder, tensorboard.FileName)
		if losses, scores := strings.Count(events, lossTag), strings.Count(events, "dev/bleu"); losses != 4 || scores != 3 {
			t.Errorf("after %s there are %d losses and %d scores", after, losses, scores)
		}
	}
	for o.StopAfter = time.Nanosecond; runError(t, o) != nil && savedStep(o.Folder) < 7; {
	}
	o.StopAfter = 0
	mustRun(t, o)
	count("stops")

	must(t, os.Remove(filepath.Join(o.Folder, checkpointsFolder, "step-000000012.safetensors")))
	must(t, os.Remove(filepath.Join(o.Folder, resultsFile)))
	mustRun(t, o)
	count("a crash")

	before := snapshot(t, o.Folder)
	for _, name := range []string{tensorboard.FileName, layout.FileName, "model/" + cardFile} {
		must(t, os.Remove(filepath.Join(o.Folder, name)))
	}
	must(t, WriteViews(o.Folder))
	count("their loss")
	before[tensorboard.FileName] = textOf(t, o.Folder, tensorboard.FileName) // which has times
	wantUntouched(t, o.Folder, before)
}

func TestTrainingOutlivesItsViews(t *testing.T) {
	o := toyOptions(t)
	o.StopAfter = time.Nanosecond
	wantError(t, runError(t, o), "stopped")
	for _, name := range []string{tensorboard.FileName, layout.FileName} {
		path := filepath.Join(o.Folder, name)
		must(t, os.Remove(path))
		must(t, os.MkdirAll(filepath.Join(path, "in the way"), 0o777))
	}
	var said strings.Builder
	o.StopAfter, o.Progress = 0, progress.New(&said)
	if mustRun(t, o); strings.Count(said.String(), "report is not up to date") != 1 {
		t.Errorf("said %s", &said)
	}
}

func TestWhatIsSharedHoldsNoSecret(t *testing.T) {
	o := toyOptions(t)
	root := o.Data.Root
	const markup = `<script>alert("uno")</script> & <b>due</b>`
	for _, code := range []string{"en", "it"} {
		must(t, os.WriteFile(filepath.Join(root, "test."+code), []byte(markup+"\n"), 0o666))
	}
	server := httptest.NewServer(http.FileServer(http.Dir(root)))
	defer server.Close()
	host := strings.TrimPrefix(server.URL, "http://")
	o.Data.Train = []data.Corpus{{Languages: []string{"en", "it"}, Path: "http://anna:hunter2@" + host + "/train.{lang}?token=sesame"}}
	o.Data.Dev[0].Path, o.Data.Test[0].Name = filepath.Join(root, "dev.{lang}"), "<i>odd"
	mustRun(t, o)

	page, files := textOf(t, o.Folder, layout.FileName), snapshot(t, filepath.Join(o.Folder, modelFolder))
	wantWords(t, page, "&lt;script&gt;alert(&#34;uno&#34;)&lt;/script&gt; &amp; &lt;b&gt;due", "95% interval", "nrefs:1|case:mixed", `class="map"`)
	wantWords(t, files[cardFile], `language: ["en", "it"]`, `| \<i>odd | en>it |`, "| train.en | train |", "nrefs:1")
	sentence, _, _ := strings.Cut(textOf(t, root, "train.it"), "\n")
	files[layout.FileName] = page
	for name, content := range files {
		secrets := []string{root, host, "anna", "hunter2", "sesame", "<script"}
		if name != layout.FileName {
			secrets = append(secrets, sentence, "alert")
		}
		for _, secret := range secrets {
			if strings.Contains(content, secret) {
				t.Errorf("%s holds %q", name, secret)
			}
		}
	}
}

func TestExamplesAreRankedAndTheIntervalHoldsTheScore(t *testing.T) {
	set := data.Set{
		Direction: countingDirection, Sources: []string{"a", "", "b", "c"},
		References: []string{"uno due tre quattro", "", "cinque sei sette otto", "nove dieci undici dodici"},
	}
	lines := []string{"uno due tre quattro", "", "zzz", "nove dieci undici"}
	a, _, err := analyseSet(set, scored{translations: lines}, eval.BLEUOptions{})
	must(t, err)
	if len(a.Best) != 2 || a.Best[0].Line != 1 || a.Best[0].ChrF != 100 || a.Best[1].Line != 4 || len(a.Worst) != 1 || a.Worst[0].Line != 3 {
		t.Errorf("best %v, worst %v", a.Best, a.Worst)
	}
	score, err := eval.ChrF(lines, [][]string{set.References}, eval.ChrFOptions{})
	if must(t, err); a.ChrFInterval[0] >= score.Score || a.ChrFInterval[1] <= score.Score {
		t.Errorf("%v is outside %v", score.Score, a.ChrFInterval)
	}
}

var countingDirection = lang.Direction{From: "en", To: "it"}

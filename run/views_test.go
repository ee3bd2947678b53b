package run_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tolk-mt/tolk/internal/progress"
	"github.com/tolk-mt/tolk/internal/tensorboard"
	"github.com/tolk-mt/tolk/run/folder"
	"github.com/tolk-mt/tolk/run/internal/toy"
	"github.com/tolk-mt/tolk/run/report"
	"github.com/tolk-mt/tolk/run/report/layout"
)

func TestEachEventIsWrittenOnce(t *testing.T) {
	o := toy.Options(t)
	count := func(after string) {
		t.Helper()
		events := textOf(t, o.Folder, tensorboard.FileName)
		losses, scores := strings.Count(events, "train/loss"), strings.Count(events, "dev/bleu")
		if losses != 4 || scores != 3 {
			t.Errorf("after %s there are %d losses and %d scores", after, losses, scores)
		}
	}
	o.StopAfter = time.Nanosecond
	for range 7 {
		wantError(t, runError(t, o), "stopped")
	}
	o.StopAfter = 0
	mustRun(t, o)
	count("stops")

	must(t, os.Remove(filepath.Join(o.Folder, folder.CheckpointsDir, "step-000000012.safetensors")))
	must(t, os.Remove(filepath.Join(o.Folder, folder.ResultsFile)))
	mustRun(t, o)
	count("a crash")

	before := snapshot(t, o.Folder)
	for _, name := range []string{tensorboard.FileName, layout.FileName, "model/" + report.CardFile} {
		must(t, os.Remove(filepath.Join(o.Folder, name)))
	}
	_, err := report.Write(o.Folder, nil)
	must(t, err)
	count("their loss")
	before[tensorboard.FileName] = textOf(t, o.Folder, tensorboard.FileName) // which has times
	wantUntouched(t, o.Folder, before)
}

func TestTrainingOutlivesItsViews(t *testing.T) {
	o := toy.Options(t)
	o.StopAfter = time.Nanosecond
	wantError(t, runError(t, o), "stopped")
	for _, name := range []string{tensorboard.FileName, layout.FileName} {
		path := filepath.Join(o.Folder, name)
		must(t, os.Remove(path))
		must(t, os.MkdirAll(filepath.Join(path, "in the way"), 0o777))
	}
	var said strings.Builder
	o.StopAfter, o.Progress = 0, progress.New(&said)
	mustRun(t, o)
	if strings.Count(said.String(), "report is not up to date") != 1 {
		t.Errorf("said %s", &said)
	}
}

func TestWhatIsSharedHoldsNoSecret(t *testing.T) {
	o := toy.Options(t)
	root := o.Data.Root
	const markup = `<script>alert("uno")</script> & <b>due</b>`
	for _, code := range []string{"en", "it"} {
		must(t, os.WriteFile(filepath.Join(root, "test."+code), []byte(markup+"\n"), 0o666))
	}
	server := httptest.NewServer(http.FileServer(http.Dir(root)))
	defer server.Close()
	host := strings.TrimPrefix(server.URL, "http://")
	o.Data.Train[0].Path = "http://anna:hunter2@" + host + "/train.{lang}?token=sesame"
	o.Data.Dev[0].Path, o.Data.Test[0].Name = filepath.Join(root, "dev.{lang}"), "<i>odd"
	mustRun(t, o)

	page, files := textOf(t, o.Folder, layout.FileName), snapshot(t, filepath.Join(o.Folder, folder.ModelDir))
	wantWords(t, page, "&lt;script&gt;alert(&#34;uno&#34;)&lt;/script&gt; &amp; &lt;b&gt;due",
		"95% interval", "nrefs:1|case:mixed", `class="map"`)
	wantWords(t, files[report.CardFile], `language: ["en", "it"]`, `| \<i>odd | en>it |`,
		"| train.en | train |", "nrefs:1")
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

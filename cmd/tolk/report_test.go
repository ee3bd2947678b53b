package main

import (
	"crypto/sha256"
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tolk-mt/tolk/data/synthetic"
	"github.com/tolk-mt/tolk/internal/testbrowser"
)

// workspace is a user's folder, with a cache of its own.
type workspace struct {
	*testing.T
	dir string
}

func newWorkspace(t *testing.T, files map[string][]byte) workspace {
	t.Helper()
	w := workspace{t, t.TempDir()}
	for name, content := range files {
		w.write(name, content)
	}
	return w
}

func (w workspace) check(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w workspace) write(name string, content []byte) {
	path := filepath.Join(w.dir, name)
	w.check(os.MkdirAll(filepath.Dir(path), 0o777))
	w.check(os.WriteFile(path, content, 0o666))
}

func (w workspace) read(name string) string {
	w.Helper()
	content, err := os.ReadFile(filepath.Join(w.dir, name))
	w.check(err)
	return string(content)
}

// run takes a command without quotes.
func (w workspace) run(command string) {
	w.Helper()
	words := strings.Fields(command)
	cmd := exec.CommandContext(w.Context(), words[0], words[1:]...)
	cmd.Dir, cmd.Env = w.dir, append(os.Environ(), "TOLK_CACHE="+filepath.Join(w.dir, ".cache"))
	if output, err := cmd.CombinedOutput(); err != nil {
		w.Fatalf("%s: %v\n%s", command, err, output)
	}
}

func smallCorpus() map[string][]byte {
	sentences := synthetic.Generate().Dev
	return synthetic.Corpus{Train: sentences[:60], Dev: sentences[60:64], Test: sentences[64:68]}.Files()
}

const smallModel = `
model: {layers: 1, width: 16, feed_forward: 16, heads: 2}
train: {batch_tokens: 256, warmup_steps: 1, validate_every: 3}
translate: {beam: 1, max_length_ratio: 0.5}
`

func listing(t *testing.T, page, language string) string {
	t.Helper()
	match := regexp.MustCompile(`(?s)<code class="language-` + language + `">(.*?)</code>`).FindStringSubmatch(page)
	if match == nil {
		t.Fatalf("the page has no %s", language)
	}
	return html.UnescapeString(match[1])
}

// repeatFrom does what a page says in a new folder, and returns the weights.
// It finds each input among files by its hash.
func repeatFrom(t *testing.T, page string, files map[string][]byte) string {
	t.Helper()
	reader := newWorkspace(t, map[string][]byte{"config.yaml": []byte(listing(t, page, "yaml"))})
	for _, content := range files {
		row := regexp.MustCompile(fmt.Sprintf(`<tr><td>([^<]+)</td><td>\w+</td><td>%x<`, sha256.Sum256(content)))
		if match := row.FindStringSubmatch(page); match != nil {
			reader.write(html.UnescapeString(match[1]), content)
		}
	}
	for command := range strings.Lines(listing(t, page, "sh")) {
		reader.run(command)
	}
	return reader.read("again/model/model.safetensors")
}

func TestAReportAloneRepeatsItsRun(t *testing.T) {
	files := smallCorpus()
	author := newWorkspace(t, files)
	server := httptest.NewServer(http.FileServer(http.Dir(author.dir)))
	defer server.Close()
	host := strings.TrimPrefix(server.URL, "http://")
	author.write("local.yaml", []byte(`data: {train: [{languages: [en, it], path: "train.{lang}"}]}`+smallModel))
	author.write("scattered.yaml", fmt.Appendf(nil, `data:
  train: [{languages: [en, it], path: "http://anna:hunter2@%s/train.{lang}?token=sesame"}]
  dev: [{languages: [en, it], path: '%s'}]
  test: [{corpus: train, holdout: 3}]`+smallModel, host, filepath.Join(author.dir, "dev.{lang}")))
	for name, flags := range map[string][]string{
		"local":     {"--set train.max_epochs=1.5 --set seed=7 --precision float32"},
		"scattered": {"--set train.max_steps=4", "--set train.max_steps=7 --set translate.max_length_ratio=0.2"},
	} {
		for _, flag := range flags {
			author.run("tolk train " + name + ".yaml --device cpu " + flag)
		}
		page := author.read("runs/" + name + "/report.html")
		if repeatFrom(t, page, files) != author.read("runs/"+name+"/model/model.safetensors") {
			t.Errorf("the report of %s gives another model", name)
		}
		for _, unwanted := range []string{author.dir, host, "anna", "hunter2", "sesame", "a list of"} {
			if strings.Contains(page, unwanted) {
				t.Errorf("the report of %s holds %q", name, unwanted)
			}
		}
	}
}

// The stops of a page are all that a reader can open, follow or scroll.
// Each is marked when the focus rests on it, visibly.
const (
	unvisitedStops = `[...document.querySelectorAll("body *")].filter(e => e.checkVisibility() && !e.visited &&
		(e.matches("a, summary") || e.matches("div, figure, pre") && e.scrollWidth > e.clientWidth + 1 &&
			getComputedStyle(e).overflowX != "visible")).length`
	visitFocus = `(e => { e.visited = getComputedStyle(e).outlineStyle != "none";
		return e.matches("details:not([open]) > summary") })(document.activeElement)`
	// firstScore is the first figure of the first table, if it is on the screen before any scrolling.
	firstScore = `(e => { const box = e.getBoundingClientRect();
		return box.right <= innerWidth && box.bottom <= innerHeight ? e.innerText : ""
	})(document.querySelector("td.number"))`
)

func TestReportsOnAPhoneByKeyboard(t *testing.T) {
	browser := testbrowser.Open(t)
	w := newWorkspace(t, smallCorpus())
	w.write("run.yaml", []byte(`data:
  train: [{languages: [en, it], path: "train.{lang}"}]
  dev: [{languages: [en, it], path: "dev.{lang}"}]
  test: [{languages: [en, it], path: "test.{lang}"}]`+smallModel))
	w.write("e.yaml", []byte("base: run.yaml\nvariants: [{name: a}, {name: b, set: {model.dropout: 0}}]"))
	w.run("tolk experiment e.yaml --set train.max_steps=6 --device cpu")
	w.check(os.Remove(filepath.Join(w.dir, "runs/e/b/seed-1/results.json"))) // as if it had been killed
	w.run("tolk report runs/e/b/seed-1")
	w.run("tolk report runs/e/a/seed-1 runs/e/b/seed-1 --out both.html")
	server := httptest.NewServer(http.FileServer(http.Dir(w.dir)))
	defer server.Close()

	browser.Resize(360, 640)
	for page, words := range map[string][]string{
		"runs/e/a/seed-1/report.html": {"Finished at", "Still improving", "tolk train config.yaml", "max_steps: 6"},
		"runs/e/b/seed-1/report.html": {"Last active", " UTC", "best validation so far"},
		"runs/e/report.html":          {"2 of 2", "Muon's learning rate", "max_steps: 6"},
		"both.html":                   {"1 of 2", "Last active", "Dev set dev"},
	} {
		browser.Visit(server.URL + "/" + page)
		browser.Await("location.pathname + ' ' + document.readyState", "/"+page+" complete")
		browser.Screenshot(strings.ReplaceAll(page, "/", "-"))
		if score := browser.Evaluate(firstScore); !regexp.MustCompile(`^\d+\.\d\d$`).MatchString(score) {
			t.Errorf("%s: the first screen has no score, but %q", page, score)
		}
		for presses := 0; browser.Evaluate(unvisitedStops) != "0"; presses++ {
			if presses == 100 {
				t.Fatalf("%s: Tab does not reach everything", page)
			}
			browser.Press("Tab")
			if folded := browser.Evaluate(visitFocus); folded == "true" {
				browser.Press("Enter")
			}
		}
		browser.Await(`document.querySelectorAll("details:not([open])").length`, "0")
		browser.Await("document.documentElement.scrollWidth", "360")
		shown := browser.Evaluate("document.body.innerText")
		for _, word := range words {
			if !strings.Contains(shown, word) {
				t.Errorf("%s does not show %q", page, word)
			}
		}
	}
}

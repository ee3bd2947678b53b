//go:build unix

package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tolk-mt/tolk/internal/testenv"
)

// cutBudget makes a model that trains in no time, and whose translations end at once.
const cutBudget = " --set train.max_steps=3 --set 'model={layers: 1, width: 16, feed_forward: 16}'" +
	" --set 'translate={beam: 1, max_length_ratio: 0.01}'"

var (
	publicCorpus = regexp.MustCompile(`https://\S+/en-zul`)
	// modelScores finds BLEU and chrF in the model's row of a comparison, around BLEU's interval and p-value.
	modelScores = regexp.MustCompile(`\.txt +(\S+) +\S+ +\S+ +(\S+)`)
)

// A terminal runs the tutorial's commands in a folder of its own, with local servers in place of its addresses.
type terminal struct {
	*testing.T
	dir, cache string
	corpusURL  string
	serverURL  string
}

// TestTutorial follows docs/tutorial.md. A yaml block is saved under the name in its first line, an sh block is run,
// and a text block is what that printed. Those after training depend on the budget, so they are checked against
// each other instead.
func TestTutorial(t *testing.T) {
	testenv.Program(t, "bash")
	testenv.Program(t, "curl")
	term := &terminal{T: t, dir: t.TempDir(), cache: t.TempDir(), corpusURL: serveMafand(t)}
	page := readPage(t, filepath.Join(repository, "docs", "tutorial.md"))

	printed := map[string]string{} // by the name of tolk's command, or "curl"
	latest := ""
	for _, block := range fencedBlock.FindAllStringSubmatch(page, -1) {
		kind, text := block[1], strings.TrimSpace(block[2])
		switch {
		case kind == "yaml":
			term.save(text)
		case kind == "sh" && commandName(text) == "serve":
			term.startServer(text)
		case kind == "sh":
			latest = term.run(text)
			printed[commandName(text)] = latest
		case kind != "text":
			t.Fatalf("cannot follow a block of kind %q", kind)
		case printed["train"] == "":
			expectLines(t, latest, text)
		}
	}

	scores := modelScores.FindStringSubmatch(printed["score"])
	if scores == nil {
		t.Fatalf("tolk score printed %q", printed["score"])
	}
	expectLines(t, printed["train"], fmt.Sprintf("test ... %s ...%s", scores[1], scores[2]))

	var answer struct{ TranslatedText string }
	if err := json.Unmarshal([]byte(printed["curl"]), &answer); err != nil {
		t.Fatalf("the server answered %q: %v", printed["curl"], err)
	}
	if answer.TranslatedText+"\n" != printed["translate"] {
		t.Errorf("the server gives %q, and tolk translate %q", answer.TranslatedText, printed["translate"])
	}
}

// serveMafand offers the local copy as its repository does, and returns the address.
func serveMafand(t *testing.T) string {
	files := http.NewServeMux()
	for _, set := range []string{"train", "dev", "test"} {
		lines := testenv.Lines(t, "mafand/"+set+".en-zul.json.gz")
		files.HandleFunc("/"+set+".json", func(w http.ResponseWriter, _ *http.Request) {
			_, _ = fmt.Fprintln(w, strings.Join(lines, "\n"))
		})
	}
	server := httptest.NewServer(files)
	t.Cleanup(server.Close)
	return server.URL
}

func commandName(script string) string {
	if _, arguments, isTolk := strings.Cut(script, "tolk "); isTolk {
		script = arguments
	}
	return strings.Fields(script)[0]
}

// expectLines checks that each shown line was printed. "..." stands for any text.
func expectLines(t *testing.T, printed, shown string) {
	t.Helper()
	for line := range strings.SplitSeq(shown, "\n") {
		pattern := strings.ReplaceAll(regexp.QuoteMeta(line), `\.\.\.`, ".*")
		if !regexp.MustCompile("(?m)^" + pattern + "$").MatchString(printed) {
			t.Errorf("no line like %q in:\n%s", line, printed)
		}
	}
}

func (term *terminal) check(err error) {
	term.Helper()
	if err != nil {
		term.Fatal(err)
	}
}

func (term *terminal) save(yaml string) {
	firstLine, _, _ := strings.Cut(yaml, "\n")
	name := strings.TrimPrefix(firstLine, "# ")
	term.check(os.WriteFile(filepath.Join(term.dir, name), []byte(yaml+"\n"), 0o666))
}

func (term *terminal) command(script string) *exec.Cmd {
	script = publicCorpus.ReplaceAllString(script, term.corpusURL)
	if strings.Contains(script, "https://") {
		term.Fatalf("there is no local copy of the address in %q", script)
	}
	script = strings.ReplaceAll(script, "localhost:5000", term.serverURL)
	command := exec.CommandContext(term.Context(), "bash", "-eo", "pipefail", "-c", script)
	command.Dir = term.dir
	command.Env = append(os.Environ(), "TOLK_CACHE="+term.cache, "no_proxy=127.0.0.1")
	return command
}

// run returns all that the script prints.
func (term *terminal) run(script string) string {
	if commandName(script) == "train" {
		script += cutBudget
	}
	printed, err := term.command(script).CombinedOutput()
	if err != nil {
		term.Fatalf("%s: %v\n%s", script, err, printed)
	}
	return string(printed)
}

// startServer returns once the server listens, on a free port. It runs until the test ends.
func (term *terminal) startServer(script string) {
	server := term.command("exec " + script + " --listen 127.0.0.1:0")
	messages, err := server.StderrPipe()
	term.check(err)
	term.check(server.Start())
	term.Cleanup(func() { _ = server.Wait() })
	for lines := bufio.NewScanner(messages); lines.Scan(); {
		if _, address, listening := strings.Cut(lines.Text(), "listening on "); listening {
			term.serverURL = address
			return
		}
	}
	term.Fatalf("%s ended before it listened", script)
}

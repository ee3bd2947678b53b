package main

import (
	"bufio"
	"encoding/json"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/tolk-mt/tolk/model/modeltest"
)

// TestDeployScripts gives each transcript the untrained models "transformer", "tagged" and "gru".
func TestDeployScripts(t *testing.T) {
	transformer := modeltest.Architectures["pre-norm"]
	saves := map[string]func(string) error{
		"transformer": modeltest.New(t, transformer).Save,
		"tagged":      modeltest.New(t, transformer, "it", "ro").Save,
		"gru":         modeltest.New(t, modeltest.Architectures["gru"]).Save,
	}
	testscript.Run(t, testscript.Params{Dir: "testdata/deploy", Setup: func(env *testscript.Env) error {
		for name, save := range saves {
			if err := save(filepath.Join(env.WorkDir, name)); err != nil {
				return err
			}
		}
		return nil
	}})
}

func TestServeAnswersAsTranslateDoesAndStopsOnASignal(t *testing.T) {
	const text = "The cat sees the dog.\r\n\nA dog runs in the garden. " +
		"The girls read a book near the old school. The dog sees a cat.\n"
	dir := t.TempDir()
	ok := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	ok(modeltest.New(t, modeltest.Architectures["pre-norm"]).Save(dir))
	command := exec.CommandContext(t.Context(), "tolk", "translate", dir, "--beam", "2", "--threads", "1")
	command.Stdin = strings.NewReader(text)
	output, err := command.Output()
	ok(err)
	want := strings.Replace(string(output), "\n", "\r\n", 1) // the server keeps the line ends

	args := []string{"serve", dir, "--beam", "2", "--threads", "1", "--listen", "127.0.0.1:0"}
	server := exec.CommandContext(t.Context(), "tolk", args...)
	server.Env = append(os.Environ(), keyVariable+"=sesame")
	messages, err := server.StderrPipe()
	ok(err)
	ok(server.Start())
	address, listening := "", false
	lines := bufio.NewScanner(messages)
	for ; !listening; _, address, listening = strings.Cut(lines.Text(), "listening on ") {
		if !lines.Scan() {
			t.Fatal("the server ended: ", server.Wait())
		}
	}
	for key, status := range map[string]int{"sesame": http.StatusOK, "": http.StatusForbidden} {
		form := url.Values{"q": {text}, "source": {"en"}, "target": {"it"}, "api_key": {key}}
		response, err := http.PostForm(address+"/translate", form)
		ok(err)
		var answer struct{ TranslatedText string }
		ok(json.NewDecoder(response.Body).Decode(&answer))
		ok(response.Body.Close())
		if response.StatusCode != status || status == http.StatusOK && answer.TranslatedText != want {
			t.Errorf("with the key %q: %s %q, and the command gives %q", key, response.Status, answer.TranslatedText, want)
		}
	}
	ok(server.Process.Signal(syscall.SIGTERM))
	ok(server.Wait())
}

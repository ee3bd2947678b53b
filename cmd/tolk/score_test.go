package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"
)

func TestScoreShowsNoTokenOfAURL(t *testing.T) {
	files := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintln(w, "Ein Hund") // too short for BLEU, so that a warning names the file too
	}))
	defer files.Close()
	command := exec.CommandContext(t.Context(), "tolk", "score", files.URL+"/hyp.de?token=SECRET", "--ref", "-")
	command.Env = append(os.Environ(), "TOLK_CACHE="+t.TempDir())
	command.Stdin = strings.NewReader("Ein Hund\n")
	output, err := command.CombinedOutput()
	if err != nil || !strings.Contains(string(output), "/hyp.de") || strings.Contains(string(output), "SECRET") {
		t.Errorf("%v:\n%s", err, output)
	}
}

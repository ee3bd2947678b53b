package run_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/tolk-mt/tolk/data"
	"github.com/tolk-mt/tolk/run/internal/toy"
)

func TestRoundsRefuseAFileThatWasReplaced(t *testing.T) {
	for _, name := range []string{"train.en", "more.it"} {
		o := toy.WithRound(t)
		more := filepath.Join(o.Data.Root, "more.it")
		must(t, os.WriteFile(more, []byte("uno due.\ntre otto.\n"), 0o666))
		o.Data.Monolingual = []data.Monolingual{{Language: "it", Path: more}}
		path := filepath.Join(o.Data.Root, name)
		replaced := "sei " + textOf(t, path)
		o.Refreshed = func() { must(t, os.WriteFile(path, []byte(replaced), 0o666)) }
		wantError(t, runError(t, o), name+" has changed")
	}
}
